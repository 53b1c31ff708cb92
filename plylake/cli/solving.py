"""The command that solves positions."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from plylake.cli import output
from plylake.cli.options import Home

if TYPE_CHECKING:
    from plylake.api import Solved

app = typer.Typer()


def _cell(solved: "Solved", column: str) -> str:
    if column == "score" and solved.score is None:
        return solved.outcome
    value = getattr(solved, column)
    return "" if value is None else str(value)


@app.command()
def solve(
    game: Annotated[str, Argument(metavar="GAME", help="othello or connect_four.")],
    file: Annotated[
        Path, Argument(metavar="FILE", help="One position a line: its moves, or an .obf board.")
    ],
    outcome_only: Annotated[
        bool, Option("--outcome-only", help="In Othello: only win, draw or loss, which is faster.")
    ] = False,
    seconds: Annotated[
        float | None, Option(help="In Othello: answer `unknown` after so long on a position.")
    ] = None,
    as_csv: Annotated[bool, Option("--csv", help="Print CSV.")] = False,
    home: Home = None,  # unused, but scripts may give it to every command
) -> None:
    """Print the exact score of each position in a file, for the side to move.

    In Othello that is the final disc margin. In Connect Four a draw is 0, a win is 22 minus the
    winner's stones at the end, and a loss is its negative.

    Example: plylake solve othello endgames.obf --csv
    """
    from plylake.workflows.solving import solve

    header = ["position", "outcome" if outcome_only else "score", *["move"] * (game == "othello")]
    found = solve(game, file, outcome_only=outcome_only, seconds=seconds)
    rows = [[_cell(each, column) for column in header] for each in found]
    if as_csv:
        print("\n".join(map(",".join, [header, *rows])))
    else:
        output.table(header, rows, left=[0])
