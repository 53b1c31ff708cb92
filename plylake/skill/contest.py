"""Whether a new model may take the place of the one that serves."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from plylake.search.uci import are_comparable
from plylake.skill import popularity, versions
from plylake.skill.finding import load_model, shipped_model
from plylake.skill.model import SkillModel
from plylake.skill.observations import labelled_agents, ladders, leads_and_scores
from plylake.skill.people import marts_judge, people_observations, people_sources, with_moves
from plylake.skill.regression import weights_by_player
from plylake.skill.rivalry import LEAD_KEPT, Errors, is_clearly_larger
from plylake.skill.scales import SITE_RATING, SUPPLIED_RATING, is_reversed, moments_of
from plylake.warehouse.catalog import Connection
from plylake.warehouse.features import feature_columns, unit_of, with_features
from plylake.warehouse.workspace import Workspace

# A ladder with under this share of the agents of the serving model's has to be clearly better,
# since the noise in its own ratings would hide that it is worse.
SMALL_LADDER = 0.5


@dataclass(frozen=True)
class Sample:
    """One source's labelled observations, with the features of every model that is to read them."""

    rows: pl.DataFrame
    moves: pl.DataFrame | None = None  # for opening popularity

    def estimates(self, model: SkillModel) -> np.ndarray:
        values = self.rows["features"].struct.unnest()
        own = (
            values.get_column(x, default=pl.Series(x, [None] * len(values), pl.Float32))
            for x in model.about.columns
        )
        rows = self.rows.with_columns(features=pl.DataFrame(own).to_struct())
        if model.book and self.moves is not None:
            rows = popularity.with_popularity(rows, model.book.features(self.moves, rows))
        return model.read(rows)["rating"].to_numpy()

    def errors(self, estimates: np.ndarray, *, rescaled: bool) -> Errors:
        return Errors.of(self.rows, estimates, rescaled=rescaled)

    def error(self, model: SkillModel) -> float:
        """The mean absolute one, in which each player counts once at each N."""
        errors = np.abs(self.estimates(on_labels(model)) - self.rows["rating"].to_numpy())
        return float(np.average(errors, weights=weights_by_player(self.rows)))


def on_labels(model: SkillModel) -> SkillModel:
    """On the scale of the labels that it was fitted to. A calibration with none lies outside it."""
    return model if model.is_fitted_to_people else replace(model, calibration=None)


@dataclass(frozen=True)
class Contest:
    marts: Connection
    old: SkillModel
    new: SkillModel

    @cached_property
    def _columns(self) -> Mapping[str, str]:
        wanted = self.old.about.columns | self.new.about.columns
        known = feature_columns(self.marts, self.new.about.game)
        return {name: relation for name, relation in known.items() if name in wanted}

    @cached_property
    def _is_own(self) -> bool:
        """Whether the old model was fitted here. A shipped one's ladder may only share a name."""
        shipped = shipped_model(self.old.about.game)
        return not shipped.exists() or load_model(shipped).reader.budgets != self.old.reader.budgets

    def _sample(self, model: SkillModel, rows: pl.DataFrame | None = None) -> Sample | None:
        """Of the players whose labels the model was fitted to, if the marts have them."""
        game, source, marts = model.about.game, model.source, self.marts
        if rows is not None:
            rows = with_features(marts, self._columns, rows)
        elif not model.is_fitted_to_people and source in ladders(marts, game):
            rows = with_features(marts, self._columns, labelled_agents(marts, game, source))
        elif model.is_fitted_to_people and source in people_sources(marts, game, None):
            rows = people_observations(marts, game, source, self._columns)
            rows = rows.filter(pl.col("n_whole_games").is_null())
        if rows is None or rows.is_empty():
            return None
        if self.old.book or self.new.book:
            return Sample(*with_moves(marts, game, source, rows)) if "label" in rows else None
        return Sample(rows)

    def on_the_old_players(self) -> str | None:
        """They must go on being rated as well as they were, and on the same scale."""
        old, new = self.old, self.new
        if old.is_fitted_to_people:
            # A stated mean and spread is how a scale that is not Elo's is left behind.
            rescaled = not new.is_fitted_to_people and not (old.about.is_elo and new.about.is_elo)
        elif new.is_sites or old.source == new.source or not self._is_own:
            return None
        else:
            rescaled = False
        if (sample := self._sample(old)) is None:
            return _by_their_records(old, new) if old.is_fitted_to_people else None
        before = sample.errors(sample.estimates(old) - old.about.shift, rescaled=rescaled)
        now = sample.errors(sample.estimates(new) - new.about.shift, rescaled=rescaled)
        is_fair = (old.source, old.about.on_people) == (new.source, new.about.on_people)
        if not now.clearly_exceed(before, is_fair=is_fair):
            return None
        return f"it is off by {now:.3g} for the players in {old.source!r}, against {before:.3g}"

    def _on_the_new_players(self, rows: pl.DataFrame) -> str | None:
        """`rows` are those that the new trees were trained on. Only the players' order counts."""
        old, new = self.old, self.new
        if (sample := self._sample(new, rows)) is None or new.reader.held_out is None:
            return None
        # Either both models have seen these players, or neither. Ladders are seeded, so a shipped
        # model may have too. One that has lost half of its agents is another, whatever its name.
        too_few = too_few_agents(old, new)
        is_same = (old.about.ladder, old.about.on_people) == (new.about.ladder, new.about.on_people)
        has_seen = is_same and not too_few
        estimates = sample.estimates(new) if has_seen and not new.book else new.reader.held_out
        before, now = (sample.errors(x, rescaled=True) for x in (sample.estimates(old), estimates))
        figures = f"it is off by {now:.3g} for the players in {new.source!r}, against {before:.3g}"
        if now.clearly_exceed(before, is_fair=True):
            return figures
        return None if before.clearly_exceed(now) else too_few

    def can_compare(self) -> bool:
        """Whether the marts have what both models read."""
        game = self.old.about.game
        judge, unit = marts_judge(self.marts, game), unit_of(self.marts, game)
        both = self.old.about, self.new.about
        return all(are_comparable(judge, each.judge) and each.unit == unit for each in both)

    def objection(self, rows: pl.DataFrame | None = None) -> str | None:
        if rows is None or (self.old.about.on_people and self.old.source == self.new.source):
            return self.on_the_old_players()
        return self._on_the_new_players(rows) or self.on_the_old_players()


