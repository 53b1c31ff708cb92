"""The report's page: sections of text, charts and tables."""

import base64
from collections.abc import Iterator
from dataclasses import dataclass, field

import jinja2
import polars as pl

from plylake.report import charts, summaries
from plylake.report.summaries import Summary, amount, units
from plylake.warehouse.results import headline

LABELS = {  # the axis, and a remark
    "stated": ("Stated rating", ""),
    "later_results": (
        "Elo from later results",
        " These people had no ratings, so each is rated from the results of their later games, and "
        "read from their earlier ones. Luck in those results lowers ρ.",
    ),
    "other_matches": (
        "Minus the error rate in other matches",
        " These people had no ratings, so each is rated by their error rate in other matches.",
    ),
}
SPLITS_IN_WORDS = {
    "opponent": "“By opponent” tests known agents against new opponents. That lets the model "
    "recognise an agent, so trust it least.",
    "agent": "“New agents” tests agents that the model never saw.",
    "family": "“New family” tests a whole family of agents that it never saw.",
}


@dataclass(frozen=True)
class Section:
    title: str
    text: str
    svg: str = ""
    tables: list[Summary] = field(default_factory=list)

    @property
    def image(self) -> str:
        """As an image, a chart cannot run anything, whatever text went into it."""
        return "data:image/svg+xml;base64," + base64.b64encode(self.svg.encode()).decode()


def _headline(rows: pl.DataFrame) -> int:
    return headline(rows["game"][0], rows["unit"][0], rows["n_moves"])


def transfer_section(scores: pl.DataFrame, coverage: pl.DataFrame) -> Section:
    return Section(
        "Does a model that has seen only agents rank people?",
        "“In range” is the share of people whose every feature lies where the agents' do. The best "
        "single feature is picked on the people scored, which favours it.",
        tables=[summaries.transfer(scores, coverage)],
    )


def people_sections(
    scores: pl.DataFrame, coverage: pl.DataFrame, estimates: pl.DataFrame
) -> Iterator[Section]:
    """For one source. Where it is scored both by games and by moves, the games lead."""
    yield Section(
        f"Do the people in “{scores['source'][0]}” lie where the agents do?",
        "A model can only extrapolate to people outside the middle 99% of its agents.",
        tables=list(summaries.checks(scores, coverage)),
    )
    tables = list(summaries.people(scores))
    scores = scores.filter(unit=scores["unit"].min())
    source, n_moves = scores["source"][0], _headline(scores)
    at = {
        row["method"]: row for row in scores.filter(n_moves=n_moves, player_games="all").to_dicts()
    }
    lead, (axis, fitted) = at["lead_over_best_feature"], LABELS[scores["label"][0]]
    yield Section(
        f"Ranking the people in “{source}”",
        f"From {amount(scores, n_moves)}, a model that has seen only agents ranks "
        f"{lead['n_players']:,} rated people at ρ = {at['zero_shot']['rho']:.3f}. Against the best "
        f"single feature that is {lead['rho']:+z.3f} (95% interval {lead['low']:+z.3f} to "
        f"{lead['high']:+z.3f}). Each player counts once, and the band is a 95% "
        f"interval over players.{fitted}",
        charts.transfer(scores),
        [*tables, summaries.people_by_activity(scores, n_moves)],
    )
    yield Section(
        f"Estimate against true rating in “{source}”",
        f"Each dot is one person, read from {amount(scores, n_moves)}, starting at a game drawn at "
        "random. The two scales differ, so only the order can be compared.",
        charts.estimates(
            estimates.filter(
                source=source, unit=scores["unit"][0], n_moves=n_moves, is_agent=False
            ),
            axis,
        ),
    )


def ladder_section(agents: pl.DataFrame, games: int) -> Section:
    name, ratings = agents["source"][0], agents["rating"].to_numpy()
    if fitted := agents["rating_method"][0] == "bradley_terry":
        spread = (
            f"measured Elo runs from {ratings.min():.0f} to {ratings.max():.0f}. Lines are 90% "
            "intervals."
        )
    else:
        spread = f"supplied ratings run from {ratings.min():g} to {ratings.max():g}."
    return Section(
        "The ladder" if name == "ladder" else f"The ladder “{name}”",
        f"{len(agents)} agents played {games:,} games. Their {spread}",
        charts.ladder(
            agents.select("rating", "low", "high", "tier"), "Elo" if fitted else "Supplied rating"
        ),
    )


def accuracy_sections(
    scores: pl.DataFrame, estimates: pl.DataFrame, tiers: int
) -> Iterator[Section]:
    tests = " ".join(SPLITS_IN_WORDS[split] for split in summaries.splits_in(scores))
    yield Section(
        f"Accuracy against {units(scores)} seen",
        f"{tests} “In interval” is the share of true ratings inside the 90% interval.",
        charts.accuracy(scores, tiers),
        list(summaries.agents(scores)),
    )
    n_moves = _headline(scores)
    yield Section(
        "Estimate against true rating for agents",
        f"Each dot is one agent, read from {amount(scores, n_moves)} by a model that never saw it.",
        charts.estimates(estimates.filter(n_moves=n_moves), "Rating on the ladder"),
    )


def tells_section(tells: pl.DataFrame) -> Section:
    n_moves = _headline(tells)
    return Section(
        "The tells",
        f"What agents do in their first {amount(tells, n_moves)}, from the weakest tier to the "
        "strongest. The features that part the tiers most come first.",
        charts.tells(tells.filter(n_moves=n_moves)),
    )


def contents_section(sources: pl.DataFrame) -> Section:
    return Section("Sources", "What each one holds.", tables=[summaries.contents(sources)])


def render(games: dict[str, list[Section]]) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("plylake.report", "."), autoescape=True
    )
    return environment.get_template("report.html").render(games=games)
