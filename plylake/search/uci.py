"""Talking to a chess engine, such as Stockfish, by the Universal Chess Interface."""

import atexit
import os
import re
import shutil
import subprocess
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache
from queue import Empty, SimpleQueue
from time import monotonic
from typing import NamedTuple

from plylake.support.errors import PlylakeError

SETTING = "PLYLAKE_UCI"
USUAL_PROGRAMS = ("stockfish", "/usr/games/stockfish")  # Debian's folder is often not on PATH
PATIENCE = 60  # seconds for an answer that takes no thought
LONGEST_SEARCH = 3600  # seconds, for an engine that takes no notice of the depth
# A small table is quick to clear, and clearing it makes each answer independent of the last.
_USUAL_OPTIONS = {"Threads": 1, "Hash": 1, "OwnBook": "false"}

_OPTION = re.compile(r"option name (.+?) type ")
_SCORE = re.compile(r" score (?:\w+bound )?(cp|mate) ([-+]?[0-9]{1,9})\b")
_BOUND = re.compile(r" (?:lower|upper)bound\b")
_MOVE = re.compile(r" pv (\S+)")
_RANK = re.compile(r" multipv ([0-9]{1,4})")


class Line(NamedTuple):
    """A move and its worth to the side that makes it. One of the two numbers is None."""

    move: str | None
    centipawns: int | None
    mate: int | None  # in so many moves; negative if the mover is mated


def _best_lines(told: Iterable[str]) -> dict[int, Line]:
    """The last score of each rank. A bound counts only where no exact score was given."""
    exact: dict[int, Line] = {}
    bounds: dict[int, Line] = {}
    for text in told:
        text = text.partition(" string ")[0]  # what follows is free text
        if text.startswith("info ") and (score := _SCORE.search(text)):
            rank = int(found[1]) if (found := _RANK.search(text)) else 1
            move = found[1] if (found := _MOVE.search(text)) else None
            numbers = (int(score[2]), None) if score[1] == "cp" else (None, int(score[2]))
            (bounds if _BOUND.search(text) else exact)[rank] = Line(move, *numbers)
    return bounds | exact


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
        self._heard: SimpleQueue[str | None] = SimpleQueue()
        threading.Thread(target=self._listen, daemon=True).start()
        greeting = self._ask("uci", "uciok", PATIENCE)
        names = (line.removeprefix("id name ") for line in greeting if line.startswith("id name "))
        self.name = next(names, "unnamed")
        self._known = {found[1] for line in greeting if (found := _OPTION.match(line))}
        self._set: dict[str, object] = {}

    def _listen(self) -> None:
        for line in self._process.stdout or ():
            self._heard.put(" ".join(line.split()))  # UCI allows any white space between words
        self._heard.put(None)

    def _send(self, commands: str) -> None:
        with suppress(OSError):  # it has stopped, which the listener will hear
            print(commands, file=self._process.stdin, flush=True)

    def _next_line(self, deadline: float) -> str | None:
        """None if the engine has stopped or hangs. One that is only thinking answers `isready`."""
        for _ in range(2):
            if (seconds := min(PATIENCE, deadline - monotonic())) > 0:
                with suppress(Empty):
                    return self._heard.get(timeout=seconds)
                self._send("isready")
        return None

    def _ask(self, commands: str, last: str, seconds: float) -> list[str]:
        """The engine's lines, up to the one whose first word is `last`."""
        self._send(commands)
        lines, deadline = [], monotonic() + seconds
        while (line := self._next_line(deadline)) is not None:
            lines.append(line)
            if line.partition(" ")[0] == last:
                return lines
        self._process.kill()
        raise PlylakeError(
            f"{self._program} stopped, or gave no `{last}` in time. Check that it is a UCI engine, "
            f"or set {SETTING} to another."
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
        self._ask("\n".join([*changes, "ucinewgame", "isready"]), "readyok", PATIENCE)
        *told, last = self._ask(f"position fen {fen}\ngo depth {depth}", "bestmove", LONGEST_SEARCH)
        lines = _best_lines(told)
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


# From 15.1 on, Stockfish scales its scores so that 100 centipawns win half of its own games.
_SCALED_STOCKFISH = re.compile(r"-stockfish-(15\.1|1[6-9]|[2-9][0-9]|dev)\b.*(?=-)")


def are_comparable(version: str | None, other: str | None) -> bool:
    """Whether a model that learnt from one judge's losses can read the other's."""
    return len({_SCALED_STOCKFISH.sub("-stockfish", each or "") for each in (version, other)}) == 1
