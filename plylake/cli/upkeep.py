"""The commands that look after the lake."""

from typing import Annotated

import typer
from typer import Argument, Option

from plylake.cli.options import Home, OfGame
from plylake.cli.output import counted, printable

app = typer.Typer()


@app.command()
def check(home: Home = None) -> None:
    """Verify the lake's files, counts and keys. The exit status is 1 if anything is wrong.

    Example: plylake check
    """
    from plylake.workflows.check import check

    checked = check(home=home)
    for problem in checked.problems:
        print(printable(problem))
    verdict = counted(len(checked.problems), "problem") if checked.problems else "no problems"
    print(f"Checked {counted(checked.batches, 'batch')}, {counted(checked.rows, 'row')}: {verdict}")
    raise typer.Exit(1 if checked.problems else 0)


@app.command()
def compact(
    source: Annotated[str | None, Option(help="This corpus or ladder only.")] = None,
    game: Annotated[str | None, Option(help="This game only.")] = None,
    home: Home = None,
) -> None:
    """Merge small batches into larger ones. Every row stays.

    Example: plylake compact --source lichess
    """
    from plylake.workflows.compact import compact

    compacted = compact(source=source, game=game, home=home)
    print(f"Batches: {compacted.before:,} before, {compacted.after:,} now")


@app.command()
def void(
    source: Annotated[str, Argument(metavar="SOURCE", help="As `plylake sources` lists it.")],
    ids: Annotated[list[str], Argument(metavar="ID...", help="Each game's source_game_id.")],
    game: OfGame = None,
    undo: Annotated[bool, Option("--undo", help="Let the next ingest bring them back.")] = False,
    home: Home = None,
) -> None:
    """Take games out of the lake and the marts, and keep them out of later ingests.

    Their rows go to removed/ in the workspace.

    Example: plylake void arena m1041 m1042
    """
    from plylake.workflows.void import void

    games = counted(void(source, *ids, game=game, undo=undo, home=home).games, "game")
    print(f"No longer void: {games}. Ingest their file again." if undo else f"Made {games} void")


@app.command()
def erase(
    names: Annotated[list[str], Argument(metavar="NAME...", help="As their source spells it.")],
    source: Annotated[str | None, Option(help="Needed if two sites have such a player.")] = None,
    game: OfGame = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Only count what would go.")] = False,
    home: Home = None,
) -> None:
    """Delete a player and all their games, and keep them out of later ingests.

    It cannot be undone, and no copy is kept.

    Example: plylake erase ann --source arena --dry-run
    """
    from plylake.workflows.erase import erase

    erased = erase(*names, source=source, game=game, dry_run=dry_run, home=home)
    what = f"{counted(erased.games, 'game')} and {counted(erased.rows, 'other row')}"
    print(f"This would erase {what}" if dry_run else f"Erased {what}")
