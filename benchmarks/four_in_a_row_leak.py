"""Whether four-in-a-row's ρ comes from the computer, whose level follows the person's results.

    python benchmarks/four_in_a_row_leak.py HOME

HOME is that of benchmarks/transfer.py.
"""

import sys

import numpy as np
import polars as pl

from plylake.skill.finding import find_model
from plylake.skill.people import people_observations, read_by
from plylake.skill.scoring.ranking import Draws
from plylake.warehouse.catalog import fetch
from plylake.warehouse.features import feature_columns
from plylake.warehouse.queries import read_all
from plylake.warehouse.workspace import Workspace

GAME, GAMES = "four_in_a_row", 3


def rho(rows: pl.DataFrame, values: np.ndarray) -> str:
    return f"{Draws(rows['player'].to_numpy(), rows['rating'].to_numpy()).rho(values):.3f}"


def main(home: str) -> None:
    workspace = Workspace.open(home)
    with read_all(workspace) as marts:
        rows = people_observations(marts, GAME, GAME, feature_columns(marts, GAME))
        levels = fetch(marts, "select game_id, tags['opponent_level']::double as level from games")
    rows = rows.filter(n_whole_games=GAMES).with_columns(pl.col("n_moves").median().cast(int))
    rows = read_by(find_model(workspace, GAME), rows, GAME)
    print("As scored:", rho(rows, rows["reading"].to_numpy()))
    first = rows.filter(first_move=1)
    print("First games, before the level has moved far:", rho(first, first["reading"].to_numpy()))
    rows = rows.join(levels.drop_nulls(), "game_id", maintain_order="left")
    level, reading = rows["level"].to_numpy(), rows["reading"].to_numpy()
    print("The level alone:", rho(rows, level))
    # Within a player, a change of level is all that differs.
    own = rows.select(pl.col("level", "reading") - pl.col("level", "reading").mean().over("player"))
    slope = np.polyfit(own["level"], own["reading"], 1)[0]
    print(
        f"Less the level's own effect ({slope:+.2f} a level):", rho(rows, reading - slope * level)
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
