"""How well a model ranks people: one that has seen only agents, and one trained on people."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from plylake.report import charts
from plylake.report.charts import COLOURS, Axes, as_svg
from plylake.report.page import Chart, Rows, Section, Table, amount, at_headline, by_horizon, units
from plylake.skill.wording import label_of

LABELS = {  # a chart's axis, and how people with no stated rating got one
    "stated": ("Stated rating", ""),
    "later_results": ("Elo from later results", ", each rated from the results of later games"),
    "other_matches": ("Minus the error rate", ", each rated by their error rate in other matches"),
}
LUCK = " They are observed in their earlier games, and luck in the later results lowers ρ."
METHODS = {
    "zero_shot": "trained on agents only",
    "best_feature": "best single feature",
    "trained_on_people": "trained on people",
    "shuffled_labels": "control: shuffled ratings",
}
ALSO_SHOWN = {"move": (5, 20, 60), "game": (1, 10)}  # beside the headline
_COMPARED = ["players", "zero-shot", "best single feature", "trained on people"]


def _rho(score: dict[str, Any] | None) -> str:
    return "{rho:z.3f} ({low:z.2f} to {high:z.2f})".format(**score) if score else "n/a"


def _compared(by_method: Rows) -> list[str]:
    rhos = (_rho(by_method.get(x)) for x in ("zero_shot", "best_feature", "trained_on_people"))
    return [f"{by_method['best_feature']['n_players']:,}", *rhos]


def _parts(scores: pl.DataFrame, players: str = "all") -> list[pl.DataFrame]:
    return scores.filter(player_games=players).partition_by("game", "source", "unit")


def of_zero_shot(scores: pl.DataFrame) -> pl.DataFrame:
    """Those of the sources that a model of agents was scored on."""
    return scores.filter((pl.col("method") == "zero_shot").any().over("game", "source"))


def _words(part: pl.DataFrame, feature: str) -> str:
    return label_of(part["game"][0], feature).words


def _covered(coverage: pl.DataFrame, part: pl.DataFrame, n_moves: int) -> tuple[str, str]:
    """The share of people in the agents' range, and the feature in which fewest are."""
    rows = coverage.filter(**part["game", "source", "unit"].row(0, named=True), n_moves=n_moves)
    shares = dict(rows.sort("feature")["feature", "share_inside"].rows())
    inside, name = shares.pop("all"), min(shares, key=shares.__getitem__)
    least = f"{_words(part, name)} ({shares[name]:.0%})"
    return f"{inside:.0%}", least if shares[name] < 0.995 else ""


def check_tables(scores: pl.DataFrame, coverage: pl.DataFrame) -> Iterator[Table]:
    for part in _parts(of_zero_shot(scores)):
        yield Table(
            f"Checks on {part['source'][0]}: people whose features all lie in the agents' range, "
            "and ρ after training on shuffled labels.",
            [units(part), "in range", "least so", "shuffled labels", "best single feature"],
            [
                [
                    str(n),
                    *_covered(coverage, part, n),
                    f"{x['rho']:z.3f}" if (x := rows.get("shuffled_labels")) else "n/a",
                    _words(part, rows["best_feature"]["feature"]),
                ]
                for n, rows in by_horizon(part, "method")
            ],
        )


def ranking_tables(scores: pl.DataFrame) -> Iterator[Table]:
    for part in (*_parts(scores, "unseen"), *_parts(scores)):
        most = part.sort("n_seats").row(-1, named=True)
        dates = "".join(f" {end} {most[end]}" for end in ("since", "until") if most[end])
        whom = " whom training never saw," if most["player_games"] == "unseen" else ""
        yield Table(
            f"Spearman's ρ between estimate and rating, with 95% intervals, for "
            f"{most['n_players']:,} rated people{whom} in {most['n_seats']:,} seats of "
            f"{most['source']!r}{dates}{LABELS[most['label']][1]}.",
            [units(part), *_COMPARED],
            [[str(n), *_compared(rows)] for n, rows in by_horizon(part, "method")],
        )


