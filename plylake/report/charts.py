"""What the report's charts share. They are SVG, so that the page needs no script and no network."""

import io
import threading
import warnings
from collections.abc import Callable, Iterable, Sequence
from functools import wraps
from itertools import cycle
from typing import Any, ParamSpec

import numpy as np
import polars as pl

Axes = Any  # Matplotlib's, which is imported only once there is something to draw
Arguments = ParamSpec("Arguments")

WIDTH, HEIGHT = 740, 340  # pixels
PIXELS_PER_INCH = 96
# Okabe and Ito's colours, which stay apart for colour-blind readers.
COLOURS = ["#0072B2", "#E69F00", "#009E73", "#999999"]
GREY = "#666"
RHO = "Spearman's ρ"

_STYLE = {
    "font.size": 9,
    "axes.titlesize": 9,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.edgecolor": "#888",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "grid.color": "#eee",
    "legend.frameon": False,
    "lines.markersize": 4,
    "svg.fonttype": "none",  # the browser draws the text, in any script
    "svg.hashsalt": "plylake",  # the same data gives the same file
    "text.parse_math": False,
}
_one_at_a_time = threading.Lock()  # Matplotlib's style is global


def as_svg(draw: Callable[Arguments, Axes]) -> Callable[Arguments, str]:
    """For a function that draws on `panels`, and returns any of them."""

    @wraps(draw)
    def svg(*arguments: Arguments.args, **options: Arguments.kwargs) -> str:
        from matplotlib import style

        with _one_at_a_time, style.context(["default", _STYLE]), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")
            figure = draw(*arguments, **options).figure
            figure.savefig(text := io.StringIO(), format="svg", metadata={"Date": None})
        return text.getvalue()

    return svg


def panels(
    count: int = 1, columns: int = 1, height: int = HEIGHT, *, same_y: bool = False
) -> list[Axes]:
    """`height` is that of each row."""
    from matplotlib.figure import Figure

    columns = max(1, min(count, columns))
    rows = max(1, -(-count // columns))
    size = (WIDTH / PIXELS_PER_INCH, rows * height / PIXELS_PER_INCH)
    figure = Figure(size, layout="constrained")
    first = figure.add_subplot(rows, columns, 1)
    shared, others = first if same_y else None, range(2, count + 1)
    return [first, *(figure.add_subplot(rows, columns, n, sharey=shared) for n in others)]


def shades(count: int) -> list[Any]:
    """For series that have an order."""
    from matplotlib import colormaps

    return list(colormaps["viridis"](np.linspace(0.05, 0.9, count)))


def _columns(rows: pl.DataFrame, x: str, *others: str) -> list[np.ndarray]:
    return [rows.sort(x)[name].cast(pl.Float64).to_numpy() for name in (x, *others)]


def line(axes: Axes, rows: pl.DataFrame, x: str, y: str, colour: Any, **style: Any) -> None:
    if len(rows):
        axes.plot(*_columns(rows, x, y), color=colour, **{"marker": "o"} | style)


def lines(axes: Axes, rows: pl.DataFrame, x: str, y: str, by: str, labels: dict[str, str]) -> None:
    """One for each value of the column `by` that has a label."""
    for (value, label), colour in zip(labels.items(), cycle(COLOURS)):
        if len(own := rows.filter(pl.col(by) == value)):
            line(axes, own, x, y, colour, label=label)


def band(axes: Axes, rows: pl.DataFrame, x: str, colour: Any) -> None:
    """From `low` to `high`."""
    axes.fill_between(*_columns(rows, x, "low", "high"), color=colour, alpha=0.15, linewidth=0)


def level(axes: Axes, y: float, label: str, side: str) -> None:
    axes.axhline(y, color=GREY, linestyle="--", linewidth=1)
    place, frame = (0.01 if side == "left" else 0.99, y), axes.get_yaxis_transform()
    axes.annotate(label, place, (0, 3), frame, "offset points", color=GREY, ha=side)


def ticks(axes: Axes, values: Iterable[int], title: str, *, log: bool = False) -> None:
    """Mark only these counts on the x axis."""
    if log:
        axes.set_xscale("log")
    counts = sorted(set(values))
    axes.set_xticks(counts, [f"{count:,}" for count in counts])
    axes.minorticks_off()
    axes.set_xlabel(title)


def from_zero(axes: Axes, title: str, *, percent: bool = False) -> None:
    """The y axis takes in 0. Call it after drawing."""
    axes.axhline(0, color="#ddd", linewidth=1, zorder=0)
    axes.set_ylabel(title)
    if percent:
        axes.yaxis.set_major_formatter("{x:.0%}")


def legend(shown: Sequence[Axes], title: str | None = None, columns: int = 6) -> Axes:
    """One above all the panels, of the lines that have a `label`."""
    found = {
        label: handle
        for axes in shown
        for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    place = {"loc": "outside upper left", "alignment": "left"}
    shown[0].figure.legend(found.values(), found, title=title, ncols=columns, **place)
    return shown[0]


@as_svg
def scatter(players: pl.DataFrame, label: str) -> Axes:
    """Of `estimate` against `rating`."""
    [axes] = panels(height=HEIGHT + 60)
    line(axes, players, "rating", "estimate", COLOURS[0], linestyle="", alpha=0.5, mew=0)
    axes.set(xlabel=label, ylabel="Estimate, on the agents' scale")
    return axes
