"""The command that solves positions."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from plylake.cli import output
from plylake.cli.options import Home
from plylake.cli.streams import print_in_utf8

if TYPE_CHECKING:
    from plylake.api import Solved

app = typer.Typer()


def _cells(game: str, solved: "Solved", outcome_only: bool) -> dict[str, object]:
    score = solved.outcome if solved.score is None else solved.score
    cells: dict[str, object] = {
        "position": solved.position,
        "outcome" if outcome_only else "score": score,
    }
    if game == "belote":
        from plylake.workflows.solving.belote import COLUMNS

        cells = {**dict(zip(COLUMNS, solved.position.split(","), strict=True)), "score": score}
        cards = " ".join(f"{card}:{points}" for card, points in solved.by_move.items())
        return {**cells, "move": solved.move, "cards": cards, **solved.by_trump}
    return {**cells, "move": solved.move or ""} if game == "othello" else cells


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
    from plylake.workflows.solving import solve

    found = solve(game, file, outcome_only=outcome_only, seconds=seconds, every_trump=every_trump)
    cells = [_cells(game, each, outcome_only) for each in found]
    header, rows = list(cells[0]), [list(map(str, each.values())) for each in cells]
    if as_csv:
        print_in_utf8()
        print("\n".join(map(",".join, [header, *rows])))
    else:
        output.table(header, rows, left=[0])
