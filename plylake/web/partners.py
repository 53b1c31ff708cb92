"""What a partner's strength does to an estimate, for the terminal and the report."""

import altair as alt
import polars as pl

from plylake.warehouse.results import headline
from plylake.web.charts import COLOURS, PLAIN, chart_of, to_svg
from plylake.web.page import Section
from plylake.web.summaries import Summary, amount

WHOSE = {"own": "the player's own tier", "partner": "the partner's tier"}


def _at_headline(means: pl.DataFrame) -> pl.DataFrame:
    return means.filter(n_moves=headline(means["game"][0], means["unit"][0], means["n_moves"]))


def summary(means: pl.DataFrame) -> Summary:
    rows = _at_headline(means)
    own, partner = (rows.filter(whose=whose) for whose in WHOSE)
    both = own.join(partner, "tier", maintain_order="left")
    shown = both["tier", "estimate", "estimate_right", "margin_right", "score", "score_right"]
    return Summary(
        f"Means for held-out agents, read from {amount(rows, rows['n_moves'][0])}, by their own "
        "tier and by their partner's in the game that the reading starts in.",
        ["tier", "estimate: own", "estimate: partner's", "score: own", "score: partner's"],
        [
            [str(tier), f"{a:.1f}", f"{b:.1f} ±{margin:.1f}", f"{c:.3f}", f"{d:.3f}"]
            for tier, a, b, margin, c, d in shown.rows()
        ],
    )


def _chart(rows: pl.DataFrame) -> str:
    shown = rows.select("tier", "estimate", "score", whose=pl.col("whose").replace(WHOSE))
    lines = chart_of(shown).mark_line(point=True).properties(width=300, height=220)
    lines = lines.encode(
        x=alt.X("tier:O", title="Tier", axis=alt.Axis(labelAngle=0)),
        color=alt.Color(
            "whose:N", title="By", scale=alt.Scale(domain=[*WHOSE.values()], range=COLOURS)
        ),
    )
    panels = [
        lines.encode(
            y=alt.Y(
                f"{name}:Q",
                title=f"Mean {name}",
                scale=alt.Scale(zero=False),
                axis=alt.Axis(format=PLAIN, tickCount=6),
            )
        )
        for name in ("estimate", "score")
    ]
    return to_svg(alt.hconcat(*panels))


def section(means: pl.DataFrame) -> Section:
    rows = _at_headline(means)

    def rise(whose: str, name: str) -> float:
        own = rows.filter(whose=whose).sort("tier")[name]
        return own[-1] - own[0]

    return Section(
        "What a partner's strength does",
        "From the weakest tier of partners to the strongest, a player's estimate changes by "
        f"{rise('partner', 'estimate'):+.1f} and their score by {rise('partner', 'score'):+.3f}. "
        f"Their own tier changes the estimate by {rise('own', 'estimate'):+.1f} and the score by "
        f"{rise('own', 'score'):+.3f}.",
        _chart(rows),
        [summary(means)],
    )
