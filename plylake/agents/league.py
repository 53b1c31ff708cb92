"""A seat-balanced league: each round pairs the agents at random, and each pair plays both ways.

Pairing ignores strength. If agents met their equals, a position would give away the opponent's
level, and with it the label.
"""

from collections.abc import Callable, Sequence

import numpy as np
import polars as pl

from plylake.agents.policy import Policies, play_games
from plylake.agents.roster import Agent
from plylake.games.interface import Game
from plylake.games.records import GameRecords
from plylake.games.replay import Steps
from plylake.support.chance import seed_of
from plylake.support.parallel import ordered_map, slices

GAMES_PER_ROUND = 2  # for each agent
GAMES_PER_TASK = 50


def schedule(agents: int, rounds: int, *, seed: int) -> pl.DataFrame:
    """A row a game: `source_game_id`, `match_id`, `lineup` and `seed`.

    A longer league begins with the shorter one's games, so a league can be extended.
    """
    rows = []
    for round_no in range(rounds):
        order = np.random.default_rng(seed_of("round", seed, round_no)).permutation(agents)
        for table, pair in enumerate(order.reshape(-1, 2).tolist()):
            match = f"round{round_no}-table{table}"
            for leg, lineup in enumerate((pair, pair[::-1])):
                rows.append((f"{match}-leg{leg}", match, lineup, seed_of(seed, match, leg)))
    columns = {
        "source_game_id": pl.String(),
        "match_id": pl.String(),
        "lineup": pl.Array(pl.Int64, 2),
        "seed": pl.UInt64(),
    }
    return pl.DataFrame(rows, columns, orient="row")


def play_fixtures(
    game: Game,
    agents: Sequence[Agent],
    policies: Policies,
    fixtures: pl.DataFrame,
    advance: Callable[[int], None] = lambda _: None,
) -> GameRecords:
    """Play some rows of a schedule."""
    lineups, seeds = fixtures["lineup"].to_numpy(), fixtures["seed"].to_numpy()
    actions, lengths = [], []
    for played in ordered_map(
        lambda part: play_games(game, policies, lineups[part], seeds[part]),
        slices(len(fixtures), GAMES_PER_TASK),
    ):
        actions.append(played.actions)
        lengths.append(np.diff(played.offsets))
        advance(len(lengths[-1]))
    seats = pl.DataFrame(
        {
            "row": np.repeat(np.arange(len(fixtures)), game.seats),
            "name": [agents[agent].name for agent in lineups.ravel()],
            "is_agent": True,
        }
    )
    steps = Steps.of_lengths(np.concatenate(actions), np.concatenate(lengths))
    return GameRecords(fixtures.drop("lineup", "seed"), seats, steps=steps)
