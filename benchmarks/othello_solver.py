"""Time the Othello solver on an .obf file, one position at a time, and check its answers.

python benchmarks/othello_solver.py fforum-40-59.obf [--most-empty 26] [--outcome-only]
"""

import argparse
import time
from pathlib import Path

import numpy as np

from plylake.games.othello.rules import OTHELLO
from plylake.games.othello.solver.batch import solutions
from plylake.judges.finding import shipped_judge


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--most-empty", type=int, default=26)
    parser.add_argument("--outcome-only", action="store_true")
    asked, weights, total = parser.parse_args(), shipped_judge(OTHELLO).weights, 0.0
    solutions(OTHELLO.position("X" * 60 + "O--- X"), weights)  # which compiles it
    kept = np.sign if asked.outcome_only else int
    print("line  empty  score  seconds  so far")
    for number, line in enumerate(asked.file.read_text().strip().splitlines(), 1):
        board, *answers = line.strip("; ").split(";")
        if (empty := board.count("-")) > asked.most_empty:
            continue
        known = {x.split(":")[0].strip().lower(): kept(int(x.split(":")[1])) for x in answers}
        began = time.perf_counter()
        (found,) = solutions(OTHELLO.position(board), weights, outcome_only=asked.outcome_only)
        total += (took := time.perf_counter() - began)
        assert kept(found.score) == max(known.values()), line
        assert found.action < 0 or known[OTHELLO.notation(found.action)] == kept(found.score), line
        print(f"{number:4} {empty:6} {kept(found.score):6} {took:8.2f} {total:7.1f}", flush=True)


if __name__ == "__main__":
    main()
