"""A workspace on a real object store: faults, requests, and the rates behind a month's cost.

    python benchmarks/object_store.py [STAGE...] [--minio PROGRAM] [--pgn FILE]

Only on POSIX. docs/about/performance.md has the figures.
"""

import argparse
import json
import os
import random
import resource
import secrets
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import count, pairwise
from pathlib import Path
from typing import Any

import generated
import psutil
from polars.testing import assert_frame_equal
from store_server import BUCKET, Proxy, minio

from plylake import api
from plylake.games.othello.rules import OTHELLO
from plylake.rules.playout import random_games
from plylake.support import bucket
from plylake.support.working_copy import cache_folder
from plylake.warehouse.marts.builds import sound
from plylake.warehouse.workspace import Workspace

MAPPING = """
{game: othello, source: arena, id: id, played_at: day, moves: moves,
 namespace: arena, seats: [{player: black}, {player: white}]}
"""
# The command, with a commit for every hundred games or so.
OFTEN = """
from plylake.cli.main import run
from plylake.ingest import pieces, text
from plylake.ingest.readers import chunks
from plylake.judges import lake
from plylake.warehouse import writers
text.PIECE_BYTES = chunks.CHUNK_CHARACTERS = 2**14
pieces.PIECES_IN_A_TASK, writers.ROWS_IN_A_BATCH, lake.GAMES_PER_TASK = 2, 4000, 100
run()
"""
LAKE = """
    select source_game_id, ply, notation, player_id from moves join games using (game_id)
    order by all
"""
MARTS = ("seat_summaries", "player_summaries", "othello_observation_features")
# Each with the number of its writes within which it is killed.
KILLS = [
    *[("ingest", 30), ("ingest", 30), ("replace", 30), ("compact", 25)] * 7,
    *[("build", 150)] * 6,
]


@dataclass
class Bench:
    folder: Path
    proxy: Proxy
    pgn: Path | None

    def __post_init__(self) -> None:
        (self.folder / "arena.yml").write_text(MAPPING)
        self._kernels = cache_folder() / "kernels"
        os.environ.update(self.machine("own"), PLYLAKE_ID_SECRET=secrets.token_hex(32))

    def machine(self, name: str) -> dict[str, str]:
        """The settings of one that shares no lock and no cache with the others."""
        if not (cache := self.folder / "machines" / name).exists():
            cache.mkdir(parents=True)
            self._kernels.mkdir(parents=True, exist_ok=True)
            (cache / "kernels").symlink_to(self._kernels)
        return {"PLYLAKE_CACHE": str(cache)}

    def ingest(self, first: int, games: int, seed: int = 0) -> list[object]:
        """A command. A game's id and the seed decide its moves."""
        rows = []
        for n in range(first, first + games):
            actions = random_games(OTHELLO, 1, seed=n + 10**6 * seed).actions
            moves = "".join(OTHELLO.notation(x) for x in actions if x != OTHELLO.pass_action)
            players = {"black": f"p{n % 23}", "white": f"q{n % 19}"}
            rows.append({"id": f"m{n}", "day": 1_700_000_000 + 60 * n, "moves": moves, **players})
        path = self.folder / f"{first}-{games}-{seed}.jsonl"
        path.write_text("".join(json.dumps(row) + "\n" for row in rows))
        return ["ingest", self.folder / "arena.yml", path]

    def start(self, home: object, *command: object, on: str = "a", often: bool = True) -> Any:
        program = ["-c", OFTEN] if often else ["-m", "plylake"]
        return subprocess.Popen(
            [sys.executable, "-P", *program, *map(str, (*command, "--home", home))],
            env=os.environ | self.machine(on),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )

    def run(self, home: object, *command: object, **how: Any) -> str:
        return finished(self.start(home, *command, **how))

    @contextmanager
    def cluster(self) -> Iterator[Any]:
        from distributed import LocalCluster

        loopback = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": "127.0.0.1:0"}
        workers = {"n_workers": 2, "threads_per_worker": 1, "env": self.machine("workers")}
        with LocalCluster(**loopback, **workers) as dask, dask.get_client() as client:
            yield client


def finished(process: Any) -> str:
    said = process.communicate()[0]
    if process.returncode:
        sys.exit(f"{process.args[-6:]} failed: {said}")
    return said


