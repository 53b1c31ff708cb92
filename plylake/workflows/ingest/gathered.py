"""Following files in which a game has several rows, or whose games have to be sorted."""

from collections import Counter
from collections.abc import Collection

import polars as pl

from plylake.ingest.files import DataFile
from plylake.ingest.mapping.rows import FILE
from plylake.ingest.pieces import Place
from plylake.ingest.readers.base import POSITION
from plylake.warehouse.lake import Added, Replacing
from plylake.warehouse.rewriting import among
from plylake.workflows.ingest.following import Follower, game_digests, reject_keys
from plylake.workflows.ingest.tabulating import Tabled

MOST_PROVISIONAL = 10_000


class Gathered(Follower):
    """A game's rows may lie anywhere, so all the files are read unless none has changed.

    A stored game gives way only if the rows that it came from are still there. Otherwise its end
    alone would replace it once an older file had been archived.
    """

    def plan(self) -> None:
        self._ends: dict[DataFile, Place] = {}
        self._rejects: dict[DataFile, list[int]] = {file: [] for file in self._marked}
        self._total = Counter[str]()
        # These are by a file's name, which is all that a row knows, and which files may share.
        self._reached: dict[str, list[int]] = {}
        self._last: dict[str, tuple[int, dict[int, int]]] = {}  # a position, and its game's digest
        self._waiting: set[int] = set()  # games whose last row may have been half written
        if not self._replace and all(marked.is_done for marked in self._marked.values()):
            return self._leave_out(list(self._marked))
        for file, marked in self._marked.items():
            if not marked.earlier:
                continue
            self._reached.setdefault(file.name, []).append(marked.earlier.place.last)
            self._await(marked)
            if (games := marked.unconfirmed.pop("games", set())) and marked.has_grown:
                self._waiting |= games
                sizes = self._stored_rows(games)
                marked.unconfirmed["games"] = {game for game in games if sizes[game] <= 1}

    def _stored_rows(self, ids: Collection[int]) -> Counter[int]:
        """At least so many rows of a file went into each stored game."""
        stored, per = self._writer.stored_games(ids), self._stream.mapping.per
        rows = stored["moves"].drop_nulls("move_no") if per == "move" else stored[f"{per}s"]
        return Counter(rows["game_id"])

    def replacing(self, tabled: Tabled) -> Replacing:
        if self._replace or not self._reached:
            return Replacing(self._replace)
        nearest, furthest = (
            pl.col(FILE).replace_strict(
                {name: pick(places) for name, places in self._reached.items()},
                default=-1,
                return_dtype=pl.Int64,
            )
            for pick in (min, max)
        )
        games = tabled.records.group_by("id").agg(
            rows=pl.len(),
            known=(pl.col(POSITION) <= furthest).sum(),
            may_have_grown=(pl.col(POSITION) >= nearest).any(),
        )
        has_both = pl.col("may_have_grown") & (pl.col("known") > 0)
        games = games.filter(has_both | among(pl.col("id"), self._waiting))
        stored, keys = self._stored_rows(games["id"].to_list()), []
        for game, rows, known, _ in games.iter_rows():
            has_grown = self._stream.mapping.per != "game" and rows > stored[game] <= known
            if has_grown or (game in self._waiting and known >= stored[game] - 1):
                keys.append(game)
        return Replacing(keys=keys)

    def _note_last_rows(self, tabled: Tabled) -> None:
        last = tabled.records.filter(pl.col(POSITION) == pl.col(POSITION).max().over(FILE))
        found = game_digests(tabled.tables, set(last["id"]))
        for name, position, game in last.select(FILE, POSITION, "id").iter_rows():
            if position > self._last.get(name, (-1,))[0]:
                self._last[name] = position, {game: found[game]}

    def note(self, tabled: Tabled, added: Added) -> None:
        self._note_last_rows(tabled)
        for piece, receipt in enumerate(tabled.receipts):
            self._total += self._counts(tabled, added, piece)
            if receipt.file and receipt.place:
                self._ends[receipt.file] = receipt.place
        for file, marked in self._marked.items():
            self._confirm(marked, added)
            if len(tabled.rejects):
                rejects = [*self._rejects[file], *reject_keys(added, file)]
                self._rejects[file] = rejects[-MOST_PROVISIONAL:]

    def finish(self) -> None:
        for file, place in self._ends.items():
            # The counts are only ever used all together, so the first file has them all.
            self._marked[file].counts, self._total = self._total, Counter()
            position, games = self._last.get(file.name, (-1, {}))
            provisional = {"rejects": self._figures(self._rejects[file])}
            provisional["games"] = games if position == place.last else {}
            self._save(self._marked[file], place, Counter(), provisional)
