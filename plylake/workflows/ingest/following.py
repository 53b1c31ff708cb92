"""Following files from one ingest to the next: what to pass over, correct and bookmark.

A log may be read while a game is half written. What that game gave is provisional: when the file
has grown, it is read again and takes the place of what was stored, unless that has been corrected.
"""

import os
from collections import Counter
from collections.abc import Collection, Mapping

import polars as pl

from plylake.ingest.files import DataFile
from plylake.ingest.pieces import Place
from plylake.ingest.readers.base import POSITION
from plylake.ingest.stream import Stream
from plylake.warehouse.lake import Added, BatchWriter, Replacing
from plylake.warehouse.rewriting import among, digests
from plylake.workflows.ingest.bookmarks import Bookmark, Marked, Provisional
from plylake.workflows.ingest.intake import banned
from plylake.workflows.ingest.tabulating import Tabled


def game_digests(tables: Mapping[str, pl.DataFrame], ids: Collection[int]) -> dict[int, int]:
    return dict(digests(tables, ids).iter_rows()) if ids else {}


class Follower:
    """This one keeps no bookmarks."""

    def __init__(
        self, writer: BatchWriter, stream: Stream, marked: Mapping[DataFile, Marked], replace: bool
    ) -> None:
        self._writer, self._stream, self._marked, self._replace = writer, stream, marked, replace
        self.passed_over = Counter[str]()  # what a second reading would have counted

    def plan(self) -> None:
        """Tell the stream what it need not read."""

    def replacing(self, tabled: Tabled) -> Replacing:
        return Replacing(self._replace)

    def note(self, tabled: Tabled, added: Added) -> None:
        """Take in a task that has been written."""

    def finish(self) -> None:
        """Take in that all have been."""

    def _leave_out(self, files: list[DataFile]) -> None:
        for marked in (self._marked[file] for file in files):
            assert marked.earlier
            self.passed_over += Counter(marked.earlier.before) + Counter(marked.earlier.at_last)
        done = set(files)
        self._stream.files = [file for file in self._stream.files if file not in done]

    def _counts(
        self, tabled: Tabled, added: Added, piece: int, last: int | None = None
    ) -> Counter[str]:
        """What a piece, or its last record, would count as if it were read again."""
        records, rejects = tabled.records.filter(piece=piece), tabled.rejects.filter(piece=piece)
        receipt, is_banned = tabled.receipts[piece], banned(self._writer, tabled, added)
        counts = Counter(filtered=receipt.filtered, duplicates=receipt.duplicates)
        if last is not None:
            records, rejects = (
                records.filter(pl.col(POSITION) == last),
                rejects.filter(position=last),
            )
            counts = Counter(filtered=int(records.is_empty() and rejects.is_empty() and last > 0))
        kept_out = len(records.filter(is_banned))
        return counts + Counter(
            duplicates=len(records) - kept_out, filtered=kept_out, rejected=len(rejects)
        )

    def _await(self, marked: Marked) -> None:
        """Note the file's provisional rows that are still as it gave them."""
        for name, given in marked.earlier.provisional.items() if marked.earlier else ():
            if not given:
                continue
            if name == "games":
                stored = game_digests(self._writer.stored_games(given), given)
            else:
                stored = self._figures(given)
            marked.unconfirmed[name] = {key for key, _ in given.items() & stored.items()}

    def _figures(self, keys: Collection[int]) -> dict[int, int]:
        if not keys:
            return {}
        return dict(self._writer.index.find(keys).select("key", "figure").iter_rows())

    def _confirm(self, marked: Marked, added: Added) -> None:
        for name in marked.unconfirmed.keys() & added.offered.keys():
            marked.unconfirmed[name].difference_update(added.offered[name]["key"])

    def _save(
        self,
        marked: Marked,
        place: Place,
        at_last: Counter[str],
        provisional: Provisional,
        incomplete: frozenset[int] = frozenset(),
    ) -> None:
        # With other filters, a row may be missing only because it is not wanted this time.
        for name, keys in marked.unconfirmed.items() if marked.is_alike else ():
            self._writer.drop(name, keys)
        marked.unconfirmed = {}
        bookmark = Bookmark(
            path=os.fsencode(marked.path).decode(errors="replace"),
            content=marked.content,
            settings=marked.settings,
            company=marked.company,
            place=place,
            before=marked.counts - at_last,
            at_last=at_last,
            provisional=provisional,
            incomplete=incomplete,
        )
        for name in marked.names:
            self._writer.index.set_note(name, bookmark.model_dump_json())


