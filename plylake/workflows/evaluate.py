"""Score a game's model on held-out agents and on rated people."""

import logging
from dataclasses import dataclass, fields
from datetime import date

import polars as pl

from plylake.models import boosting, score_agents, score_people
from plylake.models.ranking import one_draw
from plylake.models.reader import inputs_of
from plylake.models.saved import SkillModel
from plylake.support import progress
from plylake.support.errors import PlylakeError
from plylake.support.parallel import ordered_map
from plylake.support.periods import check_dates
from plylake.warehouse.catalog import Connection, has_rows
from plylake.warehouse.features import FeatureSql, check_marts, feature_columns, unit_of
from plylake.warehouse.queries import read_all
from plylake.warehouse.results import result_table, save_results
from plylake.warehouse.workspace import Home, Workspace
from plylake.workflows.assets import find_model
from plylake.workflows.checks import FEWEST_BOTS
from plylake.workflows.observations import (
    agent_observations,
    ladders,
    people_observations,
    with_something_to_read,
)
from plylake.workflows.rate import FEWEST_GAMES_FOR_A_PERSON, later_ratings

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


def _check_model_fits(marts: Connection, model: SkillModel, columns: dict[str, str]) -> None:
    about = model.about
    again = f"Run `plylake train {about.game}` again."
    judges = marts.execute("select judge from stg_judges where game = ?", [about.game]).fetchall()
    if judges and judges[0][0] != about.judge:
        raise PlylakeError(
            f"The model was trained on facts from judge {about.judge}, and the marts hold those "
            f"of {judges[0][0]}. {again}"
        )
    if (unit := unit_of(marts, about.game)) != about.unit:
        raise PlylakeError(
            f"The model reads {about.unit}s, and the marts now count {unit}s: the finest grain "
            f"that all the sources have. {again}"
        )
    if missing := dict(about.columns.items() - columns.items()):
        raise PlylakeError(f"The marts no longer have {', '.join(sorted(missing))}. {again}")
    if FeatureSql.of(marts, about.columns).steps != about.steps:
        log.warning("The feature SQL has changed since the model was trained. %s", again)


def _split_features(rows: pl.DataFrame, model: SkillModel) -> pl.DataFrame:
    """`features` are the model's. `baselines` are all that the marts have, used or not."""
    values = rows["features"].struct.unnest()
    known = [column.name for column in values if column.null_count() < len(rows)]
    rows = rows.with_columns(
        features=values.select(list(model.about.columns)).to_struct(),
        baselines=values.select(known or values.columns).to_struct(),
    )
    return with_something_to_read(rows)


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
    """Where a game has no rules, people with no rating count too: results can rate them."""
    query = """
        select distinct source from observations
        where game = ? and (rating is not null or judge is null) and not is_agent order by source
    """
    found = [each for (each,) in marts.execute(query, [game]).fetchall()]
    if source is not None and source not in found:
        raise PlylakeError(
            f"The marts have no observations of rated people in {source!r}. Ingest their games "
            "and ratings, then run `plylake build`."
        )
    return found if source is None else [source]


def _people(
    marts: Connection, model: SkillModel, source: str, columns: dict[str, str], period: Period
) -> pl.DataFrame | None:
    """A source's observations with their `label`'s origin, if enough people have one."""
    game, fewest = model.about.game, score_people.FEWEST_PLAYERS
    rows, label = people_observations(marts, game, source, columns, period), "stated"
    if rows["player"].n_unique() < fewest and model.about.judge is None:
        labels, label = later_ratings(marts, game, source), "later_results"
        rows = people_observations(marts, game, source, columns, period, labels)
    rows = _split_features(rows, model)
    if rows["player"].n_unique() < fewest:
        log.warning(
            "%s has too few rated people with features from %s to %s to score.",
            source,
            period[0] or "the start",
            period[1] or "the end",
        )
        return None
    if label != "stated":
        log.warning(
            "Too few people in %s have a rating, so those with %d games or more are rated from "
            "the results of their later half, and only their earlier half is observed.",
            source,
            FEWEST_GAMES_FOR_A_PERSON,
        )
    values = rows["features"].struct.unnest()
    if lacking := [name for name in model.about.typical if values[name].count() == 0]:
        log.warning("%s has no %s, so the bots' median stands in.", source, ", ".join(lacking))
    return model.completed(rows).with_columns(label=pl.lit(label))


