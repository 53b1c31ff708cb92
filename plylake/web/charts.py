"""The report's charts, drawn to SVG so that the page needs no script and no network."""

from typing import Any

import altair as alt
import polars as pl
import vl_convert

from plylake.web.summaries import SPLITS, splits_in, units

WIDTH, HEIGHT = 680, 280
TELLS_SHOWN = 12
PLAIN = "~f"  # no comma in 1500, and the decimals that a supplied label may need

# Okabe and Ito's colours, which stay apart for colour-blind readers.
COLOURS = ["#0072B2", "#E69F00", "#009E73", "#999999"]
LIKELIEST = "new agents, likeliest tier"
METHODS = {
    "zero_shot": "zero-shot",
    "best_feature": "best single feature",
    "trained_on_people": "trained on people",
    "shuffled_labels": "shuffled labels",
}


def chart_of(rows: pl.DataFrame) -> alt.Chart:
    # Given as plain values, rows are not held to Altair's limit of 5,000.
    return alt.Chart({"values": rows.fill_nan(None).to_dicts()})


def to_svg(chart: Any) -> str:
    styled = (
        chart.configure_view(stroke=None)
        .configure_axis(labelFontSize=12, titleFontSize=12, titleFontWeight=400, gridColor="#eee")
        .configure_legend(orient="top", labelFontSize=12, titleFontWeight=400)
    )
    return vl_convert.vegalite_to_svg(styled.to_dict(validate=False), allowed_base_urls=[])


def _moves_axis(rows: pl.DataFrame) -> alt.X:
    budgets = sorted(set(rows["n_moves"]))
    scale = alt.Scale(type="log", domain=[budgets[0], budgets[-1]], nice=False)
    return alt.X(
        "n_moves:Q",
        title=f"{units(rows).capitalize()} seen",
        scale=scale,
        axis=alt.Axis(values=budgets),
    )


def _series(labels: list[str]) -> alt.Color:
    return alt.Color("series:N", title=None, scale=alt.Scale(domain=labels, range=COLOURS))


def ladder(agents: pl.DataFrame, scale: str) -> str:
    base = chart_of(agents.sort("rating").with_row_index("place", 1)).encode(
        x=alt.X("place:Q", title="Agents, weakest first", scale=alt.Scale(nice=False, padding=6)),
        color=alt.Color(
            "tier:O",
            title="Tier",
            scale=alt.Scale(scheme="viridis"),
            legend=alt.Legend(symbolOpacity=1),
        ),
    )
    axis: dict[str, Any] = {
        "title": scale,
        "scale": alt.Scale(zero=False),
        "axis": alt.Axis(format=PLAIN),
    }
    intervals = base.mark_rule(opacity=0.4).encode(y=alt.Y("low:Q", **axis), y2="high:Q")
    points = base.mark_circle(size=18, opacity=1).encode(y=alt.Y("rating:Q", **axis))
    return to_svg((intervals + points).properties(width=WIDTH, height=HEIGHT))


def accuracy(scores: pl.DataFrame, tiers: int) -> str:
    rows = scores.select("n_moves", "unit", "accuracy", series=pl.col("split").replace(SPLITS))
    likeliest = scores.filter(split="agent").select(
        "n_moves", "unit", accuracy="likeliest_accuracy", series=pl.lit(LIKELIEST)
    )
    rows, labels = pl.concat([rows, likeliest]), [*splits_in(scores).values(), LIKELIEST]
    share = alt.Y("accuracy:Q", title="Tier exactly right", axis=alt.Axis(format="%"))
    lines = (
        chart_of(rows)
        .mark_line(point=True)
        .encode(x=_moves_axis(rows), y=share, color=_series(labels))
    )
    chance = chart_of(pl.DataFrame({"accuracy": [1 / tiers]})).encode(y="accuracy:Q")
    label = chance.mark_text(text="chance", align="right", x=WIDTH, dy=-8, color="#666")
    chart = lines + chance.mark_rule(strokeDash=[4, 4], color="#666") + label
    return to_svg(chart.properties(width=WIDTH, height=HEIGHT))


