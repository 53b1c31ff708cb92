"""Whether four-in-a-row's ρ comes from the computer, whose level follows the person's results.

    python benchmarks/four_in_a_row_leak.py HOME

HOME is that of benchmarks/transfer.py.
"""

import sys

import numpy as np
import polars as pl

from plylake.skill.finding import find_model
from plylake.skill.marts import game_marts
from plylake.skill.observations import people_in, with_raw_scores
from plylake.skill.scoring.ranking import Draws
from plylake.warehouse.workspace import Workspace

GAME, GAMES = "four_in_a_row", 3
LEVELS = "select game_id, tags['opponent_level']::double as level from games where game = $game"


def rho(rows: pl.DataFrame, values: np.ndarray) -> str:
    return f"{Draws(rows).rho(values):.3f}"


def main(home: str) -> None:
    workspace = Workspace.open(home)
    with game_marts(workspace, GAME) as marts:
        rows = people_in(marts, GAME)
        levels = marts.fetch(LEVELS)
    rows = rows.filter(n_whole_games=GAMES).with_columns(pl.col("n_moves").median().cast(int))
    rows = with_raw_scores(find_model(workspace, GAME), rows)
    print("As scored:", rho(rows, rows["raw_score"].to_numpy()))
    first = rows.filter(first_move=1)
    print("First games, before the level has moved far:", rho(first, first["raw_score"].to_numpy()))
    rows = rows.join(levels.drop_nulls(), "game_id", maintain_order="left")
    level, score = rows["level"].to_numpy(), rows["raw_score"].to_numpy()
    print("The level alone:", rho(rows, level))
    # Within a player, a change of level is all that differs.
    own = rows.select(
        pl.col("level", "raw_score") - pl.col("level", "raw_score").mean().over("player")
    )
    slope = np.polyfit(own["level"], own["raw_score"], 1)[0]
    print(f"Less the level's own effect ({slope:+.2f} a level):", rho(rows, score - slope * level))


if __name__ == "__main__":
    main(*sys.argv[1:])
