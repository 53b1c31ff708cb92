"""The report's page: sections of text, charts and tables. The terminal shows the same tables."""

from base64 import b64encode
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, Self

import jinja2
import polars as pl

from plylake.warehouse.results import headline

SPLITS = {"opponent": "by opponent", "agent": "new agents", "family": "new family"}
TERMS = (
    "An agent is a program that plays, and a ladder is agents of many strengths. A tier is a sixth "
    "of the players by rating, from 1, the weakest, to 6. In the tables, ρ is how well the order "
    "of the estimates agrees with the true order (Spearman's correlation): 1 is perfect, and 0 is "
    "chance. A zero-shot model is one that was trained on agents only."
)

Rows = dict[str, dict[str, Any]]  # by their value in one column


@dataclass(frozen=True)
class Table:
    title: str
    headers: list[str]
    rows: list[list[str]]

    @classmethod
    def pivot(cls, title: str, corner: str, cells: Iterable[tuple[str, str, str]]) -> Self:
        """From each cell's row, column and text. Rows and columns come as they first appear."""
        rows: dict[str, dict[str, str]] = defaultdict(dict)
        for row, column, text in (cells := list(cells)):
            rows[row][column] = text
        columns = dict.fromkeys(column for _, column, _ in cells)
        body = [[name, *(own.get(each, "") for each in columns)] for name, own in rows.items()]
        return cls(title, [corner, *columns], body)


@dataclass(frozen=True)
class Chart:
    conclusion: str
    panels: list[str]  # SVG

    @property
    def images(self) -> list[str]:
        """As an image, a chart cannot run anything, whatever text went into it."""
        return [f"data:image/svg+xml;base64,{b64encode(x.encode()).decode()}" for x in self.panels]


@dataclass(frozen=True)
class Section:
    title: str
    text: str
    chart: Chart | None = None
    tables: list[Table] = field(default_factory=list)


def titled(name: str) -> str:
    return name.replace("_", " ").capitalize()


def units(rows: pl.DataFrame) -> str:
    """What N counts: moves, or games."""
    return f"{rows['unit'][0]}s"


def amount(rows: pl.DataFrame) -> str:
    """Such as "20 moves", for rows of one N."""
    n_moves = rows["n_moves"][0]
    return f"{n_moves} {rows['unit'][0] if n_moves == 1 else units(rows)}"


def at_headline(rows: pl.DataFrame) -> pl.DataFrame:
    rows = rows.filter(unit=rows["unit"].min())  # games, where there are both
    return rows.filter(n_moves=headline(rows["game"][0], rows["unit"][0], rows["n_moves"]))


def by_horizon(scores: pl.DataFrame, column: str) -> Iterator[tuple[int, Rows]]:
    for rows in scores.sort("n_moves", maintain_order=True).partition_by("n_moves"):
        yield rows["n_moves"][0], {row[column]: row for row in rows.to_dicts()}


def render(chapters: dict[str, list[Section]]) -> str:
    pages = jinja2.Environment(loader=jinja2.PackageLoader("plylake.report", "."), autoescape=True)
    return pages.get_template("report.html").render(chapters=chapters, terms=TERMS)