def row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def compared(home: str, twin: Path, *, marts: bool = False) -> str:
    """Fails unless it holds what an undisturbed workspace on the disk does, and no litter."""
    assert api.check(home=home).problems == []
    for query in (LAKE, *(f"from {name} order by all" for name in MARTS if marts)):
        assert_frame_equal(api.sql(query, home=home), api.sql(query, home=twin), rel_tol=1e-9)
    moves = api.sql("select count(*) from moves", home=twin).item()
    globbed = f"select count(*) from read_parquet('{home}/lake/*/*/*/moves.parquet')"
    with api.connect(home=twin) as plain:
        plain.register_filesystem(bucket.store())
        assert plain.sql(globbed).fetchall() == [(moves,)]
    assert not bucket.listing(f"{home}/drafts")
    assert not marts or sound(Workspace.open(home)).files() <= {
        *bucket.listing(f"{home}/builds/parts")
    }
    return f"the same {moves:,} moves{' and marts' * marts}"


def writers(bench: Bench) -> None:
    home, twin = f"s3://{BUCKET}/writers", bench.folder / "writers"
    commands = [bench.ingest(0, 2000), bench.ingest(1500, 2000)]
    running = [bench.start(home, *each, on=name) for name, each in zip("ab", commands, strict=True)]
    said = [finished(each).splitlines()[-1] for each in running]
    for command in commands:
        bench.run(twin, *command)
    row("Two writers of one source", compared(home, twin), *said)


def kills(bench: Bench) -> None:
    """Each at a random write, and then the command is run again on another machine."""
    home, twin = f"s3://{BUCKET}/kills", bench.folder / "kills"
    chance, killed = random.Random(0), 0
    for number, (job, within) in enumerate(KILLS):
        command = bench.ingest(200 * number, 200)
        if job == "replace":
            command = [*bench.ingest(200 * number - 220, 30, seed=1), "--replace"]
        elif job != "ingest":
            api.ingest(*command[1:], home=home), api.ingest(*command[1:], home=twin)
            command = [job, "--judge", "rules"] if job == "build" else [job]
        process, writes, fatal = bench.start(home, *command), count(1), chance.randint(1, within)

        def kill(process: Any = process, writes: Any = writes, fatal: int = fatal) -> None:
            if next(writes) == fatal:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)

        bench.proxy.on_a_write = kill
        process.communicate()
        bench.proxy.on_a_write, killed = lambda: None, killed + (process.returncode == -9)
        problems = api.check(home=home).problems if Workspace.locate(home).exists() else []
        assert not problems, problems
        bench.run(home, *command, on="b")
        if job in ("ingest", "replace"):
            api.ingest(*command[1:3], replace=job == "replace", home=twin)
        compared(home, twin)
    api.build(judge="rules", home=twin)
    row(f"{killed} kills", compared(home, twin, marts=True))


def worker(bench: Bench) -> None:
    """One is killed while it leads the judging, and one while the marts are computed."""
    home, twin = f"s3://{BUCKET}/worker", bench.folder / "worker"
    for each in (home, twin):
        api.ingest(*bench.ingest(0, 3000)[1:], home=each)
    api.build(judge="rules", home=twin)
    with bench.cluster() as client:
        flags = ("--judge", "rules", "--cluster", client.scheduler.address)
        process, lost = bench.start(home, "build", *flags), 0
        for folder in ("lake/game=othello/source=plylake", "builds/parts"):
            while process.poll() is None:
                busy = [name for name, tasks in client.processing().items() if tasks]
                if busy and bucket.listing(f"{home}/{folder}"):
                    psutil.Process(client.run(os.getpid, workers=busy[:1])[busy[0]]).kill()
                    lost += 1
                    break
                time.sleep(0.05)
        finished(process)
    row(f"{lost} workers lost in a build", compared(home, twin, marts=True))


def failures(bench: Bench) -> None:
    home, twin = f"s3://{BUCKET}/failures", bench.folder / "failures"
    commands = [
        bench.ingest(0, 1000),
        ["build", "--judge", "rules"],
        [*bench.ingest(500, 50, seed=1), "--replace"],
        ["compact"],
        ["erase", "p3"],
        ["build"],
    ]
    bench.proxy.counts.clear()
    bench.proxy.failing = 0.05
    for number, command in enumerate(commands):
        bench.run(home, *command, on="ab"[number % 2])
    bench.proxy.failing, counts = 0, bench.proxy.counts.copy()
    for command in commands:
        bench.run(twin, *command)
    failed = f"{counts['failed']} of {requests_in(counts):,} requests failing"
    row(failed, compared(home, twin, marts=True))