def too_few_agents(old: SkillModel, new: SkillModel) -> str | None:
    before, now = (each.reader.budgets[0].n_players for each in (old, new))
    is_small = not new.is_sites and now < SMALL_LADDER * before
    return f"it learnt from only {now} agents, against {before}" if is_small else None


def _by_their_records(old: SkillModel, new: SkillModel) -> str | None:
    """For two models that cannot read the same rows, as when their judges differ."""
    if old.is_fitted_to_people and old.about.is_elo and not new.is_fitted_to_people:
        return f"it guesses a scale that the present one has from the ratings in {old.source!r}"
    if (old.is_fitted_to_people, old.about.unit) != (new.is_fitted_to_people, new.about.unit):
        return None
    amounts = [budget.n_moves for budget in new.reader.budgets]
    before, now = (
        each.deviation(amounts).mean() / (moments_of(each.cuts)[1] or np.inf)
        for each in map(on_labels, (old, new))
    )
    if is_clearly_larger(now, before):
        return f"its held-out errors are {now:.0%} of the ratings' spread, against {before:.0%}"
    before, now = (
        np.mean([max(each.reader.budget_for(n).correlation, 0) ** 2 for n in amounts])
        for each in (old, new)
    )
    if not new.is_fitted_to_people and now < LEAD_KEPT * before:
        return f"it explains {now:.0%} of held-out agents' differences, against {before:.0%}"
    return too_few_agents(old, new)


def _by_its_labels(marts: Connection, model: SkillModel) -> str | None:
    """A model can fit its labels well and still not tell the strong from the weak."""
    about, source, of_agents = model.about, model.source, not model.is_fitted_to_people
    is_stated = about.scale == (SUPPLIED_RATING if of_agents else SITE_RATING)
    if is_stated and is_reversed(*leads_and_scores(marts, about.game, source, of_agents=of_agents)):
        return f"the lower rated side wins more often in {source!r}, and higher must be stronger"
    lines = model.calibration.lines if model.calibration and model.calibration.is_rated else []
    if 2 * sum(line.slope == 0 for line in lines) > len(lines):
        return f"it rates everybody alike, since no better play shows in the ratings in {source!r}"
    return None


def objection_to(
    workspace: Workspace,
    marts: Connection | None,
    model: SkillModel,
    rows: pl.DataFrame | None = None,
) -> str | None:
    """Why it must not replace the present model, if it must not. `rows` are what it learnt from.

    The caller is `versions.changing`.
    """
    if (old := versions.replaced_by(workspace, model)) is None:
        return None
    if marts and (objection := _by_its_labels(marts, model)):
        return objection
    if marts and (contest := Contest(marts, old, model)).can_compare():
        return contest.objection(rows)
    return _by_their_records(old, model)