def reject_keys(added: Added, file: DataFile, *tests: pl.Expr) -> list[int]:
    return added.offered["rejects"].filter(*tests, file=file.name)["key"].to_list()


class InOrder(Follower):
    """A record is a whole game or player, so only a file's last one can be unfinished."""

    def plan(self) -> None:
        if not self._replace:
            self._leave_out([file for file, marked in self._marked.items() if marked.is_done])
        for file in self._marked.keys() & self._stream.files:
            if (earlier := (marked := self._marked[file]).earlier) is None:
                continue
            if marked.has_grown:
                self._await(marked)
            if marked.can_read_on and not self._replace:
                self._stream.starts[file] = earlier.place
                marked.counts.update(earlier.before)
                self.passed_over.update(earlier.before)

    def _files_in(self, tabled: Tabled) -> list[Marked]:
        files = dict.fromkeys(receipt.file for receipt in tabled.receipts)
        return [self._marked[file] for file in files if file]

    def replacing(self, tabled: Tabled) -> Replacing:
        waiting = (
            keys for marked in self._files_in(tabled) for keys in marked.unconfirmed.values()
        )
        return Replacing(self._replace, set().union(*waiting))

    def _provisional(self, tabled: Tabled, added: Added, piece: int) -> Provisional:
        """What the last record gave. Cut short, its id or name may be that of another."""
        file, place = tabled.receipts[piece].file, tabled.receipts[piece].place
        assert file and place
        rejects = reject_keys(added, file, pl.col("position") == place.last)
        provisional = {"rejects": self._figures(rejects)}
        if not tabled.tables:
            return provisional
        is_last = (pl.col(POSITION) == place.last) & (pl.col("piece") == piece)
        records = tabled.records.with_columns(is_last=is_last, player_id="id")
        if "games" in tabled.tables:
            ids = set(records.filter(pl.col("is_last").all().over("id"))["id"])
            provisional["games"] = game_digests(tabled.tables, ids)
            is_last = among(pl.col("game_id"), ids)
            records = tabled.tables["seats"].select("player_id", is_last=is_last)
        earlier = self._marked[file].earlier
        for name in added.offered.keys() & {"ratings", "telemetry", "players"}:
            keys = ["player_id"] if name == "players" else ["player_id", "as_of"]
            sole = records.filter(pl.col("is_last").all().over(keys))
            rows = added.offered[name].join(sole, keys, "semi", nulls_equal=True)
            own = {*rows.join(added.fresh[name], keys, "semi", nulls_equal=True)["key"]}
            given = earlier.provisional.get(name, {}) if earlier else {}
            uncorrected = self._figures(given.keys() & rows["key"]).items() & given.items()
            provisional[name] = dict(uncorrected) | self._figures(own)
        return provisional

    def note(self, tabled: Tabled, added: Added) -> None:
        for marked in self._files_in(tabled):
            self._confirm(marked, added)
        for piece, receipt in enumerate(tabled.receipts):
            assert receipt.file
            marked = self._marked[receipt.file]
            marked.counts += self._counts(tabled, added, piece)
            place, reached = receipt.place, marked.earlier.place.last if marked.earlier else 0
            if place and (place.is_end or place.last >= reached):
                at_last = self._counts(tabled, added, piece, place.last)
                # Only the end of a file can be half written.
                provisional = self._provisional(tabled, added, piece) if place.is_end else {}
                self._save(marked, place, at_last, provisional)
