"""Labelled observations from the marts, in an order that does not depend on the id secret.

Agents are labelled by their ladder, and people by the best labels that their source allows.
"""

import logging
from collections.abc import Iterable, Iterator

import numpy as np
import polars as pl

from plylake.ladders.rating import METHOD
from plylake.skill import labels, scales
from plylake.skill.labels import ESTIMATED, LATER_RESULTS, OTHER_MATCHES, STATED
from plylake.skill.marts import GameMarts, with_evidence
from plylake.skill.model import SkillModel
from plylake.skill.regression import Fold, features_of, group_folds, only_features
from plylake.skill.scoring.ranking import most_each
from plylake.support.periods import ALWAYS, Period

log = logging.getLogger(__name__)

FEWEST_PLAYERS = 10
FOLDS = 5
MOST_PLAYERS = 6000  # more would narrow no interval that matters, and take minutes
MOST_STARTS = 40_000  # games from which people are observed, of all of them together
# People are also observed over whole games, which are for scoring and never for fitting.
FOR_FITTING = pl.col("n_whole_games").is_null()

_AGENTS = """
    with sides as (
        select game_id, seat, coalesce(team, seat) as team, player_id from seats
        where game = $game and source = $source
    ),
    opponents as (
        select game_id, own.seat, arg_min(rival.player_id, rival.seat) as opponent_id
        from sides as own join sides as rival using (game_id)
        where own.team != rival.team
        group by all
    )
    select observation_id, player_id, n_moves, unit, judge, observations.rating, rating_method,
        observations.tier, family, coalesce(opponent_id, 0) as opponent_id, source, source_order
    from observations
    join tiers using (game, source, player_id)
    left join opponents using (game_id, seat)
    where game = $game and source = $source
    order by source_order, seat, n_moves
"""
_PEOPLE = f"""
    with played as (
        select careers.*, played_at
        from ({labels.CAREER_GAMES}) as careers join games using (game_id)
    ),
    scored as (
        select * from observations
        join (select observation_id, first_career_move_no as first_move from int_observations)
            using (observation_id)
        where game = $game and source = $source and not is_agent
            and ($since::date is null or played_at::date >= $since::date)
            and ($until::date is null or played_at::date <= $until::date)
    )
    select observation_id, scored.player_id, scored.game_id, first_move, n_moves, n_moves as span,
        n_whole_games, unit, judge, rating, first.game_no as first_game,
        last.game_no as last_game, last.game_id as last_game_id, source, source_order,
        scored.played_at, seat
    from scored
    join played as first
        on scored.player_id = first.player_id and first_move = first.n_earlier_steps + 1
    asof join played as last
        on scored.player_id = last.player_id and first_move + n_moves - 1 > last.n_earlier_steps
    -- An observation that runs on past the period's end would read games outside it.
    where coalesce(last.played_at::date <= $until::date, true)
    order by scored.played_at, source_order, seat, first_move, n_whole_games nulls first, n_moves
"""


def _numbered(ids: pl.Series) -> pl.Series:
    """Number players by first appearance, so that folds and draws are the same in any workspace."""
    distinct = ids.unique(maintain_order=True)
    return ids.replace_strict(distinct, np.arange(len(distinct)), return_dtype=pl.Int64)


def known_features(rows: pl.DataFrame) -> list[str]:
    """Those that have a value anywhere."""
    return [each.name for each in features_of(rows) if each.count()]


def split_features(model: SkillModel, rows: pl.DataFrame) -> pl.DataFrame:
    """`features` become the model's. `baselines` are all that have a value, used or not."""
    baselines = only_features(rows, known_features(rows) or rows["features"].struct.fields)
    rows = only_features(rows, model.about.columns).with_columns(baselines=baselines["features"])
    return with_evidence(rows)


def scale_of(marts: GameMarts, rows: pl.DataFrame) -> str:
    if "label" in rows:
        if rows["label"][0] == ESTIMATED:
            return labels.teacher_of(marts).about.scale
        return scales.MINUS_ERROR_RATE if rows["label"][0] == OTHER_MATCHES else scales.SITE_RATING
    return scales.AGENT_ELO if rows["rating_method"][0] == METHOD else scales.SUPPLIED_RATING


def are_rated_by_results(rows: pl.DataFrame) -> bool:
    return rows["label" if "label" in rows else "rating_method"][0] in (METHOD, LATER_RESULTS)


def agents_in(marts: GameMarts, ladder: str) -> pl.DataFrame:
    """Without their features."""
    rows = marts.fetch(_AGENTS, source=ladder)
    return rows.with_columns(
        player=_numbered(rows["player_id"]), opponent=_numbered(rows["opponent_id"])
    )


