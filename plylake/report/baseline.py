"""The report's sections on the free baseline, from the marts of the same names."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from plylake.report import charts
from plylake.report.charts import COLOURS, Axes, as_svg
from plylake.report.page import Section, Table

AXES = {"speed_rho": "speed", "efficiency_rho": "efficiency", "combined_rho": "both"}
COHORTS_SHOWN = 12
CELL = 30  # pixels high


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
def _heat_map(matrix: pl.DataFrame) -> Axes:
    names = sorted({*matrix["fitted_on"], *matrix["scored_on"]})
    [axes] = charts.panels(height=CELL * len(names) + 180)
    grid = np.full((len(names), len(names)), np.nan)
    for fitted, scored, rho in matrix["fitted_on", "scored_on", "rho"].drop_nulls().rows():
        row, column = names.index(fitted), names.index(scored)
        grid[row, column], ink = rho, "white" if abs(rho) > 0.6 else "black"
        axes.text(column + 0.5, row + 0.5, f"{rho:z.2f}", ha="center", va="center", color=ink)
    axes.grid(False)
    axes.pcolormesh(grid, cmap="RdBu", vmin=-1, vmax=1, edgecolors="white")
    middles, labels = np.arange(len(names)) + 0.5, [name[:40] for name in names]
    axes.set_xticks(middles, labels, rotation=40, ha="right", rotation_mode="anchor")
    axes.set_yticks(middles, labels)
    axes.invert_yaxis()
    axes.set(xlabel="Scored on", ylabel="Fitted on")
    return axes


@as_svg
def _curves(curve: pl.DataFrame) -> Axes:
    cohorts = curve.sort("cohort").partition_by("cohort")
    shown = charts.panels(len(cohorts), columns=3, height=240, same_y=True)
    for axes, own in zip(shown, cohorts, strict=True):
        for (column, label), colour in zip(AXES.items(), COLOURS, strict=False):
            charts.line(axes, own, "n_games", column, colour, label=label)
        charts.ticks(axes, curve["n_games"], "Games seen", log=True)
        charts.from_zero(axes, charts.RHO)
        axes.set_title(own["cohort"][0])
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
        yield Section(
            "Fitted on one cohort, scored on another",
            "Spearman's ρ after fitting the two axes' weights by least squares on ranks. Each "
            "player is scored by a fit that leaves them out, so the diagonal is held out too."
            + (rest if len(shown) < len(scores) else ""),
            _heat_map(matrix.filter(pl.col(x).is_in(shown) for x in ("fitted_on", "scored_on"))),
        )
    if len(lines := curve.filter(pl.len().over("cohort") > 1)):
        shown = _largest(lines.filter(n_games=pl.col("n_games").min().over("cohort")))
        lines = lines.filter(pl.col("cohort").is_in(shown))
        yield Section(
            "By games seen",
            "The same axes from each player's first games. A point has only the players with that "
            "many games, so later points are of fewer and more active players.",
            _curves(lines),
            [_players_table(lines)],
        )
