"""The commands that bring corpora in."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from plylake.cli import output
from plylake.cli.options import Home

app = typer.Typer()


@app.command()
def ingest(
    corpus: Annotated[str, Argument(metavar="CORPUS", help="wthor or wof.")],
    paths: Annotated[list[Path], Argument(metavar="PATH...", help="Files or folders.")],
    keep_names: Annotated[
        bool, Option("--keep-names", help="Store players' names too, in the table `players`.")
    ] = False,
    home: Home = None,
) -> None:
    """Add a corpus's games or ratings to the lake.

    Example: plylake ingest wthor WTH_2023.wtb
    """
    from plylake.workflows.ingest import ingest

    output.ingested(corpus, ingest(corpus, *paths, keep_names=keep_names, home=home))
