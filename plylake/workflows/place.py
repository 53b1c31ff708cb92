"""Turn the players in a file into what a matchmaker needs. Nothing is stored."""

import os
from pathlib import Path
from typing import Any

from plylake.ingest.read_file import tables_in
from plylake.skill import placement
from plylake.skill.estimator import check_limits, estimate_file, model_if_any, serving_model
from plylake.skill.placement import HIGHEST_RATE, LOWEST_RATE, USUAL_RATE, Placement
from plylake.skill.rating_systems import Belief
from plylake.skill.running.scale import Scale
from plylake.support.errors import PlylakeError
from plylake.warehouse.workspace import Home, Workspace


def place(
    game: str,
    file: str | os.PathLike[str],
    *,
    moves: int | None = None,
    games: int | None = None,
    results: bool = True,
    smurf_rate: float = USUAL_RATE,
    mapping: str | os.PathLike[str] | None = None,
    encoding: str | None = None,
    judge: str | None = None,
    zero_shot: bool = False,
    home: Home = None,
) -> list[Placement]:
    """Give each player their running rating over the file, or with no results their estimate.

    `smurf_rate` is the share of the weaker half of players that may be flagged. With `moves` or
    `games`, only the results of games that end within that limit count.
    """
    if not LOWEST_RATE <= smurf_rate <= HIGHEST_RATE:
        raise PlylakeError(f"The smurf rate must be from {LOWEST_RATE} to 0.5, such as 0.05 or 5%.")
    workspace = Workspace.locate(home)
    options: dict[str, Any] = {"mapping": mapping, "encoding": encoding, "with_results": results}
    can_do_without = results and moves is None and (mapping or workspace.mappings(game).exists())
    find = model_if_any if can_do_without else serving_model
    check_limits((moves, games))
    if (model := find(workspace, game, judge, zero_shot=zero_shot)) is None:
        tables, scale = tables_in(game, Path(file), workspace, **options), Scale()
        if "seats" not in tables or not (rows := placement.rows_by_results(tables, games)):
            raise PlylakeError(f"{game} has no model, and {file} has no results to go by.")
    else:
        estimates = estimate_file(workspace, model, Path(file), (moves, games), judge, **options)
        if not (scale := Scale.of(estimates.model)).is_elo:
            raise PlylakeError(
                f"The model's scale, {scale.name}, is not Elo's, where a lead of 400 is odds of "
                "ten to one, so no rating system can start from it. `plylake estimate` and `rate` "
                f"give ratings on it. For Elo, run `plylake calibrate {game} --mean 1500 --spread "
                "350`, or your own."
            )
        rows = placement.rows_of(workspace, estimates, results=results, smurf_rate=smurf_rate)
    return [placement.placement_of(row, scale, smurf_rate) for row in rows]


def win_probability(first: Placement, second: Placement) -> float:
    """The chance that `first` wins, with a draw as half of a win."""
    if first.scale != second.scale:
        raise PlylakeError(f"One player is on the scale {first.scale}, and one on {second.scale}.")
    one, other = (Belief(each.glicko2["rating"], each.glicko2["rd"]) for each in (first, second))
    return one.beats(other)
