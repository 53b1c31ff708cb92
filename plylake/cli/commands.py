"""The commands. Each hands its options to the workflow of its name, and prints the result."""

import os
import signal
import sys
from importlib.metadata import version
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Context, Option

from plylake.cli import options as opt
from plylake.cli import output
from plylake.cli.options import call, number, share
from plylake.cli.terminal import counted, print_in_utf8, print_json, printable
from plylake.support.errors import PlylakeError

DRIFTED = 3  # the exit status, which no error has

app = typer.Typer(
    help="Estimate a player's skill from their first moves. Start with `plylake demo`.",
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
    home: opt.Home = None,
    _version: Annotated[
        bool, Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    # --home may stand before the command or after it.
    context.default_map = {context.invoked_subcommand or "": {"home": home} if home else {}}


def _spare_sklearn() -> None:
    # LightGBM imports scikit-learn if it can, which takes a second that this process never uses.
    sys.modules.setdefault("sklearn", None)  # type: ignore[arg-type]


def _names(text: str | None) -> list[str] | None:
    return None if text is None else [name.strip() for name in text.split(",")]


@app.command()
def demo(
    humans: Annotated[
        Path | None,
        Option(metavar="DIR", help="Also score the WTHOR files and rating lists under DIR."),
    ] = None,
    quick: opt.Quick = False,
    home: opt.Home = None,
) -> None:
    """Run the whole flow on Othello, from self-play to the report.

    Example: plylake demo --humans corpora/othello
    """
    output.demo(call("demo", locals()))


@app.command()
def ingest(
    corpus: Annotated[str, Argument(metavar="CORPUS", help="A mapping file, or a built-in name.")],
    paths: Annotated[list[Path], Argument(metavar="PATH...", help="Files, folders or globs.")],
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
) -> None:
    """Add a corpus's games or players to the lake.

    Run it again to resume, or to take what a log has gained.

    Example: plylake ingest lichess games.pgn.zst --time-control blitz --limit 50000
    """
    output.ingested(call("ingest", locals()), dry_run=dry_run)


@app.command()
def draft(
    file: Annotated[Path, Argument(metavar="FILE", help="A sample of the corpus.")],
    game: Annotated[str | None, Option(help="The game. By default it is guessed.")] = None,
    out: Annotated[Path | None, Option(metavar="FILE", help="A new file to write it to.")] = None,
    encoding: opt.Encoding = None,
) -> None:
    """Draft a mapping from a sample file.

    Example: plylake draft matches.csv --game arena --out arena.yml
    """
    output.drafted(call("draft", locals()), file, out)


@app.command()
def sources(as_json: opt.AsJson = False, home: opt.Home = None) -> None:
    """List the corpora and ladders in the lake.

    Example: plylake sources
    """
    rows = call("sources", locals())
    print(rows.write_json()) if as_json else output.frame(rows)


@app.command()
def remove(source: opt.Source, game: opt.OfGame = None, home: opt.Home = None) -> None:
    """Take a source out of the lake and the marts.

    Its files go to removed/ in the workspace. Copy them back to undo it, or delete them.

    Example: plylake remove lichess
    """
    from plylake.workflows.sources import remove

    removed = remove(source, game=game, home=home)
    print(f"Removed {removed.source} ({removed.game}). Its files are in {removed.path}")


@app.command()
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
) -> None:
    """Fetch a public corpus from its publisher, and print the files' paths.

    Run it again to resume.

    Example: plylake download lichess 2024-03 --megabytes 50
    """
    print_in_utf8()
    for path in call("download", locals()):
        print(path)


@app.command()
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
) -> None:
    """Train agents, play their league into the lake, and rate them.

    Run it again to resume, or with more --games to extend the league.

    Example: plylake ladder othello --games 100
    """
    output.ladder(call("ladder", locals()))


