"""From logs to answers, as ratios to another version of plylake or to a peer, taken in turns.

    python benchmarks/speed.py CORPORA CHECKOUT [STAGE...] [--chart FILE]

CORPORA has chess/lichess_rapid_analysed.pgn.zst and othello/wthor/. CHECKOUT has been through
`make install-serve`. docs/about/performance.md has the figures.
"""

import argparse
import itertools
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import duckdb
import generated
import numpy as np
import pyarrow as pa
import serving
from builds import ROOT, Version, row

from plylake.support.files import sync

ROUNDS, CLIENTS, SECONDS, ALONE = 3, 16, 15, 100
# A whole game between two of the ladder's agents.
GAME = (
    "c4c5c6e3f3b5d3f2d6f4f6d7a5c3b3b4a3b6e2a4b2a6c7a2g1f1e1d8g5d2"
    "c2e6f5f7e7d1c1g3g6g4a7a8h5b7b8e8c8h6h7h4g8a1h2g2b1h8f8g7h3h1"
)
SEATS = """
    select n // 4 as match, timestamp '2026-01-01' + to_seconds(n // 4) as started,
        'player' || (hash(n // 4) + 7919 * (n % 4)) % 50000 as player,
        if(n % 4 < 2, 'red', 'blue') as side, ((n % 4 < 2) = (hash(n // 4) % 2 = 0))::int as won,
        hash(n, 1) % 20 as kills, hash(n, 2) % 3000 / 10 as apm, hash(n, 4) % 900 / 10 as idle_s,
        hash(n, 3) % 1000 / 1000 as accuracy, 1000 + hash(n, 5) % 1000 as mmr
    from range({rows}) as rows(n)
"""
MAPPING = ROOT / "docs" / "examples" / "arena" / "people.yml"
JUDGE = "import scale; scale._judge(home, 'fast')"  # each version's own
FACTS = "select sum(hash(*columns(* exclude (batch)))) from facts"
SCORE = "select avg(rho) from eval_agents where split = 'agent'"

ratios: dict[str, float] = {}  # for the chart


@dataclass(frozen=True)
class Bench:
    corpora: Path
    folder: Path
    versions: tuple[Version, Version]  # the other first

    def home(self) -> Path:
        shutil.rmtree(home := self.folder / "home", ignore_errors=True)
        return home

    def games(self, times: int = 1) -> Path:
        """84,000 games of PGN, so many times."""
        source = self.corpora / "chess" / "lichess_rapid_analysed.pgn.zst"
        generated.repeat_pgn(source, path := self.folder / "games.pgn", 2 * times)
        return path

    def seats(self, times: int = 1) -> Path:
        """2 million rows of CSV, so many times."""
        rows = SEATS.format(rows=2_000_000 * times)
        duckdb.execute(f"copy ({rows}) to '{(path := self.folder / 'seats.csv')}'")
        sync(path)
        return path


def in_turns(
    label: str,
    other: Callable[[], float],
    own: Callable[[], float],
    unit: str,
    rounds: int = ROUNDS,
) -> None:
    """Medians, after a round that compiles."""
    pairs = [(other(), own()) for _ in range(1 + rounds)][1:]
    compare(label, *(statistics.median(each) for each in zip(*pairs, strict=True)), unit)


def compare(label: str, theirs: float, ours: float, unit: str) -> None:
    ratios[label.replace("`", "")] = ratio = ours / theirs if unit == "a second" else theirs / ours
    row(label, *(f"{float(f'{x:.3g}'):,g} {unit}" for x in (theirs, ours)), f"{ratio:.2f}×")


