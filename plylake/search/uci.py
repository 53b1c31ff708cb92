"""Talking to a chess engine, such as Stockfish, by the Universal Chess Interface."""

import atexit
import os
import re
import shutil
import subprocess
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache
from queue import Empty, SimpleQueue
from typing import NamedTuple

from plylake.support.errors import PlylakeError

SETTING = "PLYLAKE_UCI"
USUAL_PROGRAMS = ("stockfish", "/usr/games/stockfish")  # Debian's folder is often not on PATH
PATIENCE = 60  # seconds for one answer
# A small table is quick to clear, and clearing it makes each answer independent of the last.
_USUAL_OPTIONS = {"Threads": 1, "Hash": 1}

_OPTION = re.compile(r"option name (.+?) type ")
_LINE = re.compile(r" score (cp|mate) (-?[0-9]{1,9})\b(?! (?:lower|upper)bound)(?:.*? pv (\S+))?")
_RANK = re.compile(r" multipv ([0-9]{1,4})")


class Line(NamedTuple):
    """A move and its worth to the side that makes it. One of the two numbers is None."""

    move: str | None
    centipawns: int | None
    mate: int | None  # in so many moves; negative if the mover is mated


def find_program() -> str:
    if given := os.environ.get(SETTING):
        if path := shutil.which(given):
            return path
        raise PlylakeError(f"{SETTING} is {given!r}, which is not a program.")
    if path := next(filter(None, map(shutil.which, USUAL_PROGRAMS)), None):
        return path
    raise PlylakeError(
        "This needs a chess engine, and none was found. Install Stockfish (on Debian: apt install "
        f"stockfish), or set {SETTING} to any UCI engine."
    )


class Engine:
    """One process, for one thread at a time."""

    def __init__(self, program: str) -> None:
        self._program = program
        self._process = subprocess.Popen(
            [program],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
            errors="replace",
        )
        atexit.register(self._process.kill)
        greeting = self._ask("uci", "uciok")
        names = (line.removeprefix("id name ") for line in greeting if line.startswith("id name "))
        self.name = next(names, "unnamed").strip()
        self._known = {found[1] for line in greeting if (found := _OPTION.match(line))}
        self._set: dict[str, object] = {}

    def _ask(self, commands: str, last: str) -> list[str]:
        """The engine's lines, up to the one that starts with `last`."""
        assert self._process.stdin is not None and self._process.stdout is not None
        watchdog, lines = threading.Timer(PATIENCE, self._process.kill), []
        watchdog.start()
        try:
            with suppress(OSError):
                print(commands, file=self._process.stdin, flush=True)
                for line in self._process.stdout:
                    lines.append(line)
                    if line.startswith(last):
                        return lines
        finally:
            watchdog.cancel()
        self._process.kill()
        raise PlylakeError(
            f"{self._program} stopped, or gave no `{last}` within {PATIENCE} s. Check that it is "
            f"a UCI engine, or set {SETTING} to another."
        )

    def search(self, fen: str, depth: int, options: Mapping[str, object]) -> list[Line]:
        """The best lines, the best first. Options that the engine does not have are left out."""
        wanted = {**_USUAL_OPTIONS, **options}
        changes = [
            f"setoption name {name} value {value}"
            for name, value in wanted.items()
            if name in self._known and self._set.get(name) != value
        ]
        self._set |= wanted
        self._ask("\n".join([*changes, "ucinewgame", "isready"]), "readyok")
        *told, last = self._ask(f"position fen {fen}\ngo depth {depth}", "bestmove")
        lines = {}
        for text in told:
            if found := _LINE.search(text):
                rank = int(ranked[1]) if (ranked := _RANK.search(text)) else 1
                numbers = (int(found[2]), None) if found[1] == "cp" else (None, int(found[2]))
                lines[rank] = Line(found[3], *numbers)
        if 1 not in lines or len(words := last.split()) < 2:
            raise PlylakeError(f"{self._program} gave no score or no move for {fen}.")
        lines[1] = lines[1]._replace(move=words[1])
        return [lines[rank] for rank in sorted(lines)]


@cache
def _idle(program: str, role: str) -> SimpleQueue[Engine]:
    return SimpleQueue()


@contextmanager
def borrowed(program: str, role: str) -> Iterator[Engine]:
    """An engine that no other thread is using. Options set in one role never reach another."""
    try:
        engine = _idle(program, role).get_nowait()
    except Empty:
        engine = Engine(program)
    yield engine
    _idle(program, role).put(engine)