@app.command()
def alphazero(
    game: opt.Game,
    name: Annotated[str | None, Option(help="The ladder to join. [default: ladder]")] = None,
    training_games: Annotated[int | None, Option(help="Of self-play. [default: 30000]")] = None,
    blocks: Annotated[int | None, Option(help="Of two convolutions each. [default: 2]")] = None,
    channels: Annotated[int | None, Option(help="In each convolution. [default: 32]")] = None,
    kernel: Annotated[int | None, Option(help="A convolution's side. [default: 3]")] = None,
    simulations: Annotated[int | None, Option(help="A move, in self-play. [default: 16]")] = None,
    seed: opt.Seed = None,
    games: Annotated[int | None, Option(help="League games for each agent. [default: 96]")] = None,
    openings: Annotated[
        str | None, Option(metavar="SOURCE", help="Compare openings with this corpus's main lines.")
    ] = None,
    home: opt.Home = None,
) -> None:
    """Train a search network by self-play, and add its checkpoints to a ladder.

    The ladder is made first if there is none. Run it again to resume, or with more --games to
    extend the league.

    Example: plylake alphazero othello --training-games 2000
    """
    output.alphazero(call("alphazero", locals()))


@app.command()
def beliefs(
    game: opt.Game, source: opt.OnlySource = None, force: opt.Force = False, home: opt.Home = None
) -> None:
    """Train a network on the lake's deals to predict who holds each unseen card.

    It prints the accuracy by trick. If it does no worse than the network in use, ladders that are
    made from then on sample deals by it.

    Example: plylake beliefs belote
    """
    output.beliefs(call("beliefs", locals()))


@app.command()
def study(
    games: Annotated[list[str], Argument(metavar="GAME...", help="Games that networks can learn.")],
    quick: opt.Quick = False,
    training_games: opt.TrainingGames = None,
    name: Annotated[
        str | None, Option(help="Begins its sources' names. [default: study, or quick]")
    ] = None,
    seed: opt.Seed = None,
    home: opt.Home = None,
) -> None:
    """Measure how many moves it takes to tell a player's skill in each game.

    It trains ladders of networks, judges their games, runs dbt and writes the report. Run it again
    to resume.

    Example: plylake study connect_four leduc_holdem --quick
    """
    output.study(call("study", locals()))


@app.command()
def build(
    game: opt.OnlyGame = None,
    source: opt.OnlySource = None,
    since: opt.Since = None,
    until: opt.Until = None,
    games_per_player: opt.FirstGames = None,
    moves_per_player: opt.FirstMoves = None,
    rated: Annotated[bool, Option("--rated", help="Only moves by rated players.")] = False,
    judge: Annotated[str | None, Option(help="A judge, such as strong. It stays chosen.")] = None,
    test: Annotated[bool, Option("--test", help="Run the dbt tests too.")] = False,
    full: Annotated[bool, Option("--full", help="Make the marts anew, from nothing.")] = False,
    memory: Annotated[
        str | None, Option(metavar="SIZE", help="DuckDB's limit. [default: 4GB]")
    ] = None,
    workers: opt.Workers = None,
    cluster: opt.Cluster = None,
    home: opt.Home = None,
) -> None:
    """Judge the moves that have no facts yet, rate bots from their results, then run dbt.

    The limits choose what is judged now. The marts cover all that has been judged so far.

    Example: plylake build --source wthor --since 2017-01-01 --rated
    """
    output.built(call("build", locals()))


@app.command()
def sql(
    query: Annotated[str, Argument(metavar="QUERY", help="In DuckDB's SQL.")],
    as_csv: opt.AsCsv = False,
    as_json: opt.AsJson = False,
    home: opt.Home = None,
) -> None:
    """Query the lake, the marts and the evaluation results.

    Example: plylake sql "select source, count(*) from games group by source"
    """
    from plylake.cli import rows
    from plylake.warehouse.queries import answer

    if as_csv and as_json:
        raise PlylakeError("Choose --csv or --json, not both.")
    # DuckDB may not look at Ctrl-C until a long join ends, and a query leaves nothing to tidy.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    show = rows.as_csv if as_csv else rows.as_json if as_json else rows.as_table
    with answer(query, (), home) as result:
        show(result)


@app.command()
def train(
    game: opt.Game,
    ladder: Annotated[str | None, Option(help="By default the last one, else the largest.")] = None,
    people: opt.People = None,
    labels: opt.Labels = None,
    since: opt.Since = None,
    until: opt.Until = None,
    features: Annotated[
        str | None, Option(metavar="A,B", callback=_names, help="Use only these feature columns.")
    ] = None,
    force: opt.Force = False,
    home: opt.Home = None,
) -> None:
    """Fit the model on a ladder's games or on people's, and say how good it is.

    With no ladder, it learns from the people who are there.

    Example: plylake train othello --people wthor --labels results
    """
    output.trained(call("train", locals()))


