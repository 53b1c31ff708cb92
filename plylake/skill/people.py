"""Get a source's people ready to be trained on: their labels, their policy, and then the marts."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from plylake.judges.finding import STATED as STATED_JUDGE
from plylake.judges.finding import name_of
from plylake.ladders.bradley_terry import Comparisons, fit_ratings
from plylake.ladders.rating import FEWEST_GAMES_FOR_A_PERSON, PEOPLE_DEVIATION, seats_in
from plylake.skill import labels, observations, training
from plylake.skill.finding import load_model
from plylake.skill.marts import ACCURACY, GameMarts, game_marts, with_evidence
from plylake.skill.model import SkillModel
from plylake.skill.policy import fitting
from plylake.skill.policy.fitting import Lesson, fit_policy
from plylake.skill.policy.lake import adopt_policy, drop_facts
from plylake.skill.policy.model import Policy
from plylake.skill.regression import features_of, only_features
from plylake.support.errors import PlylakeError, Unavailable
from plylake.support.periods import ALWAYS, Period
from plylake.warehouse.dbt_runner import rebuild_marts
from plylake.warehouse.workspace import Workspace

# Whoever's id this divides is held out of every refit, so that no two disagree about who is.
HELD_OUT_ONE_IN = 5
UNEVALUATED_ONE_IN = 4
MOST_PLAYERS = 40_000
DBT_MEMORY = "2GB"  # since training holds memory of its own meanwhile

_SEATS = """
    select game_id, source_order, seat, player_id, rating, coalesce(n_moves, 0) as n_moves,
        game_id in (select game_id from int_seen_steps where game = $game) as is_observed
    from seat_ratings
    left join (
        select game_id, seat, sum(n_moves)::bigint as n_moves from int_movers
        where game = $game and source = $source group by all
    ) using (game_id, seat)
    where game = $game and source = $source and not is_agent
        and ($since::date is null or played_at::date >= $since::date)
        and ($until::date is null or played_at::date <= $until::date)
    order by played_at nulls last, source_order, seat
"""
_IS_SPOILT = """
    select count(*) > 0 and not bool_or(game_id in (from taught)) from policy_facts
    where game = $game and policy = $policy
