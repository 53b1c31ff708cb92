"""The commands. Each imports its workflow only when it runs, which keeps the others quick."""

import signal
from importlib.metadata import version
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Context, Option

from plylake.cli import agents, corpora, nightly, output, placement, solving, upkeep
from plylake.cli.options import (
    AsJson,
    Cluster,
    Force,
    Game,
    Home,
    Since,
    Until,
    Workers,
    day,
    given,
)
from plylake.support.errors import PlylakeError

app = typer.Typer(
    help="Read a player's skill from their first moves. Start with `plylake demo`.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"plylake {version('plylake')}")
        raise typer.Exit


@app.callback()
def _before_any_command(
    context: Context,
    home: Home = None,
    _version: Annotated[
        bool, Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    # --home may stand before the command or after it.
    context.default_map = {context.invoked_subcommand or "": given(home=home)}


@app.command()
def demo(
    humans: Annotated[
        Path | None,
        Option(metavar="DIR", help="Also score the WTHOR files and rating lists under DIR."),
    ] = None,
    quick: Annotated[bool, Option("--quick", help="Use a small, rough ladder.")] = False,
    home: Home = None,
) -> None:
    """Run the whole flow on Othello, from self-play to the report.

    Example: plylake demo --humans corpora/othello
    """
    from plylake.workflows.demo import demo

    result = demo(humans=humans, quick=quick, home=home)
    for corpus, counts in result.ingested.items():
        output.ingested(corpus, counts)
    output.ladder(result.ladder)
    print(f"Report: {result.report}")
    output.evaluation(result.evaluation)


app.add_typer(corpora.app)
app.add_typer(agents.app)


@app.command()
def build(
    game: Annotated[str | None, Option(help="Judge this game only.")] = None,
    source: Annotated[str | None, Option(help="Judge this corpus or ladder only.")] = None,
    since: Since = None,
    until: Until = None,
    games_per_player: Annotated[int | None, Option(help="Each player's first games.")] = None,
    moves_per_player: Annotated[int | None, Option(help="Each player's first moves.")] = None,
    rated: Annotated[bool, Option("--rated", help="Only moves by rated players.")] = False,
    judge: Annotated[
        str | None, Option(help="fast, strong, deep, stated or rules. It stays chosen.")
    ] = None,
    test: Annotated[bool, Option("--test", help="Run the dbt tests too.")] = False,
    full: Annotated[bool, Option("--full", help="Make the marts anew, from nothing.")] = False,
    memory: Annotated[
        str | None, Option(metavar="SIZE", help="DuckDB's limit for the marts. [default: 4GB]")
    ] = None,
    workers: Workers = None,
    cluster: Cluster = None,
    home: Home = None,
) -> None:
    """Judge the moves that have no facts yet, rate bots from their results, then run dbt.

    The limits choose what is judged now. The marts cover all that has been judged so far.

    Example: plylake build --source wthor --since 2017-01-01 --rated
    """
    from plylake.workflows.build import build

    built = build(
        game=game,
        source=source,
        since=day(since),
        until=day(until),
        games_per_player=games_per_player,
        moves_per_player=moves_per_player,
        rated=rated,
        judge=judge,
        test=test,
        full=full,
        memory=memory,
        workers=workers,
        cluster=cluster,
        home=home,
    )
    output.built(built)


@app.command()
def sql(
    query: Annotated[str, Argument(metavar="QUERY", help="In DuckDB's SQL.")],
    as_csv: Annotated[bool, Option("--csv", help="Print CSV.")] = False,
    as_json: AsJson = False,
    home: Home = None,
) -> None:
    """Query the lake, the marts and the evaluation results.

    Example: plylake sql "select source, count(*) from games group by source"
    """
    from plylake.cli import rows
    from plylake.workflows.sql import answer

    if as_csv and as_json:
        raise PlylakeError("Choose --csv or --json, not both.")
    # DuckDB may not look at Ctrl-C until a long join ends, and a query leaves nothing to tidy.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    show = rows.as_csv if as_csv else rows.as_json if as_json else rows.as_table
    with answer(query, (), home) as result:
        show(result)


@app.command()
def train(
    game: Game,
    ladder: Annotated[str | None, Option(help="By default the last one, else the largest.")] = None,
    people: Annotated[
        str | None, Option(metavar="SOURCE", help="Train on its rated people instead.")
    ] = None,
    since: Since = None,
    until: Until = None,
    features: Annotated[
        str | None, Option(metavar="A,B", help="Use only these feature columns.")
    ] = None,
    force: Force = False,
    home: Home = None,
) -> None:
    """Fit the model on a ladder's games, or on rated people's.

    Example: plylake train othello
    """
    from plylake.workflows.train import train

    names = None if features is None else [name.strip() for name in features.split(",")]
    output.trained(
        train(
            game,
            ladder=ladder,
            people=people,
            since=day(since),
            until=day(until),
            features=names,
            force=force,
            home=home,
        )
    )


@app.command()
def evaluate(
    game: Game,
    source: Annotated[str | None, Option(help="Score the people in this corpus only.")] = None,
    since: Since = None,
    until: Until = None,
    home: Home = None,
) -> None:
    """Score the model on held-out agents and on rated people.

    Without dates, WTHOR is scored on 2017-2023, since earlier years were used for tuning.

    Example: plylake evaluate othello --source wthor
    """
    from plylake.workflows.evaluate import evaluate

    output.evaluation(evaluate(game, source=source, since=day(since), until=day(until), home=home))


app.add_typer(placement.app)
app.add_typer(nightly.app)
app.add_typer(upkeep.app)


app.add_typer(solving.app)


@app.command()
def report(
    out: Annotated[
        Path | None, Option(metavar="FILE", help="By default report.html in the workspace.")
    ] = None,
    home: Home = None,
) -> None:
    """Write one self-contained HTML page of the ladder and the results.

    Example: plylake report --out report.html
    """
    from plylake.workflows.report import report

    print(report(out=out, home=home))