@app.command()
def evaluate(
    game: opt.Game,
    source: opt.OnlySource = None,
    since: opt.Since = None,
    until: opt.Until = None,
    home: opt.Home = None,
) -> None:
    """Score the model on held-out agents and on rated people.

    Without dates, a corpus that plylake was tuned on is scored only on the years set aside.

    Example: plylake evaluate othello --source wthor
    """
    output.evaluation(call("evaluate", locals()))


@app.command()
def estimate(
    game: opt.Game,
    file: opt.File,
    moves: opt.FirstMoves = None,
    games: opt.FirstGames = None,
    mapping: opt.MappingFile = None,
    encoding: opt.Encoding = None,
    judge: opt.Judge = None,
    zero_shot: opt.ZeroShot = False,
    as_json: opt.AsJson = False,
    features: Annotated[bool, Option("--features", help="Print the features too.")] = False,
    home: opt.Home = None,
) -> None:
    """Rate the players in a file, and store nothing.

    Example: plylake estimate othello games.txt --moves 20
    """
    _spare_sklearn()
    output.estimates(call("estimate", locals()), features=features, as_json=as_json)


@app.command()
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
    as_json: opt.AsJson = False,
    home: opt.Home = None,
) -> None:
    """Give a file's players a start in Elo, Glicko-2, OpenSkill and TrueSkill, and flag smurfs.

    Example: plylake place othello games.txt --smurf-rate 1% --explain
    """
    _spare_sklearn()
    players = call("place", locals() | {"results": not no_results})
    if versus:
        output.odds(players, versus, as_json=as_json)
    else:
        print_json(players) if as_json else output.placements(players, explain=explain)


@app.command()
def calibrate(
    game: opt.Game,
    source: Annotated[str | None, Option(help="The site's corpus, if there are several.")] = None,
    mean: Annotated[float | None, Option(help="Of the site's ratings.")] = None,
    spread: Annotated[float | None, Option(help="Their standard deviation.")] = None,
    since: opt.Since = None,
    until: opt.Until = None,
    judge: opt.Judge = None,
    zero_shot: opt.ZeroShot = False,
    clear: Annotated[bool, Option("--clear", help="Go back to the scale before.")] = False,
    force: opt.Force = False,
    home: opt.Home = None,
) -> None:
    """Put estimates on a site's scale, from its rated players or from its mean and spread.

    Example: plylake calibrate othello --mean 1500 --spread 350
    """
    if not clear:
        return output.calibrated(call("calibrate", locals()))
    if zero_shot or any(x is not None for x in (source, mean, spread, since, until, judge)):
        raise PlylakeError("--clear takes no other setting.")
    from plylake.workflows.calibrate import uncalibrate

    uncalibrate(game, home=home)
    print(f"Estimates of {game} are on the scale that its model was trained on again.")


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


@app.command()
def refit(
    game: opt.Game,
    ladder: Annotated[str | None, Option(help="By default the serving model's.")] = None,
    people: opt.People = None,
    labels: opt.Labels = None,
    force: opt.Force = False,
    as_json: opt.AsJson = False,
    home: opt.Home = None,
) -> None:
    """Fit the serving model again, and promote it if it is no worse on held-out players.

    Example: plylake refit othello
    """
    (print_json if as_json else output.refitted)(call("refit", locals()))


@app.command()
def models(game: opt.Game, as_json: opt.AsJson = False, home: opt.Home = None) -> None:
    """Name the serving model's version, and list every change of model.

    Example: plylake models othello
    """
    (print_json if as_json else output.models)(call("models", locals()))


@app.command()
def rollback(
    game: opt.Game,
    version: Annotated[
        str | None, Argument(metavar="[VERSION]", help="By default the one before.")
    ] = None,
    home: opt.Home = None,
) -> None:
    """Serve an earlier model again. A running server follows at once.

    Example: plylake rollback othello
    """
    change = call("rollback", locals())
    print(f"Serving {change.version} in place of {change.previous or 'none'}.")


