"""What a person's observations are labelled by: a rating, their results, or an estimate.

No label comes from the moves that it labels. Luck in a game shows both in its moves and in its
result, and a model would learn that in place of skill.
"""

import logging

import numpy as np
import polars as pl

from plylake.judges.finding import name_of
from plylake.ladders.bradley_terry import Comparisons, split_half_reliability
from plylake.ladders.rating import FEWEST_GAMES_FOR_A_PERSON, later_ratings, seats_in
from plylake.skill.finding import find_model
from plylake.skill.marts import GameMarts, with_evidence
from plylake.skill.model import SkillModel
from plylake.support.errors import PlylakeError
from plylake.support.periods import Period
from plylake.warehouse.results import headline

log = logging.getLogger(__name__)

STATED, OTHER_MATCHES = "stated", "other_matches"
LATER_RESULTS, ESTIMATED = "later_results", "estimated"
RATINGS, RESULTS, NONE = KINDS = ("ratings", "results", "none")  # as --labels has them, best first
KIND_OF = {STATED: RATINGS, OTHER_MATCHES: RATINGS, LATER_RESULTS: RESULTS, ESTIMATED: NONE}
ON_NO_SCALE = (LATER_RESULTS, ESTIMATED)  # that the site knows
MOSTLY_NOISE = 0.5  # a split-half reliability
TELLING = 0.7  # likewise. Even where pairing has taken all skill out of results, it may pass 0.5
NO_END = 2**31  # more games than anybody has

_ERROR_RATES = """
    select player_id, match_id, list(distinct game_id) as game_ids,
        any_value(value) filter (name = 'match_error_rate') as error_rate,
        any_value(value) filter (name = 'match_moves') as moves
    from telemetry join games using (game, source, game_id)
    where game = $game and source = $source and player_id is not null and match_id is not null
        and name in ('match_error_rate', 'match_moves')
    group by all having error_rate is not null and moves > 0
"""
CAREER_GAMES = """
    select player_id, game_id, n_earlier_steps,
        row_number() over (partition by player_id order by n_earlier_steps) as game_no
    from int_careers where game = $game and source = $source and n_steps > 0
"""
_COMPANY = f"""
    with spans as (select *, unnest(range(first_game, last_game + 1)) as game_no from given),
    covered as (
        select observation_id, game_id from spans join ({CAREER_GAMES}) using (player_id, game_no)
    )
    select observation_id, list(distinct game_id) as game_ids,
        list(distinct player_id) filter (player_id is not null) as present
    from covered
    join (from seat_ratings where game = $game and source = $source) using (game_id)
    group by observation_id
"""


def with_company(marts: GameMarts, source: str, rows: pl.DataFrame) -> pl.DataFrame:
    """The `game_ids` that each observation covers, and everybody who is `present` in those."""
    given = rows["observation_id", "player_id", "first_game", "last_game"]
    marts.connection.register("given", given.to_arrow())
    return rows.join(marts.fetch(_COMPANY, source=source), "observation_id", maintain_order="left")


def _by_other_matches(marts: GameMarts, source: str, rows: pl.DataFrame) -> pl.DataFrame:
    """Minus the error rate in the player's matches that the observation does not touch."""
    if (rates := marts.fetch(_ERROR_RATES, source=source)).is_empty():
        return rows.clear()
    rates = rates.with_columns(errors=pl.col("error_rate") * pl.col("moves"))
    # Whoever collected the matches plays in most of them, and is no sample of anything.
    rates = rates.filter(pl.len().over("player_id").is_between(2, rates["match_id"].n_unique() / 2))
    games = rates.explode("game_ids").select("player_id", "game_ids", "match_id", "errors", "moves")
    seen = (
        with_company(marts, source, rows)
        .select("observation_id", "player_id", "game_ids")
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
    marts: GameMarts, source: str, rows: pl.DataFrame, period: Period
) -> pl.DataFrame:
    labels = later_ratings(marts.connection, marts.game, source, period).unique()
    labels = labels.rename({"game_id": "last_game_id"})
    return rows.drop("rating").join(labels, ["last_game_id", "player_id"], maintain_order="left")


def teacher_of(marts: GameMarts) -> SkillModel:
    """The model of agents that can read these marts. Raises if there is none."""
    assert marts.workspace
    model = find_model(marts.workspace, marts.game, name_of(marts.judge), zero_shot=True)
    marts.check_fits(model)
    return model


def _has_a_teacher(marts: GameMarts) -> bool:
    try:
        return bool(teacher_of(marts))
    except PlylakeError:
        return False