def timed(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def answer(version: Version, home: Path, query: str) -> str:
    return version.run("-m", "plylake", "sql", query, "--csv", "--home", home).split()[-1]


def pgn(bench: Bench) -> None:
    games = bench.games()
    peer = [shutil.which("pgn-extract") or "/usr/games/pgn-extract", "-r", "-s", games]

    def ingest(path: Path, *options: object) -> float:
        return bench.versions[1].seconds(
            "ingest", "lichess", path, *options, "--home", bench.home()
        )

    in_turns(
        "Ingest 84,000 Lichess games, against pgn-extract",
        partial(timed, partial(subprocess.run, peer, check=True, capture_output=True)),
        partial(ingest, games),
        "s",
        3 * ROUNDS,  # it is short, and varies most
    )
    with pa.output_stream(packed := games.with_suffix(".pgn.zst")) as file:
        file.write(games.read_bytes())
    for label, *given in (
        ("The same from zstd", packed),
        ("The same, with a filter that no game passes", games, "--min-rating", 3500),
    ):
        row(label, "", f"{statistics.median(ingest(*given) for _ in range(ROUNDS)):.3g} s", "")


def csv(bench: Bench) -> None:
    seats = bench.seats()

    def ingest(version: Version) -> float:
        return version.seconds("ingest", MAPPING, seats, "--home", bench.home())

    other, own = (partial(ingest, x) for x in bench.versions)
    in_turns("Ingest 2 million seats of CSV", other, own, "s", 2 * ROUNDS - 1)
    copy = f"copy (from '{seats}') to '{bench.folder / 'seats.parquet'}'"
    row("DuckDB's copy of that to Parquet", f"{timed(partial(duckdb.execute, copy)):.3g} s", "", "")


def memory(bench: Bench) -> None:
    for label, mapping, make in (("PGN", "lichess", bench.games), ("CSV", MAPPING, bench.seats)):
        for times in (1, 10):
            command = "ingest", mapping, (file := make(times)), "--home", bench.home()
            began = time.perf_counter()
            with bench.versions[1].start("-m", "plylake", *command) as process:
                _, status, used = os.wait4(process.pid, 0)
            assert not status
            figures = f"{time.perf_counter() - began:.1f} s, {used.ru_maxrss * 1024 / 1e9:.2f} GB"
            row(f"Ingest the {label} at {times} times its size", "", figures, "")
        file.unlink()


@contextmanager
def _serving(version: Version, home: Path) -> Iterator[int]:
    with version.start("-m", "plylake", "serve", "--port", 0, "--home", home) as server:
        try:
            yield int(server.stdout.readline().rpartition(":")[2])
        finally:
            server.terminate()


def serve(bench: Bench) -> None:
    """Every estimate is of a game that the server has not seen, by the `fast` judge."""
    games = serving.transcripts()
    estimates = partial(serving.estimates, judge="fast")

    def load(port: int, asks: Callable[[int], Iterator[serving.Request]]) -> dict[str, list[float]]:
        until, times = time.perf_counter() + SECONDS, {}
        with ThreadPoolExecutor(CLIENTS) as pool:
            parts = pool.map(lambda x: serving.client(port, asks(x), until), range(CLIENTS))
            for kind, status, seconds in itertools.chain(*parts):
                assert status == 200, (kind, status)
                times.setdefault(kind, []).append(1000 * seconds)
        return times

    def alone(ports: list[int], own: list[list[str]]) -> np.ndarray:
        """The versions take turns with a few requests each, since the machine's speed drifts."""
        asks, times = [estimates(own) for _ in ports], [list[float]() for _ in ports]
        for _ in range(ALONE // 10):
            for port, requests, taken in zip(ports, asks, times, strict=True):
                taken += (
                    x[2] for x in serving.client(port, itertools.islice(requests, 10), np.inf)
                )
        return 1000 * np.median(times, axis=1)

    def figures(port: int, own: list[list[str]], turn: int) -> tuple[float, ...]:
        began, rest = time.perf_counter(), own[ALONE:]
        count = len(load(port, lambda x: estimates(rest[x::CLIENTS]))["estimate"])
        rate = count / (time.perf_counter() - began)
        mixed = load(port, lambda x: serving.mixed(rest[x::CLIENTS], x + CLIENTS * turn, estimates))
        return rate, statistics.median(mixed["record"])

    with ExitStack() as stack:
        ports = [stack.enter_context(_serving(x, bench.folder / x.name)) for x in bench.versions]
        for port in ports:
            for _ in range(3):  # until every worker and the look-ups have compiled
                serving.client(
                    port, itertools.islice(serving.mixed(games[-9:], -1, estimates), 30), np.inf
                )
        waits = [alone(ports, games[n::ROUNDS]) for n in range(ROUNDS)]
        turns = [[figures(x, games[n::ROUNDS], n) for x in ports] for n in range(ROUNDS)]
    theirs, ours = np.median(np.dstack([waits, turns]), axis=0)
    labels = {
        "An Othello estimate from 20 moves": "ms",
        f"Estimates, with {CLIENTS} clients": "a second",
        "Recording a game under that load": "ms",
    }
    for (label, unit), *pair in zip(labels.items(), theirs, ours, strict=True):
        compare(label, *pair, unit)


def estimate(bench: Bench) -> None:
    (game := bench.folder / "game.txt").write_text(GAME)

    def warm(version: Version) -> float:
        return version.seconds("estimate", "othello", game, "--home", bench.home())

    def first(version: Version) -> float:
        with tempfile.TemporaryDirectory() as cache:
            usual, os.environ["PLYLAKE_CACHE"] = os.environ.get("PLYLAKE_CACHE", ""), cache
            seconds, os.environ["PLYLAKE_CACHE"] = warm(version), usual
        return seconds

    for label, each in (("warm", warm), ("the first time", first)):
        in_turns(
            f"`estimate` of one game, {label}", *(partial(each, x) for x in bench.versions), "s"
        )


def judge(bench: Bench) -> None:
    made, years = bench.folder / "wthor", bench.corpora / "othello" / "wthor" / "WTH_201[89].wtb"
    bench.versions[0].seconds("ingest", "wthor", years, "--home", made)
    digests = set()

    def judged(version: Version) -> float:
        shutil.copytree(made, home := bench.home())
        seconds = timed(partial(version.do, JUDGE, home))
        digests.add(answer(bench.versions[1], home, FACTS))
        return seconds

    in_turns(
        "The `fast` judge on two years of WTHOR", *(partial(judged, x) for x in bench.versions), "s"
    )
    assert len(digests) == 1, "the facts differ"


def demo(bench: Bench) -> None:
    """Once each, since it is long, after a quick one that compiles."""
    seconds, scores = [], []
    for version in bench.versions:
        version.seconds("demo", "--quick", "--home", bench.home())
        seconds.append(version.seconds("demo", "--home", home := bench.home()))
        scores.append(f"{float(answer(version, home, SCORE)):.3f}")
    compare("`demo`", *seconds, "s")
    row("Its mean ρ on held-out agents", *scores, "")


def draw(path: Path) -> None:
    from matplotlib.figure import Figure

    axes = (figure := Figure((8, 0.9 + 0.32 * len(ratios)), layout="constrained")).subplots()
    bars = axes.barh(list(ratios), [x - 1 for x in ratios.values()], 0.6, 1, color="#0072B2")
    axes.bar_label(bars, [f"{x:.1f}×" for x in ratios.values()], padding=3)
    axes.set(xscale="log", xlim=(min(1, *ratios.values()), 1.5 * max(ratios.values())))
    axes.set_xlabel("Times as fast as the other version, or as the peer")
    axes.set_xticks(ticks := [x for x in (1, 2, 5, 10, 20, 50) if x < axes.get_xlim()[1]])
    axes.set_xticklabels(f"{x}×" for x in ticks)
    axes.minorticks_off()
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path)


STAGES = {each.__name__: each for each in (pgn, csv, memory, serve, estimate, judge, demo)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, metavar="CORPORA")
    parser.add_argument("checkout", type=Path, metavar="CHECKOUT")
    parser.add_argument("stages", nargs="*", metavar="STAGE", help=", ".join(STAGES))
    parser.add_argument("--chart", type=Path, metavar="FILE", help="to draw the ratios in")
    given = parser.parse_args()
    if unknown := set(stages := given.stages or STAGES) - STAGES.keys():
        parser.error(f"there is no stage {unknown.pop()}")
    other = Version("other", path := given.checkout.resolve(), path / ".venv" / "bin" / "python")
    versions = other, Version("this", ROOT, Path(sys.executable))
    row("Work", "The other", "This", "Ratio")
    row(*["---"] * 4)
    with tempfile.TemporaryDirectory() as folder:
        for stage in stages:
            STAGES[stage](Bench(given.corpora.resolve(), Path(folder), versions))
    if given.chart:
        draw(given.chart)


if __name__ == "__main__":
    main()
