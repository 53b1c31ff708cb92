"""Chess agents: a UCI engine at a shallow depth, with the flaws of any other ladder on top."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise

import numpy as np
import polars as pl

from plylake.agents import flaws
from plylake.agents.field import Field, in_lockstep
from plylake.agents.policy import Policies
from plylake.games.chess.fen import write_fen
from plylake.games.chess.judge import UciJudge, clipped, fast
from plylake.rules.engine import Options
from plylake.rules.interface import Game
from plylake.rules.kernel_engine import engine_of
from plylake.rules.records import TELEMETRY, GameRecords
from plylake.rules.replay import replay
from plylake.search.uci import Line, borrowed, find_program
from plylake.support.parallel import ordered_map, slices

MOST_PLIES = 120
RESIGNS_AT = -600  # centipawns, in the agent's own opinion
WINNING_LEAD = 300  # in the judge's, when a game stops
MATE = 2000
FEWEST_LINES, LINES_AT_A_GLANCE = 3, 48
POSITIONS_PER_TASK = 200


def _worth(line: Line) -> float:
    if line.mate is None:
        return line.centipawns or 0
    return np.sign(line.mate) * (MATE + MATE / max(1, abs(line.mate)))


def _by_engine(
    game: Game, program: str, states: np.ndarray, dials: np.ndarray, options: Options
) -> np.ndarray:
    """A deeper search looks at fewer moves, and the others come up only in a lapse."""
    values = np.full(len(options.actions), np.nan)
    with borrowed(program, "agent") as engine:
        for row, (first, end) in enumerate(pairwise(options.offsets)):
            depth = int(dials["depth"][row])
            # Where the engine has a second evaluator, agents use it, and the judge does not.
            settings = {"MultiPV": max(FEWEST_LINES, LINES_AT_A_GLANCE // depth**2)}
            lines = engine.search(write_fen(states[row]), depth, {**settings, "Use NNUE": "false"})
            if _worth(lines[0]) > RESIGNS_AT:
                worth = {line.move: _worth(line) for line in lines}
                moves = map(game.notation, options.actions[first:end].tolist())
                values[first:end] = [worth.get(move, np.nan) for move in moves]
    return values


def annotated(judge: UciJudge, records: GameRecords) -> GameRecords:
    """With an evaluation after each move, as a site would give it, and each game's result."""
    assert records.steps is not None
    played = replay(judge.game, records.steps)
    after = engine_of(judge.game).play(played.states, played.steps.actions)
    found = ordered_map(
        lambda part: [clipped(judge.best_line(state)) for state in after[part]],
        slices(len(after), POSITIONS_PER_TASK),
    )
    for_white = np.concatenate(list(found)) * (1 - 2 * after["colour"])
    last = for_white[played.steps.offsets[1:] - 1]
    results = np.select([last >= WINNING_LEAD, last <= -WINNING_LEAD], ["1-0", "0-1"], "draw")
    moves = {"row": played.steps.game_of_step, "move": None, TELEMETRY + "eval": for_white / 100}
    games = records.games.with_columns(winning_seat=pl.Series(results))
    return replace(records, games=games, moves=pl.DataFrame(moves))


def engine_agents(game: Game) -> Callable[[Sequence[str], Policies], Field]:
    value = partial(_by_engine, game, find_program())

    def field(names: Sequence[str], policies: Policies) -> Field:
        choose = partial(flaws.choose, game, policies, value)
        play = partial(in_lockstep, game, choose, most_steps=MOST_PLIES)
        return Field(names, play, choose, games_per_task=10, finish=partial(annotated, fast(game)))

    return field
