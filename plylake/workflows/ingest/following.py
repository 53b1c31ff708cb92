"""Following files from one ingest to the next: what to pass over, correct and bookmark.

A log may be read while a game is half written. What that game gave is provisional: when the file
has grown, it is read again and takes the place of what was stored.
"""

from collections import Counter
from collections.abc import Mapping

import polars as pl

from plylake.ingest.files import DataFile
from plylake.ingest.mapping.rows import FILE
from plylake.ingest.pieces import Place
from plylake.ingest.readers.base import POSITION
from plylake.ingest.stream import Stream
from plylake.warehouse.lake import Added, BatchWriter, Replacing
from plylake.warehouse.rewriting import among
from plylake.workflows.ingest.bookmarks import Bookmark, Marked
from plylake.workflows.ingest.intake import banned
from plylake.workflows.ingest.tabulating import Tabled

MOST_PROVISIONAL = 10_000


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

    def _confirm(self, marked: Marked, added: Added) -> None:
        for name in marked.unconfirmed.keys() & added.offered.keys():
            marked.unconfirmed[name].difference_update(added.offered[name]["key"])

    def _save(
        self, marked: Marked, place: Place, at_last: Counter[str], provisional: dict[str, list[int]]
    ) -> None:
        # With other filters, a row may be missing only because it is not wanted this time.
        for name, keys in marked.unconfirmed.items() if marked.is_alike else ():
            self._writer.drop(name, keys)
        marked.unconfirmed = {}
        bookmark = Bookmark(
            content=marked.content,
            settings=marked.settings,
            place=place,
            before=marked.counts - at_last,
            at_last=at_last,
            provisional=provisional,
        )
        self._writer.index.set_note(marked.name, bookmark.model_dump_json())


def _reject_keys(added: Added, file: DataFile, *tests: pl.Expr) -> list[int]:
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
                marked.unconfirmed = {name: set(keys) for name, keys in earlier.provisional.items()}
            if marked.is_alike and not self._replace:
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

    def _provisional(self, tabled: Tabled, added: Added, piece: int) -> dict[str, list[int]]:
        """The last record's rows, unless what is stored under their keys came from elsewhere."""
        file, place = tabled.receipts[piece].file, tabled.receipts[piece].place
        assert file and place
        ids = set(tabled.records.filter(pl.col(POSITION) == place.last, piece=piece)["id"])
        keys = {"rejects": _reject_keys(added, file, pl.col("position") == place.last)}
        if "games" in tabled.tables:
            own = ids.intersection(added.fresh["games"]["game_id"]) - added.differing
            keys["games"] = [*own, *self._writer.same_games(tabled.tables, ids - own)]
        elif tabled.tables:
            last = tabled.records.filter(pl.col(POSITION) == place.last, piece=piece)
            for name in ("ratings", "telemetry"):
                rows = added.offered[name].filter(~among(pl.col("key"), added.differing))
                rows = rows.join(
                    last,
                    None,
                    "semi",
                    left_on=["player_id", "as_of"],
                    right_on=["id", "as_of"],
                    nulls_equal=True,
                )
                keys[name] = rows["key"].to_list()
        return keys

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


class Gathered(Follower):
    """A game's rows may lie anywhere, so all the files are read unless none has changed."""

    def plan(self) -> None:
        self._ends: dict[DataFile, Place] = {}
        self._rejects: dict[DataFile, list[int]] = {file: [] for file in self._marked}
        self._total = Counter[str]()
        if not self._replace and all(marked.is_done for marked in self._marked.values()):
            self._leave_out(list(self._marked))
        self._reached: dict[str, int] = {}
        for file, marked in self._marked.items():
            if marked.earlier:
                marked.unconfirmed = {
                    name: set(keys) for name, keys in marked.earlier.provisional.items()
                }
                # The last row of a file that has grown may itself have grown.
                self._reached[file.name] = marked.earlier.place.last + (not marked.has_grown)

    def replacing(self, tabled: Tabled) -> Replacing:
        """Games with rows that were read before, and rows that were not."""
        reached = pl.col(FILE).replace_strict(self._reached, default=None, return_dtype=pl.Int64)
        is_new = (pl.col(POSITION) >= reached).fill_null(True)
        was_read = (pl.col(POSITION) <= reached).fill_null(False)
        grown = (
            tabled.records.group_by("id").agg(grown=is_new.any() & was_read.any()).filter("grown")
        )
        return Replacing(self._replace, if_no_shorter=grown["id"].to_list())

    def note(self, tabled: Tabled, added: Added) -> None:
        for piece, receipt in enumerate(tabled.receipts):
            self._total += self._counts(tabled, added, piece)
            if receipt.file and receipt.place:
                self._ends[receipt.file] = receipt.place
        for file, marked in self._marked.items() if len(tabled.rejects) else ():
            self._confirm(marked, added)
            self._rejects[file] = [*self._rejects[file], *_reject_keys(added, file)][
                -MOST_PROVISIONAL:
            ]

    def finish(self) -> None:
        for file, place in self._ends.items():
            # The counts are only ever used all together, so the first file has them all.
            self._marked[file].counts, self._total = self._total, Counter()
            self._save(self._marked[file], place, Counter(), {"rejects": self._rejects[file]})