def starts_in(marts: GameMarts, source: str, period: Period) -> pl.DataFrame:
    """Every observation of a person, in the order of play.

    `span` moves from their `first_move` on are observed, in their `first_game` to `last_game`.
    """
    return marts.fetch(_PEOPLE, source=source, since=period[0], until=period[1])


def _sampled(marts: GameMarts, source: str, rows: pl.DataFrame, most: int) -> pl.DataFrame:
    """At most so many people, and of the keenest only some games."""
    rows = rows.with_columns(
        player=_numbered(rows["player_id"]), n_games=pl.col("game_id").n_unique().over("player_id")
    )
    rng = np.random.default_rng(0)
    if (count := rows["player"].n_unique()) > most:
        log.warning("Of the %d people in %s, %d are drawn at random.", count, source, most)
        rows = rows.filter(np.isin(rows["player"], rng.choice(count, most, replace=False)))
    starts = rows["player", "first_move"].unique(maintain_order=True)
    if len(starts) > MOST_STARTS:
        each = most_each(starts["player"].unique_counts().to_numpy(), MOST_STARTS)
        starts = starts[rng.permutation(len(starts))].group_by("player").head(each)
        rows = rows.join(starts, ["player", "first_move"], "semi", maintain_order="left")
    return labels.with_company(marts, source, rows).drop("game_ids")


def people_to_learn(
    marts: GameMarts, source: str, period: Period, kind: str | None, most: int, fewest: int
) -> pl.DataFrame:
    """Without their features. They have this kind of label, or by default the best."""
    rows = starts_in(marts, source, period).filter(FOR_FITTING)
    if kind:
        rows = labels.labelled(marts, source, period, rows, kind, fewest)
    else:
        rows = labels.best_labelled(marts, source, period, rows, fewest, to_learn=True)
    return _sampled(marts, source, rows, most)


def people_of(marts: GameMarts, model: SkillModel) -> pl.DataFrame:
    """Those of the source that it was fitted to, with the same kind of label and no features."""
    kind = labels.KIND_OF.get(model.about.labels or "")
    return people_to_learn(marts, model.source, ALWAYS, kind, MOST_PLAYERS, FEWEST_PLAYERS)


def people_in(
    marts: GameMarts,
    source: str,
    period: Period = ALWAYS,
    features: Iterable[str] | None = None,
    *,
    labelled: bool = True,
) -> pl.DataFrame:
    """To score or to calibrate on. Everybody in the games that each covers is `present`."""
    rows = starts_in(marts, source, period)
    if labelled:
        rows = labels.best_labelled(marts, source, period, rows, FEWEST_PLAYERS, to_learn=False)
    return with_evidence(marts.with_features(_sampled(marts, source, rows, MOST_PLAYERS), features))


def are_elo(marts: GameMarts, people: pl.DataFrame) -> bool:
    """Whether the people's labels are on a scale of Elo's kind."""
    if people["label"][0] == ESTIMATED:
        return labels.teacher_of(marts).about.is_elo
    if people["label"][0] != STATED:
        return are_rated_by_results(people)
    ratings = people.unique("player", keep="first")["rating"].to_numpy()
    return scales.is_elo(ratings, *marts.leads_and_scores(people["source"][0], of_agents=False))


def with_raw_scores(model: SkillModel, people: pl.DataFrame) -> pl.DataFrame:
    """The people with their `raw_score`, and their features split as for agents."""
    source, people = people["source"][0], split_features(model, people)
    known = people["baselines"].struct.fields
    if lacking := [name for name in model.about.typical if name not in known]:
        log.warning("%s has no %s, so the bots' median stands in.", source, ", ".join(lacking))
    people = model.completed(people)
    return people.with_columns(raw_score=model.regressor.raw_scores(people))


def people_folds(people: pl.DataFrame) -> Iterator[Fold]:
    """Masks for training and test. Training has no game in which a test player is `present`.

    Opponents' ratings go together, so the other side of a test player's game would leak it.
    """
    for test in group_folds(people["player"], FOLDS):
        tested = people["player_id"].filter(test).unique().implode()
        met = people["present"].list.eval(pl.element().is_in(tested)).list.any()
        yield ~met.to_numpy() & ~test, test


def usable_folds(people: pl.DataFrame) -> list[Fold]:
    """No folds at all, unless each leaves enough people to train on."""
    folds = list(people_folds(people))
    fewest = min(people["player"].filter(train).n_unique() for train, _ in folds)
    return folds if fewest >= FEWEST_PLAYERS else []
