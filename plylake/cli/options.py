"""Arguments and flags that several commands share."""

from datetime import date, datetime
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

Game = Annotated[
    str, Argument(metavar="GAME", help="Such as othello, or the game in your mapping.")
]
Home = Annotated[
    Path | None,
    Option(metavar="DIR", help="The workspace. By default PLYLAKE_HOME, else ./plylake-data."),
]
Since = Annotated[datetime | None, Option(formats=["%Y-%m-%d"], help="Games from this day on.")]
Until = Annotated[datetime | None, Option(formats=["%Y-%m-%d"], help="Games up to this day.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]


def day(moment: datetime | None) -> date | None:
    return moment.date() if moment else None


def given(**options: Any) -> dict[str, Any]:
    """Leave the defaults to the workflow."""
    return {name: value for name, value in options.items() if value is not None}
