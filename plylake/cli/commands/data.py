"""Commands that fill the lake, and that look into it."""

import signal
import sys
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import webencodings
from typer import Argument, Option, Typer

from plylake.cli import documents, output
from plylake.cli import options as opt
from plylake.cli.options import call, number, share
from plylake.cli.reporting import check_one_format, reports
from plylake.support.errors import PlylakeError

app = Typer()


@reports(app, output.paths)
def download(
    corpus: Annotated[str, Argument(metavar="CORPUS", help="Such as wthor or lichess.")],
    periods: Annotated[
        list[str] | None,
        Argument(metavar="[PERIOD]...", help="Such as 2015, 2017-2023 or 2013-01."),
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="By default downloads/CORPUS in the workspace.")
    ] = None,
    megabytes: Annotated[int | None, number("Only the start of each file.")] = None,
    mirror: Annotated[
        str | None, Option(metavar="URL", help="A folder to use in place of the publisher's.")
    ] = None,
    refresh: Annotated[bool, Option("--refresh", help="Fetch files that have changed.")] = False,
    home: opt.Home = None,
) -> Any:
    """Fetch a public corpus from its publisher, and print the files' paths.

    Run it again to resume.

    Example: plylake download lichess 2024-03 --megabytes 50
    """
    return call("download", locals())


@reports(app, output.drafted)
def draft(
    file: Annotated[Path, Argument(metavar="FILE", help="A sample of the corpus.")],
    game: Annotated[str | None, Option(help="The game. By default it is guessed.")] = None,
    out: Annotated[Path | None, Option(metavar="FILE", help="A new file to write it to.")] = None,
    encoding: opt.Encoding = None,
) -> Any:
    """Draft a mapping from a sample file.

    Example: plylake draft matches.csv --game arena --out arena.yml
    """
    mapping = call("draft", locals())
    if out is not None:
        with out.open("x", encoding="utf-8") as target:
            target.write(mapping)
        print(f"Check {out}, then try: plylake ingest {out} {file} --dry-run", file=sys.stderr)
    return mapping


@reports(app, output.ingested, document=documents.ingested)
def ingest(
    corpus: Annotated[str, Argument(metavar="CORPUS", help="A mapping file, or a built-in name.")],
    paths: Annotated[
        list[str], Argument(metavar="PATH...", help="Files, folders or globs, here or under s3://.")
    ],
    dry_run: Annotated[bool, Option("--dry-run", help="Show the rows, and store nothing.")] = False,
    since: opt.Since = None,
    until: opt.Until = None,
    min_rating: Annotated[float | None, Option(help="Of every player in a game.")] = None,
    max_rating: Annotated[float | None, Option(help="Of every player in a game.")] = None,
    time_control: Annotated[
        list[str] | None, Option(help="Such as 600+0 or blitz. May be repeated.")
    ] = None,
    limit: Annotated[int | None, number("The first N games or players.")] = None,
    skip: Annotated[int, number("Leave out the first N, before --limit.")] = 0,
    max_rejects: Annotated[str | None, share("Store nothing above this share, such as 5%.")] = None,
    source: Annotated[str | None, Option(help="Its name in the lake, if not the usual.")] = None,
    keep_names: Annotated[
        bool, Option("--keep-names", help="Store players' names too, in the table `players`.")
    ] = False,
    replace: Annotated[
        bool, Option("--replace", help="Let records take the place of stored ones with their id.")
    ] = False,
    encoding: opt.Encoding = None,
    workers: opt.Workers = None,
    cluster: opt.Cluster = None,
    home: opt.Home = None,
) -> Any:
    """Add a corpus's games or players to the lake.

    Run it again to resume, or to take what a log has gained.

    Example: plylake ingest lichess games.pgn.zst --time-control blitz --limit 50000
    """
    return call("ingest", locals())


