"""How long `build` takes, and how much room, beside another version of plylake.

    python benchmarks/builds.py [STAGE...] [--against CHECKOUT] [--moves N] [--folder DIR]

CHECKOUT has been through `make install`. It makes the lakes, since it may not read a newer one, and
the two versions take turns on copies of them. docs/about/performance.md has the figures.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

ROOT = Path(__file__).parents[1]
ROUNDS, SHORT_ROUNDS = 3, 7

FEATURE = """
{{ config(materialized='by_game') }}
select game, game_id, ply, n_flipped >= LEAST as is_greedy from {{ ref('othello_moves') }}
"""
MEANS = """
{{ config(materialized='by_observation', tags=['features']) }}
{{ plylake.means_over_first_moves(ref('greed')) }}
"""
START = """
import sys
from pathlib import Path
from plylake.warehouse.workspace import Workspace
home = Path(sys.argv[1])
"""
ADD = "import generated; generated.add_random_othello(home, {}, {}, {})"
JUDGE = "; import scale; scale._judge(home, 'rules')"
MARTS = """
from plylake.warehouse.dbt_runner import rebuild_marts
rebuild_marts(Workspace.open(home), memory="4GB", full={})
"""
CHECK = "from plylake import api; assert not api.check(home=home).problems"
COUNT = "from plylake import api; print(api.sql('select count(*) from moves', home=home).item())"


@dataclass(frozen=True)
class Cost:
    seconds: float
    memory: int  # the most bytes that one process held
    more_disk: int  # the most by which the workspace outgrew its size at the start

    def __str__(self) -> str:
        memory, disk = self.memory / 1e9, self.more_disk / 1e9
        return f"{self.seconds:.1f} s, {memory:.2f} GB of memory, {disk:.2f} GB more disk"


def size_of(*folders: Path) -> int:
    """A file with two names counts once."""
    sizes = {}
    for folder in folders:
        below = (Path(root, name) for root, _, names in os.walk(folder) for name in names)
        for path in (folder, *below):
            with suppress(FileNotFoundError):
                status = path.stat()
                sizes[status.st_ino] = status.st_size
    return sum(sizes.values())


@dataclass(frozen=True)
class Version:
    name: str
    checkout: Path
    python: Path

    def start(self, *arguments: object) -> subprocess.Popen[str]:
        paths = os.pathsep.join(map(str, (self.checkout, self.checkout / "benchmarks")))
        return subprocess.Popen(
            [self.python, "-P", *map(str, arguments)],
            # An installed package has its bytecode, so a checkout may keep its own.
            env=os.environ | {"PYTHONPATH": paths, "PYTHONDONTWRITEBYTECODE": ""},
            stdout=subprocess.PIPE,
            text=True,
        )

    def run(self, *arguments: object) -> str:
        with self.start(*arguments) as process:
            said = process.communicate()[0]
        if process.returncode:
            sys.exit(f"{self.name} failed.")
        return said

    def do(self, code: str, home: Path) -> str:
        return self.run("-c", START + code, home)

    def seconds(self, *command: object) -> float:
        started = time.perf_counter()
        self.run("-m", "plylake", *command)
        return time.perf_counter() - started

    def cost(self, code: str, home: Path) -> Cost:
        before = most = size_of(home)
        started, memory = time.perf_counter(), 0
        with self.start("-c", START + code, home) as process:
            while process.returncode is None:
                with suppress(psutil.Error):
                    family = [parent := psutil.Process(process.pid), *parent.children(True)]
                    memory = max(memory, *(each.memory_info().rss for each in family))
                most = max(most, size_of(home))
                with suppress(subprocess.TimeoutExpired):
                    process.wait(0.5)
        if process.returncode:
            sys.exit(f"{self.name} failed.")
        return Cost(time.perf_counter() - started, memory, most - before)


def copies(made: Path, versions: list[Version]) -> Iterator[tuple[Version, Path]]:
    def copy(source: str, target: str) -> None:
        (os.link if source.endswith(".parquet") else shutil.copy2)(source, target)

    for version in versions:
        shutil.rmtree(home := made.with_name(f"{made.name}-{version.name}"), ignore_errors=True)
        shutil.copytree(made, home, symlinks=True, copy_function=copy)
        yield version, home


def row(label: str, *cells: str) -> None:
    print(f"| {label} | {' | '.join(cells)} |", flush=True)


def marts_size(version: Version, home: Path) -> str:
    size = size_of(home / "warehouse.duckdb", home / "builds", home / "marts")
    return f"{size / int(version.do(COUNT, home)):.1f}"


def loop(folder: Path, versions: list[Version], _: int) -> None:
    """The whole command's seconds on the demo's lake, with a feature of a user's own."""
    if not (made := folder / "demo").exists():
        versions[0].seconds("demo", "--home", made)
    homes = dict(copies(made, versions))

    def edit(_: Version, home: Path, number: int) -> None:
        (home / "dbt/models/greed.sql").write_text(FEATURE.replace("LEAST", str(number + 2)))
        (home / "dbt/models/greed_features.sql").write_text(MEANS)

    def add(version: Version, home: Path, number: int) -> None:
        version.do(ADD.format(100 * number, 100, 50), home)

    changes: dict[str, Callable[[Version, Path, int], object]] = {
        "One feature model edited": edit,
        "Nothing to do": lambda *_: None,
        "100 games added": add,
    }
    for label, change in changes.items():
        seconds: dict[Version, list[float]] = {version: [] for version in homes}
        for number in range(1 + SHORT_ROUNDS):  # the first compiles and parses
            for version, home in homes.items():
                change(version, home, number)
                seconds[version].append(version.seconds("build", "--home", home))
        row(label, *(f"{statistics.median(each[1:]):.2f} s" for each in seconds.values()))
    row("The marts, bytes a move", *(marts_size(*each) for each in homes.items()))


