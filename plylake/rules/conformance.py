"""What every game must honour, tried on random games. Each check's docstring says what."""

from collections.abc import Callable
from random import Random

import numpy as np
import polars as pl

from plylake.rules.facts import rule_facts
from plylake.rules.interface import CHANCE, OVER, Game
from plylake.rules.kernel_engine import engine_of
from plylake.rules.plain.engine import PlainEngine
from plylake.rules.playout import random_games
from plylake.rules.registry import get_game, spec_of
from plylake.rules.replay import FINISHED, RESTORED, Replay, Steps, final_positions, replay
from plylake.rules.spec import GameSpec
from plylake.support.errors import PlylakeError

GAMES, POSITIONS = 100, 500
PLAYOUTS, MOST_GAP = 400, 0.3  # in the mean result, which is over four standard errors


def _are_equal(steps: Steps, others: Steps) -> bool:
    return all(map(np.array_equal, steps, others))


def _seated(played: Replay, most: int | None = None) -> tuple[np.ndarray, np.ndarray]:
    return played.states[played.by_a_seat][:most], played.steps.actions[played.by_a_seat][:most]


def games_finish(game: Game, played: Replay) -> bool:
    """A random game must be legal, and end within the stated length."""
    return bool((played.endings == FINISHED).all())


def a_seed_decides_the_games(game: Game, played: Replay) -> bool:
    """The same moves must always lead to the same legal moves."""
    return _are_equal(random_games(game, 5, seed=1), random_games(game, 5, seed=1))


def seat_0_acts_first(game: Game, played: Replay) -> bool:
    """Seat 0 must act first, and in a game with kernels a seat must act last."""
    games = np.split(played.states["actor"], played.steps.offsets[1:-1])
    return all(x[x != CHANCE][0] == 0 and (game.adapter or x[-1] != CHANCE) for x in games)


def actions_are_distinct_until_the_end(game: Game, played: Replay) -> bool:
    """A seat must have distinct actions, `max_actions` at most, and none after the end."""
    engine, ends = engine_of(game), final_positions(game, played)
    options = engine.options(_seated(played, POSITIONS)[0])
    return bool(
        len({*zip(options.position, options.actions, strict=True)}) == len(options.actions)
        and options.counts.min() > 0
        and (game.adapter or options.counts.max() <= game.max_actions)
        and (ends["actor"] == OVER).all()
        and not engine.options(ends).counts.any()
    )


def scores_sum_to_one(game: Game, played: Replay) -> bool:
    """Team mates must share a payoff, which is a number, and the teams' scores must sum to one."""
    teams = [played.payoffs[:, np.array(game.teams) == team] for team in set(game.teams)]
    are_shared = all((payoffs == payoffs[:, :1]).all() for payoffs in teams)
    return are_shared and bool(np.all(sum(game.score(payoffs[:, 0]) for payoffs in teams) == 1))


def notation_reads_back(game: Game, played: Replay) -> bool:
    """Moves written in a row must be read as themselves, as one text and word by word."""
    for codes in (_seated(played)[1].tolist(), played.written[played.by_a_seat].tolist()):
        if game.parse(" ".join(words := [*map(game.notation, codes)])) != codes:
            return False
    return bool(pl.select(game.split(pl.lit(" ".join(words)))).item().to_list() == words)


def notation_replays(game: Game, played: Replay) -> bool:
    """A game in the standard notation must replay to the same actions."""
    again = replay(game, Steps(played.written, played.steps.offsets))
    return _are_equal(again.steps, played.steps) and np.array_equal(again.written, played.written)


def kinds_are_the_lakes(game: Game, played: Replay) -> bool:
    """An action's kind must be play, pass, cube or bid."""
    return {*map(game.kind, _seated(played)[1].tolist())} <= {"play", "pass", "cube", "bid"}


def omitted_passes_are_restored(game: Game, played: Replay) -> bool:
    """No chance outcome may be a pass, and a record must be able to leave forced passes out."""
    passes, kept = played.steps.actions == game.pass_action, ~played.forced_pass
    if (passes & kept).any():  # a pass may also be chosen, so a record has them all
        return not (passes & ~played.by_a_seat).any()
    lengths = np.bincount(played.steps.game_of_step[kept])
    again = replay(game, Steps.of_lengths(played.steps.actions[kept], lengths))
    # Nothing follows the passes that end a game, so nothing shows that they were made.
    shown = np.concatenate(
        [np.cumsum(x[::-1])[::-1] > 0 for x in np.split(kept, played.steps.offsets[1:-1])]
    )
    given = np.where(kept, kept.cumsum() - 1, RESTORED)
    return _are_equal(
        Steps(again.steps.actions, again.given), Steps(played.steps.actions[shown], given[shown])
    )


def a_position_decides_the_actions(game: Game, played: Replay) -> bool:
    """Positions that look the same to a seat must offer it the same actions."""
    states, actions = _seated(played, None if game.adapter is None else POSITIONS)
    keys = rule_facts(game, states, actions)["position_key"]
    options = engine_of(game).options(states)
    offers = map(tuple, np.split(options.actions, options.offsets[1:-1]))
    return len({*zip(keys, offers, strict=True)}) == len({*keys})


def a_quick_playout_is_like_random_play(game: Game, played: Replay) -> bool:
    """`playout` must take its luck from `rng`, list each seat's moves, and be fair to both."""
    if not isinstance(engine := game.adapter, PlainEngine):
        return True
    with engine.guarded(start := game.start()["state"][0]):
        if engine.rules.playout(start, Random(0)) is None:
            return True
        quick = [engine.playout(start, Random(seed)) for seed in range(PLAYOUTS)]
        slow = [engine.walk(start, Random(seed)) for seed in range(PLAYOUTS)]
        gap = np.mean(np.sign([x[0] for x in quick]) - np.sign([x[0] for x in slow]))
        words = [engine.rules.notation(x) for seat in (0, 1) for x in quick[0][1][seat]]
        is_repeated = all(engine.playout(start, Random(x)) == quick[x] for x in range(20))
    return is_repeated and abs(gap) < MOST_GAP and len(game.parse(" ".join(words))) == len(words)


CHECKS: tuple[Callable[[Game, Replay], bool], ...] = (
    games_finish,
    a_seed_decides_the_games,
    seat_0_acts_first,
    actions_are_distinct_until_the_end,
    scores_sum_to_one,
    notation_reads_back,
    notation_replays,
    kinds_are_the_lakes,
    omitted_passes_are_restored,
    a_position_decides_the_actions,
    a_quick_playout_is_like_random_play,
)


def check_game(given: GameSpec | str) -> None:
    spec = spec_of(given) if isinstance(given, str) else given
    game = spec.rules() if spec.rules else get_game(spec.name)
    own, stored = ({x: np.dtype(kind) for x, kind in y.facts.items()} for y in (game, spec))
    if own != stored:
        raise PlylakeError(f"The spec of {spec.name} must have the same `facts` as its rules.")
    played = replay(game, random_games(game, GAMES))
    for check in CHECKS:
        if not check(game, played):
            raise PlylakeError(f"{spec.name} fails a check. {check.__doc__}")
