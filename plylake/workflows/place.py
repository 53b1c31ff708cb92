"""Turn the players in a file into what a matchmaker needs. Nothing is stored."""

import os
from dataclasses import dataclass
from typing import TypeVar

import polars as pl

from plylake.models import reasons
from plylake.models.calibration import DEVIATIONS_IN_A_MARGIN
from plylake.models.saved import AGENT_ELO, SITE_RATING, About, SkillModel
from plylake.models.systems import Belief
from plylake.support import notices
from plylake.support.errors import PlylakeError
from plylake.warehouse.workspace import Home
from plylake.workflows.reading import Reading, read_players

log = notices.logger(__name__)

LOWEST_RATE, USUAL_RATE, HIGHEST_RATE = 0.001, 0.05, 0.5
STATED_DEVIATION = 75.0  # of an opponent whose rating the file gives

Number = TypeVar("Number", float, pl.Expr)


@dataclass(frozen=True)
class Placement:
    player: str
    games: int  # that the moves read came from
    moves: int
    results: int  # games whose results were taken in
    rating: float
    deviation: float
    low: float  # with `high`, a 90% interval
    high: float
    scale: str
    elo: dict[str, float]  # rating, k
    glicko2: dict[str, float]  # rating, rd, volatility
    openskill: dict[str, float]  # mu, sigma; TrueSkill's too
    smurf: bool
    weak_share: float  # of the weaker half of players, those whose moves read as strong as these
    outside: tuple[str, ...]
    reasons: tuple[str, ...]


def win_probability(first: Placement, second: Placement) -> float:
    """The chance that `first` wins, with a draw as half of a win."""
    if first.scale != second.scale:
        raise PlylakeError(f"One player is on the scale {first.scale}, and one on {second.scale}.")
    return Belief(first.rating, first.deviation).beats(Belief(second.rating, second.deviation))


def _with_results(reading: Reading, beliefs: dict[int, Belief]) -> dict[int, list[float]]:
    """Update the beliefs with each duel in turn. Returns the scores that each player's took in."""
    scores: dict[int, list[float]] = {player: [] for player in beliefs}
    seats = (
        reading.seats()
        .drop_nulls("score")
        .filter(
            pl.len().over("game_id") == 2,
            pl.col("player_id").n_unique().over("game_id") == 2,
            pl.col("team").n_unique().over("game_id") == 2,
        )
    )
    is_sites = reading.model.about.scale == SITE_RATING
    if is_sites:  # which counts wins, where the agents' scale may count points
        seats = seats.with_columns(score=((pl.col("score") - 0.5).sign() + 1) / 2)
    rows = seats.to_dicts()
    for duel in zip(rows[::2], rows[1::2], strict=True):
        rivals = [
            Belief(seat["rating"], STATED_DEVIATION)
            if is_sites and seat["rating"] is not None
            else beliefs.get(seat["player_id"])
            for seat in reversed(duel)
        ]
        for seat, rival in zip(duel, rivals, strict=True):
            if rival and seat["counts"] and (player := seat["player_id"]) in beliefs:
                beliefs[player] = beliefs[player].after([(rival, seat["score"])])
                scores[player].append(seat["score"])
    return scores


def is_elo(about: About) -> bool:
    return about.scale in (AGENT_ELO, SITE_RATING)


def deviation_of(low: Number, high: Number) -> Number:
    return (high - low) / 2 / DEVIATIONS_IN_A_MARGIN


def _check_model(model: SkillModel, smurf_rate: float, budgets: list[int]) -> None:
    game, scale, fitted = model.about.game, model.about.scale, model.calibration
    model.check_placeable()
    known = min((model.line_for(n) or model.reader.budget_for(n)).n_players for n in budgets)
    if scale == AGENT_ELO or (fitted and fitted.source is None):
        log.warning(
            "The smurf flag's rate holds only for agents, and may be far off for people. Ingest "
            "and build some of your players' games, then run `plylake calibrate %s`.",
            game,
        )
    elif known / 2 + 1 < 1 / smurf_rate:
        log.warning(
            "The flag was set on as few as %d people, which cannot hold a rate of %g, so more may "
            "be flagged. More people reach a smaller --moves.",
            known,
            smurf_rate,
        )


def place(
    game: str,
    file: str | os.PathLike[str],
    *,
    moves: int | None = None,
    games: int | None = None,
    results: bool = True,
    smurf_rate: float = USUAL_RATE,
    mapping: str | os.PathLike[str] | None = None,
    judge: str | None = None,
    home: Home = None,
) -> list[Placement]:
    """Read each player as `estimate` does, then take in the results of their games.

    `smurf_rate` is the share of the weaker half of players that may be flagged. With `moves` or
    `games`, only the results of games that end within that limit count.
    """
    if not LOWEST_RATE <= smurf_rate <= HIGHEST_RATE:
        raise PlylakeError(f"The smurf rate must be from {LOWEST_RATE} to 0.5, such as 0.05 or 5%.")
    reading = read_players(game, file, moves, games, mapping, judge, home, with_results=results)
    if not is_elo(about := reading.model.about):
        raise PlylakeError(
            f"The model's scale, {about.scale}, is not Elo's, so no rating system can start from "
            f"it. Run `plylake calibrate {game} --mean 1500 --spread 350`, or with your figures."
        )
    return placements_of(reading, results=results, smurf_rate=smurf_rate)


def placements_of(reading: Reading, *, results: bool, smurf_rate: float) -> list[Placement]:
    game = reading.model.about.game
    model, rows = reading.model, reading.players.to_dicts()
    _check_model(model, smurf_rate, reading.players["n_moves"].unique().to_list())
    beliefs = {
        row["player_id"]: Belief(row["rating"], deviation_of(row["low"], row["high"]), 0)
        for row in rows
    }
    scores = _with_results(reading, beliefs) if results else {}
    judged = reading.moves.partition_by("player_id", as_dict=True) if len(reading.moves) else {}
    placements = []
    for row, effects in zip(rows, model.effects(reading.players).to_dicts(), strict=True):
        belief, own = beliefs[row["player_id"]], scores.get(row["player_id"], [])
        told = [
            *reasons.of_features(
                game, row["features"], effects, model.reader.budget_for(row["n_moves"])
            )
        ]
        if (its_moves := judged.get((row["player_id"],))) is not None:
            told += reasons.of_moves(game, its_moves)
        if own:
            change = belief.rating - row["rating"]
            told.append(
                f"Scoring {sum(own):.3g} out of {len(own)} moves the rating by {change:+z.0f}."
            )
        margin = DEVIATIONS_IN_A_MARGIN * belief.deviation
        placements.append(
            Placement(
                player=row["name"],
                games=row["games"],
                moves=row["moves"],
                results=len(own),
                rating=round(belief.rating, 1),
                deviation=round(belief.deviation, 1),
                low=round(belief.rating - margin, 1),
                high=round(belief.rating + margin, 1),
                scale=model.about.scale,
                elo=belief.for_elo(),
                glicko2=belief.for_glicko2(),
                openskill=belief.for_openskill(),
                smurf=row["weak_share"] <= smurf_rate,
                weak_share=row["weak_share"],
                outside=tuple(row["outside"]),
                reasons=tuple(told),
            )
        )
    return placements
