"""Everything that `evaluate` measures on one source's people."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import polars as pl

from plylake.ladders.bradley_terry import MEAN_RATING
from plylake.skill import calibration, on_people
from plylake.skill.model import SkillModel
from plylake.skill.people import STATED, Period, read_by
from plylake.skill.scoring import people as score_people
from plylake.skill.scoring import placement as score_placement
from plylake.skill.scoring.launch import Readings, replay_launch
from plylake.skill.scoring.ranking import one_draw
from plylake.skill.systems import USUAL_DEVIATION, Belief
from plylake.support import progress
from plylake.support.parallel import one_blas_thread, ordered_map
from plylake.warehouse.catalog import Connection, fetch
from plylake.warehouse.results import headline

_DUELS = """
    select game_id, arg_min(player_id, seat), arg_max(player_id, seat),
        (sign(arg_min(score, seat) - 0.5) + 1) / 2
    from seats join games using (game, source, game_id)
    where game = $game and source = $source
        and ($since::date is null or played_at::date >= $since::date)
        and ($until::date is null or played_at::date <= $until::date)
    group by game_id, played_at, source_order
    having count(*) = 2 and count(distinct player_id) = 2 and count(score) = 2
        and count(distinct team) = 2 and not bool_or(is_agent)
    order by played_at nulls last, source_order
"""

Scores = dict[str, pl.DataFrame]


@dataclass(frozen=True)
class Site:
    source: str
    period: Period
    people: pl.DataFrame
    moves: pl.DataFrame | None
    duels: pl.DataFrame


def duels_of(marts: Connection, game: str, source: str, period: Period) -> pl.DataFrame:
    """The games between two known people, in order."""
    return fetch(
        marts, _DUELS, {"game": game, "source": source, "since": period[0], "until": period[1]}
    )


def _by_unit(model: SkillModel, site: Site) -> list[pl.DataFrame]:
    """Read observations, in which `n_moves` counts `unit`s and `read_as` is the model's N."""
    games = pl.col("n_whole_games")
    # Everybody's whole games get one N, or their length would be a feature.
    usual = pl.col("n_moves").median().over(games).cast(pl.Int64)
    people = site.people.with_columns(
        n_moves=pl.when(games.is_null()).then("n_moves").otherwise(usual)
    )
    people = read_by(model, people, site.source).with_columns(
        read_as="n_moves",
        n_moves=pl.coalesce(games, "n_moves"),
        unit=pl.when(games.is_null()).then("unit").otherwise(pl.lit("game")),
    )
    return people.sort("unit", "n_moves", maintain_order=True).partition_by("unit")


def _readings(model: SkillModel, people: pl.DataFrame) -> Readings:
    """Of each player's games from their first, on Glicko-2's usual scale. No rating sets it."""
    people = people.with_columns(opens=pl.col("first_move") == pl.min("first_move").over("player"))
    readings = {}
    budgets = people.partition_by("n_moves")
    lines = calibration.by_populations(budgets, model.reader, MEAN_RATING, USUAL_DEVIATION)
    for rows, line in zip(budgets, lines, strict=True):
        deviation = line.margin / calibration.DEVIATIONS_IN_A_MARGIN
        for game, player, reading in rows.filter("opens")[
            "last_game_id", "player_id", "reading"
        ].rows():
            readings[game, player] = Belief(float(line.rating(reading)), deviation)
    return readings


def _launch(model: SkillModel, site: Site, people: pl.DataFrame) -> list[dict[str, Any]]:
    # Any other label comes from the very games that are replayed.
    if people["label"][0] != STATED or site.duels.is_empty():
        return []
    ratings = people.sort("first_move").unique("player_id", keep="first").sort("player")
    return replay_launch(
        site.duels, _readings(model, people), dict(ratings["player_id", "rating"].rows())
    )


def _at_one_budget(model: SkillModel, rows: pl.DataFrame) -> dict[str, list[dict[str, Any]]]:
    budget = model.reader.budget_for(rows["read_as"][0])
    tables = {
        "people": score_people.score_budget(rows),
        "coverage": score_people.coverage(budget, rows),
        "intervals": score_placement.score_intervals(rows, budget),
        "smurfs": score_placement.score_flag(rows),
    }
    return {
        name: [{"n_moves": rows["n_moves"][0], **row} for row in each]
        for name, each in tables.items()
    }


def _in_one_unit(
    model: SkillModel, site: Site, people: pl.DataFrame, agents: pl.DataFrame | None
) -> Iterator[tuple[str, pl.DataFrame]]:
    everything = people.with_columns(features="baselines")
    n_moves = headline(model.about.game, people["unit"][0], people["n_moves"])
    with progress.task(f"Training on the people in {site.source!r}, for comparison"):
        if (trained := on_people.trained_on_people(everything, site.moves)) is not None:
            people = people.with_columns(on_people=trained)
        with one_blas_thread():
            curve = on_people.label_curve(everything.filter(n_moves=n_moves), site.moves)
    yield "labels", pl.DataFrame([{"n_moves": n_moves, **row} for row in curve])
    if agents is not None:
        with progress.task("Training on shuffled labels", score_people.SHUFFLES) as advance:
            as_read = people.with_columns(n_moves="read_as")
            shuffled = score_people.shuffled_estimates(agents, as_read, advance)
        people = people.with_columns(shuffled=pl.Series(shuffled))
    budgets = people.partition_by("n_moves")
    with progress.task(f"Scoring the people in {site.source!r}", len(budgets)) as advance:
        for tables in ordered_map(lambda rows: _at_one_budget(model, rows), budgets):
            yield from (
                (n, pl.DataFrame(rows, infer_schema_length=None)) for n, rows in tables.items()
            )
            advance(1)
    for rows in budgets:
        yield "estimates", one_draw(rows, pl.col("reading")).with_columns(is_agent=False)


def score_site(
    model: SkillModel, site: Site, agents: pl.DataFrame | None
) -> Iterator[tuple[str, pl.DataFrame]]:
    """Parts of the result tables, each with its table's name. Some may be empty."""
    since, until = site.period
    for people in _by_unit(model, site):
        unit = people["unit"][0]
        about = {"label": people["label"][0], "unit": unit, "judge": model.about.judge}
        for name, rows in _in_one_unit(model, site, people, agents):
            if len(rows):
                known = {key: pl.lit(value) for key, value in about.items()}
                yield name, rows.with_columns(**known, since=since, until=until)
        if unit == model.about.unit and (launch := _launch(model, site, people)):
            yield (
                "launch",
                pl.DataFrame(launch, infer_schema_length=None).with_columns(unit=pl.lit("game")),
            )