def _score_ladder(agents: pl.DataFrame) -> dict[str, pl.DataFrame]:
    splits = score_agents.possible_splits(agents)
    with progress.task("Scoring held-out agents", sum(map(len, splits.values()))) as advance:
        scores, estimates = score_agents.score_agents(agents, splits, advance)
    return {"agents": scores, "estimates": estimates.with_columns(is_agent=True)}


def _score_source(
    model: SkillModel, source: str, people: pl.DataFrame, agents: pl.DataFrame | None
) -> dict[str, pl.DataFrame]:
    people = people.with_columns(zero_shot=boosting.predict(model.reader.rating, inputs_of(people)))
    with progress.task(f"Training on the people in {source!r}, for comparison"):
        on_people = score_people.trained_on_people(people)
    if on_people is not None:
        people = people.with_columns(on_people=on_people)
    if agents is not None:
        with progress.task("Training on shuffled labels", score_people.SHUFFLES) as advance:
            shuffled = score_people.shuffled_estimates(agents, people, advance)
        people = people.with_columns(shuffled=pl.Series(shuffled))
    budgets = people.sort("n_moves", maintain_order=True).partition_by("n_moves")
    scores = []
    with progress.task(f"Scoring the people in {source!r}", len(budgets)) as advance:
        for rows in ordered_map(score_people.score_budget, budgets):
            scores += rows
            advance(1)
    return {
        "people": pl.DataFrame(scores, infer_schema_length=None).with_columns(
            label=pl.lit(people["label"][0])
        ),
        "coverage": pl.DataFrame(
            [row for rows in budgets for row in score_people.coverage(model.reader, rows)]
        ),
        "estimates": pl.concat(
            one_draw(rows, pl.col("zero_shot")) for rows in budgets
        ).with_columns(is_agent=False),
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

    People are scored in every source that has ratings, or in `source`. In a game with no rules,
    results stand in for missing ratings. Without dates, WTHOR is scored on 2017-2023, since
    earlier years were used for tuning.
    """
    check_dates(since, until)
    workspace = Workspace.open(home)
    model = find_model(workspace, game)
    ladder = model.about.ladder
    nothing = PlylakeError(
        f"There is nothing to score. Run `plylake ladder {game}` or ingest rated games, then "
        "`plylake build`."
    )
    people, agents = {}, None
    with read_all(workspace) as marts:
        check_marts(marts)
        sources, columns = _people_sources(marts, game, source), feature_columns(marts, game)
        if not columns:
            raise nothing
        _check_model_fits(marts, model, columns)
        if ladder in ladders(marts, game):
            rows = _split_features(agent_observations(marts, game, ladder, columns), model)
            agents = rows if rows["player"].n_unique() >= FEWEST_BOTS else None
        for name in sources:
            period = _period(marts, game, name, (since, until))
            if (scored := _people(marts, model, name, columns, period)) is not None:
                people[name] = scored, period
    if not people and (source or since or until):
        raise PlylakeError("No people were scored, so the earlier results are kept.")
    if agents is None and not people:
        raise nothing

    by_source = [(ladder, _score_ladder(agents))] if agents is not None else []
    for name, (rows, period) in people.items():
        tables = _score_source(model, name, rows, agents)
        tables["people"] = tables["people"].with_columns(since=period[0], until=period[1])
        by_source.append((name, tables))
    parts: dict[str, list[pl.DataFrame]] = {field.name: [] for field in fields(Evaluation)}
    for name, tables in by_source:
        for table, scores in tables.items():
            parts[table].append(
                scores.with_columns(source=pl.lit(name), unit=pl.lit(model.about.unit))
            )
    results = {name: result_table(name, game, frames) for name, frames in parts.items()}
    save_results(workspace, game, results)
    return Evaluation(**results)
