"""The report's charts of ladders, accuracy and transfer."""

from itertools import cycle

import polars as pl

from plylake.report.figures import (
    COLOURS,
    HEIGHT,
    Axes,
    as_svg,
    band,
    from_zero,
    legend,
    level,
    line,
    panels,
    shades,
    ticks,
)
from plylake.report.summaries import splits_in, units

TELLS_SHOWN = 12
MOST_TICKS = 25
RHO = "Spearman's ρ"
METHODS = {
    "zero_shot": "zero-shot",
    "best_feature": "best single feature",
    "trained_on_people": "trained on people",
    "shuffled_labels": "shuffled labels",
}


def _moves_axis(axes: Axes, rows: pl.DataFrame) -> None:
    ticks(axes, rows["n_moves"], f"{units(rows).capitalize()} seen", log=True)


@as_svg
def ladder(agents: pl.DataFrame, scale: str) -> Axes:
    [axes] = panels()
    tiers = agents.sort("rating").with_row_index("place", 1).partition_by("tier")
    for own, colour in zip(tiers, shades(len(tiers)), strict=True):
        axes.vlines(*own["place", "low", "high"].drop_nulls(), color=colour, alpha=0.4, linewidth=1)
        line(axes, own, "place", "rating", colour, label=str(own["tier"][0]), linestyle="")
    axes.set(xlabel="Agents, weakest first", ylabel=scale)
    axes.locator_params("x", integer=True)
    return legend([axes], "Tier")


@as_svg
def accuracy(scores: pl.DataFrame, tiers: int) -> Axes:
    [axes] = panels()
    series = [(split, "accuracy", label) for split, label in splits_in(scores).items()]
    series.append(("agent", "likeliest_accuracy", "new agents, likeliest tier"))
    for (split, column, label), colour in zip(series, COLOURS, strict=False):
        line(axes, scores.filter(split=split), "n_moves", column, colour, label=label)
    level(axes, 1 / tiers, "chance", "right")
    _moves_axis(axes, scores)
    from_zero(axes, "Tier exactly right", percent=True)
    return legend([axes])


@as_svg
def tells(by_tier: pl.DataFrame) -> Axes:
    """The features whose tiers lie furthest apart, against the spread within a tier."""
    means = pl.col("mean_value").sort_by("tier")
    gaps = by_tier.group_by("feature").agg(
        gap=((means.last() - means.first()).abs() / pl.col("deviation").mean()).fill_nan(0)
    )
    features = gaps.sort("gap", "feature", descending=True, nulls_last=True)["feature"][
        :TELLS_SHOWN
    ]
    shown = panels(len(features), columns=4, height=150)
    for axes, feature in zip(shown, features, strict=False):
        line(axes, by_tier.filter(feature=feature), "tier", "mean_value", COLOURS[0])
        ticks(axes, by_tier["tier"], "Tier")
        axes.set_title(feature, fontsize=8)
    return shown[0]


@as_svg
def transfer(scores: pl.DataFrame) -> Axes:
    [axes] = panels()
    rows = scores.filter(player_games="all")
    band(axes, rows.filter(method="zero_shot"), "n_moves", COLOURS[0])
    for (method, label), colour in zip(METHODS.items(), COLOURS, strict=True):
        line(axes, rows.filter(method=method), "n_moves", "rho", colour, label=label)
    _moves_axis(axes, rows)
    from_zero(axes, RHO)
    return legend([axes])


@as_svg
def estimates(players: pl.DataFrame, label: str) -> Axes:
    [axes] = panels(height=HEIGHT + 60)
    line(axes, players, "rating", "estimate", COLOURS[0], linestyle="", alpha=0.5, mew=0)
    axes.set(xlabel=label, ylabel="Estimate, on the agents' scale")
    return axes


@as_svg
def curves(
    rows: pl.DataFrame, x: str, title: str, labels: dict[str, str], *, log: bool = False
) -> Axes:
    """`rho` against a count, with a line for each `method`."""
    [axes] = panels()
    for (method, label), colour in zip(labels.items(), cycle(COLOURS)):
        line(axes, rows.filter(method=method), x, "rho", colour, label=label)
    counts = rows[x].unique().sort()
    ticks(axes, counts.gather_every(len(counts) // MOST_TICKS + 1), title, log=log)
    from_zero(axes, RHO)
    return legend([axes], columns=3)
