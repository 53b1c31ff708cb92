"""Arguments and flags that several commands share."""

from datetime import date, datetime
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from plylake.support.errors import PlylakeError

Game = Annotated[
    str, Argument(metavar="GAME", help="Such as othello, or the game in your mapping.")
]
Home = Annotated[
    Path | None,
    Option(metavar="DIR", help="The workspace. By default PLYLAKE_HOME, else ./plylake-data."),
]
Since = Annotated[datetime | None, Option(formats=["%Y-%m-%d"], help="Games from this day on.")]
Until = Annotated[datetime | None, Option(formats=["%Y-%m-%d"], help="Games up to this day.")]
Force = Annotated[bool, Option("--force", help="Serve the new model even if it is worse.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]
File = Annotated[Path, Argument(metavar="FILE", help="One game a line, a corpus's file, or logs.")]
FirstMoves = Annotated[
    int | None, Option(metavar="N", help="Each player's first N moves. By default up to 120.")
]
FirstGames = Annotated[
    int | None,
    Option(
        metavar="N",
        help="Each player's first N games. By default up to 20 where logs have no moves.",
    ),
]
Mapping = Annotated[
    Path | None,
    Option(metavar="FILE", help="How to read FILE. By default a mapping ingested before."),
]
Judge = Annotated[
    str | None, Option(help="Use the model for this judge: fast, strong, or in chess stated.")
]
OfGame = Annotated[str | None, Option(help="Needed if two games have such a source.")]
Workers = Annotated[
    int | None, Option(metavar="N", help="Use N processes. By default, threads on every core.")
]
Cluster = Annotated[
    str | None, Option(metavar="ADDRESS", help="Use the workers of this Dask scheduler.")
]


def share(text: str) -> float:
    try:
        return float(text[:-1]) / 100 if text.endswith("%") else float(text)
    except ValueError as error:
        raise PlylakeError(f"{text!r} is not a share, such as 0.05 or 5%.") from error


def day(moment: datetime | None) -> date | None:
    return moment.date() if moment else None


def given(**options: Any) -> dict[str, Any]:
    """Leave the defaults to the workflow."""
    return {name: value for name, value in options.items() if value is not None}