@reports(app, output.ladder)
def ladder(
    game: opt.Game,
    name: Annotated[str | None, Option(help="Its source in the lake. [default: ladder]")] = None,
    kind: Annotated[str | None, Option(help="dials or checkpoints. [default: by game]")] = None,
    agents: Annotated[int | None, Option(help="How many agents. [default: by game]")] = None,
    games: Annotated[int | None, Option(help="Games for each agent. [default: by game]")] = None,
    training_games: opt.TrainingGames = None,
    seed: opt.Seed = None,
    workers: opt.Workers = None,
    cluster: opt.Cluster = None,
    home: opt.Home = None,
) -> Any:
    """Train agents, play their league into the lake, and rate them.

    Run it again to resume, or with more --games to extend the league.

    Example: plylake ladder othello --games 100
    """
    return call("ladder", locals())


@reports(app, output.built)
def build(
    game: opt.OnlyGame = None,
    source: opt.OnlySource = None,
    since: opt.Since = None,
    until: opt.Until = None,
    games_per_player: opt.FirstGames = None,
    moves_per_player: opt.FirstMoves = None,
    rated: Annotated[bool, Option("--rated", help="Only moves by rated players.")] = False,
    judge: Annotated[str | None, Option(help="A judge, such as strong. It stays chosen.")] = None,
    select: Annotated[
        list[str] | None,
        Option("--select", "-s", metavar="MODEL", help="Only this dbt model, and its ancestors."),
    ] = None,
    test: Annotated[bool, Option("--test", help="Run the dbt tests too.")] = False,
    full: Annotated[bool, Option("--full", help="Compute every row again.")] = False,
    memory: opt.Memory = None,
    workers: opt.Workers = None,
    cluster: opt.Cluster = None,
    home: opt.Home = None,
) -> Any:
    """Judge the moves that have no facts yet, rate bots from their results, then run dbt.

    The limits choose what is judged now. The marts cover all that has been judged so far.

    Example: plylake build --source wthor --since 2017-01-01 --rated
    """
    return call("build", locals())


@app.command()
def sources(as_json: opt.AsJson = False, home: opt.Home = None) -> None:
    """List the corpora and ladders in the lake.

    Example: plylake sources
    """
    rows = call("sources", locals())
    print(rows.write_json()) if as_json else output.frame(rows)


@app.command()
def sql(
    query: Annotated[
        str | None, Argument(metavar="[QUERY]", help="In DuckDB's SQL. By default, piped in.")
    ] = None,
    file: Annotated[
        Path | None, Option("--file", metavar="FILE", help="Read the query from this file.")
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Write the rows to this .parquet file.")
    ] = None,
    as_csv: opt.AsCsv = False,
    as_json: opt.AsJson = False,
    home: opt.Home = None,
) -> None:
    """Query the lake, the marts and the evaluation results. With no query, open a shell.

    Example: plylake sql "select source, count(*) from games group by source"
    """
    from plylake.cli import rows
    from plylake.cli.shell import shell
    from plylake.warehouse.workspace import Workspace
    from plylake.workflows.sql import answer

    check_one_format(as_csv=as_csv, as_json=as_json)
    show = rows.as_csv if as_csv else rows.as_json if as_json else rows.as_table
    if out is not None:
        if out.suffix.lower() != ".parquet" or as_csv or as_json:
            raise PlylakeError("--out writes a .parquet file. For text, redirect --csv or --json.")
        show = partial(rows.as_parquet, path=out)
    if query is not None and file is not None:
        raise PlylakeError("Give a query or --file, not both.")
    if query is None:
        if file is None and sys.stdin.isatty():
            if out is not None:
                raise PlylakeError("--out needs a query. Give one, or --file, or pipe one in.")
            return shell(Workspace.open(home), show)
        query = webencodings.decode(
            file.read_bytes() if file else sys.stdin.buffer.read(), "utf-8"
        )[0]
    # DuckDB may not look at Ctrl-C until a long join ends, and a query leaves nothing to tidy.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    with answer(query, (), home) as result:
        show(result)
