"""People's observations from the marts, with the best labels that their source allows."""

import logging
from collections.abc import Callable, Mapping
from datetime import date

import numpy as np
import polars as pl

from plylake.ladders.rating import FEWEST_GAMES_FOR_A_PERSON, later_ratings
from plylake.search.uci import are_comparable
from plylake.skill import scales
from plylake.skill.model import SkillModel
from plylake.skill.observations import (
    leads_and_scores,
    numbered,
    split_features,
    with_something_to_read,
)
from plylake.skill.on_people import FEWEST_PLAYERS
from plylake.skill.scales import MINUS_ERROR_RATE, SITE_RATING
from plylake.support.errors import PlylakeError
from plylake.warehouse.catalog import Connection, fetch
from plylake.warehouse.features import FeatureSql, unit_of, with_features

log = logging.getLogger(__name__)

Period = tuple[date | None, date | None]

STATED, OTHER_MATCHES, LATER_RESULTS = "stated", "other_matches", "later_results"
SCALES = {STATED: SITE_RATING, OTHER_MATCHES: MINUS_ERROR_RATE, LATER_RESULTS: SITE_RATING}
MOST_PLAYERS = 6000  # more would narrow no interval that matters, and take minutes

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
        unit, judge, rating, present, game_ids, last_game_id, source_order
    from scored join company using (observation_id) join starts using (observation_id)
    order by played_at, source_order, seat, first_move, n_whole_games nulls first, n_moves
"""
_ERROR_RATES = """
    select player_id, match_id, list(distinct game_id) as game_ids,
        any_value(value) filter (name = 'match_error_rate') as error_rate,
        any_value(value) filter (name = 'match_moves') as moves
    from telemetry join games using (game, source, game_id)
    where game = ? and source = ? and name in ('match_error_rate', 'match_moves')
        and player_id is not null and match_id is not null
    group by all having error_rate is not null and moves > 0
"""
_MOVES = """
    select judged.player_id, career_move_no, game_id, judged.move_no, position_key, action
    from int_career_steps as judged
    join stg_facts using (game, source, game_id, ply)
    join stg_moves using (game, source, game_id, ply)
    where game = ? and source = ? and not judged.is_agent
    order by judged.player_id, career_move_no
"""


def people_sources(marts: Connection, game: str, source: str | None) -> list[str]:
    query = "select distinct source from observations where game = ? and not is_agent order by 1"
    found = [each for (each,) in marts.execute(query, [game]).fetchall()]
    if source is not None and source not in found:
        raise PlylakeError(
            f"The marts have no observations of people in {source!r}. Ingest their games "
            "and ratings, then run `plylake build`."
        )
    return found if source is None else [source]


def check_model_fits(marts: Connection, model: SkillModel, columns: dict[str, str]) -> None:
    about = model.about
    again = f"Run `plylake train {about.game}` again."
    judges = marts.execute("select judge from stg_judges where game = ?", [about.game]).fetchall()
    if judges and not are_comparable(judges[0][0], about.judge):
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


def marts_judge(marts: Connection, game: str) -> str | None:
    return fetch(marts, "select any_value(judge) from stg_judges where game = ?", [game]).item()


def _by_other_matches(
    marts: Connection, game: str, source: str, rows: pl.DataFrame
) -> pl.DataFrame:
    """Minus the error rate in the player's matches that the observation does not touch."""
    rates = fetch(marts, _ERROR_RATES, [game, source]).with_columns(
        errors=pl.col("error_rate") * pl.col("moves")
    )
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


def _by_later_results(
    marts: Connection, game: str, source: str, rows: pl.DataFrame
) -> pl.DataFrame:
    labels = later_ratings(marts, game, source).unique().rename({"game_id": "last_game_id"})
    return rows.drop("rating").join(labels, ["last_game_id", "player_id"], maintain_order="left")


def _labelled(marts: Connection, game: str, source: str, rows: pl.DataFrame) -> pl.DataFrame:
    """By the first way that labels enough people, which the column `label` names."""
    ways: dict[str, Callable[..., pl.DataFrame]] = {
        STATED: lambda *_: rows.drop_nulls("rating"),
        OTHER_MATCHES: _by_other_matches,
        LATER_RESULTS: _by_later_results,
    }
    for label, way in ways.items():
        found = way(marts, game, source, rows)
        # A rating that everybody has is only the one that accounts start with.
        if found["player_id"].n_unique() < FEWEST_PLAYERS or found["rating"].n_unique() == 1:
            continue
        if label == LATER_RESULTS:
            log.warning(
                "Too few people in %s have a rating of their own, so those with %d games or more "
                "are rated from the results of their later half, and only their earlier half is "
                "observed.",
                source,
                FEWEST_GAMES_FOR_A_PERSON,
            )
        return found.select(rows.columns).with_columns(label=pl.lit(label))
    return rows.clear().with_columns(label=pl.lit(STATED))


def are_elo(marts: Connection, game: str, source: str, people: pl.DataFrame) -> bool:
    """Whether the people's labels are on a scale of Elo's kind."""
    if (label := people["label"][0]) != STATED:
        return label == LATER_RESULTS
    ratings = people.unique("player", keep="first")["rating"].to_numpy()
    return scales.is_elo(ratings, *leads_and_scores(marts, game, source, of_agents=False))


def _sampled(rows: pl.DataFrame, source: str) -> pl.DataFrame:
    if (count := rows["player"].n_unique()) <= MOST_PLAYERS:
        return rows
    log.warning("Of the %d people in %s, %d are drawn at random.", count, source, MOST_PLAYERS)
    chosen = np.random.default_rng(0).choice(count, MOST_PLAYERS, replace=False)
    return rows.filter(np.isin(rows["player"], chosen))


def people_observations(
    marts: Connection,
    game: str,
    source: str,
    columns: Mapping[str, str],
    period: Period = (None, None),
    *,
    labelled: bool = True,
) -> pl.DataFrame:
    """In each player's order. `span` moves from their `first_move` on are observed."""
    where = {"game": game, "source": source, "since": period[0], "until": period[1]}
    rows = fetch(marts, _PEOPLE, where)
    rows = _labelled(marts, game, source, rows) if labelled else rows
    rows = rows.drop("game_ids").with_columns(
        player=numbered(rows["player_id"]), n_games=pl.col("game_id").n_unique().over("player_id")
    )
    return with_something_to_read(with_features(marts, columns, _sampled(rows, source)))


def with_moves(
    marts: Connection, game: str, source: str, people: pl.DataFrame
) -> tuple[pl.DataFrame, pl.DataFrame | None]:
    """The people with `move_row`, and their moves as `popularity` takes them, given rules."""
    if people["judge"][0] is None:
        return people, None
    players = people.select("player_id", "player").unique()
    moves = fetch(marts, _MOVES, [game, source]).join(players, "player_id")
    moves = moves.sort("player", "career_move_no")
    firsts = moves.select("player", first_move="career_move_no").with_row_index("move_row")
    return people.join(firsts, ["player", "first_move"], maintain_order="left"), moves


def read_by(model: SkillModel, people: pl.DataFrame, source: str) -> pl.DataFrame:
    """The people with their `reading`, and their features split as for agents."""
    people = split_features(model, people)
    known = people["baselines"].struct.fields
    if lacking := [name for name in model.about.typical if name not in known]:
        log.warning("%s has no %s, so the bots' median stands in.", source, ", ".join(lacking))
    people = model.completed(people)
    return people.with_columns(reading=model.reader.reading(people))
