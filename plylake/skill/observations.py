"""Labelled observations from the marts, in an order that does not depend on the id secret.

Agents are labelled by their ladder, and people by the best labels that their source allows.
"""

import logging
from collections.abc import Iterable, Iterator
from datetime import date

import numpy as np
import polars as pl

from plylake.judges.finding import STATED as STATED_JUDGE
from plylake.ladders.rating import FEWEST_GAMES_FOR_A_PERSON, METHOD, later_ratings
from plylake.skill import scales
from plylake.skill.marts import GameMarts
from plylake.skill.model import SkillModel
from plylake.skill.regression import Fold, features_of, group_folds, only_features

log = logging.getLogger(__name__)

Period = tuple[date | None, date | None]

STATED, OTHER_MATCHES, LATER_RESULTS = "stated", "other_matches", "later_results"
FEWEST_PLAYERS = 10
FOLDS = 5
MOST_PLAYERS = 6000  # more would narrow no interval that matters, and take minutes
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
_PEOPLE = """
    with scored as (
        select * from observations
        where game = $game and source = $source and not is_agent
            and ($since::date is null or played_at::date >= $since::date)
            and ($until::date is null or played_at::date <= $until::date)
    ),
    covered as (
        select observation_id, move_game_id as game_id, max(observed_move_no) as place
        from observed_moves semi join scored using (observation_id)
        group by all
    ),
    company as (
        select observation_id, list(distinct player_id) filter (player_id is not null) as present,
            list(distinct game_id) as game_ids, arg_max(game_id, place) as last_game_id
        from covered join seat_ratings using (game_id)
        group by observation_id
        -- An observation that runs on past the period's end would read games outside it.
        having $until::date is null or max(played_at)::date <= $until::date
    ),
    starts as (select observation_id, first_career_move_no as first_move from int_observations)
    select observation_id, player_id, game_id, first_move, n_moves, n_moves as span, n_whole_games,
        unit, judge, rating, present, game_ids, last_game_id, source, source_order
    from scored join company using (observation_id) join starts using (observation_id)
    order by played_at, source_order, seat, first_move, n_whole_games nulls first, n_moves
"""
_ERROR_RATES = """
    select player_id, match_id, list(distinct game_id) as game_ids,
        any_value(value) filter (name = 'match_error_rate') as error_rate,
        any_value(value) filter (name = 'match_moves') as moves
    from telemetry join games using (game, source, game_id)
    where game = $game and source = $source and player_id is not null and match_id is not null
        and name in ('match_error_rate', 'match_moves')
    group by all having error_rate is not null and moves > 0
"""
_MOVES = """
    select judged.player_id, career_move_no, game_id, judged.move_no, position_key, action
    from int_career_steps as judged
    join stg_facts using (game, source, game_id, ply)
    join stg_moves using (game, source, game_id, ply)
    where game = $game and source = $source and not judged.is_agent
    order by judged.player_id, career_move_no
"""


def _numbered(ids: pl.Series) -> pl.Series:
    """Number players by first appearance, so that folds and draws are the same in any workspace."""
    distinct = ids.unique(maintain_order=True)
    return ids.replace_strict(distinct, np.arange(len(distinct)), return_dtype=pl.Int64)


def has_features(rows: pl.DataFrame) -> pl.Series:
    return features_of(rows).select(pl.any_horizontal(pl.all().is_not_null())).to_series()


def with_evidence(rows: pl.DataFrame) -> pl.DataFrame:
    """Leave out observations of logs that hold no feature, or of games with no evaluations."""
    rows = rows.filter(has_features(rows) | rows["judge"].is_not_null())
    if "mean_loss" not in rows["features"].struct.fields:
        return rows
    is_stated = pl.col("judge").str.starts_with(STATED_JUDGE).fill_null(False)
    return rows.filter(~is_stated | pl.col("features").struct["mean_loss"].is_not_null())


def known_features(rows: pl.DataFrame) -> list[str]:
    """Those that have a value anywhere."""
    return [each.name for each in features_of(rows) if each.count()]


def split_features(model: SkillModel, rows: pl.DataFrame) -> pl.DataFrame:
    """`features` become the model's. `baselines` are all that have a value, used or not."""
    baselines = only_features(rows, known_features(rows) or rows["features"].struct.fields)
    rows = only_features(rows, model.about.columns).with_columns(baselines=baselines["features"])
    return with_evidence(rows)


def scale_of(rows: pl.DataFrame) -> str:
    if "label" in rows:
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


