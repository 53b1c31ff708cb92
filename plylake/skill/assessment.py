"""All that is told of a player in one answer: what `estimate` and `place` give, together."""

from collections.abc import Sequence

from pydantic import BaseModel, Field

from plylake.ingest.given import GivenGame, tables_of
from plylake.ingest.namespaces import namespace_of
from plylake.skill.careers import careers_in
from plylake.skill.estimator import Estimates, estimate_tables, for_few_moves, serving_model
from plylake.skill.placement import USUAL_RATE, placements_of
from plylake.skill.scales import tiers_of
from plylake.support.errors import NotFound, PlylakeError
from plylake.warehouse import ids
from plylake.warehouse.register import Directory
from plylake.warehouse.workspace import Workspace


class Assessment(BaseModel):
    player: str
    games: int = Field(description="How many the observed moves came from.")
    moves: int
    results: int = Field(0, description="How many games' results were taken in.")
    rating: float
    low: float = Field(description="With `high`, a 90% interval.")
    high: float
    deviation: float | None = Field(None, description="Null, like the priors, off Elo's scale.")
    tier: int = Field(description="From 1 (weakest) to 6.")
    scale: str
    elo: dict[str, float] | None = Field(None, description="`rating` and `k`.")
    glicko2: dict[str, float] | None = Field(None, description="`rating`, `rd` and `volatility`.")
    openskill: dict[str, float] | None = Field(None, description="`mu` and `sigma`.")
    trueskill: dict[str, float] | None = Field(None, description="`mu` and `sigma`.")
    smurf: bool
    weak_share: float = Field(description="Of the weaker half, the most who look as strong.")
    outside: list[str] = Field(description="Features beyond what the model was trained on.")
    reasons: list[str]
    model_version: str


def assessments_of(
    estimates: Estimates, *, results: bool = False, smurf_rate: float = USUAL_RATE
) -> list[Assessment]:
    about, found = estimates.model.about, []
    placed = placements_of(estimates, results=results and about.is_elo, smurf_rate=smurf_rate)
    for row, placement in zip(estimates.players.iter_rows(named=True), placed, strict=True):
        told = {**vars(placement), "tier": row["tier"], "model_version": estimates.model.version}
        if placement.results:
            told["tier"] = int(tiers_of(estimates.model.cuts, placement.rating))
        else:  # the model's own interval, which need not be symmetrical
            told |= {name: round(row[name], about.decimals) for name in ("rating", "low", "high")}
        if not about.is_elo:
            told |= dict.fromkeys(("deviation", "elo", "glicko2", "openskill", "trueskill"))
        found.append(Assessment(**told))
    return found


def assess_games(
    workspace: Workspace,
    game: str,
    games: Sequence[GivenGame],
    *,
    player: str | None = None,
    first_moves: int | None = None,
    first_games: int | None = None,
    results: bool = False,
    smurf_rate: float = USUAL_RATE,
    judge: str | None = None,
    zero_shot: bool = False,
) -> list[Assessment]:
    """Of everybody in these games, or only of `player`. Nothing is stored."""
    model = serving_model(workspace, game, judge, zero_shot=zero_shot)
    tables, name = tables_of(workspace, game, games), None
    if player is not None:
        if (own := tables["players"].filter(name=player)).is_empty():
            own = tables["players"].filter(player_id=ids.player_id(b"", "", player))
        if own.is_empty():
            raise PlylakeError(f"No seat in these games has the player {player!r}.")
        name = own["name"][0]
        if not results:  # which need the opponents estimated too
            tables["players"] = own
    limits = (first_moves, first_games)
    where = "the request" if player is None else f"the request for {player!r}"
    estimates = estimate_tables(workspace, model, tables, where, limits, any_judge=not judge)
    found = assessments_of(estimates, results=results, smurf_rate=smurf_rate)
    if not (found := [each for each in found if name in (None, each.player)]):
        raise PlylakeError(f"{player!r} has nothing to estimate from in these games.")
    return found


def look_up(
    workspace: Workspace, game: str, source: str, player: str, *, smurf_rate: float = USUAL_RATE
) -> Assessment:
    """From the player's latest games in the lake."""
    model = for_few_moves(serving_model(workspace, game))
    namespace = namespace_of(workspace, game, source)
    with careers_in(workspace, model, source) as careers:
        key = Directory(workspace).player_ids(namespace or game, player, source=source)[0]
        if (windows := careers.windows(player=key)).is_empty():
            raise NotFound(f"The source {source!r} of {game} has no games by {player!r}.")
        tables = careers.tables(windows, player)
    estimates = estimate_tables(workspace, model, tables, f"the career of {player!r}")
    return assessments_of(estimates, smurf_rate=smurf_rate)[0]
