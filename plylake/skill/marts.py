"""One game's part of the marts, which models are fitted to and scored on."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import polars as pl

from plylake.judges.finding import STATED
from plylake.search.uci import are_comparable
from plylake.skill.model import SkillModel
from plylake.skill.regression import features_of
from plylake.support.errors import PlylakeError
from plylake.support.names import nearest
from plylake.warehouse import features
from plylake.warehouse.catalog import Connection, fetch, has_rows
from plylake.warehouse.queries import read_all
from plylake.warehouse.workspace import Workspace

log = logging.getLogger(__name__)

# The features that come of the judge's losses, which all measure one thing.
ACCURACY = {
    f"mean_{name}"
    for name in (
        *("loss", "log_loss", "relative_loss", "capped_loss", "excess_loss"),
        *("opening_loss", "serious_loss"),
        *("better_share", "is_best", "is_below_average", "is_mistake", "is_blunder"),
        *("weak_log_likelihood", "middle_log_likelihood", "strong_log_likelihood"),
    )
}

_POLICY_FACTS = "stg_policy_facts"
_LADDERS = """
    select source from observations where game = $game and tier is not null
    group by source order by count(*) desc, source
"""
_SITES = "select distinct source from observations where game = $game and not is_agent order by 1"
_LEADS = """
    with sides as (
        select game_id, coalesce(team, seat) as team, avg(rated.rating) as rating,
            avg(score) as score, count(*) over (partition by game_id) as n_sides
        from seats join seat_ratings as rated using (game, source, game_id, seat)
        where game = $game and source = $source
        group by game_id, coalesce(team, seat)
        having count(rated.rating) = count(*) and bool_and(seats.is_agent = $of_agents)
    )
    select one.rating - other.rating as lead,
        (1 + if(one.n_sides = 2, one.score - other.score, sign(one.score - other.score))) / 2
    from sides as one join sides as other using (game_id)
    where one.team < other.team and one.score + other.score is not null
    qualify row_number() over (partition by game_id order by one.team, other.team) = 1
"""


@dataclass(frozen=True)
class GameMarts:
    connection: Connection
    game: str
    workspace: Workspace | None = None
    # By version of a policy that the marts held until now: `features` by `observation_id`.
    earlier: dict[str, pl.DataFrame] = field(default_factory=dict)

    def fetch(self, query: str, **parameters: object) -> pl.DataFrame:
        """The query calls the game `$game`."""
        return fetch(self.connection, query, {"game": self.game, **parameters})

    @cached_property
    def judge(self) -> str | None:
        return next(iter(self.fetch("from stg_judges where game = $game")["judge"]), None)

    @cached_property
    def policy(self) -> str | None:
        """The version of the people's policy whose facts they hold."""
        built = "select 1 from warehouse.model_definitions where name = ?"
        if not has_rows(self.connection, built, [_POLICY_FACTS]):  # as by an earlier release
            return None
        query = "select policy from policy_move_features where game = $game limit 1"
        return next(iter(self.fetch(query)["policy"]), None)

    @cached_property
    def learnt(self) -> set[str]:
        """The features that come of the people's policy."""
        homes = {relation: name for name, relation in self.columns.items()}
        steps = {x: features.FeatureSql.of(self.connection, {homes[x]: x}).steps for x in homes}
        return {x for x, home in self.columns.items() if _POLICY_FACTS in "".join(steps[home])}

    @cached_property
    def unit(self) -> str:
        return features.unit_of(self.connection, self.game)

    @cached_property
    def columns(self) -> dict[str, str]:
        """Every feature, with its relation."""
        return features.feature_columns(self.connection, self.game)

    @cached_property
    def ladders(self) -> list[str]:
        """Those that have observations, the largest first."""
        return self.fetch(_LADDERS)["source"].to_list()

    def sites(self, only: str | None = None) -> list[str]:
        """The sources that have observations of people."""
        found = self.fetch(_SITES)["source"].to_list()
        if only is not None and only not in found:
            raise PlylakeError(
                f"The marts have no observations of people in {only!r}. Ingest their games "
                "and ratings, then run `plylake build`."
            )
        return found if only is None else [only]

    def leads_and_scores(self, source: str, *, of_agents: bool) -> tuple[np.ndarray, np.ndarray]:
        """In each game between rated sides, the first one's lead over the second, and its score."""
        leads, scores = self.fetch(_LEADS, source=source, of_agents=of_agents).cast(pl.Float64)
        return leads.to_numpy(), scores.to_numpy()

    def with_features(self, rows: pl.DataFrame, names: Iterable[str] | None) -> pl.DataFrame:
        """None stands for all of them."""
        for name in (names := list(self.columns if names is None else names)):
            if name not in self.columns:
                advice = nearest(name, self.columns)
                raise PlylakeError(f"The marts have no feature {name!r}.{advice}")
        columns = {name: self.columns[name] for name in names}
        return features.with_features(self.connection, columns, rows)

    def check_fits(self, model: SkillModel) -> None:
        about, again = model.about, f"Run `plylake train {self.game}` again."
        if self.judge and not are_comparable(self.judge, about.judge):
            raise PlylakeError(
                f"The model was trained on facts from judge {about.judge}, and the marts hold "
                f"those of {self.judge}. {again}"
            )
        if self.unit != about.unit:
            raise PlylakeError(
                f"The model reads {about.unit}s, and the marts now count {self.unit}s: the finest "
                f"grain that all the sources have. {again}"
            )
        if model.policy and model.policy.version != self.policy:
            raise PlylakeError("The marts are by another people's policy. Run `plylake build`.")
        if gone := dict(about.columns.items() - self.columns.items()):
            raise PlylakeError(f"The marts no longer have {', '.join(sorted(gone))}. {again}")
        if not features.FeatureSql(about.columns, about.steps).is_current(
            self.connection, self.game
        ):
            log.warning("The feature SQL has changed since the model was trained. %s", again)


def has_features(rows: pl.DataFrame) -> pl.Series:
    return features_of(rows).select(pl.any_horizontal(pl.all().is_not_null())).to_series()


def with_evidence(rows: pl.DataFrame) -> pl.DataFrame:
    """Leave out observations of logs that hold no feature, or of games with nothing to go by."""
    rows = rows.filter(has_features(rows) | rows["judge"].is_not_null())
    if "mean_loss" not in (names := rows["features"].struct.fields):
        return rows
    is_stated = pl.col("judge").str.starts_with(STATED).fill_null(False)
    telling = (x for x in ("mean_loss", "mean_policy_log_ratio") if x in names)
    is_told = pl.any_horizontal(pl.col("features").struct[x].is_not_null() for x in telling)
    return rows.filter(~is_stated | is_told)


@contextmanager
def game_marts(workspace: Workspace, game: str) -> Iterator[GameMarts]:
    with read_all(workspace) as connection:
        yield GameMarts(connection, game, workspace)
