"""The commands that train agents."""

from typing import Annotated

import typer
from typer import Argument, Option

from plylake.cli import output
from plylake.cli.options import Cluster, Game, Home, Workers, given

app = typer.Typer()

Seed = Annotated[int | None, Option(help="[default: 0]")]


@app.command()
def ladder(
    game: Game,
    name: Annotated[str | None, Option(help="Its source in the lake. [default: ladder]")] = None,
    kind: Annotated[
        str | None, Option(help="dials, the default where a game has them, or checkpoints.")
    ] = None,
    agents: Annotated[int | None, Option(help="How many agents. [default: by game]")] = None,
    games: Annotated[int | None, Option(help="Games for each agent. [default: by game]")] = None,
    training_games: Annotated[
        int | None,
        Option(help="Self-play games behind the strongest. [default: by game]"),
    ] = None,
    seed: Seed = None,
    workers: Workers = None,
    cluster: Cluster = None,
    home: Home = None,
) -> None:
    """Train agents, play their league into the lake, and rate them.

    Run it again to resume, or with more --games to extend the league.

    Example: plylake ladder othello --games 100
    """
    from plylake.workflows.ladder import ladder

    size = given(agents=agents, games=games, training_games=training_games)
    settings = given(name=name, kind=kind, seed=seed, workers=workers, cluster=cluster)
    output.ladder(ladder(game, home=home, **settings, **size))


@app.command()
def alphazero(
    game: Game,
    name: Annotated[str | None, Option(help="The ladder to join. [default: ladder]")] = None,
    training_games: Annotated[int | None, Option(help="Of self-play. [default: 30000]")] = None,
    blocks: Annotated[int | None, Option(help="Of two convolutions each. [default: 2]")] = None,
    channels: Annotated[int | None, Option(help="In each convolution. [default: 32]")] = None,
    kernel: Annotated[int | None, Option(help="A convolution's side. [default: 3]")] = None,
    simulations: Annotated[int | None, Option(help="A move, in self-play. [default: 16]")] = None,
    seed: Seed = None,
    games: Annotated[int | None, Option(help="League games for each agent. [default: 96]")] = None,
    openings: Annotated[
        str | None, Option(metavar="SOURCE", help="Compare openings with this corpus's main lines.")
    ] = None,
    home: Home = None,
) -> None:
    """Train a search network by self-play, and add its checkpoints to a ladder.

    The ladder is made first if there is none. Run it again to resume, or with more --games to
    extend the league.

    Example: plylake alphazero othello --training-games 2000
    """
    from plylake.workflows.alphazero import alphazero

    shape = given(blocks=blocks, channels=channels, kernel=kernel)
    training = given(training_games=training_games, simulations=simulations, seed=seed)
    settings = given(name=name, games=games, openings=openings)
    output.alphazero(alphazero(game, home=home, **shape, **training, **settings))


@app.command()
def beliefs(
    game: Annotated[str, Argument(metavar="GAME", help="belote.")],
    source: Annotated[str | None, Option(help="Only this corpus's or ladder's deals.")] = None,
    force: Annotated[bool, Option("--force", help="Keep it even if it does worse.")] = False,
    home: Home = None,
) -> None:
    """Train a network on the lake's deals to predict who holds each unseen card.

    It prints the accuracy by trick. If it does no worse than the network in use, ladders that are
    made from then on sample deals by it.

    Example: plylake beliefs belote
    """
    from plylake.workflows.beliefs import beliefs

    output.beliefs(beliefs(game, source=source, force=force, home=home))


@app.command()
def study(
    games: Annotated[
        list[str],
        Argument(
            metavar="GAME...",
            help="Any game but chess, or a two-player game in pgx.",
        ),
    ],
    quick: Annotated[
        bool, Option("--quick", help="Use a small budget, for rough figures in minutes.")
    ] = False,
    training_games: Annotated[
        int | None, Option(help="Self-play games in each run. [default: by game]")
    ] = None,
    name: Annotated[
        str | None, Option(help="Begins its sources' names. [default: study, or quick]")
    ] = None,
    seed: Seed = None,
    home: Home = None,
) -> None:
    """Measure how many moves it takes to tell a player's skill in each game.

    It trains ladders of networks, judges their games, runs dbt and writes the report. Run it again
    to resume.

    Example: plylake study connect_four leduc_holdem --quick
    """
    from plylake.workflows.study import study

    settings = given(training_games=training_games, name=name, seed=seed)
    output.study(study(*games, quick=quick, home=home, **settings))
