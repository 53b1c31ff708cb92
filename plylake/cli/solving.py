"""The command that solves positions."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from plylake.cli import output
from plylake.cli.options import Home
from plylake.cli.streams import print_in_utf8

app = typer.Typer()


@app.command()
def solve(
    game: Annotated[str, Argument(metavar="GAME", help="othello, connect_four or belote.")],
    file: Annotated[
        Path, Argument(metavar="FILE", help="One position a line: moves, an .obf board or a deal.")
    ],
    outcome_only: Annotated[
        bool, Option("--outcome-only", help="In Othello: only win, draw or loss, which is faster.")
    ] = False,
    seconds: Annotated[
        float | None, Option(help="In Othello: answer `unknown` after so long on a position.")
    ] = None,
    every_trump: Annotated[
        bool, Option("--every-trump", help="In Belote: also the score with each suit as trumps.")
    ] = False,
    as_csv: Annotated[bool, Option("--csv", help="Print CSV.")] = False,
    home: Home = None,  # unused, but scripts may give it to every command
) -> None:
    """Print the exact score of each position in a file, for the side to move.

    In Othello that is the final disc margin. In Connect Four a draw is 0, a win is 22 minus the
    winner's stones at the end, and a loss is its negative. In Belote it is North-South's card
    points, and FILE is a CSV with the columns north,east,south,west,trump,leader.

    Example: plylake solve othello endgames.obf --csv
    """
    from plylake.workflows.solve import solve, solver_of

    found = solve(game, file, outcome_only=outcome_only, seconds=seconds, every_trump=every_trump)
    cells = list(map(solver_of(game).cells, found))
    header = ["outcome" if outcome_only and name == "score" else name for name in cells[0]]
    rows = [list(map(str, each.values())) for each in cells]
    if as_csv:
        print_in_utf8()
        print("\n".join(map(",".join, [header, *rows])))
    else:
        output.table(header, rows, left=[0])
