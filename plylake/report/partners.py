"""What a partner's strength does to an estimate, for the terminal and the report."""

import polars as pl

from plylake.report.figures import COLOURS, Axes, as_svg, legend, line, panels, ticks
from plylake.report.page import Section
from plylake.report.summaries import Summary, amount
from plylake.warehouse.results import headline

WHOSE = {"own": "the player's own tier", "partner": "the partner's tier"}


def _at_headline(means: pl.DataFrame) -> pl.DataFrame:
    return means.filter(n_moves=headline(means["game"][0], means["unit"][0], means["n_moves"]))


def _measures(rows: pl.DataFrame) -> dict[str, int]:
    """With their decimals. Bots that come with their ratings may have no results."""
    return {name: n for name, n in (("estimate", 1), ("score", 3)) if not rows[name].has_nulls()}


def summary(means: pl.DataFrame) -> Summary:
    rows = _at_headline(means)
    own, partner = (rows.filter(whose=whose) for whose in WHOSE)
    both, measures = own.join(partner, "tier", maintain_order="left"), _measures(rows)

    def cells(row: dict[str, float], name: str) -> tuple[str, str]:
        margin = f" ±{x:.1f}" if name == "estimate" and (x := row["margin_right"]) else ""
        return (
            f"{row[name]:.{measures[name]}f}",
            f"{row[f'{name}_right']:.{measures[name]}f}{margin}",
        )

    return Summary(
        f"Means for held-out agents, read from {amount(rows, rows['n_moves'][0])}, by their own "
        "tier and by their partner's in the game that the reading starts in.",
        ["tier", *(f"{name}: {whose}" for name in measures for whose in ("own", "partner's"))],
        [
            [str(row["tier"]), *(cell for name in measures for cell in cells(row, name))]
            for row in both.to_dicts()
        ],
    )


@as_svg
def _chart(rows: pl.DataFrame) -> Axes:
    shown = panels(len(measures := _measures(rows)), columns=2, height=290)
    for axes, name in zip(shown, measures, strict=True):
        for (whose, label), colour in zip(WHOSE.items(), COLOURS, strict=False):
            line(axes, rows.filter(whose=whose), "tier", name, colour, label=label)
        ticks(axes, rows["tier"], "Tier")
        axes.set_ylabel(f"Mean {name}")
    return legend(shown, "By")


def section(means: pl.DataFrame) -> Section:
    rows = _at_headline(means)

    def rises(whose: str) -> str:
        own = rows.filter(whose=whose).sort("tier")
        return " and ".join(
            f"the {name} by {own[name][-1] - own[name][0]:+.{decimals}f}"
            for name, decimals in _measures(rows).items()
        )

    return Section(
        "What a partner's strength does",
        f"From the weakest tier to the strongest, the partner's changes {rises('partner')}. The "
        f"player's own changes {rises('own')}.",
        _chart(rows),
        [summary(means)],
    )