def requests_in(counts: Any) -> int:
    return counts.total() - counts["bytes"] - counts["failed"]


def requests(bench: Bench) -> None:
    """With 10 nights' batches of 500 games, and with 100."""
    home, counts, found = f"s3://{BUCKET}/requests", bench.proxy.counts, {}
    night = "select count(*) from games where source = 'other'"
    seen = "select max(seat) from moves where source = 'arena'"
    api.ingest(*bench.ingest(10**6, 1)[1:], source="other", home=home)
    for first, last in pairwise((0, 10, 100)):
        for number in range(first + bool(first), last):
            api.ingest(*bench.ingest(500 * number, 500)[1:], home=home)
        api.build(judge="rules", home=home)
        for label, command, machine in (
            ("`ingest` of 500 games", bench.ingest(500 * last, 500), "own"),
            ("`build` after it", ["build"], "own"),
            ("`build` with nothing new", ["build"], "own"),
            ("A query of another source, with no cache", ["sql", night], f"new-{last}"),
            ("A query of one column of all moves, with no cache", ["sql", seen], f"newer-{last}"),
        ):
            counts.clear()
            bench.run(home, *command, on=machine, often=False)
            found.setdefault(label, []).append(
                f"{requests_in(counts)}, {counts['bytes'] / 1e6:.2f} MB"
            )
        sizes = [each.size for each in bucket.listing(home).values()]
        found.setdefault("Stored", []).append(f"{len(sizes)} files, {sum(sizes) / 1e6:.0f} MB")
    for label, cells in found.items():
        row(label, *cells)


def month(bench: Bench) -> None:
    """Lichess's games from S3 to the marts on two workers, four times over under new addresses."""
    home, counts = f"s3://{BUCKET}/month", bench.proxy.counts
    if not bench.pgn:
        sys.exit("The stage month needs --pgn.")
    generated.repeat_pgn(bench.pgn, games := bench.folder / "games.pgn", 4)
    bucket.put(logs := f"s3://{BUCKET}/logs/games.pgn", games)
    with bench.cluster() as client:
        workers = [*map(psutil.Process, client.run(os.getpid).values())]

        def used() -> tuple[float, ...]:
            """Seconds: of the clock, of the commands with their dbt, and of the workers."""
            own = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
            return time.monotonic(), own, sum(sum(each.cpu_times()[:2]) for each in workers)

        for command in (["ingest", "lichess", logs], ["build", "--judge", "rules"]):
            counts.clear()
            before = used()
            bench.run(home, *command, "--cluster", client.scheduler.address, often=False)
            wall, own, others = (now - then for now, then in zip(used(), before, strict=True))
            shares = f"{own + others:.0f} CPU s, {own / (own + others):.1%} in the command"
            row(command[0], f"{wall:.0f} s", shares, dict(counts))
    moves = api.sql("select count(*) from moves", home=home).item()
    for folder in ("lake", "builds", "marts"):
        size = sum(each.size for each in bucket.listing(f"{home}/{folder}").values())
        row(folder, f"{size / moves:.1f} bytes a move of {moves:,}")


STAGES = {each.__name__: each for each in (writers, kills, worker, failures, requests, month)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("stages", nargs="*", metavar="STAGE", help=", ".join(STAGES))
    parser.add_argument("--minio", default="minio", help="the server, as from conda-forge")
    parser.add_argument("--pgn", type=Path, help="games from Lichess, for the stage month")
    given = parser.parse_args()
    if unknown := set(stages := given.stages or STAGES) - STAGES.keys():
        parser.error(f"there is no stage {unknown.pop()}")
    with tempfile.TemporaryDirectory() as folder, minio(given.minio, Path(folder, "s3")) as proxy:
        bench = Bench(Path(folder), proxy, given.pgn)
        for stage in stages:
            STAGES[stage](bench)


if __name__ == "__main__":
    main()
