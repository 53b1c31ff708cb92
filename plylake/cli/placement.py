"""The commands that put players on a site's scale."""

import json
import sys
from collections.abc import Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from plylake.cli import output
from plylake.cli.options import (
    AsJson,
    File,
    FirstGames,
    FirstMoves,
    Force,
    Game,
    Home,
    Judge,
    Mapping,
    Since,
    Until,
    day,
    share,
)
from plylake.support.errors import PlylakeError
from plylake.support.names import nearest

if TYPE_CHECKING:
    from plylake.api import Placement

app = typer.Typer()


def _spare_sklearn() -> None:
    # LightGBM imports scikit-learn if it can, which takes a second that this process never uses.
    sys.modules.setdefault("sklearn", None)  # type: ignore[arg-type]


@app.command()
def estimate(
    game: Game,
    file: File,
    moves: FirstMoves = None,
    games: FirstGames = None,
    mapping: Mapping = None,
    judge: Judge = None,
    as_json: AsJson = False,
    features: Annotated[bool, Option("--features", help="Print the features too.")] = False,
    home: Home = None,
) -> None:
    """Rate the players in a file, and store nothing.

    Example: plylake estimate othello games.txt --moves 20
    """
    _spare_sklearn()
    from plylake.workflows.estimate import estimate

    found = estimate(game, file, moves=moves, games=games, mapping=mapping, judge=judge, home=home)
    if not as_json:
        output.estimates(found, features=features)
        return
    hidden = () if features else ("features", "outside")
    players = [
        {name: x for name, x in asdict(each).items() if name not in hidden} for each in found
    ]
    print(json.dumps(players, indent=2))


def _named(players: Sequence["Placement"], name: str) -> "Placement":
    for player in sorted(players, key=lambda each: each.player != name):  # ids may differ in case
        if player.player.casefold() == name.casefold():
            return player
    raise PlylakeError(f"Nobody is called {name!r}.{nearest(name, [p.player for p in players])}")


@app.command()
def place(
    game: Game,
    file: File,
    moves: FirstMoves = None,
    games: FirstGames = None,
    no_results: Annotated[bool, Option("--no-results", help="Go by the moves alone.")] = False,
    smurf_rate: Annotated[
        str, Option(metavar="SHARE", help="How many of the weaker half may be flagged.")
    ] = "5%",
    versus: Annotated[
        tuple[str, str] | None, Option(metavar="A B", help="Print only the chance that A beats B.")
    ] = None,
    explain: Annotated[bool, Option("--explain", help="Give the reasons too.")] = False,
    mapping: Mapping = None,
    judge: Judge = None,
    as_json: AsJson = False,
    home: Home = None,
) -> None:
    """Give the players in a file a start in Elo, Glicko-2 and OpenSkill, and flag smurfs.

    Example: plylake place othello games.txt --smurf-rate 1% --explain
    """
    _spare_sklearn()
    from plylake.workflows.place import place, win_probability

    players = place(
        game,
        file,
        moves=moves,
        games=games,
        results=not no_results,
        smurf_rate=share(smurf_rate),
        mapping=mapping,
        judge=judge,
        home=home,
    )
    if versus:
        first, second = (_named(players, name) for name in versus)
        chance = round(win_probability(first, second), 3)
        odds = {"player": first.player, "opponent": second.player, "win_probability": chance}
        words = f"{first.player} beats {second.player} with a chance of {chance:.0%}."
        print(json.dumps(odds, indent=2) if as_json else output.printable(words))
    elif as_json:
        print(json.dumps(list(map(asdict, players)), indent=2))
    else:
        output.placements(players, explain=explain)


@app.command()
def calibrate(
    game: Game,
    source: Annotated[str | None, Option(help="The site's corpus, if there are several.")] = None,
    mean: Annotated[float | None, Option(help="Of the site's ratings.")] = None,
    spread: Annotated[float | None, Option(help="Their standard deviation.")] = None,
    since: Since = None,
    until: Until = None,
    judge: Judge = None,
    clear: Annotated[bool, Option("--clear", help="Go back to the agents' scale.")] = False,
    force: Force = False,
    home: Home = None,
) -> None:
    """Put estimates on a site's scale, from its rated players or from its mean and spread.

    Example: plylake calibrate othello --mean 1500 --spread 350
    """
    from plylake.workflows.calibrate import calibrate, uncalibrate

    if not clear:
        done = calibrate(
            game,
            source=source,
            mean=mean,
            spread=spread,
            since=day(since),
            until=day(until),
            judge=judge,
            force=force,
            home=home,
        )
        output.calibrated(done)
    elif any(each is not None for each in (source, mean, spread, since, until, judge)):
        raise PlylakeError("--clear takes no other setting.")
    else:
        uncalibrate(game, home=home)
        print(f"Estimates of {game} are on the agents' scale again.")
