"""Following files in which a game has several rows, or whose games have to be sorted."""

from collections import Counter
from collections.abc import Mapping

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
        self._reached: dict[str, int] = {}
        self._grown_from: dict[str, int] = {}
        self._last: dict[tuple[str, int], dict[int, int]] = {}  # by a file's end, its game's digest
        self._ended: set[int] = set()  # the games of the files' last rows, as they were
        self._waiting: set[int] = set()  # of those, the ones that may have been half written
        self._were_incomplete, self._incomplete = set[int](), set[int]()
        if not self._replace and all(marked.is_done for marked in self._marked.values()):
            return self._leave_out(list(self._marked))
        for file, marked in self._marked.items():
            last = marked.earlier.place.last if marked.earlier else -1
            self._reached[file.name] = max(last, self._reached.get(file.name, last))
            if marked.has_grown or not marked.earlier:
                self._grown_from[file.name] = min(last, self._grown_from.get(file.name, last))
            if not marked.earlier:
                continue
            self._were_incomplete |= marked.earlier.incomplete
            self._ended.update(marked.earlier.provisional.get("games", ()))
            self._await(marked)
            if (games := marked.unconfirmed.pop("games", set())) and marked.has_grown:
                self._waiting |= games
                sizes = self._sizes(self._writer.stored_games(games))
                marked.unconfirmed["games"] = {game for game in games if sizes[game] <= 1}

    def _sizes(self, stored: Mapping[str, pl.DataFrame]) -> Counter[int]:
        """At least so many rows of a file went into each stored game."""
        per = self._stream.mapping.per
        rows = stored["moves"].drop_nulls("move_no") if per == "move" else stored[f"{per}s"]
        return Counter(rows["game_id"])

    def _touched(self, tabled: Tabled) -> pl.DataFrame:
        """The games that may have changed, with their `rows`, and how many of those are `known`."""
        reached, grown_from = (
            pl.col(FILE).replace_strict(places, default=None, return_dtype=pl.Int64)
            for places in (self._reached, self._grown_from)
        )
        position, game = pl.col(POSITION), pl.col("id")
        games = tabled.records.group_by("id").agg(
            rows=pl.len(),
            known=(position <= reached).sum(),
            has_old_end=(position == grown_from).any(),
            has_new=(position > grown_from).any(),
        )
        # A row that was half written may have been refused, or have gone to another game.
        has_gained = pl.col("has_new") | (pl.col("has_old_end") & ~among(game, self._ended))
        return games.filter(has_gained | among(game, self._waiting))

    def replacing(self, tabled: Tabled) -> Replacing:
        if self._replace or not tabled.tables:
            return Replacing(self._replace)
        games = self._touched(tabled)
        stored = self._writer.stored_games(games["id"].to_list())
        sizes, keys, lacking = self._sizes(stored), set(), set()
        games = games.filter(among(pl.col("id"), stored["games"]["game_id"].to_list()))
        for game, rows, known, has_old_end, _ in games.iter_rows():
            is_waiting = game in self._waiting
            # A half-written row may turn out to belong to another game.
            if known < sizes[game] - (is_waiting and not has_old_end):
                lacking.add(game)
            elif is_waiting or (rows > sizes[game] and self._stream.mapping.per != "game"):
                keys.add(game)
        offered, before = (game_digests(each, lacking) for each in (tabled.tables, stored))
        self._incomplete.update(game for game in lacking if offered[game] != before[game])
        self._incomplete.update(self._were_incomplete.intersection(tabled.records["id"]))
        return Replacing(keys=keys - self._incomplete)

    def _note_last_rows(self, tabled: Tabled) -> None:
        ends = {(file.name, place.last) for file, place in self._ends.items()}
        near = tabled.records.filter(among(pl.col(POSITION), {last for _, last in ends}))
        last = [row for row in near.select(FILE, POSITION, "id").iter_rows() if row[:2] in ends]
        found = game_digests(tabled.tables, {game for *_, game in last})
        for name, position, game in last:
            self._last.setdefault((name, position), {})[game] = found[game]

    def note(self, tabled: Tabled, added: Added) -> None:
        for piece, receipt in enumerate(tabled.receipts):
            self._total += self._counts(tabled, added, piece)
            if receipt.file and receipt.place:
                self._ends[receipt.file] = receipt.place
        self._note_last_rows(tabled)
        for file, marked in self._marked.items():
            self._confirm(marked, added)
            if len(tabled.rejects):
                rejects = [*self._rejects[file], *reject_keys(added, file)]
                self._rejects[file] = rejects[-MOST_PROVISIONAL:]

    def finish(self) -> None:
        for file, place in self._ends.items():
            # The counts are only ever used all together, so the first file has them all.
            self._marked[file].counts, self._total = self._total, Counter()
            provisional = {"rejects": self._figures(self._rejects[file])}
            provisional["games"] = self._last.get((file.name, place.last), {})
            incomplete = frozenset(self._incomplete)
            self._save(self._marked[file], place, Counter(), provisional, incomplete)
