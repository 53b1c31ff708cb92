"""Whether a new model may take the place of the one that serves."""

import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import polars as pl

from plylake.search.uci import are_comparable
from plylake.skill import labels, scales, versions
from plylake.skill.finding import load_model, shipped_model
from plylake.skill.marts import GameMarts, with_evidence
from plylake.skill.model import SkillModel
from plylake.skill.observations import agents_in, people_of
from plylake.skill.regression import Observed, features_of, weights_by_player
from plylake.warehouse.workspace import Workspace

log = logging.getLogger(__name__)

TOLERATED = 1.1  # times the other model's error
# Where moves say little, even noise errs by less than that. So a model must also keep this share
# of the other's lead over guessing.
LEAD_KEPT = 0.5
STANDARD_ERRORS = 2
# A ladder with under this share of the agents of the serving model's has to be clearly better,
# since the noise in its own ratings would hide that it is worse.
SMALL_LADDER = 0.5


_MOVES = """
    select judged.player_id, career_move_no as first_move, judged.move_no, position_key, action
    from int_career_steps as judged
    join stg_facts using (game, source, game_id, ply)
    join stg_moves using (game, source, game_id, ply)
    where game = $game and source = $source
    order by judged.player_id, career_move_no
"""


def can_score(marts: GameMarts, model: SkillModel) -> bool:
    """Whether the marts' features mean what they did to it."""
    if model.policy and model.policy.version not in (marts.policy, *marts.earlier):
        return False
    return are_comparable(marts.judge, model.about.judge) and model.about.unit == marts.unit


def estimates_by(marts: GameMarts, model: SkillModel, rows: pl.DataFrame) -> np.ndarray:
    """The observations may have other features too, and may lack some of the model's."""
    if model.policy and (earlier := marts.earlier.get(model.policy.version)) is not None:
        rows = rows.drop("features").join(earlier, "observation_id", "left", maintain_order="left")
    values, missing = features_of(rows), pl.lit(None, pl.Float32)
    values = values.with_columns(missing.alias(x) for x in model.about.columns if x not in values)
    rows = rows.with_columns(features=values[list(model.about.columns)].to_struct())
    if model.book:
        moves, keys = marts.fetch(_MOVES, source=rows["source"][0]), ["player_id", "first_move"]
        rows = rows.join(moves[keys].with_row_index("move_row"), keys, maintain_order="left")
        rows = model.book.with_popularity(moves, rows)
    return model.ratings_of(Observed.of(rows))


@dataclass(frozen=True)
class Errors:
    by_player: np.ndarray  # mean absolute errors, in which each N counts alike
    guessing: float  # the error of giving everybody the mean

    @classmethod
    def of(cls, observations: pl.DataFrame, estimates: np.ndarray, *, rescaled: bool) -> Self:
        """If `rescaled`, the estimates first get the best rising line at each N."""
        rows = observations.with_columns(estimate=estimates, weight=weights_by_player(observations))

        def mean(values: pl.Expr) -> pl.Expr:
            return (values * pl.col("weight")).sum() / pl.col("weight").sum()

        x, y = pl.col("estimate"), pl.col("rating")
        rows = rows.with_columns(guessed=(y - mean(y).over("n_moves")).abs())
        if rescaled:
            rows = rows.with_columns(each - mean(each).over("n_moves") for each in (x, y))
            slope = mean(x * y).clip(0) / (mean(x * x) + 1e-12)
            rows = rows.with_columns(x * slope.over("n_moves"))
        errors = rows.group_by("player", maintain_order=True).agg(
            error=mean((x - y).abs()), guessed=mean(pl.col("guessed"))
        )
        return cls(errors["error"].to_numpy(), errors["guessed"].to_numpy().mean())

    def clearly_exceed(self, others: Self, *, is_fair: bool = False) -> bool:
        """By more than is tolerated, and by more than the choice of players explains.

        It `is_fair` if both models were fitted on these players in the same way, or neither was.
        """
        gaps = self.by_player - others.by_player
        is_sure = gaps.mean() > STANDARD_ERRORS * gaps.std() / np.sqrt(len(gaps))
        error, other = self.by_player.mean(), others.by_player.mean()
        lead = self.guessing - other
        loses_lead = is_fair and lead > 0 and self.guessing - error < LEAD_KEPT * lead
        return bool(is_sure and (loses_lead or error > TOLERATED * other))


def _off_by(now: Errors, before: Errors, source: str) -> str:
    error, other = now.by_player.mean(), before.by_player.mean()
    return f"it is off by {error:.3g} for the players in {source!r}, against {other:.3g}"


def _features(marts: GameMarts, old: SkillModel, new: SkillModel) -> list[str]:
    return [name for name in marts.columns if name in old.about.columns | new.about.columns]


def _is_shipped(model: SkillModel) -> bool:
    shipped = shipped_model(model.about.game, zero_shot=True)
    return shipped.exists() and load_model(shipped).regressor.horizons == model.regressor.horizons


def _has_a_stated_scale(model: SkillModel) -> bool:
    return model.on_its_labels is not model or not model.is_fitted_to_people


def _has_the_sites_elo(model: SkillModel) -> bool:
    is_made_up = model.about.on_people and model.about.labels in labels.ON_NO_SCALE
    return model.is_fitted_to_people and model.about.is_elo and not is_made_up