def _verdict(by_method: Rows) -> str:
    lead = by_method["lead_over_best_feature"]
    if by_method["zero_shot"]["low"] <= 0:
        return "no transfer"
    return "ahead" if lead["low"] > 0 else "behind" if lead["high"] < 0 else "level"


def transfer_section(scores: pl.DataFrame, coverage: pl.DataFrame) -> Section:
    """Every game's people in one table."""
    lines = []
    for part in _parts(scores):
        game, source, unit = part["game", "source", "unit"].row(0)
        who = ", ".join(dict.fromkeys((game, source))).replace("_", " ")
        for n, rows in by_horizon(part, "method"):
            if n in (*ALSO_SHOWN[unit], at_headline(part)["n_moves"][0]):
                seen, inside = amount(part.filter(n_moves=n)), _covered(coverage, part, n)[0]
                lines.append([who, seen, inside, *_compared(rows), _verdict(rows)])
    title = "Spearman's ρ between estimate and rating, with 95% intervals over players."
    headers = ["game", "seen", "in range", *_COMPARED, "zero-shot against the feature"]
    return Section(
        "Does a model that has seen only agents rank people?",
        "“In range” is the share of people whose every feature lies where the agents' do. The best "
        "single feature is picked on the people scored, which favours it.",
        tables=[Table(title, headers, lines)],
    )


@as_svg
def _chart(scores: pl.DataFrame) -> list[Axes]:
    [axes], rows = charts.panels(), scores.filter(player_games="all")
    method = "zero_shot" if "zero_shot" in rows["method"] else "trained_on_people"
    charts.band(axes, rows.filter(method=method), "n_moves", COLOURS[list(METHODS).index(method)])
    charts.lines(axes, rows, "n_moves", "rho", "method", METHODS)
    charts.ticks(axes, rows["n_moves"], f"{units(rows).capitalize()} seen", log=True)
    charts.from_zero(axes, charts.RHO)
    return charts.legend([axes])


def sections(
    scores: pl.DataFrame, coverage: pl.DataFrame, estimates: pl.DataFrame
) -> Iterator[Section]:
    """For one source. Where it is scored both by games and by moves, the games lead."""
    usual = at_headline(scores)
    source, label, unit, n_moves = usual["source", "label", "unit", "n_moves"].row(0)
    model, method, lead_method = "trained on other people", "trained_on_people", "trained_lead"
    if checks := list(check_tables(scores, coverage)):
        model, method, lead_method = "that has seen only agents", "zero_shot", "lead"
        yield Section(
            f"Do the people in “{source}” lie where the agents do?",
            "A model can only extrapolate to people outside the middle 99% of its agents.",
            tables=checks,
        )
    groups = {
        games: {row["method"]: row for row in rows.to_dicts()}
        for (games,), rows in usual.partition_by("player_games", as_dict=True).items()
    }
    by_activity = Table(
        f"ρ at {amount(usual)}, by how many scored games a player has.",
        ["games", *_COMPARED],
        [[games, *_compared(rows)] for games, rows in groups.items()],
    )
    lead, (axis, rated) = groups["all"][f"{lead_method}_over_best_feature"], LABELS[label]
    rho = groups["all"][method]["rho"]
    conclusion = f"From {amount(usual)}, a model {model} {charts.agreement(rho)}."
    yield Section(
        f"Ranking the people in “{source}”",
        f"That is over {lead['n_players']:,} people{rated}. Against the best single feature the "
        f"lead is {lead['rho']:+z.3f} (95% interval {lead['low']:+z.3f} to {lead['high']:+z.3f}). "
        "Each player counts once, and the band is a 95% interval over "
        f"players.{LUCK if label == 'later_results' else ''}",
        Chart(conclusion, _chart(scores.filter(unit=unit))),
        [*ranking_tables(scores), by_activity],
    )
    people = estimates.filter(source=source, unit=unit, n_moves=n_moves, is_agent=False)
    yield Section(
        f"Estimate against true rating in “{source}”",
        f"Each dot is one person, rated from {amount(usual)}, starting at a game drawn at random. "
        "The two scales may differ, so only the order is compared.",
        charts.scatter(people, axis),
    )
