"""The commands, a module for each topic. Each hands its options to the workflow of its name."""

from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Context, Option

from plylake.cli import documents, output
from plylake.cli import options as opt
from plylake.cli.commands import data, models, ratings, research, upkeep
from plylake.cli.options import call
from plylake.cli.reporting import reports

app = typer.Typer(
    help="Estimate a player's skill from their first moves. Start with `plylake demo`.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for topic in (data, models, ratings, upkeep, research):  # in the order of --help, after `demo`
    app.add_typer(topic.app)


def narrowed_to(word: str) -> None:
    """If it names a command, the process needs no other. Typer takes 25 ms to prepare them all."""
    groups = [app, *(x.typer_instance for x in app.registered_groups if x.typer_instance)]
    commands = (each for group in groups for each in group.registered_commands)
    if named := [each for each in commands if each.callback and each.callback.__name__ == word]:
        app.registered_commands, app.registered_groups = named, []


def _print_version(asked: bool) -> None:
    if asked:
        print(f"plylake {version('plylake')}")
        raise typer.Exit


@app.callback()
def _before_any_command(
    context: Context,
    home: opt.Home = None,
    _version: Annotated[
        bool, Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    # --home may stand before the command or after it.
    context.default_map = {context.invoked_subcommand or "": {"home": home} if home else {}}


@reports(app, output.demo, document=documents.demo)
def demo(
    humans: Annotated[
        Path | None,
        Option(metavar="DIR", help="Also score the WTHOR files and rating lists under DIR."),
    ] = None,
    quick: opt.Quick = False,
    home: opt.Home = None,
) -> Any:
    """Run the whole flow on Othello, from self-play to the report.

    Example: plylake demo --humans corpora/othello
    """
    return call("demo", locals())
