"""A seat-balanced league: each round pairs the agents at random, and each pair plays both ways.

Pairing ignores strength. If agents met their equals, a position would give away the opponent's
level, and with it the label. At a table of four, partners are drawn at random too. For the
second game everybody moves on a seat, so that each team gets the other's cards.
"""

from collections.abc import Callable, Iterable

import numpy as np
import polars as pl

from plylake.agents.field import Field
from plylake.rules.records import GameRecords
from plylake.rules.replay import Steps
from plylake.support.chance import seed_of
from plylake.support.parallel import one_blas_thread, ordered_map, slices

GAMES_PER_ROUND, GAMES_PER_GUEST = 2, 4  # for each agent in a round


def _fixtures(
    rounds: Iterable[np.ndarray], prefix: str, seed: int, duplicate: bool
) -> pl.DataFrame:
    rows = []
    for round_no, tables in enumerate(rounds):
        for table, seated in enumerate(tables.tolist()):
            match = f"{prefix}{round_no}-table{table}"
            for leg, lineup in enumerate((seated, [*seated[1:], seated[0]])):
                luck = seed_of(seed, match, 0 if duplicate else leg)
                rows.append((f"{match}-leg{leg}", match, lineup, luck))
    columns = {
        "source_game_id": pl.String(),
        "match_id": pl.String(),
        "lineup": pl.Array(pl.Int64, len(rows[0][2]) if rows else 2),
        "seed": pl.UInt64(),
    }
    return pl.DataFrame(rows, columns, orient="row")


def _tables(agents: int, seed: int, round_no: int, seats: int = 2) -> np.ndarray:
    order = np.random.default_rng(seed_of("round", seed, round_no)).permutation(agents)
    return order[: agents // seats * seats].reshape(-1, seats)


def schedule(
    agents: int, rounds: int, *, seed: int, duplicate: bool = False, seats: int = 2
) -> pl.DataFrame:
    """A row a game: `source_game_id`, `match_id`, `lineup` and `seed`.

    With `duplicate`, a pair's two games have one seed, so that each agent gets the other's luck. A
    longer league begins with the shorter one's games, so a league can be extended.
    """
    tables = (_tables(agents, seed, round_no, seats) for round_no in range(rounds))
    return _fixtures(tables, "round", seed, duplicate)


def guest_schedule(
    hosts: int, guests: int, rounds: int, *, seed: int, duplicate: bool
) -> pl.DataFrame:
    """More games for a league that guests join. In a round each meets a host and another guest.

    Guests who outgrow the hosts can be told apart only by each other.
    """

    def pairs(round_no: int) -> np.ndarray:
        met = np.random.default_rng(seed_of("hosts", seed, round_no)).permutation(hosts)
        away = np.column_stack([hosts + np.arange(guests), np.resize(met, guests)])
        return np.concatenate([away, hosts + _tables(guests, seed, round_no)])

    return _fixtures(map(pairs, range(rounds)), "guests", seed, duplicate)


def play_fixtures(
    field: Field, fixtures: pl.DataFrame, advance: Callable[[int], None] = lambda _: None
) -> GameRecords:
    """Play some rows of a schedule."""
    lineups, seeds = fixtures["lineup"].to_numpy(), fixtures["seed"].to_numpy()
    actions, lengths = [], []
    with one_blas_thread():
        for played in ordered_map(
            lambda part: field.play(lineups[part], seeds[part]),
            slices(len(fixtures), field.games_per_task),
        ):
            actions.append(played.actions)
            lengths.append(np.diff(played.offsets))
            advance(len(lengths[-1]))
    seats = pl.DataFrame(
        {
            "row": np.repeat(np.arange(len(fixtures)), lineups.shape[1]),
            "name": pl.Series(field.names).gather(lineups.ravel()),
            "is_agent": True,
        }
    )
    games = fixtures.select("source_game_id", "match_id", given_plies=field.opening)
    steps = Steps.of_lengths(np.concatenate(actions), np.concatenate(lengths))
    return field.finish(GameRecords(games, seats, steps=steps))
