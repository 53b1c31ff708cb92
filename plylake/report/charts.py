"""What the report's charts share. They are SVG, so that the page needs no script and no network.

Each panel is a picture of its own, as wide as a phone. A wider page sets them side by side.
"""

import io
import textwrap
import threading
import warnings
from collections.abc import Callable, Iterable
from functools import wraps
from itertools import cycle
from typing import Any, ParamSpec

import numpy as np
import polars as pl

from plylake.report.page import Chart

Axes = Any  # Matplotlib's, which is imported only once there is something to draw
Arguments = ParamSpec("Arguments")

WIDTH, HEIGHT = 360, 240  # pixels
LETTER, LINE = 6.4, 18  # about how wide and high text is
PIXELS_PER_INCH = 96
# Okabe and Ito's colours, which stay apart for colour-blind readers.
COLOURS = ["#0072B2", "#E69F00", "#009E73", "#999999"]
GREY = "#666"
RHO = "Agreement with the true order\n(1 is perfect, 0 is chance)"
TIER, RIGHT_TIER = "Tier of strength (1 is the weakest)", "Put in the right tier of strength"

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


def _svg(axes: Axes) -> str:
    axes.figure.savefig(text := io.StringIO(), format="svg", metadata={"Date": None})
    return text.getvalue()


def as_svg(draw: Callable[Arguments, list[Axes]]) -> Callable[Arguments, list[str]]:
    """For a function that draws on `panels`, and returns them."""

    @wraps(draw)
    def svg(*arguments: Arguments.args, **options: Arguments.kwargs) -> list[str]:
        from matplotlib import style

        with _one_at_a_time, style.context(["default", _STYLE]), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")
            return list(map(_svg, draw(*arguments, **options)))

    return svg


def panels(count: int = 1, height: int = HEIGHT, *, same_y: bool = False) -> list[Axes]:
    from matplotlib.figure import Figure

    shown, size = list[Axes](), (WIDTH / PIXELS_PER_INCH, height / PIXELS_PER_INCH)
    for _ in range(count):
        shared = shown[0] if same_y and shown else None
        shown.append(Figure(size, layout="constrained").add_subplot(sharey=shared))
    return shown


def name(axes: Axes, title: str) -> None:
    axes.set_title(textwrap.fill(title, int((WIDTH - 80) / LETTER), max_lines=2))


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
    places = np.log(np.maximum(counts, 1)) if axes.get_xscale() != "linear" else np.array(counts)
    places, labels, free = (WIDTH - 90) * places / (np.ptp(places) or 1), [], -np.inf
    for place, text in zip(places, (f"{count:,}" for count in counts), strict=True):
        half = LETTER * (len(text) + 1) / 2
        labels.append(text if place - half >= free else "")  # where there is room
        free = place + half if labels[-1] else free
    axes.set_xticks(counts, labels)
    axes.minorticks_off()
    axes.set_xlabel(title)


def from_zero(axes: Axes, title: str, *, percent: bool = False) -> None:
    """The y axis takes in 0. Call it after drawing."""
    axes.axhline(0, color="#ddd", linewidth=1, zorder=0)
    axes.set_ylabel(title)
    if percent:
        axes.yaxis.set_major_formatter("{x:.0%}")


def legend(shown: list[Axes], title: str | None = None) -> list[Axes]:
    """Above each panel, of the lines that have a `label`."""
    for axes in shown:
        handles, labels = axes.get_legend_handles_labels()
        columns = max(1, int(WIDTH // (LETTER * max(map(len, labels), default=0) + 42)))
        place = {"loc": "outside upper left", "alignment": "left", "columnspacing": 1}
        axes.figure.legend(handles, labels, title=title, ncols=columns, handlelength=1.6, **place)
        rows = -(-len(labels) // columns) + bool(title)
        axes.figure.set_figheight(axes.figure.get_figheight() + rows * LINE / PIXELS_PER_INCH)
    return shown


@as_svg
def _dots(players: pl.DataFrame, label: str) -> list[Axes]:
    [axes] = shown = panels(height=HEIGHT + 40)
    line(axes, players, "rating", "estimate", COLOURS[0], linestyle="", alpha=0.5, mew=0, ms=3)
    axes.set(xlabel=label, ylabel="Estimated rating, on the model's scale")
    return shown


def agreement(rho: float) -> str:
    return f"agrees with the true order at {rho:z.2f}, where 1 is perfect and 0 is chance"


def scatter(players: pl.DataFrame, label: str) -> Chart:
    """Of `estimate` against `rating`."""
    rho = players.select(pl.corr("rating", "estimate", method="spearman")).item()
    return Chart(f"The order of the estimates {agreement(rho or 0)}.", _dots(players, label))
