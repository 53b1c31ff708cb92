"""Commands that verify, tidy and correct the lake."""

from typing import Annotated, Any

from typer import Argument, Option, Typer

from plylake.cli import options as opt
from plylake.cli import output
from plylake.cli.options import call
from plylake.cli.reporting import reports

app = Typer()


@reports(app, output.checked, status=lambda checked: 1 if checked.problems else 0)
def check(memory: opt.Memory = None, home: opt.Home = None) -> Any:
    """Verify the lake's files, counts and keys. The exit status is 1 if anything is wrong.

    Example: plylake check
    """
    return call("check", locals())


@reports(app, output.compacted)
def compact(source: opt.OnlySource = None, game: opt.OnlyGame = None, home: opt.Home = None) -> Any:
    """Merge small batches into larger ones. Every row stays.

    Example: plylake compact --source lichess
    """
    return call("compact", locals())


@reports(app, output.removed)
def remove(source: opt.Source, game: opt.OfGame = None, home: opt.Home = None) -> Any:
    """Take a source out of the lake and the marts.

    Its files go to removed/ in the workspace. Copy them back to undo it, or delete them.

    Example: plylake remove lichess
    """
    from plylake.workflows.sources import remove

    return remove(source, game=game, home=home)


@reports(app, output.voided)
def void(
    source: opt.Source,
    ids: Annotated[list[str], Argument(metavar="ID...", help="Each game's source_game_id.")],
    game: opt.OfGame = None,
    undo: Annotated[bool, Option("--undo", help="Let the next ingest bring them back.")] = False,
    home: opt.Home = None,
) -> Any:
    """Take games out of the lake and the marts, and keep them out of later ingests.

    Their rows go to removed/ in the workspace.

    Example: plylake void arena m1041 m1042
    """
    return call("void", locals())


@reports(app, output.erased)
def erase(
    names: Annotated[list[str], Argument(metavar="NAME...", help="As their source spells it.")],
    source: Annotated[str | None, Option(help="Needed if two sites have such a player.")] = None,
    game: opt.OfGame = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Only count what would go.")] = False,
    home: opt.Home = None,
) -> Any:
    """Delete a player and all their games, and keep them out of later ingests.

    It cannot be undone, and no copy is kept.

    Example: plylake erase ann --source arena --dry-run
    """
    return call("erase", locals())
