"""Turn the players in a file into what a matchmaker needs. Nothing is stored."""

import os
from pathlib import Path

from plylake.skill.estimator import estimate_file
from plylake.skill.placement import HIGHEST_RATE, LOWEST_RATE, USUAL_RATE, Placement, placements_of
from plylake.skill.rating_systems import Belief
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
    """Rate each player as `estimate` does, then take in the results of their games.

    `smurf_rate` is the share of the weaker half of players that may be flagged. With `moves` or
    `games`, only the results of games that end within that limit count.
    """
    if not LOWEST_RATE <= smurf_rate <= HIGHEST_RATE:
        raise PlylakeError(f"The smurf rate must be from {LOWEST_RATE} to 0.5, such as 0.05 or 5%.")
    workspace = Workspace.locate(home)
    options = {"mapping": mapping, "encoding": encoding, "with_results": results}
    estimates = estimate_file(
        workspace, game, Path(file), (moves, games), judge, zero_shot=zero_shot, **options
    )
    if not (about := estimates.model.about).is_elo:
        raise PlylakeError(
            f"The model's scale, {about.scale}, is not Elo's, where a lead of 400 is odds of ten "
            "to one, so no rating system can start from it. `plylake estimate` gives ratings on "
            f"it. For Elo, run `plylake calibrate {game} --mean 1500 --spread 350`, or your own."
        )
    return placements_of(estimates, results=results, smurf_rate=smurf_rate)


def win_probability(first: Placement, second: Placement) -> float:
    """The chance that `first` wins, with a draw as half of a win."""
    if first.scale != second.scale:
        raise PlylakeError(f"One player is on the scale {first.scale}, and one on {second.scale}.")
    one, other = (Belief(each.glicko2["rating"], each.glicko2["rd"]) for each in (first, second))
    return one.beats(other)
