"""Time whole commands, as a user runs them. The argument is a folder of WTHOR files and lists."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

# A whole game between two of the ladder's agents.
GAME = (
    "c4c5c6e3f3b5d3f2d6f4f6d7a5c3b3b4a3b6e2a4b2a6c7a2g1f1e1d8g5d2"
    "c2e6f5f7e7d1c1g3g6g4a7a8h5b7b8e8c8h6h7h4g8a1h2g2b1h8f8g7h3h1"
)


def seconds(*arguments: str | Path, cache: Path) -> float:
    started = time.perf_counter()
    command = [sys.executable, "-m", "plylake", *map(str, arguments)]
    environment = {**os.environ, "PLYLAKE_CACHE": str(cache)}
    subprocess.run(command, env=environment, check=True, capture_output=True)
    return time.perf_counter() - started


def main(humans: Path) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "game.txt").write_text(GAME)
        estimate = ("estimate", "othello", folder / "game.txt")
        runs = {
            "ingest": ("ingest", "wthor", humans),
            "estimate": estimate,
            "demo": ("demo",),
            "demo with people": ("demo", "--humans", humans),
        }
        for label, arguments in runs.items():
            # A cache of its own makes each run compile its kernels, as a first run does.
            took = seconds(*arguments, "--home", folder / label, cache=folder / f"{label} cache")
            print(f"{label}, first run: {took:.1f} s", flush=True)
        cache = folder / "estimate cache"
        warm = [seconds(*estimate, "--home", folder / "none", cache=cache) for _ in range(5)]
        print(f"estimate, warm, median of 5: {statistics.median(warm):.1f} s")


if __name__ == "__main__":
    if len(sys.argv) != 2 or not sys.argv[1]:
        sys.exit("Usage: make benchmark HUMANS=DIR")
    main(Path(sys.argv[1]))
