"""The report's sections on the free baseline, from the marts of the same names."""

import textwrap
from collections.abc import Iterator

import numpy as np
import polars as pl

from plylake.report import charts
from plylake.report.charts import COLOURS, Axes, as_svg
from plylake.report.page import Chart, Section, Table

AXES = {"speed_rho": "speed", "efficiency_rho": "efficiency", "combined_rho": "both"}
COHORTS_SHOWN = 12
CELL = 36  # pixels high


def _largest(cohorts: pl.DataFrame) -> list[str]:
    """Sources take turns, so that one with many time controls cannot crowd out the others."""
    by_size = cohorts.sort("n_players", "cohort", descending=[True, False])
    turns = by_size.sort(pl.int_range(pl.len()).over("game", "source"), maintain_order=True)
    return sorted(turns["cohort"][:COHORTS_SHOWN])


def _scores_table(scores: pl.DataFrame) -> Table:
    rows = [
        [cohort, f"{players:,}", *("n/a" if rho is None else f"{rho:z.3f}" for rho in rhos)]
        for cohort, players, *rhos in scores.sort("cohort")["cohort", "n_players", *AXES].rows()
    ]
    title = "Spearman's ρ with the label. “Both” adds the two ranks."
    return Table(title, ["cohort", "players", *AXES.values()], rows)


def _players_table(curve: pl.DataFrame) -> Table:
    points = curve.sort("cohort", "n_games")["cohort", "n_games", "n_players"].rows()
    cells = ((cohort, str(games), f"{players:,}") for cohort, games, players in points)
    return Table.pivot("The players at each point.", "games seen", cells)


@as_svg
def _heat_map(matrix: pl.DataFrame) -> list[Axes]:
    names = sorted({*matrix["fitted_on"], *matrix["scored_on"]})
    [axes] = shown = charts.panels(height=CELL * len(names) + 70)
    grid = np.full((len(names), len(names)), np.nan)
    for fitted, scored, rho in matrix["fitted_on", "scored_on", "rho"].drop_nulls().rows():
        row, column = names.index(fitted), names.index(scored)
        grid[row, column], ink = rho, "white" if abs(rho) > 0.6 else "black"
        style = {"ha": "center", "va": "center", "color": ink, "size": min(9, 80 / len(names))}
        axes.text(column + 0.5, row + 0.5, f"{rho:z.2f}".replace("0.", "."), **style)
    axes.grid(False)
    axes.pcolormesh(grid, cmap="RdBu", vmin=-1, vmax=1, edgecolors="white")
    middles, numbers = np.arange(len(names)) + 0.5, range(1, len(names) + 1)
    labels = (f"{n}. {name}" for n, name in zip(numbers, names, strict=True))
    axes.set_xticks(middles, map(str, numbers))
    axes.set_yticks(middles, [textwrap.fill(x, 15, max_lines=3) for x in labels], size=7)
    axes.invert_yaxis()
    axes.set(xlabel="Scored on", ylabel="Fitted on", title=charts.RHO)
    return shown


@as_svg
def _curves(curve: pl.DataFrame) -> list[Axes]:
    cohorts = curve.sort("cohort").partition_by("cohort")
    shown = charts.panels(len(cohorts), height=210, same_y=True)
    for axes, own in zip(shown, cohorts, strict=True):
        for (column, label), colour in zip(AXES.items(), COLOURS, strict=False):
            charts.line(axes, own, "n_games", column, colour, label=label)
        charts.ticks(axes, curve["n_games"], "Games seen", log=True)
        charts.from_zero(axes, charts.RHO)
        charts.name(axes, own["cohort"][0])
    return charts.legend(shown)


def sections(scores: pl.DataFrame, matrix: pl.DataFrame, curve: pl.DataFrame) -> Iterator[Section]:
    """Each section that there is enough data for."""
    if scores.is_empty():
        return
    yield Section(
        "Speed and efficiency",
        "How well two plain numbers rank players, with no model: how fast they act, and how much "
        "each action achieves. Cohorts differ in their labels and in how much of each player they "
        "hold, so compare along a row.",
        tables=[_scores_table(scores)],
    )
    if len(shown := _largest(scores)) > 1:
        rest = " The mart baseline_matrix has the smaller cohorts too."
        cells = matrix.filter(pl.col(x).is_in(shown) for x in ("fitted_on", "scored_on"))
        is_own = pl.col("fitted_on") == pl.col("scored_on")
        own, other = (
            cells.select(pl.col("rho").filter(x).mean()).item() or 0 for x in (is_own, ~is_own)
        )
        conclusion = (
            f"On average a mix of speed and efficiency {charts.agreement(own)}. With the weights "
            f"of another cohort it gets {other:z.2f}."
        )
        yield Section(
            "Fitted on one cohort, scored on another",
            "The two weights are fitted by least squares on ranks. Each "
            "player is scored by a fit that leaves them out, so the diagonal is held out too."
            + (rest if len(shown) < len(scores) else ""),
            Chart(conclusion, _heat_map(cells)),
        )
    if len(lines := curve.filter(pl.len().over("cohort") > 1)):
        shown = _largest(lines.filter(n_games=pl.col("n_games").min().over("cohort")))
        lines = lines.filter(pl.col("cohort").is_in(shown))
        best = pl.coalesce(*reversed(AXES)).sort_by("n_games")
        ends = lines.group_by("cohort").agg(first=best.first(), last=best.last())
        first, last = (x or 0 for x in ends.select(pl.mean("first", "last")).row(0))
        conclusion = (
            f"From the fewest games, the ranking on average {charts.agreement(first)}. From the "
            f"most, it gets {last:z.2f}."
        )
        yield Section(
            "By games seen",
            "The same axes from each player's first games. A point has only the players with that "
            "many games, so later points are of fewer and more active players.",
            Chart(conclusion, _curves(lines)),
            [_players_table(lines)],
        )