def scale(folder: Path, versions: list[Version], moves: int) -> None:
    """dbt's part of `build`, on random Othello with a player for every ten games."""
    games = moves // 60
    if not (made := folder / f"lake-{moves}").exists():
        versions[0].do(ADD.format(0, games, games // 10) + JUDGE, made)

    def measured(version: Version, home: Path) -> dict[str, object]:
        found: dict[str, object] = {
            f"{moves:,} moves from nothing": version.cost(MARTS.format(False), home),
            "The marts, bytes a move": marts_size(version, home),
        }
        costs = []
        for number in range(ROUNDS):
            more = (games + number * (games // 100), games // 100, games // 10)
            version.do(ADD.format(*more) + JUDGE, home)
            costs.append(version.cost(MARTS.format(False), home))
        found["1% more"] = sorted(costs, key=lambda cost: cost.seconds)[ROUNDS // 2]
        found["Each time"] = ", ".join(f"{cost.seconds:.1f} s" for cost in costs)
        found["`check`"] = version.cost(CHECK, home)
        if moves <= 10**7:
            found["`--full`, with nothing new"] = version.cost(MARTS.format(True), home)
        shutil.rmtree(home)
        return found

    # One after the other, or each would find the system's file cache full of the other's marts.
    columns = [measured(*each) for each in copies(made, versions)]
    for label in columns[0]:
        row(label, *(str(column[label]) for column in columns))


STAGES = {each.__name__: each for each in (loop, scale)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("stages", nargs="*", metavar="STAGE", help=", ".join(STAGES))
    parser.add_argument("--against", type=Path, metavar="CHECKOUT")
    parser.add_argument("--moves", type=int, default=10**7, help="in the stage scale")
    parser.add_argument("--folder", type=Path, help="to keep the lakes in, for another run")
    given = parser.parse_args()
    if unknown := set(stages := given.stages or STAGES) - STAGES.keys():
        parser.error(f"there is no stage {unknown.pop()}")
    versions = [Version("this", ROOT, Path(sys.executable))]
    if other := given.against and given.against.resolve():
        versions.insert(0, Version("other", other, other / ".venv" / "bin" / "python"))
    row("Work", *(version.name for version in versions))
    row("---", *("---" for _ in versions))
    with tempfile.TemporaryDirectory() as passing:
        (folder := given.folder or Path(passing)).mkdir(exist_ok=True)
        for stage in stages:
            STAGES[stage](folder.resolve(), versions, given.moves)


if __name__ == "__main__":
    main()
