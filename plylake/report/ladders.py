"""A ladder's sections: its ratings, how well its agents are rated, and what tells them apart."""

from collections.abc import Iterator

import polars as pl

from plylake.ladders.rating import METHOD
from plylake.report import charts
from plylake.report.charts import COLOURS, Axes, as_svg
from plylake.report.page import SPLITS, Section, Table, amount, at_headline, by_horizon, units

TELLS_SHOWN = 12
SPLITS_IN_WORDS = {
    "opponent": "“By opponent” tests known agents against new opponents. That lets the model "
    "recognise an agent, so trust it least.",
    "agent": "“New agents” tests agents that the model never saw.",
    "family": "“New family” tests a whole family of agents that it never saw.",
}
WHOSE = {"own": "the player's own tier", "partner": "the partner's tier"}


@as_svg
def _ladder(agents: pl.DataFrame, scale: str) -> Axes:
    [axes] = charts.panels()
    tiers = agents.sort("rating").with_row_index("place", 1).partition_by("tier")
    for own, colour in zip(tiers, charts.shades(len(tiers)), strict=True):
        axes.vlines(*own["place", "low", "high"].drop_nulls(), color=colour, alpha=0.4, linewidth=1)
        charts.line(axes, own, "place", "rating", colour, label=str(own["tier"][0]), linestyle="")
    axes.set(xlabel="Agents, weakest first", ylabel=scale)
    axes.locator_params("x", integer=True)
    return charts.legend([axes], "Tier")


def ladder_section(agents: pl.DataFrame, games: int) -> Section:
    name, ratings = agents["source"][0], agents["rating"].to_numpy()
    low, high = ratings.min(), ratings.max()
    scale, spread = "Supplied rating", f"supplied ratings run from {low:g} to {high:g}."
    if agents["rating_method"][0] == METHOD:
        scale = "Elo"
        spread = f"measured Elo runs from {low:.0f} to {high:.0f}. Lines are 90% intervals."
    title = "The ladder" if name == "ladder" else f"The ladder “{name}”"
    text = f"{len(agents)} agents played {games:,} games. Their {spread}"
    return Section(title, text, _ladder(agents, scale))


def _splits_in(scores: pl.DataFrame) -> dict[str, str]:
    return {split: label for split, label in SPLITS.items() if split in scores["split"]}


def accuracy_table(scores: pl.DataFrame) -> Table:
    splits = _splits_in(scores)
    return Table(
        f"Agents in {scores['source'][0]!r}: tier exactly right / within one, under each split. "
        "The last four columns are for new agents. An estimate's tier follows its rating, and the "
        "likeliest is that of a classifier.",
        [units(scores), *splits.values(), "likeliest", "ρ", "best feature", "in interval"],
        [
            [
                str(n_moves),
                *(f"{rows[s]['accuracy']:.0%} / {rows[s]['within_one']:.0%}" for s in splits),
                f"{rows['agent']['likeliest_accuracy']:.0%}",
                *(f"{rows['agent'][name]:z.3f}" for name in ("rho", "best_feature_rho")),
                f"{rows['agent']['interval_coverage']:.0%}",
            ]
            for n_moves, rows in by_horizon(scores, "split")
        ],
    )


@as_svg
def _accuracy(scores: pl.DataFrame, tiers: int) -> Axes:
    [axes] = charts.panels()
    likeliest = scores.filter(split="agent").with_columns(
        split=pl.lit("likeliest"), accuracy="likeliest_accuracy"
    )
    labels = _splits_in(scores) | {"likeliest": "new agents, likeliest tier"}
    charts.lines(axes, pl.concat([scores, likeliest]), "n_moves", "accuracy", "split", labels)
    charts.level(axes, 1 / tiers, "chance", "right")
    charts.ticks(axes, scores["n_moves"], f"{units(scores).capitalize()} seen", log=True)
    charts.from_zero(axes, "Tier exactly right", percent=True)
    return charts.legend([axes])


def accuracy_sections(scores: pl.DataFrame, agents: pl.DataFrame, tiers: int) -> Iterator[Section]:
    tests = " ".join(SPLITS_IN_WORDS[split] for split in _splits_in(scores))
    yield Section(
        f"Accuracy against {units(scores)} seen",
        f"{tests} “In interval” is the share of true ratings inside the 90% interval.",
        _accuracy(scores, tiers),
        [accuracy_table(scores)],
    )
    agents = at_headline(agents)
    yield Section(
        "Estimate against true rating for agents",
        f"Each dot is one agent, rated from {amount(agents)} by a model that never saw it.",
        charts.scatter(agents, "Rating on the ladder"),
    )


@as_svg
def _tells(by_tier: pl.DataFrame) -> Axes:
    """The features whose tiers lie furthest apart, against the spread within a tier."""
    means = pl.col("mean_value").sort_by("tier")
    gaps = by_tier.group_by("feature").agg(
        gap=((means.last() - means.first()).abs() / pl.col("deviation").mean()).fill_nan(0)
    )
    widest = gaps.sort("gap", "feature", descending=True, nulls_last=True).head(TELLS_SHOWN)
    shown = charts.panels(len(widest), columns=4, height=150)
    for axes, feature in zip(shown, widest["feature"], strict=False):
        charts.line(axes, by_tier.filter(feature=feature), "tier", "mean_value", COLOURS[0])
        charts.ticks(axes, by_tier["tier"], "Tier")
        axes.set_title(feature, fontsize=8)
    return shown[0]


def tells_section(tells: pl.DataFrame) -> Section:
    tells = at_headline(tells)
    text = (
        f"What agents do in their first {amount(tells)}, from the weakest tier to the strongest. "
        "The features that part the tiers most come first."
    )
    return Section("The tells", text, _tells(tells))


def _measures(rows: pl.DataFrame) -> dict[str, int]:
    """With their decimals. Bots that come with their ratings may have no results."""
    return {name: n for name, n in (("estimate", 1), ("score", 3)) if not rows[name].has_nulls()}


def partners_table(means: pl.DataFrame) -> Table:
    rows = at_headline(means)
    cells = []
    for name, decimals in _measures(rows).items():
        for row in rows.to_dicts():
            whose = "own" if row["whose"] == "own" else "partner's"
            has_margin = row["margin"] and (name, row["whose"]) == ("estimate", "partner")
            text = f"{row[name]:.{decimals}f}" + (f" ±{row['margin']:.1f}" if has_margin else "")
            cells.append((str(row["tier"]), f"{name}: {whose}", text))
    title = (
        f"Means for held-out agents, rated from {amount(rows)}, by their own tier and by their "
        "partner's in the game that the observation starts in."
    )
    return Table.pivot(title, "tier", cells)


@as_svg
def _partners(rows: pl.DataFrame) -> Axes:
    shown = charts.panels(len(measures := _measures(rows)), columns=2, height=290)
    for axes, name in zip(shown, measures, strict=True):
        charts.lines(axes, rows, "tier", name, "whose", WHOSE)
        charts.ticks(axes, rows["tier"], "Tier")
        axes.set_ylabel(f"Mean {name}")
    return charts.legend(shown, "By")


def partners_section(means: pl.DataFrame) -> Section:
    rows = at_headline(means)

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
        _partners(rows),
        [partners_table(means)],
    )