@app.command()
def rate(
    game: opt.Game,
    source: opt.OnlySource = None,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="Also write a .csv, .jsonl or .parquet file.")
    ] = None,
    zero_shot: opt.ZeroShot = False,
    home: opt.Home = None,
) -> None:
    """Estimate every person in the lake, into the table `estimates`.

    Example: plylake rate othello --out estimates.csv
    """
    rows = call("rate", locals())
    used = " and ".join(sorted(set(rows["model_version"])))
    print(f"Rated {counted(len(rows), 'player')} with {used}. They are in `estimates`.")


@app.command()
def drift(
    game: opt.Game,
    source: opt.OnlySource = None,
    since: opt.Since = None,
    as_json: opt.AsJson = False,
    home: opt.Home = None,
) -> None:
    """Compare recent players' features with the model's. The exit status is 3 if any has drifted.

    Example: plylake drift othello --since 2026-01-01
    """
    checks = call("drift", locals())
    output.drifts(checks, as_json=as_json)
    raise typer.Exit(DRIFTED if any(each.drifted for each in checks) else 0)


@app.command()
def check(home: opt.Home = None) -> None:
    """Verify the lake's files, counts and keys. The exit status is 1 if anything is wrong.

    Example: plylake check
    """
    checked = call("check", locals())
    for problem in checked.problems:
        print(printable(problem))
    verdict = counted(len(checked.problems), "problem") if checked.problems else "no problems"
    print(f"Checked {counted(checked.batches, 'batch')}, {counted(checked.rows, 'row')}: {verdict}")
    raise typer.Exit(1 if checked.problems else 0)


@app.command()
def compact(
    source: opt.OnlySource = None, game: opt.OnlyGame = None, home: opt.Home = None
) -> None:
    """Merge small batches into larger ones. Every row stays.

    Example: plylake compact --source lichess
    """
    compacted = call("compact", locals())
    print(f"Batches: {compacted.before:,} before, {compacted.after:,} now")


@app.command()
def void(
    source: opt.Source,
    ids: Annotated[list[str], Argument(metavar="ID...", help="Each game's source_game_id.")],
    game: opt.OfGame = None,
    undo: Annotated[bool, Option("--undo", help="Let the next ingest bring them back.")] = False,
    home: opt.Home = None,
) -> None:
    """Take games out of the lake and the marts, and keep them out of later ingests.

    Their rows go to removed/ in the workspace.

    Example: plylake void arena m1041 m1042
    """
    games = counted(call("void", locals()).games, "game")
    print(f"No longer void: {games}. Ingest their file again." if undo else f"Made {games} void")


@app.command()
def erase(
    names: Annotated[list[str], Argument(metavar="NAME...", help="As their source spells it.")],
    source: Annotated[str | None, Option(help="Needed if two sites have such a player.")] = None,
    game: opt.OfGame = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Only count what would go.")] = False,
    home: opt.Home = None,
) -> None:
    """Delete a player and all their games, and keep them out of later ingests.

    It cannot be undone, and no copy is kept.

    Example: plylake erase ann --source arena --dry-run
    """
    erased = call("erase", locals())
    what = f"{counted(erased.games, 'game')} and {counted(erased.rows, 'other row')}"
    print(f"This would erase {what}" if dry_run else f"Erased {what}")


@app.command()
def solve(
    game: opt.Game,
    file: Annotated[Path, Argument(metavar="FILE", help="One position a line.")],
    outcome_only: Annotated[bool, Option("--outcome-only", help="Only win, draw or loss.")] = False,
    seconds: Annotated[float | None, Option(help="Give up on a position after so long.")] = None,
    every_trump: Annotated[bool, Option("--every-trump", help="With each suit as trumps.")] = False,
    as_csv: opt.AsCsv = False,
    home: opt.Home = None,  # unused, but scripts may give it to every command
) -> None:
    """Print the exact score of each position in a file, for the side to move.

    The docs say what each game's positions and scores are, and which options its solver takes.

    Example: plylake solve othello endgames.obf --csv
    """
    output.solved(call("solve", locals()), game, outcome_only=outcome_only, as_csv=as_csv)


@app.command()
def report(
    out: Annotated[
        Path | None, Option(metavar="FILE", help="By default report.html in the workspace.")
    ] = None,
    home: opt.Home = None,
) -> None:
    """Write one self-contained HTML page of the ladder and the results.

    Example: plylake report --out report.html
    """
    print(call("report", locals()))
