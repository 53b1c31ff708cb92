"""Commands that study a game: with networks, and with its solver."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer

from plylake.cli import options as opt
from plylake.cli import output
from plylake.cli.options import call
from plylake.cli.reporting import reports

app = Typer()


@reports(app, output.study)
def study(
    games: Annotated[list[str], Argument(metavar="GAME...", help="Games that networks can learn.")],
    quick: opt.Quick = False,
    training_games: opt.TrainingGames = None,
    name: Annotated[
        str | None, Option(help="Begins its sources' names. [default: study, or quick]")
    ] = None,
    seed: opt.Seed = None,
    home: opt.Home = None,
) -> Any:
    """Measure how many moves it takes to tell a player's skill in each game.

    It trains ladders of networks, judges their games, runs dbt and writes the report. Run it again
    to resume.

    Example: plylake study connect_four leduc_holdem --quick
    """
    return call("study", locals())


@reports(app, output.alphazero)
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
) -> Any:
    """Train a search network by self-play, and add its checkpoints to a ladder.

    The ladder is made first if there is none. Run it again to resume, or with more --games to
    extend the league.

    Example: plylake alphazero othello --training-games 2000
    """
    return call("alphazero", locals())


@reports(app, output.beliefs)
def beliefs(
    game: opt.Game, source: opt.OnlySource = None, force: opt.Force = False, home: opt.Home = None
) -> Any:
    """Train a network on the lake's deals to predict who holds each unseen card.

    It prints the accuracy by trick. If it does no worse than the network in use, ladders that are
    made from then on sample deals by it.

    Example: plylake beliefs belote
    """
    return call("beliefs", locals())


@reports(app, output.solved)
def solve(
    game: opt.Game,
    file: Annotated[Path, Argument(metavar="FILE", help="One position a line.")],
    outcome_only: Annotated[bool, Option("--outcome-only", help="Only win, draw or loss.")] = False,
    seconds: Annotated[float | None, Option(help="Give up on a position after so long.")] = None,
    every_trump: Annotated[bool, Option("--every-trump", help="With each suit as trumps.")] = False,
    as_csv: opt.AsCsv = False,
    home: opt.Home = None,  # unused, but scripts may give it to every command
) -> Any:
    """Print the exact score of each position in a file, for the side to move.

    The docs say what each game's positions and scores are, and which options its solver takes.

    Example: plylake solve othello endgames.obf --csv
    """
    return call("solve", locals())
