"""Arguments and flags that several commands share, and how they reach a workflow."""

import inspect
import pkgutil
from collections.abc import Mapping
from datetime import date, datetime
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from plylake.cli.start_up import import_arrow_without_pandas, importing
from plylake.support.errors import PlylakeError


def call(name: str, options: Mapping[str, Any]) -> Any:
    """Run the workflow of this name with the options that it takes. None leaves it its default.

    It is imported only now, which keeps the other commands quick.
    """
    with importing():
        import_arrow_without_pandas()
        workflow = pkgutil.resolve_name(f"plylake.workflows.{name}:{name}")
    arguments, keywords = list[Any](), {}
    for each in inspect.signature(workflow).parameters.values():
        if (value := options.get(each.name)) is None:
            continue
        if each.kind == each.KEYWORD_ONLY:
            keywords[each.name] = value
        else:
            arguments += value if each.kind == each.VAR_POSITIONAL else [value]
    return workflow(*arguments, **keywords)


def _share(text: str | None) -> float | None:
    if text is None:
        return None
    try:
        return float(text[:-1]) / 100 if text.endswith("%") else float(text)
    except ValueError as error:
        raise PlylakeError(f"{text!r} is not a share, such as 0.05 or 5%.") from error


def share(meaning: str) -> Any:
    return Option(metavar="SHARE", callback=_share, help=meaning)


def _day(moment: datetime | None) -> date | None:
    return moment.date() if moment else None


def _date(meaning: str) -> Any:
    return Option(formats=["%Y-%m-%d"], callback=_day, help=meaning)


def number(meaning: str) -> Any:
    return Option(metavar="N", help=meaning)


Game = Annotated[str, Argument(metavar="GAME", help="Such as othello, or that of your mapping.")]
Source = Annotated[str, Argument(metavar="SOURCE", help="As `plylake sources` lists it.")]
File = Annotated[Path, Argument(metavar="FILE", help="One game a line, a corpus's file, or logs.")]
Home = Annotated[
    Path | None,
    Option(
        metavar="DIR",
        help="The workspace, or s3://BUCKET/PREFIX. By default PLYLAKE_HOME, else ./plylake-data.",
    ),
]
Since = Annotated[datetime | None, _date("Games from this day on.")]
Until = Annotated[datetime | None, _date("Games up to this day.")]
OnlyGame = Annotated[str | None, Option(help="This game only.")]
OnlySource = Annotated[str | None, Option(help="This source only.")]
OfGame = Annotated[str | None, Option(help="Needed if two games have such a source.")]
People = Annotated[str | None, Option(metavar="SOURCE", help="Learn from the people in it.")]
Labels = Annotated[
    str | None,
    Option(metavar="KIND", help="ratings, results or none. By default the best that they have."),
]
Force = Annotated[bool, Option("--force", help="Use the new model even if it is worse.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]
AsCsv = Annotated[bool, Option("--csv", help="Print CSV.")]
Quick = Annotated[bool, Option("--quick", help="Train little, for rough results in minutes.")]
Seed = Annotated[int | None, Option(help="[default: 0]")]
TrainingGames = Annotated[int | None, number("Games of self-play in a run. [default: by game]")]
FirstMoves = Annotated[int | None, number("Only each player's first N moves.")]
FirstGames = Annotated[int | None, number("Only each player's first N games.")]
MappingFile = Annotated[
    Path | None, Option(metavar="FILE", help="How to read FILE, if no known mapping fits it.")
]
Encoding = Annotated[
    str | None, Option(metavar="NAME", help="Such as cp1251. It overrules the mapping's encoding.")
]
ZeroShot = Annotated[bool, Option("--zero-shot", help="Use the model that has seen only agents.")]
Judge = Annotated[str | None, Option(help="Use the model for this judge, such as strong.")]
Workers = Annotated[int | None, number("Use N processes. By default, threads on every core.")]
Cluster = Annotated[str | None, Option(metavar="ADDRESS", help="Use this Dask scheduler.")]
Memory = Annotated[
    str | None, Option(metavar="SIZE", help="Beyond this, DuckDB works on disk. [default: 4GB]")
]
