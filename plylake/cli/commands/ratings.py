"""Commands that rate players with a model."""

import os
import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Option, Typer

from plylake.cli import documents, output
from plylake.cli import options as opt
from plylake.cli.options import call, number, share
from plylake.cli.reporting import reports

app = Typer()


def _spare_sklearn() -> None:
    # LightGBM imports scikit-learn if it can, which takes a second that this process never uses.
    sys.modules.setdefault("sklearn", None)  # type: ignore[arg-type]


@reports(app, output.estimates, document=documents.estimates)
def estimate(
    game: opt.Game,
    file: opt.File,
    moves: opt.FirstMoves = None,
    games: opt.FirstGames = None,
    mapping: opt.MappingFile = None,
    encoding: opt.Encoding = None,
    judge: opt.Judge = None,
    zero_shot: opt.ZeroShot = False,
    features: Annotated[bool, Option("--features", help="Print the features too.")] = False,
    home: opt.Home = None,
) -> Any:
    """Rate the players in a file, and store nothing.

    Example: plylake estimate othello games.txt --moves 20
    """
    _spare_sklearn()
    return call("estimate", locals())


@reports(app, output.placements, document=documents.placements)
def place(
    game: opt.Game,
    file: opt.File,
    moves: opt.FirstMoves = None,
    games: opt.FirstGames = None,
    no_results: Annotated[bool, Option("--no-results", help="Go by the moves alone.")] = False,
    smurf_rate: Annotated[str, share("How many of the weaker half may be flagged.")] = "5%",
    versus: Annotated[
        tuple[str, str] | None, Option(metavar="A B", help="Print only the chance that A beats B.")
    ] = None,
    explain: Annotated[bool, Option("--explain", help="Give the reasons too.")] = False,
    mapping: opt.MappingFile = None,
    encoding: opt.Encoding = None,
    judge: opt.Judge = None,
    zero_shot: opt.ZeroShot = False,
    home: opt.Home = None,
) -> Any:
    """Give a file's players a start in Elo, Glicko-2, OpenSkill and TrueSkill, and flag smurfs.

    Example: plylake place othello games.txt --smurf-rate 1% --explain
    """
    _spare_sklearn()
    return call("place", locals() | {"results": not no_results})


@reports(app, output.rated, document=documents.rated)
def rate(
    game: opt.Game,
    source: opt.OnlySource = None,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Also write a .csv, .jsonl or .parquet file.")
    ] = None,
    zero_shot: opt.ZeroShot = False,
    full: Annotated[bool, Option("--full", help="Read every game again.")] = False,
    home: opt.Home = None,
) -> Any:
    """Keep the running ratings: every game's in `rating_history`, and today's in `estimates`.

    Run it again to take in new, corrected and void games.

    Example: plylake rate othello --out estimates.csv
    """
    return call("rate", locals())


@reports(app, output.smurfs)
def smurfs(
    game: opt.Game,
    source: opt.OnlySource = None,
    false_positives: Annotated[str, share("The most of honest accounts ever listed.")] = "1%",
    zero_shot: opt.ZeroShot = False,
    home: opt.Home = None,
) -> Any:
    """List accounts that play far above their rating or results, throw games, or change abruptly.

    Example: plylake smurfs othello --false-positives 0.1%
    """
    return call("smurfs", locals())


@app.command()
def serve(
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any that is free.")] = 8000,
    host: Annotated[str, Option(help="Any but loopback needs a token.")] = "127.0.0.1",
    token: Annotated[
        str | None, Option(envvar="PLYLAKE_TOKEN", help="What every caller must present.")
    ] = None,
    workers: Annotated[
        int | None, number("Worker processes. By default one a core, up to 4.")
    ] = None,
    home: opt.Home = None,
) -> None:
    """Start the HTTP API and the web app.

    Example: plylake serve --port 8000
    """
    # A request's tables are so small that waking other threads costs more than it saves.
    os.environ.setdefault("POLARS_MAX_THREADS", "1")
    from plylake.server import serve

    serve(port=port, host=host, token=token, workers=workers, home=home)
