"""The accounts with enough evidence against them, ranked, and that evidence in words."""

import logging
import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import polars as pl

from plylake.ladders.rating import METHOD
from plylake.skill.running import evidence
from plylake.skill.running.history import History, rated
from plylake.skill.running.lake import with_names
from plylake.skill.running.pool import Pool
from plylake.skill.running.seats import SEATS
from plylake.warehouse.batches import live_files, read_columns
from plylake.warehouse.commits import reading

log = logging.getLogger(__name__)

USUAL_RATE = 0.01
OLDEST_LIST = 7 * 365  # days from a game, as in the mart `seat_ratings`
STRONGEST = 1e30

# The shares of the false positives, among the kinds that a source allows. A weighted
# mean of e-values is one too.
SHARES = {
    "above_stated": 0.4,
    "above_results": 0.1,
    "changed_play": 0.3,
    "changed_results": 0.1,
    "throws_games": 0.1,
}
_WORDS = {
    "above_stated": (
        "Its games give it {rating:{form}}, where accounts with its stated rating of {stated:g} "
        "play at about {usual:{form}}."
    ),
    "above_results": "It scored {scored:.1f} in {games} games, for play worth {expected:.1f}.",
    "changed_play": (
        "It played at {was:{form}} up to its game {before}, and at {now:{form}} in the {since} "
        "games since."
    ),
    "changed_results": (
        "Since its game {before} it has scored {scored:.1f} in {since} games, where {expected:.1f} "
        "was expected."
    ),
    "throws_games": (
        "It played at {performance:{form}} in {thrown} losses, and at {usual:{form}} in the games "
        "that it did not lose."
    ),
}


@dataclass(frozen=True)
class Suspect:
    source: str
    player_id: int
    name: str | None  # if it was kept
    kind: str  # of the strongest evidence
    evidence: float  # an honest account ever gets this much with a chance of at most 1 / evidence
    games: int
    rating: float
    deviation: float
    stated: float | None
    reasons: tuple[str, ...]
    game_ids: tuple[int, ...]  # of the games that look thrown


def _with_lists(history: History, rows: pl.DataFrame) -> pl.DataFrame:
    """A seat that states no rating gets the listed one that is dated nearest to its game."""
    with reading(history.workspace):
        files = live_files(history.workspace, "ratings", history.game)
        lists = read_columns(
            files, "ratings", ["player_id", "as_of", "rating"], pl.col("method") != METHOD
        )
    gap = (pl.col("played_at") - pl.col("as_of")).dt.total_days().abs().fill_null(0)
    latest = rows["player_id", "mode", "game_id", "played_at"].group_by("player_id", "mode").last()
    listed = latest.join(lists, "player_id").filter(gap <= OLDEST_LIST)
    listed = (
        listed.sort(gap, "as_of", descending=[False, True])
        .group_by("game_id", "player_id")
        .agg(listed=pl.first("rating"))
    )
    rows = rows.join(listed, ["game_id", "player_id"], "left", maintain_order="left")
    stated = pl.coalesce("stated", "listed").forward_fill().over("player_id", "mode")
    return rows.with_columns(stated=stated).drop("listed")


def by_play_alone(rows: pl.DataFrame, pool: Pool) -> pl.DataFrame:
    return rated(Pool(pool.scale, pool.fits), rows[SEATS.names()].with_columns(counts=False))


def findings_of(rows: pl.DataFrame, by_play: pl.DataFrame, pool: Pool) -> dict[str, pl.DataFrame]:
    """By kind: each account's `evidence`, as its part of the whole, and what else tells of it."""
    found = {
        "above_stated": evidence.above_stated(rows, pool),
        "above_results": evidence.above_results(by_play),
        "changed_play": evidence.changed_play(rows, pool),
        "changed_results": evidence.changed_results(rows),
        "throws_games": evidence.throws_games(rows, pool),
    }
    if not rows["performance"].count():
        found = {kind: found[kind] for kind in ("above_stated", "changed_results")}
    made = {kind: each for kind, each in found.items() if each is not None}
    # Each mode is another chance to look guilty.
    part = pl.col("evidence").exp().clip(0, STRONGEST) / pl.len().over("player_id")
    part /= sum(SHARES[kind] for kind in made)
    return {
        x: each.with_columns(evidence=part * SHARES[x], kind=pl.lit(x)) for x, each in made.items()
    }


def totals_of(findings: Mapping[str, pl.DataFrame]) -> pl.DataFrame:
    parts = pl.concat(each["player_id", "evidence"] for each in findings.values())
    return parts.group_by("player_id").agg(pl.sum("evidence"))


def _reason(finding: Mapping[str, Any], form: str) -> str:
    text = _WORDS[finding["kind"]].format(**finding, form=form)
    return f"In {mode!r}: {text}" if (mode := finding.get("mode")) else text


def suspects_in(history: History, rate: float) -> list[Suspect]:
    pool, is_person = history.pool, pl.col("player_id").is_not_null() & ~pl.col("is_agent")
    rows = _with_lists(history, history.rows.filter(is_person))
    is_read = rows["reading"].count() > 0
    by_play = by_play_alone(history.rows, pool).filter(is_person) if is_read else rows.clear()
    findings = findings_of(rows, by_play, pool)
    if "above_stated" not in findings and rows["stated"].count():
        log.warning(
            f"Fewer than {evidence.FEWEST_TO_COMPARE} accounts in {history.source} have a stated "
            "rating in any one mode, which is too few to compare anybody with."
        )
    listed = totals_of(findings).filter(pl.col("evidence") >= 1 / rate)
    told: dict[int, list[dict[str, Any]]] = {each: [] for each in listed["player_id"]}
    for each in findings.values():
        for finding in each.join(listed, "player_id", "semi").to_dicts():
            told[finding["player_id"]].append(finding)
    latest = rows.group_by("player_id").agg(
        pl.last("rating", "deviation", "stated"), games=pl.len()
    )
    suspects, decimals = [], pool.scale.decimals
    for row in with_names(history, listed.join(latest, "player_id")).to_dicts():
        own = sorted(told[row["player_id"]], key=lambda each: -each["evidence"])
        own = [each for each in own if each is own[0] or each["evidence"] >= math.sqrt(1 / rate)]
        rounded = {name: round(row[name], decimals) for name in ("rating", "deviation")}
        suspects.append(
            Suspect(
                **row | rounded | {"evidence": float(f"{row['evidence']:.3g}")},
                source=history.source,
                kind=own[0]["kind"],
                reasons=tuple(_reason(each, f".{max(decimals - 1, 0)}f") for each in own),
                game_ids=tuple(game for each in own for game in each.get("game_ids", ())),
            )
        )
    return suspects