def _by_other_matches(marts: GameMarts, source: str, rows: pl.DataFrame) -> pl.DataFrame:
    """Minus the error rate in the player's matches that the observation does not touch."""
    rates = marts.fetch(_ERROR_RATES, source=source)
    rates = rates.with_columns(errors=pl.col("error_rate") * pl.col("moves"))
    # Whoever collected the matches plays in most of them, and is no sample of anything.
    rates = rates.filter(pl.len().over("player_id").is_between(2, rates["match_id"].n_unique() / 2))
    games = rates.explode("game_ids").select("player_id", "game_ids", "match_id", "errors", "moves")
    seen = (
        rows.select("observation_id", "player_id", "game_ids")
        .explode("game_ids")
        .join(games, ["player_id", "game_ids"])
        .unique(["observation_id", "match_id"])
        .group_by("observation_id")
        .agg(pl.col("errors", "moves").sum().name.suffix("_seen"))
    )
    totals = rates.group_by("player_id").agg(pl.col("errors", "moves").sum())
    rows = rows.join(totals, "player_id", maintain_order="left")
    rows = rows.join(seen, "observation_id", "left", maintain_order="left")
    errors, moves = (pl.col(n) - pl.col(f"{n}_seen").fill_null(0) for n in ("errors", "moves"))
    return rows.filter(moves > 0).with_columns(rating=(-errors / moves).round(3))


def _by_later_results(marts: GameMarts, source: str, rows: pl.DataFrame) -> pl.DataFrame:
    labels = later_ratings(marts.connection, marts.game, source).unique()
    labels = labels.rename({"game_id": "last_game_id"})
    return rows.drop("rating").join(labels, ["last_game_id", "player_id"], maintain_order="left")


def _labelled(marts: GameMarts, source: str, rows: pl.DataFrame) -> pl.DataFrame:
    """By the first method that labels enough people, which the column `label` names."""
    stated = rows.drop_nulls("rating")
    derived = {OTHER_MATCHES: _by_other_matches, LATER_RESULTS: _by_later_results}
    for label in (STATED, *derived):
        found = derived[label](marts, source, rows) if label in derived else stated
        # A rating that everybody has is only the one that accounts start with.
        if found["player_id"].n_unique() < FEWEST_PLAYERS or found["rating"].n_unique() == 1:
            continue
        if label == LATER_RESULTS:
            log.warning(
                f"Too few people in {source} have a rating of their own, so those with "
                f"{FEWEST_GAMES_FOR_A_PERSON} games or more are rated from the results of their "
                "later half, and only their earlier half is observed."
            )
        return found.select(rows.columns).with_columns(label=pl.lit(label))
    return rows.clear().with_columns(label=pl.lit(STATED))


def people_in(
    marts: GameMarts,
    source: str,
    period: Period = (None, None),
    features: Iterable[str] | None = None,
    *,
    labelled: bool = True,
) -> pl.DataFrame:
    """In each player's order. `span` moves from their `first_move` on are observed."""
    rows = marts.fetch(_PEOPLE, source=source, since=period[0], until=period[1])
    rows = _labelled(marts, source, rows) if labelled else rows
    rows = rows.drop("game_ids").with_columns(
        player=_numbered(rows["player_id"]), n_games=pl.col("game_id").n_unique().over("player_id")
    )
    if (count := rows["player"].n_unique()) > MOST_PLAYERS:
        log.warning("Of the %d people in %s, %d are drawn at random.", count, source, MOST_PLAYERS)
        chosen = np.random.default_rng(0).choice(count, MOST_PLAYERS, replace=False)
        rows = rows.filter(np.isin(rows["player"], chosen))
    return with_evidence(marts.with_features(rows, features))


def are_elo(marts: GameMarts, people: pl.DataFrame) -> bool:
    """Whether the people's labels are on a scale of Elo's kind."""
    if people["label"][0] != STATED:
        return are_rated_by_results(people)
    ratings = people.unique("player", keep="first")["rating"].to_numpy()
    return scales.is_elo(ratings, *marts.leads_and_scores(people["source"][0], of_agents=False))


def with_moves(marts: GameMarts, people: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame | None]:
    """The people with `move_row`, and their moves as `popularity` takes them, given rules."""
    if people["judge"][0] is None:
        return people, None
    players = people.select("player_id", "player").unique()
    moves = marts.fetch(_MOVES, source=people["source"][0]).join(players, "player_id")
    moves = moves.sort("player", "career_move_no")
    firsts = moves.select("player", first_move="career_move_no").with_row_index("move_row")
    return people.join(firsts, ["player", "first_move"], maintain_order="left"), moves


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
