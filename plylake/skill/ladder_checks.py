"""What `train` checks of a ladder: that there is something to learn, and that it can be trusted."""

import logging
from collections.abc import Collection

import polars as pl

from plylake.ladders.bradley_terry import split_half_reliability
from plylake.ladders.rating import METHOD, league_of
from plylake.rules.registry import checked_games, spec_of
from plylake.skill.scoring.ranking import spearman
from plylake.warehouse.catalog import Connection, fetch, has_rows
from plylake.warehouse.rules import ON_REQUEST

log = logging.getLogger(__name__)

FEWEST_BOTS = 4
ENOUGH_BOTS = 30
MOSTLY_NOISE = 0.5
GIVEAWAY = 0.95
FEWEST_PAIRS = 50

_AGREEMENT = """
    select tiers.rating as supplied, fitted.rating as fitted
    from tiers join int_agent_labels as fitted using (game, source, player_id)
    where game = ? and source = ? and fitted.method = ?
"""
# How often the side with more of a figure is the side that did better.
_GIVEAWAYS = """
    with sides as (
        select game_id, coalesce(team, seat) as team, name, avg(value) as value,
            coalesce(avg(score), avg(payoff)) as result
        from int_step_telemetry join seats using (game, game_id, seat)
        where game = $game and source = $source
        group by all
    ),
    pairs as (
        select name, sign(better.value - worse.value) as agrees
        from sides as better join sides as worse using (game_id, name)
        where better.result > worse.result
    )
    select name, (1 + abs(avg(agrees))) / 2 as share from pairs
    group by name having count(*) >= $fewest and share >= $giveaway order by name
"""


def why_no_ladder(marts: Connection, game: str) -> str:
    """The first thing that the game lacks, and how to supply it."""

    def has(rows: str) -> bool:
        return has_rows(marts, f"select 1 from {rows} and game = ?", [game])

    is_sure = game in checked_games() and game not in ON_REQUEST
    if is_sure or (spec_of(game).rules and not has("games where ending is null")):
        return (
            f"The marts have no judged games of a ladder. Run `plylake ladder {game}`, then "
            "`plylake build`."
        )
    if not has("games where true"):
        known = {*checked_games(), *fetch(marts, "select distinct game from games")["game"]}
        return f"The lake has no games of {game!r}. Choose from: {', '.join(sorted(known))}."
    if not has("players where family is not null"):
        return (
            f"No player of {game} is marked as a bot, so there is nobody to learn from. Ingest "
            "the bots' logs with `agent: true` in their mapping."
        )
    if not has("seat_ratings where is_agent"):
        return f"The marts do not have the bots of {game} yet. Run `plylake build`."
    if not has("tiers where true"):
        return (
            f"The bots of {game} have no ratings, and no results against each other to fit any "
            "to. Give their mapping `score`, `place` or `winner`, or a label as `rating`."
        )
    return (
        f"The bots of {game} have no features. List their own columns under `telemetry` in their "
        "mapping, and leave at least one out of `not_features`."
    )


def label_reliability(marts: Connection, game: str, source: str, bots: pl.Series) -> float | None:
    """The labels' split-half reliability, or None when they were supplied and have no halves."""
    results = league_of(marts, game, source).linked()
    reliability = split_half_reliability(results, bots.to_numpy())
    query = "select 1 from tiers where game = ? and source = ? and rating_method = ?"
    if has_rows(marts, query, [game, source, METHOD]):
        if reliability < MOSTLY_NOISE:
            log.warning(
                "The labels are mostly noise: their split-half reliability is %.2f. Play more "
                "games, or use bots that differ more in strength.",
                reliability,
            )
        return reliability
    both = fetch(marts, _AGREEMENT, [game, source, METHOD])
    if reliability >= MOSTLY_NOISE and (rho := spearman(*both.to_numpy().T)) < MOSTLY_NOISE:
        log.warning(
            "The supplied labels agree poorly with the bots' results (ρ = %.2f), so they may be "
            "mostly noise, or upside down: a higher label must mean a stronger bot.",
            rho,
        )
    return None


def warn_of_few_bots(bots: int) -> None:
    if bots < ENOUGH_BOTS:
        log.warning(
            "%d bots are too few: a model learns to recognise each one, and its intervals are "
            "unsure. Use %d or more, of varied strength and style.",
            bots,
            ENOUGH_BOTS,
        )


def warn_of_giveaways(marts: Connection, game: str, source: str, used: Collection[str]) -> None:
    settings = {"game": game, "source": source, "fewest": FEWEST_PAIRS, "giveaway": GIVEAWAY}
    for name, share in marts.execute(_GIVEAWAYS, settings).fetchall():
        if f"mean_{name}" in used:
            log.warning(
                "%s alone tells which side did better %.0f%% of the time. If it is the result "
                "under another name, list it under `not_features`, or leave it out with "
                "--features and --force.",
                name,
                100 * share,
            )