def estimates_of_starts(marts: GameMarts, rows: pl.DataFrame) -> pl.DataFrame:
    """The agents' model's `estimate` from each game on, at one N.

    An estimate is drawn towards the middle, and the mean of many would stay so. That is undone.
    """
    teacher, rows = teacher_of(marts), rows.filter(pl.col("n_whole_games").is_null())
    reached = {*rows["n_moves"].unique()} & {*teacher.regressor.trained_at}
    n_moves = headline(marts.game, marts.unit, reached or [1])
    rows = with_evidence(marts.with_features(rows.filter(n_moves=n_moves), teacher.about.columns))
    if rows.is_empty():
        return rows.with_columns(estimate=pl.lit(None, pl.Float64))
    horizon, scores = (
        teacher.regressor.horizon_for(n_moves),
        teacher.regressor.raw_scores(teacher.completed(rows)),
    )
    stretch = 1 / max(horizon.correlation**2, MOSTLY_NOISE)
    return rows.with_columns(estimate=horizon.mean + stretch * (scores - horizon.mean))


def _by_other_estimates(marts: GameMarts, rows: pl.DataFrame) -> pl.DataFrame:
    """The mean of the player's estimates that share no game with the observation."""
    starts = estimates_of_starts(marts, rows).sort("player_id", "first_game")
    so_far = starts.select(
        "player_id",
        "first_game",
        "last_game",
        total=pl.col("estimate").cum_sum().over("player_id"),
        count=pl.col("estimate").cum_count().over("player_id").cast(pl.Int64),
    )

    def up_to(own: pl.Expr, theirs: str) -> np.ndarray:
        """[total and count, observation] Of the player's estimates with `theirs` at most `own`."""
        asked = rows.select("player_id", limit=own).with_row_index("row").sort("limit")
        found = asked.join_asof(
            so_far.with_columns(limit=theirs).sort("limit", maintain_order=True),
            on="limit",
            by="player_id",
            check_sortedness=False,
        )
        return found.sort("row")["total", "count"].fill_null(0).to_numpy().T

    everything = up_to(pl.col("last_game") + NO_END, "first_game")
    later = everything - up_to(pl.col("last_game"), "first_game")
    totals, counts = up_to(pl.col("first_game") - 1, "last_game") + later
    return rows.with_columns(rating=(totals / counts.clip(1)).round(1)).filter(counts > 0)


def results_reliability(marts: GameMarts, source: str, period: Period, rows: pl.DataFrame) -> float:
    """Of ratings that are fitted to all these people's results."""
    results = Comparisons.of(seats_in(marts.connection, marts.game, source, period))
    return split_half_reliability(results, rows["player_id"].unique().to_numpy())


def labelled(
    marts: GameMarts, source: str, period: Period, rows: pl.DataFrame, kind: str, fewest: int
) -> pl.DataFrame:
    """Those that this kind of label reaches, with its method as `label`. None, unless enough."""
    methods = {
        STATED: lambda: rows.drop_nulls("rating"),
        OTHER_MATCHES: lambda: _by_other_matches(marts, source, rows),
        LATER_RESULTS: lambda: _by_later_results(marts, source, rows, period),
        ESTIMATED: lambda: _by_other_estimates(marts, rows),
    }
    is_possible = len(rows) and (kind != NONE or _has_a_teacher(marts))
    for label in (each for each in methods if KIND_OF[each] == kind and is_possible):
        found = methods[label]()
        # A rating that everybody has is only the one that accounts start with.
        if found["player_id"].n_unique() >= fewest and found["rating"].n_unique() > 1:
            return found.select(rows.columns).with_columns(label=pl.lit(label))
    return rows.clear().with_columns(label=pl.lit(STATED))


def best_labelled(
    marts: GameMarts,
    source: str,
    period: Period,
    rows: pl.DataFrame,
    fewest: int,
    *,
    to_learn: bool,
) -> pl.DataFrame:
    """By ratings, else by results. To learn from, estimates come before results that are noise."""
    if len(found := labelled(marts, source, period, rows, RATINGS, fewest)):
        return found
    found = labelled(marts, source, period, rows, RESULTS, fewest)
    if to_learn and _has_a_teacher(marts):
        is_weak = found.is_empty() or results_reliability(marts, source, period, found) < TELLING
        if is_weak and len(estimated := labelled(marts, source, period, rows, NONE, fewest)):
            return estimated
    if len(found):
        log.warning(
            f"Too few people in {source} have a rating of their own, so those with "
            f"{FEWEST_GAMES_FOR_A_PERSON} games or more are rated from the results of their "
            "later half, and only their earlier half is observed."
        )
    return found


def check_kind(kind: str | None) -> None:
    if kind not in (None, *KINDS):
        raise PlylakeError(f"{kind!r} is no kind of label. Choose from: {', '.join(KINDS)}.")
