"""Score a game's model on held-out agents and on rated people."""

import logging
from dataclasses import dataclass
from datetime import date

import polars as pl

from plylake.judges.finding import name_of
from plylake.skill.finding import find_model
from plylake.skill.ladder_checks import FEWEST_BOTS
from plylake.skill.observations import agent_observations, ladders, split_features
from plylake.skill.on_people import FEWEST_PLAYERS
from plylake.skill.people import (
    Period,
    check_model_fits,
    marts_judge,
    people_observations,
    people_sources,
    with_moves,
)
from plylake.skill.scoring import agents as score_agents
from plylake.skill.scoring import partners as score_partners
from plylake.skill.scoring.ranking import one_draw
from plylake.skill.scoring.transfer import Site, duels_of, score_site
from plylake.support import progress
from plylake.support.errors import PlylakeError
from plylake.support.periods import check_dates
from plylake.warehouse.catalog import Connection, fetch, has_rows
from plylake.warehouse.features import check_marts, feature_columns
from plylake.warehouse.queries import read_all
from plylake.warehouse.results import TABLE_NAMES, result_table, save_results
from plylake.warehouse.workspace import Home, Workspace

log = logging.getLogger(__name__)

# The games on which published figures are scored. Others may have been used for tuning.
SCORED = {"wthor": (date(2017, 1, 1), date(2023, 12, 31))}

_PARTNERS = """
    select observation_id, any_value(own.score) as score,
        round(avg(tiers.tier))::bigint as partner_tier
    from observations
    join seats as own using (game, source, game_id, seat)
    join seats as mate on mate.game_id = own.game_id and mate.team = own.team
        and mate.seat != own.seat
    join tiers on tiers.game = mate.game and tiers.source = mate.source
        and tiers.player_id = mate.player_id
    where observations.game = ? and observations.source = ?
    group by observation_id
"""


@dataclass(frozen=True)
class Evaluation:
    """The tables `eval_agents`, `eval_people` and so on."""

    agents: pl.DataFrame
    people: pl.DataFrame
    coverage: pl.DataFrame
    estimates: pl.DataFrame
    labels: pl.DataFrame
    intervals: pl.DataFrame
    smurfs: pl.DataFrame
    launch: pl.DataFrame
    partners: pl.DataFrame


def scored_period(connection: Connection, game: str, source: str) -> Period:
    """The dates that the corpus sets aside for scoring, if the lake has any games in them."""
    period = SCORED.get(source)
    query = "select 1 from games where game = ? and source = ? and played_at::date between ? and ?"
    if period and has_rows(connection, query, [game, source, *period]):
        return period
    return None, None


def _period(marts: Connection, game: str, source: str, asked: Period) -> Period:
    if any(asked):
        return asked
    period = scored_period(marts, game, source)
    if not any(period) and (usual := SCORED.get(source)):
        log.warning(
            "%s has no games from %s to %s, so all its games are scored. They may include those "
            "that plylake was tuned on.",
            source,
            *usual,
        )
    return period


def _site(
    marts: Connection, game: str, source: str, columns: dict[str, str], asked: Period
) -> Site | None:
    period = _period(marts, game, source, asked)
    people = people_observations(marts, game, source, columns, period)
    if people["player"].n_unique() < FEWEST_PLAYERS:
        log.warning(
            "%s has too few rated people with features from %s to %s to score.",
            source,
            period[0] or "the start",
            period[1] or "the end",
        )
        return None
    duels = duels_of(marts, game, source, period)
    return Site(source, period, *with_moves(marts, game, source, people), duels)


def _score_ladder(agents: pl.DataFrame, partners: pl.DataFrame) -> dict[str, pl.DataFrame]:
    splits = score_agents.possible_splits(agents)
    with progress.task("Scoring held-out agents", sum(map(len, splits.values()))) as advance:
        scores, read = score_agents.score_agents(agents, splits, advance)
    drawn = (one_draw(rows, pl.col("estimate")) for rows in read.partition_by("n_moves"))
    return {
        "agents": scores,
        "estimates": pl.concat(drawn).with_columns(is_agent=True),
        "partners": score_partners.by_tier(read.join(partners, "observation_id")),
    }


def evaluate(
    game: str,
    *,
    source: str | None = None,
    since: date | None = None,
    until: date | None = None,
    home: Home = None,
) -> Evaluation:
    """Score the workspace's model, else the shipped one, and store the results as tables.

    The model is the one that has seen only agents. People are scored in every source that has
    ratings, error rates or results to label them by, or in `source`. Without dates, WTHOR is scored
    on 2017-2023, since earlier years were used for tuning.
    """
    check_dates(since, until)
    workspace = Workspace.open(home)
    nothing = PlylakeError(
        f"There is nothing to score. Run `plylake ladder {game}` or ingest rated games, then "
        "`plylake build`."
    )
    agents = None
    with read_all(workspace) as marts:
        check_marts(marts)
        model = find_model(workspace, game, name_of(marts_judge(marts, game)))
        # Agents are scored by fitting afresh, so any ladder will do if the model's is not here.
        built = ladders(marts, game)
        ladder = model.about.ladder if model.about.ladder in built or not built else built[0]
        sources, columns = people_sources(marts, game, source), feature_columns(marts, game)
        if not columns:
            raise nothing
        check_model_fits(marts, model, columns)
        if built:
            rows = split_features(model, agent_observations(marts, game, ladder, columns))
            agents = rows if rows["player"].n_unique() >= FEWEST_BOTS else None
        partners = fetch(marts, _PARTNERS, [game, ladder])
        found = (_site(marts, game, name, columns, (since, until)) for name in sources)
        sites = list(filter(None, found))
    if not sites and (source or since or until):
        raise PlylakeError("No people were scored, so the earlier results are kept.")
    if agents is None and not sites:
        raise nothing

    parts: dict[str, list[pl.DataFrame]] = {name: [] for name in TABLE_NAMES}
    for name, rows in _score_ladder(agents, partners).items() if agents is not None else ():
        parts[name].append(rows.with_columns(source=pl.lit(ladder), unit=pl.lit(model.about.unit)))
    for site in sites:
        for name, rows in score_site(model, site, agents):
            parts[name].append(rows.with_columns(source=pl.lit(site.source)))
    results = {name: result_table(name, game, frames) for name, frames in parts.items()}
    save_results(workspace, game, results)
    return Evaluation(**results)