def tells(by_tier: pl.DataFrame) -> str:
    """The features whose tiers lie furthest apart, against the spread within a tier."""
    means = pl.col("mean_value").sort_by("tier")
    gaps = by_tier.group_by("feature").agg(
        gap=((means.last() - means.first()).abs() / pl.col("deviation").mean()).fill_nan(0)
    )
    shown = gaps.sort("gap", "feature", descending=True, nulls_last=True)["feature"][
        :TELLS_SHOWN
    ].to_list()
    rows = by_tier.filter(pl.col("feature").is_in(shown))
    chart = (
        chart_of(rows.select("feature", "tier", "mean_value"))
        .mark_line(point=alt.OverlayMarkDef(color=COLOURS[0]), color=COLOURS[0])
        .encode(
            x=alt.X("tier:O", title="Tier", axis=alt.Axis(labelAngle=0)),
            y=alt.Y(
                "mean_value:Q",
                title=None,
                scale=alt.Scale(zero=False),
                axis=alt.Axis(tickCount=4, minExtent=36),
            ),
        )
        .properties(width=135, height=95)
        .facet(
            alt.Facet("feature:N", title=None, sort=shown, header=alt.Header(labelFontSize=12)),
            columns=4,
        )
        .resolve_scale(y="independent")
    )
    return to_svg(chart)


def transfer(scores: pl.DataFrame) -> str:
    rows = scores.filter(pl.col("method").is_in(list(METHODS)), player_games="all").select(
        "n_moves", "unit", "rho", "low", "high", series=pl.col("method").replace(METHODS)
    )
    labels = [label for label in METHODS.values() if label in rows["series"]]
    band = (
        chart_of(rows.filter(series=METHODS["zero_shot"]))
        .mark_area(opacity=0.15, color=COLOURS[0])
        .encode(x=_moves_axis(rows), y=alt.Y("low:Q", title="Spearman's ρ"), y2="high:Q")
    )
    lines = (
        chart_of(rows.reverse())
        .mark_line(point=True, strokeWidth=1.5)
        .encode(x=_moves_axis(rows), y="rho:Q", color=_series(labels))
    )
    return to_svg((band + lines).properties(width=WIDTH, height=HEIGHT))


def estimates(players: pl.DataFrame, label: str) -> str:
    def scale() -> dict[str, Any]:
        return {"scale": alt.Scale(zero=False), "axis": alt.Axis(format=PLAIN, tickCount=8)}

    chart = (
        chart_of(players.select("rating", "estimate"))
        .mark_circle(size=24, opacity=0.5, color=COLOURS[0])
        .encode(
            x=alt.X("rating:Q", title=label, **scale()),
            y=alt.Y("estimate:Q", title="Estimate, on the agents' scale", **scale()),
        )
    )
    return to_svg(chart.properties(width=WIDTH, height=HEIGHT + 60))


def curves(
    rows: pl.DataFrame, x: str, title: str, labels: dict[str, str], *, log: bool = False
) -> str:
    """`rho` against a count, with a line for each `method`."""
    counts = sorted(set(rows[x]))
    scale = alt.Scale(type="log" if log else "linear", domain=[counts[0], counts[-1]], nice=False)
    chart = (
        chart_of(rows.select(x, "rho", series=pl.col("method").replace(labels)).sort(x, "series"))
        .mark_line(point=True, strokeWidth=1.5)
        .encode(
            x=alt.X(f"{x}:Q", title=title, scale=scale, axis=alt.Axis(values=counts, format="d")),
            y=alt.Y("rho:Q", title="Spearman's ρ"),
            color=_series(list(labels.values())),
        )
    )
    return to_svg(chart.properties(width=WIDTH, height=HEIGHT))