def on_the_old_players(marts: GameMarts, old: SkillModel, new: SkillModel) -> str | None:
    """They must go on being rated as well as they were, and on the same scale."""
    features, rescaled = _features(marts, old, new), False
    if old.is_fitted_to_people:
        if (rows := with_evidence(marts.with_features(people_of(marts, old), features))).is_empty():
            return _by_their_records(old, new)
        # A stated mean and spread is how a scale is left behind that is not the site's own Elo.
        rescaled = _has_a_stated_scale(new) and not (_has_the_sites_elo(old) and new.about.is_elo)
    else:
        is_other_ladder = not new.is_sites and old.source != new.source
        # A shipped model's ladder only shares a name with one here.
        if not is_other_ladder or old.source not in marts.ladders or _is_shipped(old):
            return None
        rows = marts.with_features(agents_in(marts, old.source), features)
    before, now = (
        Errors.of(rows, estimates_by(marts, each, rows) - each.about.shift, rescaled=rescaled)
        for each in (old, new)
    )
    is_fair = (old.source, old.about.on_people) == (new.source, new.about.on_people)
    return _off_by(now, before, old.source) if now.clearly_exceed(before, is_fair=is_fair) else None


def _on_the_new_players(
    marts: GameMarts, old: SkillModel, new: SkillModel, rows: pl.DataFrame
) -> str | None:
    """`rows` are those that the new trees were trained on. Only the players' order counts."""
    if (estimates := new.regressor.held_out) is None:
        return None
    rows, too_few = marts.with_features(rows, _features(marts, old, new)), too_few_agents(old, new)
    # Either both models have seen these players, or neither. Ladders are seeded, so a shipped
    # model may have too. One that has lost half of its agents is another, whatever its name.
    is_same = (old.about.ladder, old.about.on_people) == (new.about.ladder, new.about.on_people)
    if is_same and not too_few:
        estimates = estimates_by(marts, new, rows)
    before = Errors.of(rows, estimates_by(marts, old, rows), rescaled=True)
    if (now := Errors.of(rows, estimates, rescaled=True)).clearly_exceed(before, is_fair=True):
        return _off_by(now, before, new.source)
    return None if before.clearly_exceed(now) else too_few


def too_few_agents(old: SkillModel, new: SkillModel) -> str | None:
    before, now = (each.regressor.horizons[0].n_players for each in (old, new))
    is_small = not new.is_sites and now < SMALL_LADDER * before
    return f"it learnt from only {now} agents, against {before}" if is_small else None


def _by_their_records(old: SkillModel, new: SkillModel) -> str | None:
    """For two models that cannot score the same rows, as when their judges differ."""
    if _has_the_sites_elo(old) and _has_a_stated_scale(new):
        return f"it guesses a scale that the present one has from the ratings in {old.source!r}"
    if (old.is_fitted_to_people, old.about.unit) != (new.is_fitted_to_people, new.about.unit):
        return None
    horizons = new.regressor.trained_at
    before, now = (
        each.deviation(horizons).mean() / (scales.moments_of(each.cuts)[1] or np.inf)
        for each in (old.on_its_labels, new.on_its_labels)
    )
    if now > TOLERATED * before:
        return f"its held-out errors are {now:.0%} of the ratings' spread, against {before:.0%}"
    before, now = (
        np.mean([max(each.regressor.horizon_for(n).correlation, 0) ** 2 for n in horizons])
        for each in (old, new)
    )
    if not new.is_fitted_to_people and now < LEAD_KEPT * before:
        return f"it explains {now:.0%} of held-out agents' differences, against {before:.0%}"
    return too_few_agents(old, new)


def _by_its_labels(marts: GameMarts, model: SkillModel) -> str | None:
    """A model can fit its labels well and still not tell the strong from the weak."""
    source, of_agents = model.source, not model.is_fitted_to_people
    is_stated = model.about.scale == (scales.SUPPLIED_RATING if of_agents else scales.SITE_RATING)
    if is_stated and scales.is_reversed(*marts.leads_and_scores(source, of_agents=of_agents)):
        return f"the lower rated side wins more often in {source!r}, and higher must be stronger"
    lines = model.calibration.lines if model.calibration and model.calibration.is_rated else []
    if 2 * sum(line.slope == 0 for line in lines) > len(lines):
        return f"it rates everybody alike, since no better play shows in the ratings in {source!r}"
    return None


def objection_to(
    workspace: Workspace, marts: GameMarts | None, new: SkillModel, rows: pl.DataFrame | None = None
) -> str | None:
    """Why it must not replace the present model, if it must not. `rows` are what it learnt from."""
    if (old := versions.replaced_by(workspace, new)) is None:
        return None
    if marts and (objection := _by_its_labels(marts, new)):
        return objection
    if not (marts and can_score(marts, old) and can_score(marts, new)):
        return _by_their_records(old, new)
    before, now = (labels.KIND_OF.get(x.about.labels or "") for x in (old, new))
    if rows is not None and before and now and before != now:
        # Better labels bring their own scale, and worse ones would lose it.
        if labels.KINDS.index(now) > labels.KINDS.index(before):
            return f"its labels ({now}) are not as good as those of the present one ({before})"
        if old.source == new.source:
            return None
        return _on_the_new_players(marts, old, new, rows)
    if rows is None or (old.about.on_people and old.source == new.source):
        return on_the_old_players(marts, old, new)
    return _on_the_new_players(marts, old, new, rows) or on_the_old_players(marts, old, new)


def install_unless(objection: str | None, workspace: Workspace, model: SkillModel) -> Path:
    """Where there is an objection, the model is only kept among the versions."""
    if objection is None:
        event = versions.CALIBRATED if model.calibration else versions.TRAINED
        return versions.install(workspace, model, event)
    path = versions.set_aside(workspace, model)
    log.warning(
        f"The new model does not replace the present one: {objection}. To use it all the same, add "
        f"--force, or run `plylake rollback {model.about.game} {path.stem}`."
    )
    return path
