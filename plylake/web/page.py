"""The report's page: sections of text, charts and tables."""

import base64
from collections.abc import Iterator
from dataclasses import dataclass, field

import jinja2
import polars as pl

from plylake.web import charts, summaries
from plylake.web.summaries import Summary

HEADLINE_MOVES = 20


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
    return min(set(rows["n_moves"]), key=lambda n_moves: abs(n_moves - HEADLINE_MOVES))


def people_sections(
    scores: pl.DataFrame, coverage: pl.DataFrame, estimates: pl.DataFrame
) -> Iterator[Section]:
    source, n_moves = scores["source"][0], _headline(scores)
    at = {
        row["method"]: row for row in scores.filter(n_moves=n_moves, player_games="all").to_dicts()
    }
    lead = at["lead_over_best_feature"]
    yield Section(
        f"Ranking the people in {source}",
        f"From {n_moves} moves, a model that has seen only agents ranks "
        f"{lead['n_players']:,} rated people at ρ = {at['zero_shot']['rho']:.3f}. Against the best "
        f"single feature that is {lead['rho']:+.3f} (95% interval {lead['low']:+.3f} to "
        f"{lead['high']:+.3f}). Each player counts once, and the band is a 95% "
        "interval over players.",
        charts.transfer(scores),
        [*summaries.people(scores, coverage), summaries.people_by_activity(scores, n_moves)],
    )
    yield Section(
        f"Estimate against true rating in {source}",
        f"Each dot is one person, read from {n_moves} moves of a game drawn at random. The two "
        "scales differ, so only the order can be compared.",
        charts.estimates(estimates.filter(source=source, n_moves=n_moves)),
    )


def ladder_sections(
    agents: pl.DataFrame, scores: pl.DataFrame, tells: pl.DataFrame, estimates: pl.DataFrame
) -> Iterator[Section]:
    name, ratings = agents["source"][0], agents["rating"].to_numpy()
    yield Section(
        "The ladder" if name == "ladder" else f"The ladder “{name}”",
        f"{len(agents)} agents played {int(agents['n_games'].sum()) // 2:,} games. Their measured "
        f"Elo runs from {ratings.min():.0f} to {ratings.max():.0f}. Lines are 90% intervals.",
        charts.ladder(agents.select("rating", "low", "high", "tier")),
    )
    if len(scores):
        yield Section(
            "Accuracy against moves seen",
            "The model is tested on games against new opponents, on new agents, and on a whole "
            "family of agents with a flaw that it has seen little of. The first split lets it "
            "recognise an agent, so trust the other two. “In interval” is the share of true "
            "ratings inside the 90% interval.",
            charts.accuracy(scores, agents["tier"].n_unique()),
            list(summaries.agents(scores)),
        )
        n_moves = _headline(scores)
        yield Section(
            "Estimate against true rating for agents",
            f"Each dot is one agent, read from {n_moves} moves by a model that never saw it.",
            charts.estimates(estimates.filter(source=name, n_moves=n_moves)),
        )
    if len(tells):
        n_moves = _headline(tells)
        yield Section(
            "The tells",
            f"What agents do in their first {n_moves} moves, from the weakest tier to the "
            "strongest. The features that part the tiers most come first.",
            charts.tells(tells.filter(n_moves=n_moves)),
        )


def render(games: dict[str, list[Section]]) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("plylake.web", "."), autoescape=True
    )
    return environment.get_template("report.html").render(games=games)
