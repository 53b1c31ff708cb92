"""A ladder's sections: its ratings, how well its agents are rated, and what tells them apart."""

from collections.abc import Iterator

import polars as pl

from plylake.ladders.rating import METHOD
from plylake.report import charts
from plylake.report.charts import COLOURS, Axes, as_svg
from plylake.report.page import (
    SPLITS,
    Chart,
    Section,
    Table,
    amount,
    at_headline,
    by_horizon,
    units,
)
from plylake.skill.wording import PERCENT, label_of

TELLS_SHOWN = 9
SPLITS_IN_WORDS = {
    "opponent": "“By opponent” tests known agents against new opponents. That lets the model "
    "recognise an agent, so trust it least.",
    "agent": "“New agents” tests agents that the model never saw.",
    "family": "“New family” tests a whole family of agents that it never saw.",
}
WHOSE = {"own": "the player's own tier", "partner": "the partner's tier"}
_MEANS = {"estimate": "Mean estimated rating", "score": "Mean score (1 is a win)"}


@as_svg
def _ladder(agents: pl.DataFrame, scale: str) -> list[Axes]:
    [axes] = charts.panels()
    tiers = agents.sort("rating").with_row_index("place", 1).partition_by("tier")
    for own, colour in zip(tiers, charts.shades(len(tiers)), strict=True):
        axes.vlines(*own["place", "low", "high"].drop_nulls(), color=colour, alpha=0.4, linewidth=1)
        charts.line(axes, own, "place", "rating", colour, label=str(own["tier"][0]), linestyle="")
    axes.set(xlabel="Agents, weakest first", ylabel=scale)
    axes.locator_params("x", integer=True)
    return charts.legend([axes], charts.TIER)


def ladder_section(agents: pl.DataFrame, games: int) -> Section:
    name, ratings = agents["source"][0], agents["rating"].to_numpy()
    low, high = ratings.min(), ratings.max()
    scale, spread = "Supplied rating", f"supplied ratings run from {low:g} to {high:g}."
    text = f"{len(agents)} agents played {games:,} games."
    if agents["rating_method"][0] == METHOD:
        scale, spread = "Rating (Elo)", f"measured Elo runs from {low:.0f} to {high:.0f}."
        text += " Lines are 90% intervals."
    title = "The ladder" if name == "ladder" else f"The ladder “{name}”"
    return Section(title, text, Chart(f"The agents' {spread}", _ladder(agents, scale)))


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
def _accuracy(scores: pl.DataFrame, tiers: int) -> list[Axes]:
    [axes] = charts.panels()
    likeliest = scores.filter(split="agent").with_columns(
        split=pl.lit("likeliest"), accuracy="likeliest_accuracy"
    )
    labels = _splits_in(scores) | {"likeliest": "new agents, likeliest tier"}
    charts.lines(axes, pl.concat([scores, likeliest]), "n_moves", "accuracy", "split", labels)
    charts.level(axes, 1 / tiers, "guessing", "right")
    charts.ticks(axes, scores["n_moves"], f"{units(scores).capitalize()} seen", log=True)
    charts.from_zero(axes, charts.RIGHT_TIER, percent=True)
    return charts.legend([axes])


def accuracy_sections(scores: pl.DataFrame, agents: pl.DataFrame, tiers: int) -> Iterator[Section]:
    tests = " ".join(SPLITS_IN_WORDS[split] for split in _splits_in(scores))
    usual = at_headline(scores).filter(split="agent")
    conclusion = (
        f"From {amount(usual)}, {usual['accuracy'][0]:.0%} of new agents are put in the right one "
        f"of {tiers} tiers of strength, where guessing gets {1 / tiers:.0%}."
    )
    yield Section(
        f"Accuracy against {units(scores)} seen",
        f"{tests} “In interval” is the share of true ratings inside the 90% interval.",
        Chart(conclusion, _accuracy(scores, tiers)),
        [accuracy_table(scores)],
    )
    agents = at_headline(agents)
    yield Section(
        "Estimate against true rating for agents",
        f"Each dot is one agent, rated from {amount(agents)} by a model that never saw it.",
        charts.scatter(agents, "Rating on the ladder"),
    )


def _widest(by_tier: pl.DataFrame) -> list[pl.DataFrame]:
    """The features whose tiers lie furthest apart, against the spread within a tier."""
    means = pl.col("mean_value").sort_by("tier")
    gaps = by_tier.group_by("feature").agg(
        gap=((means.last() - means.first()).abs() / pl.col("deviation").mean()).fill_nan(0)
    )
    widest = gaps.sort("gap", "feature", descending=True, nulls_last=True).head(TELLS_SHOWN)
    return [by_tier.filter(feature=each).sort("tier") for each in widest["feature"]]


@as_svg
def _tells(features: list[pl.DataFrame]) -> list[Axes]:
    shown = charts.panels(len(features), height=170)
    for axes, rows in zip(shown, features, strict=True):
        label = label_of(*rows["game", "feature"].row(0))
        charts.line(axes, rows, "tier", "mean_value", COLOURS[0])
        charts.ticks(axes, rows["tier"], charts.TIER)
        charts.name(axes, label.title)
        axes.yaxis.set_major_formatter(
            lambda y, _, unit=label.unit: f"{y * 100 ** (unit == PERCENT):z.6g}"
        )
    return shown


def tells_section(tells: pl.DataFrame) -> Section:
    features = _widest(tells := at_headline(tells))
    label, means = label_of(*features[0]["game", "feature"].row(0)), features[0]["mean_value"]
    conclusion = (
        f"What sets strong agents apart most is their {label.words}: {label.amount(means[-1])} in "
        f"the strongest tier, against {label.amount(means[0])} in the weakest."
    )
    text = f"These are means over their first {amount(tells)}, the most telling first."
    return Section("The tells", text, Chart(conclusion, _tells(features)))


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
def _partners(rows: pl.DataFrame) -> list[Axes]:
    shown = charts.panels(len(measures := _measures(rows)))
    for axes, name in zip(shown, measures, strict=True):
        charts.lines(axes, rows, "tier", name, "whose", WHOSE)
        charts.ticks(axes, rows["tier"], charts.TIER)
        axes.set_ylabel(_MEANS[name])
    return charts.legend(shown, "By")


def partners_section(means: pl.DataFrame) -> Section:
    rows = at_headline(means)

    def rises(whose: str) -> str:
        own = rows.filter(whose=whose).sort("tier")
        return " and ".join(
            f"the {name} by {own[name][-1] - own[name][0]:+.{decimals}f}"
            for name, decimals in _measures(rows).items()
        )

    conclusion = (
        f"Having the strongest partners, not the weakest, changes {rises('partner')}. Being among "
        f"the strongest players changes {rises('own')}."
    )
    return Section(
        "What a partner's strength does",
        "A partner's strength should move a player's score (1 is a win), and not their estimate "
        "(in rating points).",
        Chart(conclusion, _partners(rows)),
        [partners_table(means)],
    )
