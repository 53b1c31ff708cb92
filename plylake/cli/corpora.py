"""The commands that bring corpora in, and take them out."""

import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from plylake.cli.options import AsJson, Cluster, Home, OfGame, Since, Until, Workers, day, share
from plylake.cli.streams import print_in_utf8

app = typer.Typer()


@app.command()
def ingest(
    corpus: Annotated[
        str,
        Argument(
            metavar="CORPUS",
            help="A mapping file, or community, four_in_a_row, ggf, lichess, mat, nethack, "
            "othello_pgn, pgn, skillcraft, tetrio, wof or wthor.",
        ),
    ],
    paths: Annotated[list[Path], Argument(metavar="PATH...", help="Files, folders or globs.")],
    dry_run: Annotated[
        bool, Option("--dry-run", help="Show the mapped rows and the rejects, and store nothing.")
    ] = False,
    since: Since = None,
    until: Until = None,
    min_rating: Annotated[float | None, Option(help="Of every player in a game.")] = None,
    max_rating: Annotated[float | None, Option(help="Of every player in a game.")] = None,
    time_control: Annotated[
        list[str] | None, Option(help="Such as 600+0 or blitz. May be repeated.")
    ] = None,
    limit: Annotated[int | None, Option(metavar="N", help="The first N games or players.")] = None,
    skip: Annotated[int, Option(metavar="N", help="Leave out the first N, before --limit.")] = 0,
    max_rejects: Annotated[
        str | None, Option(metavar="SHARE", help="Store nothing above this share, such as 5%.")
    ] = None,
    source: Annotated[str | None, Option(help="Its name in the lake, if not the usual.")] = None,
    keep_names: Annotated[
        bool, Option("--keep-names", help="Store players' names too, in the table `players`.")
    ] = False,
    replace: Annotated[
        bool, Option("--replace", help="Let records take the place of stored ones with their id.")
    ] = False,
    workers: Workers = None,
    cluster: Cluster = None,
    home: Home = None,
) -> None:
    """Add a corpus's games or players to the lake.

    Run it again to resume, or to take what a log has gained.

    Example: plylake ingest lichess games.pgn.zst --time-control blitz --limit 50000
    """
    from plylake.cli import ingested
    from plylake.workflows.ingest import ingest

    counts = ingest(
        corpus,
        *paths,
        source=source,
        since=day(since),
        until=day(until),
        min_rating=min_rating,
        max_rating=max_rating,
        time_control=time_control or (),
        limit=limit,
        skip=skip,
        max_rejects=None if max_rejects is None else share(max_rejects),
        keep_names=keep_names,
        dry_run=dry_run,
        replace=replace,
        workers=workers,
        cluster=cluster,
        home=home,
    )
    (ingested.dry_run if dry_run else ingested.summary)(counts)


@app.command()
def draft(
    file: Annotated[Path, Argument(metavar="FILE", help="A sample of the corpus.")],
    game: Annotated[str | None, Option(help="The game. By default it is guessed.")] = None,
    out: Annotated[Path | None, Option(metavar="FILE", help="A new file to write it to.")] = None,
) -> None:
    """Draft a mapping from a sample file.

    Example: plylake draft matches.csv --game arena --out arena.yml
    """
    from plylake.workflows.draft import draft

    text = draft(file, game=game)
    if out is None:
        print_in_utf8()
        print(text, end="")
        return
    with out.open("x", encoding="utf-8") as target:
        target.write(text)
    print(f"Check {out}, then try: plylake ingest {out} {file} --dry-run", file=sys.stderr)


@app.command()
def sources(as_json: AsJson = False, home: Home = None) -> None:
    """List the corpora and ladders in the lake.

    Example: plylake sources
    """
    from plylake.cli import ingested
    from plylake.workflows.sources import sources

    rows = sources(home=home)
    print(rows.write_json()) if as_json else ingested.frame(rows)


@app.command()
def remove(
    source: Annotated[str, Argument(metavar="SOURCE", help="As `plylake sources` lists it.")],
    game: OfGame = None,
    home: Home = None,
) -> None:
    """Take a source out of the lake and the marts.

    Its files go to removed/ in the workspace. Copy them back to undo it, or delete them.

    Example: plylake remove lichess
    """
    from plylake.workflows.sources import remove

    removed = remove(source, game=game, home=home)
    print(f"Removed {removed.source} ({removed.game}). Its files are in {removed.path}")


@app.command()
def download(
    corpus: Annotated[str, Argument(metavar="CORPUS", help="wthor, lichess or skillcraft.")],
    periods: Annotated[
        list[str] | None,
        Argument(metavar="[PERIOD]...", help="For wthor 2015 or 2017-2023; for lichess 2013-01."),
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="By default downloads/CORPUS in the workspace.")
    ] = None,
    megabytes: Annotated[
        int | None, Option(metavar="N", help="Only the start of a Lichess month.")
    ] = None,
    mirror: Annotated[
        str | None, Option(metavar="URL", help="A folder to use in place of the publisher's.")
    ] = None,
    refresh: Annotated[
        bool, Option("--refresh", help="Ask if finished files have changed.")
    ] = False,
    home: Home = None,
) -> None:
    """Fetch a public corpus from its publisher, and print the files' paths.

    Run it again to resume.

    Example: plylake download lichess 2024-03 --megabytes 50
    """
    from plylake.workflows.download import download

    print_in_utf8()
    for path in download(
        corpus,
        *periods or (),
        out=out,
        mirror=mirror,
        megabytes=megabytes,
        refresh=refresh,
        home=home,
    ):
        print(path)