"""
_NEEDS = {
    labels.RATINGS: "with different ratings",
    labels.RESULTS: f"with the results of {FEWEST_GAMES_FOR_A_PERSON} games or more",
    labels.NONE: "with two games or more that the agents' model can read",
    None: f"with different ratings, or with the results of {FEWEST_GAMES_FOR_A_PERSON} games",
}


@dataclass(frozen=True)
class Syllabus:
    """What to learn from."""

    source: str
    period: Period = ALWAYS
    labels: str | None = None  # their kind. By default the best that the source has
    features: Sequence[str] | None = None
    holds_out: bool = False


@dataclass(frozen=True)
class People:
    marts: GameMarts
    syllabus: Syllabus
    rows: pl.DataFrame  # labelled observations, with their features
    policy: Policy | None
    last_game: int  # the highest `source_order` that anything was learnt from

    def fit(self, rows: pl.DataFrame) -> SkillModel:
        """On some of its rows."""
        model = training.fit_on_people(self.marts, self.syllabus.source, rows)
        model.about.period, model.about.last_game = self.syllabus.period, self.last_game
        model.about.awaits_policy = not (self.policy or self.syllabus.features)
        is_used = not self.marts.learnt.isdisjoint(model.about.columns)
        return replace(model, policy=self.policy if is_used else None)


def source_to_learn(
    marts: GameMarts, ladder: str | None, people: str | None, kind: str | None
) -> str | None:
    """Of the people, if they are asked for or there are no bots. None stands for a ladder."""
    if ladder and kind:
        raise PlylakeError("--labels is for people. A ladder's agents have their own.")
    if not (people or kind) and (ladder or marts.ladders or not marts.sites()):
        return None
    if len(sites := marts.sites(people)) > 1:
        raise PlylakeError(f"Choose whom to learn from with --people: {', '.join(sites)}.")
    if not sites:
        raise PlylakeError(
            f"The marts have no people of {marts.game} with moves or telemetry. Ingest their "
            "games, then run `plylake build`."
        )
    return sites[0]


def _by_results(marts: GameMarts, syllabus: Syllabus) -> pl.DataFrame:
    results = Comparisons.of(
        seats_in(marts.connection, marts.game, syllabus.source, syllabus.period)
    )
    ratings = (
        fit_ratings(results, deviation=PEOPLE_DEVIATION).rating if len(results) else np.empty(0)
    )
    kinds = {"player_id": pl.Int64, "skill": pl.Float64}
    return pl.DataFrame({"player_id": results.players, "skill": ratings}, kinds)


def _with_skills(
    marts: GameMarts, syllabus: Syllabus, seats: pl.DataFrame, rows: pl.DataFrame
) -> pl.DataFrame:
    """A policy never reads those whom it learnt from, so these may come from all of their games."""
    label = rows["label"][0]
    if label == labels.ESTIMATED:
        everybody = observations.starts_in(marts, syllabus.source, syllabus.period)
        skills = labels.estimates_of_starts(marts, everybody)["player_id", "estimate"]
    elif label == labels.OTHER_MATCHES:
        skills = rows["player_id", "rating"]
    else:
        skills = _by_results(marts, syllabus)
    skills = skills.group_by("player_id").agg(skill=pl.nth(1).mean().round(3))
    seats = seats.join(skills, "player_id", "left", maintain_order="left")
    if label != labels.STATED:
        return seats
    # Results stand in for the ratings that are missing, as far as they agree with the others.
    both = (
        seats.drop_nulls(["rating", "skill"]).unique("player_id", keep="last").sort("source_order")
    )
    if len(both) < training.FEWEST_PEOPLE or not both["skill"].std():
        return seats.with_columns(skill="rating")
    slope, intercept = np.polyfit(both["skill"], both["rating"], 1)
    is_telling = np.corrcoef(both["skill"], both["rating"])[0, 1] >= labels.MOSTLY_NOISE
    guessed = pl.when(pl.lit(bool(is_telling))).then(intercept + slope * pl.col("skill"))
    return seats.with_columns(skill=pl.coalesce("rating", guessed))


def _lesson(
    marts: GameMarts, syllabus: Syllabus, seats: pl.DataFrame, rows: pl.DataFrame
) -> Lesson | None:
    chosen = {*(syllabus.features or ())}
    is_unwanted = chosen and chosen <= marts.columns.keys() - marts.learnt
    if is_unwanted or marts.unit != "move" or seats["n_moves"].sum() < fitting.FEWEST_MOVES:
        return None
    if syllabus.holds_out:
        seats = seats.filter(~(pl.col("player_id") % HELD_OUT_ONE_IN == 0).any().over("game_id"))
    seats = _with_skills(marts, syllabus, seats, rows)
    lesson = Lesson(marts.game, syllabus.source, seats, has_rules=marts.judge is not None)
    if lesson.size < fitting.FEWEST_MOVES:
        return None
    # A policy that came back after its cross-fitted facts were dropped has to be learnt again.
    marts.connection.register("taught", lesson.taught.select("game_id").to_arrow())
    while marts.fetch(_IS_SPOILT, policy=lesson.version).item():
        lesson = replace(lesson, attempt=lesson.attempt + 1)
    return lesson


def _as_read_by(marts: GameMarts, old: SkillModel, rows: pl.DataFrame) -> pl.DataFrame:
    """Its features of everybody whom the two models will be compared on."""
    ids = [rows["observation_id"]]
    if old.source in marts.sites():
        ids.append(observations.people_of(marts, old)["observation_id"])
    names = [name for name in old.about.columns if name in marts.columns]
    return marts.with_features(pl.concat(ids).unique().to_frame(), names)


def _partly_unevaluated(rows: pl.DataFrame) -> pl.DataFrame:
    """A file may state no evaluations, so the trees must have seen players without them."""
    values = features_of(rows)
    if ACCURACY.isdisjoint(values.columns):
        return rows
    rows = rows.with_columns(is_hidden=pl.col("player") % UNEVALUATED_ONE_IN == 0)
    hidden = (pl.when(~rows["is_hidden"]).then(x).alias(x) for x in values.columns if x in ACCURACY)
    return rows.with_columns(features=values.with_columns(hidden).to_struct())


def _site_model(workspace: Workspace, game: str) -> SkillModel | None:
    with suppress(FileNotFoundError, Unavailable):  # training is the way out of a damaged model
        return load_model(workspace.site_model(game))
    return None


def adopt_serving_policy(workspace: Workspace, game: str) -> None:
    """The caller holds `versions.changing`, and runs dbt afterwards."""
    if (model := _site_model(workspace, game)) and model.policy:
        adopt_policy(workspace, model.policy)


def _rebuild(workspace: Workspace) -> None:
    rebuild_marts(workspace, memory=os.environ.get("PLYLAKE_MEMORY", DBT_MEMORY))


def _back_to_serving_policy(workspace: Workspace, game: str, current: Policy | None) -> None:
    serving = _site_model(workspace, game)
    if current and serving and serving.policy not in (None, current):
        adopt_serving_policy(workspace, game)
        _rebuild(workspace)


@contextmanager
def read_by(workspace: Workspace, policy: Policy) -> Iterator[None]:
    """Within the block the marts hold its facts, and after it the serving model's policy's."""
    adopt_policy(workspace, policy)
    _rebuild(workspace)
    yield
    _back_to_serving_policy(workspace, policy.game, policy)


@contextmanager
def people_to_learn(workspace: Workspace, game: str, syllabus: Syllabus) -> Iterator[People]:
    """Within the block the marts hold the new policy's facts, and after it the serving model's."""
    old = _site_model(workspace, game)
    with game_marts(workspace, game) as marts:
        source, period, current = syllabus.source, syllabus.period, marts.policy
        if syllabus.labels == labels.NONE:
            labels.teacher_of(marts)  # which says why there is none
        sizes = MOST_PLAYERS, training.FEWEST_PEOPLE
        rows = observations.people_to_learn(marts, source, period, syllabus.labels, *sizes)
        if (rows := training.with_enough_people(rows)).is_empty():
            raise PlylakeError(
                f"Training on people needs {training.FEWEST_PEOPLE} {_NEEDS[syllabus.labels]}, and "
                f"{source!r} has fewer among its judged or logged games. With a model of agents, "
                f"`plylake calibrate {game}` needs only ten."
                + (
                    ""
                    if marts.ladders
                    else " If these are bots, their mapping needs `agent: true`."
                )
            )
        seats = marts.fetch(_SEATS, source=source, since=period[0], until=period[1])
        lesson, policy, earlier = _lesson(marts, syllabus, seats, rows), None, {}
        if lesson and old and old.policy and old.policy.version == current:
            if lesson.version == current:
                policy = old.policy
            else:
                earlier = {old.policy.version: _as_read_by(marts, old, rows)}
    if lesson and policy is None:
        policy = fit_policy(workspace, lesson)
    if policy and policy.version != current:
        adopt_policy(workspace, policy)
        drop_facts(workspace, game, but=[x.version for x in (policy, old and old.policy) if x])
        _rebuild(workspace)

    with game_marts(workspace, game) as marts:
        marts.earlier.update(earlier)
        names = [x for x in syllabus.features or marts.columns if policy or x not in marts.learnt]
        if not names:
            raise PlylakeError(
                "There is no feature to learn from. A people's policy needs "
                f"{fitting.FEWEST_MOVES:,} moves by labelled players, under names that three of "
                f"them have played, and {source!r} has fewer. Ingest more games, or map some "
                "`telemetry`."
            )
        rows = with_evidence(marts.with_features(rows, names))
        rows = only_features(rows, observations.known_features(rows) or names)
        if policy and name_of(marts.judge) == STATED_JUDGE:
            rows = _partly_unevaluated(rows)
        yield People(marts, syllabus, rows, policy, int(seats["source_order"].to_numpy().max()))
    _back_to_serving_policy(workspace, game, policy)
