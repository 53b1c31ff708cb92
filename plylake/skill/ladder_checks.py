"""Which ladder to train on, whether there is something to learn, and whether it can be trusted."""

import logging

import polars as pl

from plylake.ladders.bradley_terry import split_half_reliability
from plylake.ladders.rating import METHOD, league_of
from plylake.rules.registry import checked_games, spec_of
from plylake.skill.finding import own_model
from plylake.skill.marts import GameMarts
from plylake.skill.scoring.ranking import spearman
from plylake.support.errors import PlylakeError
from plylake.warehouse.workspace import Workspace

log = logging.getLogger(__name__)

FEWEST_BOTS = 4
ENOUGH_BOTS = 30
MOSTLY_NOISE = 0.5
GIVEAWAY = 0.95
FEWEST_PAIRS = 50

_AGREEMENT = """
    select tiers.rating as supplied, fitted.rating as fitted
    from tiers join int_agent_labels as fitted using (game, source, player_id)
    where game = $game and source = $source and fitted.method = $method
"""
# How often the side with more of a metric is the side that did better.
_GIVEAWAYS = f"""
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
    group by name having count(*) >= {FEWEST_PAIRS} and share >= {GIVEAWAY} order by name
"""


def _why_no_ladder(marts: GameMarts) -> str:
    """The first thing that the game lacks, and how to supply it."""
    game = marts.game

    def has(rows: str) -> bool:
        return len(marts.fetch(f"select 1 from {rows} and game = $game limit 1")) > 0

    if spec_of(game).rules and not has("games where ending is null"):
        return (
            f"The marts have no judged games of a ladder. Run `plylake ladder {game}`, then "
            "`plylake build`."
        )
    if not has("games where true"):
        stored = marts.fetch("select distinct game from games where game != $game")["game"]
        known = {*checked_games(), *stored}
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


def choose_ladder(workspace: Workspace, marts: GameMarts, name: str | None) -> str:
    """By default that of the workspace's model, since another would change the scale.

    Failing that it is the largest, but a study's few networks only if there is nothing else.
    """
    game, built = marts.game, marts.ladders
    if not built:
        raise PlylakeError(_why_no_ladder(marts))
    if name is not None and name not in built:
        raise PlylakeError(f"No ladder called {name!r} is built. Choose from: {', '.join(built)}.")
    drawbacks = (workspace.refusal, workspace.study_flags)
    usual = min(built, key=lambda each: [file(game, each).exists() for file in drawbacks])
    own = None if name else own_model(workspace, game)
    if own and (name := own.about.ladder) in built and name != usual:
        log.warning("The model keeps its ladder, %r. To change it, add --ladder %s.", name, usual)
    name = name if name in built else usual
    if (refusal := workspace.refusal(game, name)).exists():
        raise PlylakeError(refusal.read_text(errors="replace"))
    return name


def check_bots(rows: pl.DataFrame, ladder: str) -> None:
    if (bots := rows["player"].n_unique()) < FEWEST_BOTS:
        raise PlylakeError(
            f"Only {bots} of the bots in {ladder!r} have both a rating and features. Training "
            f"needs {FEWEST_BOTS}, and works well from about {ENOUGH_BOTS}."
        )
    if rows["rating"].n_unique() == 1:
        raise PlylakeError(
            f"All the bots in {ladder!r} have the same rating, so there is nothing to learn. "
            "Check the results or the `rating` in their mapping."
        )


def label_reliability(marts: GameMarts, rows: pl.DataFrame) -> float | None:
    """The labels' split-half reliability, or None when they were supplied and have no halves."""
    results = league_of(marts.connection, marts.game, ladder := rows["source"][0]).linked()
    reliability = split_half_reliability(results, rows["player_id"].unique().to_numpy())
    if METHOD in rows["rating_method"]:
        if reliability < MOSTLY_NOISE:
            log.warning(
                f"The labels are mostly noise: their split-half reliability is {reliability:.2f}. "
                "Play more games, or use bots that differ more in strength."
            )
        return reliability
    both = marts.fetch(_AGREEMENT, source=ladder, method=METHOD)
    if reliability >= MOSTLY_NOISE and (rho := spearman(*both.to_numpy().T)) < MOSTLY_NOISE:
        log.warning(
            f"The supplied labels agree poorly with the bots' results (ρ = {rho:.2f}), so they may "
            "be mostly noise, or upside down: a higher label must mean a stronger bot."
        )
    return None


def warn_of_weaknesses(marts: GameMarts, rows: pl.DataFrame) -> None:
    if (bots := rows["player_id"].n_unique()) < ENOUGH_BOTS:
        log.warning(
            f"{bots} bots are too few: a model learns to recognise each one, and its intervals are "
            f"unsure. Use {ENOUGH_BOTS} or more, of varied strength and style."
        )
    for name, share in marts.fetch(_GIVEAWAYS, source=rows["source"][0]).rows():
        if f"mean_{name}" in rows["features"].struct.fields:
            log.warning(
                f"{name} alone tells which side did better {share:.0%} of the time. If it is the "
                "result under another name, list it under `not_features`, or leave it out with "
                "--features and --force."
            )
