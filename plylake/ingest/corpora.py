"""The built-in corpora, and finding their files."""

import tempfile
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from plylake.games.interface import Game
from plylake.games.records import GameRecords, RatingRecords
from plylake.ingest import wof, wthor
from plylake.ingest.text import first_lines
from plylake.ingest.transcripts import read_transcripts
from plylake.support.errors import PlylakeError


@dataclass(frozen=True)
class Corpus:
    name: str
    game: str
    namespace: str  # corpora that share one mean the same player by the same name
    kind: str  # what one of its files is, for messages
    suffix: str  # of its files in a folder
    recognises: Callable[[Path], bool]
    read: Callable[[Path], GameRecords | RatingRecords]
    companions: tuple[str, ...] = ()  # files that the reader finds for itself
    # The games on which published figures are scored. Others may have been used for tuning.
    scored: tuple[date, date] | None = None

    def search(self, folder: Path) -> list[Path]:
        """The files under a folder that should be this corpus's, whether or not they are sound."""
        named = [
            path
            for path in sorted(folder.rglob("*"))
            if path.suffix.lower() == self.suffix and path.is_file() and path.name[0] != "."
        ]
        # A .txt file could be anything, so there the content has to decide.
        return [path for path in named if self.suffix != ".txt" or self.recognises(path)]

    def files(self, paths: Iterable[Path]) -> list[Path]:
        """The files to read. All are checked first, so a wrong one is refused before any work."""
        found = []
        for path in paths:
            if path.is_dir():
                if not (inside := self.search(path)):
                    raise PlylakeError(f"Nothing under {path} is {self.kind}.")
                found += inside
            elif not path.exists():
                raise PlylakeError(f"{path} does not exist.")
            elif path.name.upper() not in self.companions:
                found.append(path)
        if not found:
            raise PlylakeError(f"None of the files given is {self.kind}.")
        for path in found:
            if not self.recognises(path):
                raise PlylakeError(f"{path} is not {self.kind}.")
        return found


CORPORA = {
    corpus.name: corpus
    for corpus in (
        Corpus(
            name="wthor",
            game="othello",
            namespace="wof",
            kind="a WTHOR file of games (.wtb)",
            suffix=".wtb",
            recognises=wthor.is_wthor,
            read=wthor.read_wthor,
            companions=(wthor.PLAYERS_FILE, wthor.TOURNAMENTS_FILE),
            scored=(date(2017, 1, 1), date(2023, 12, 31)),
        ),
        Corpus(
            name="wof",
            game="othello",
            namespace="wof",
            kind="a World Othello Federation rating list",
            suffix=".txt",
            recognises=wof.is_wof,
            read=wof.read_wof,
        ),
    )
}


def get_corpus(name: str) -> Corpus:
    if name not in CORPORA:
        raise PlylakeError(
            f"There is no corpus called {name!r}. Choose from: {', '.join(CORPORA)}."
        )
    return CORPORA[name]


def read_games(game: Game, path: Path) -> GameRecords:
    """Read a file in any format that a corpus of this game has, or as one game a line."""
    if path.is_fifo():  # a pipe can be read only once
        with tempfile.TemporaryDirectory() as folder:
            (copy := Path(folder) / path.name).write_bytes(path.read_bytes())
            return read_games(game, copy)
    if not path.is_file():
        raise PlylakeError(f"{path} is not a file." if path.exists() else f"{path} does not exist.")
    for corpus in CORPORA.values():
        if corpus.game == game.name and corpus.recognises(path):
            if not isinstance(records := corpus.read(path), GameRecords):
                raise PlylakeError(f"{path} is {corpus.kind}, which has no games.")
            return records
    if not first_lines(path):
        raise PlylakeError(f"{path} is neither text nor a known format of {game.name} games.")
    return read_transcripts(game, path)
