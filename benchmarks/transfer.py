"""The figures of docs/about/results.md: the shipped models, scored on four games' people.

    python benchmarks/transfer.py CORPORA HOME            # each game's usual judge
    python benchmarks/transfer.py CORPORA HOME --second   # their other ones; needs Stockfish

Give each its own HOME. Run it again to resume. The figures end up in the report and the `eval_`
tables.
"""

import sys
from datetime import date
from pathlib import Path

from plylake import api
from plylake.cli import output
from plylake.judges.lake import Limits, judge_moves
from plylake.warehouse.dbt_runner import rebuild_marts
from plylake.warehouse.workspace import Workspace

TUNING_GAMES = 10_000  # at the start of the chess file


def judge_people(corpora: Path, home: str, *, second: bool) -> list[str]:
    """Returns the games. `api.build` would run dbt once for each."""
    api.ingest("wthor", corpora / "othello/wthor", since=date(2017, 1, 1), home=home)
    api.ingest("wof", corpora / "othello/wof", home=home)
    rapid = corpora / "chess/lichess_rapid_analysed.pgn.zst"
    api.ingest("lichess", rapid, skip=TUNING_GAMES, limit=3500, home=home)
    api.ingest("mat", corpora / "backgammon", home=home)
    plan = {
        "othello": (Limits(rated=True), "strong" if second else "fast"),
        "chess": (Limits(moves_per_player=10), "fast") if second else (Limits(), "stated"),
        "backgammon": (Limits(), "fast" if second else "strong"),
    }
    if not second:
        api.ingest("four_in_a_row", corpora / "four_in_a_row", home=home)
        plan["four_in_a_row"] = Limits(), "fast"
    for game, (limits, judge) in plan.items():
        judge_moves(Workspace.open(home), game, None, limits, judge)
    return list(plan)


def main(corpora: str, home: str, *flags: str) -> None:
    with api.show_progress():
        games = judge_people(Path(corpora), home, second="--second" in flags)
        rebuild_marts(Workspace.open(home))
        for game in games:
            output.evaluation(api.evaluate(game, home=home))
        print(api.report(home=home))


if __name__ == "__main__":
    main(*sys.argv[1:])
