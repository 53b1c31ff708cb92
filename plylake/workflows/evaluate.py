"""Score a game's model on held-out agents and on rated people."""

import logging
from dataclasses import dataclass, fields
from datetime import date

import polars as pl

from plylake.games import get_game
from plylake.models import boosting, score_agents, score_people
from plylake.models.ranking import one_draw
from plylake.models.reader import inputs_of
from plylake.models.saved import SkillModel
from plylake.support import progress
from plylake.support.errors import PlylakeError
from plylake.support.parallel import ordered_map
from plylake.support.periods import check_dates
from plylake.warehouse.catalog import Connection, has_rows
from plylake.warehouse.features import FeatureSql, feature_columns
from plylake.warehouse.queries import read_all
from plylake.warehouse.results import result_table, save_results
from plylake.warehouse.workspace import Home, Workspace
from plylake.workflows.assets import find_model
from plylake.workflows.observations import agent_observations, ladders, people_observations

log = logging.getLogger(__name__)

Period = tuple[date | None, date | None]

# The games on which published figures are scored. Others may have been used for tuning.
SCORED = {"wthor": (date(2017, 1, 1), date(2023, 12, 31))}


@dataclass(frozen=True)
class Evaluation:
    """The tables `eval_agents`, `eval_people`, `eval_coverage` and `eval_estimates`."""

    agents: pl.DataFrame
    people: pl.DataFrame
    coverage: pl.DataFrame
    estimates: pl.DataFrame


def scored_period(connection: Connection, game: str, source: str) -> Period:
    """The dates that the corpus sets aside for scoring, if the lake has any games in them."""
    period = SCORED.get(source)
    query = "select 1 from games where game = ? and source = ? and played_at::date between ? and ?"
    if period and has_rows(connection, query, [game, source, *period]):
        return period
    return None, None


def _check_model_fits(marts: Connection, model: SkillModel) -> None:
    about = model.about
    again = f"Run `plylake train {about.game}` again."
    judges = marts.execute("select judge from stg_judges where game = ?", [about.game]).fetchall()
    if judges and judges[0][0] != about.judge:
        raise PlylakeError(
            f"The model was trained on facts from judge {about.judge}, and the marts hold those "
            f"of {judges[0][0]}. {again}"
        )
    if missing := dict(about.columns.items() - feature_columns(marts).items()):
        raise PlylakeError(f"The marts no longer have {', '.join(sorted(missing))}. {again}")
    if FeatureSql.of(marts, about.columns).steps != about.steps:
        log.warning("The feature SQL has changed since the model was trained. %s", again)


def _split_features(rows: pl.DataFrame, model: SkillModel) -> pl.DataFrame:
    """`features` are the model's. `baselines` are all that the marts have, used or not."""
    values = rows["features"].struct.unnest()
    known = [column.name for column in values if column.null_count() < len(rows)]
    return rows.with_columns(
        features=values.select(list(model.about.columns)).to_struct(),
        baselines=values.select(known or values.columns).to_struct(),
    )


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


def _people_sources(marts: Connection, game: str, source: str | None) -> list[str]:
    query = """
        select distinct source from observations
        where game = ? and rating is not null and not is_agent order by source
    """
    found = [each for (each,) in marts.execute(query, [game]).fetchall()]
    if source is not None and source not in found:
        raise PlylakeError(
            f"The marts have no judged moves by rated people in {source!r}. Ingest the games and "
            "their rating lists, then run `plylake build`."
        )
    return found if source is None else [source]


def _score_source(
    model: SkillModel, source: str, people: pl.DataFrame, agents: pl.DataFrame | None
) -> dict[str, pl.DataFrame]:
    people = people.with_columns(zero_shot=boosting.predict(model.reader.rating, inputs_of(people)))
    with progress.task(f"Training on the people in {source}, for comparison"):
        on_people = score_people.trained_on_people(people)
    if on_people is not None:
        people = people.with_columns(on_people=on_people)
    if agents is not None:
        with progress.task("Training on shuffled labels", score_people.SHUFFLES) as advance:
            shuffled = score_people.shuffled_estimates(agents, people, advance)
        people = people.with_columns(shuffled=pl.Series(shuffled))
    budgets = people.sort("n_moves", maintain_order=True).partition_by("n_moves")
    scores = []
    with progress.task(f"Scoring the people in {source}", len(budgets)) as advance:
        for rows in ordered_map(score_people.score_budget, budgets):
            scores += rows
            advance(1)
    return {
        "people": pl.DataFrame(scores, infer_schema_length=None),
        "coverage": pl.DataFrame(
            [row for rows in budgets for row in score_people.coverage(model.reader, rows)]
        ),
        "estimates": pl.concat(one_draw(rows, pl.col("zero_shot")) for rows in budgets),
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

    People are scored in every source that has ratings, or in `source`. Without dates, WTHOR is
    scored on 2017-2023, since earlier years were used for tuning.
    """
    check_dates(since, until)
    rules, workspace = get_game(game), Workspace.open(home)
    model = find_model(workspace, rules)
    ladder = model.about.ladder
    parts: dict[str, list[pl.DataFrame]] = {field.name: [] for field in fields(Evaluation)}
    people = {}
    with read_all(workspace) as marts:
        _check_model_fits(marts, model)
        columns, agents = feature_columns(marts), None
        if ladder in ladders(marts, game):
            agents = _split_features(agent_observations(marts, game, ladder, columns), model)
        for name in _people_sources(marts, game, source):
            period = _period(marts, game, name, (since, until))
            rows = people_observations(marts, game, name, columns, period)
            if rows["player"].n_unique() >= score_people.FEWEST_PLAYERS:
                people[name] = _split_features(rows, model), period
            else:
                log.warning(
                    "%s has too few rated people with judged moves from %s to %s to score.",
                    name,
                    period[0] or "the start",
                    period[1] or "the end",
                )
    if not people and (source or since or until):
        raise PlylakeError("No people were scored, so the earlier results are kept.")
    if agents is None and not people:
        raise PlylakeError(
            f"There is nothing to score. Run `plylake ladder {game}` or ingest rated games, then "
            "`plylake build`."
        )
    if agents is not None:
        with progress.task("Scoring held-out agents", score_agents.FITS) as advance:
            scores, estimates = score_agents.score_agents(agents, advance)
        parts["agents"].append(scores.with_columns(source=pl.lit(ladder)))
        parts["estimates"].append(estimates.with_columns(source=pl.lit(ladder)))
    for name, (rows, period) in people.items():
        tables = _score_source(model, name, rows, agents)
        tables["people"] = tables["people"].with_columns(since=period[0], until=period[1])
        for table, scores in tables.items():
            parts[table].append(scores.with_columns(source=pl.lit(name)))
    results = {name: result_table(name, game, frames) for name, frames in parts.items()}
    save_results(workspace, game, results)
    return Evaluation(**results)
