"""Following logs from one ingest to the next: what to pass over, and what to put right.

A bookmark in scratch/ only saves time. What decides the rows that are stored is in the lake.
"""

import logging
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from importlib.metadata import version

import polars as pl
from pydantic import BaseModel, ValidationError

from plylake.ingest.files import DataFile
from plylake.ingest.filters import Filters
from plylake.ingest.formats import format_of
from plylake.ingest.logs.identity import Entry, Log, Logbook, as_rows, status_of
from plylake.ingest.logs.marks import Marks, now
from plylake.ingest.mapping.rows import FILE
from plylake.ingest.pieces import Place
from plylake.ingest.readers.base import POSITION
from plylake.ingest.store.tabulating import Tabled
from plylake.ingest.stream import Directions, Stream, labels_of
from plylake.warehouse import ids
from plylake.warehouse.lake import Added, BatchWriter
from plylake.warehouse.rewriting import among

log = logging.getLogger(__name__)

MOST_SAMPLED = 2**26  # bytes of a file that is worth hashing for a run with --limit


class Tail(BaseModel):
    """What a log's last record gave. Cut short, its id or a name may even be that of another."""

    position: int
    digest: int  # the log's, when it ended there
    is_cut: bool = False  # the log has since gone on within that line
    games: dict[int, datetime] = {}  # with when each was stored
    figures: dict[str, dict[int, int]] = {}  # of other rows, by table and key


class Bookmark(BaseModel):
    log_id: int
    digest: int
    settings: int  # a digest of all else that decides what the records become
    place: Place
    before: dict[str, int]  # what a second reading would count before the last record
    at_last: dict[str, int]
    rejects: int  # that the log has in the lake


@dataclass
class _Followed:
    log: Log
    label: str
    note: str  # the name of its bookmark
    settings: int
    tail: Tail | None
    is_awaited: bool = False  # the tail is to be read again, and may have become something else
    unseen: dict[str, set[int]] = field(default_factory=dict)  # the tail's keys, by table
    old_rejects: dict[int, int] = field(
        default_factory=dict
    )  # positions by key, not yet seen again
    rejects: set[int] = field(default_factory=set)
    counts: Counter[str] = field(default_factory=Counter)
    end: Place | None = None
    given: Tail | None = None  # by its last record in this run


def _tail_of(entry: Entry | None) -> Tail | None:
    return Tail.model_validate_json(entry.tail) if entry and entry.tail else None


def _opens_a_record(file: DataFile) -> bool:
    """In JSON or PGN, so that a bad first record is not taken for the rest of another."""
    with file.open() as stream:
        return bool(re.match(rb'(\xef\xbb\xbf)?\s*(\{|\[\w+ ")', stream.read(100)))


class Follower:
    def __init__(
        self,
        writer: BatchWriter,
        stream: Stream,
        secret: bytes,
        filters: Filters,
        settings: object,
        *,
        is_dry: bool,
    ) -> None:
        self._writer, self._stream = writer, stream
        is_limited = bool(filters.limit or filters.skip)
        self._is_whole = not (is_dry or is_limited)  # so that bookmarks hold
        self._is_unfiltered = not (is_limited or filters.look_at_records or stream.mapping.where)
        self._book = Logbook(writer, stream.mapping, secret)
        self._entries: dict[int, Entry] = {}
        self.passed_over = Counter[str]()  # what a second reading would have counted
        followed = [each for each in stream.files if self._is_a_log(each, is_limited=is_limited)]
        self.logs = self._book.identify(followed)
        self._add_rotated([each.file for each in self.logs[: len(self.logs) - len(followed)]])
        self.marks = Marks(writer, [each.log_id for each in self.logs])
        self.labels, mapping = labels_of(stream.files), stream.mapping.model_dump_json()
        stream.directions = {file: Directions(label) for file, label in self.labels.items()}
        self._files: dict[str, _Followed] = {}
        release = version("plylake")
        for each in self.logs:
            label, joined = self.labels[each.file], stream.joined_to(each.file)
            stream.directions[each.file] = Directions(
                label, each.log_id, each.names, each.is_behind and self._may_end_early(each)
            )
            own = ids.digest(release, filters, settings, label, [status_of(x.path) for x in joined])
            note = f"bookmark {ids.digest(mapping, each.path_id)}"
            self._files[label] = _Followed(each, label, note, own, _tail_of(each.earlier))
        writer.before_commit.append(self._write_entries)

    def _is_resumable(self, file: DataFile) -> bool:
        return format_of(file, self._stream.mapping.format).resumable

    def _is_a_log(self, file: DataFile, *, is_limited: bool) -> bool:
        is_sampled = is_limited and file.path.stat().st_size > MOST_SAMPLED
        return self._stream.mapping.is_gathered or (self._is_resumable(file) and not is_sampled)

    def _add_rotated(self, files: list[DataFile]) -> None:
        self._stream.files = [*files, *self._stream.files]
        for file in files:
            log.warning(
                "%s is read too, since it completes a record that was half written.", file.name
            )

    def _write_entries(self) -> None:
        self._writer.write("logs", as_rows(self._entries.values()))
        self._entries = {}

    def _bookmark(self, own: _Followed) -> Bookmark | None:
        with suppress(ValidationError):  # there is none, or another release wrote it
            mark = Bookmark.model_validate_json(self._writer.index.note(own.note) or "")
            earlier = own.log.earlier.digest if own.log.earlier else own.log.content.digest
            if (mark.log_id, mark.digest, mark.settings) == (own.log.log_id, earlier, own.settings):
                # A reject that has left the lake may have been a game's first half.
                return mark if len(own.old_rejects) >= mark.rejects else None
        return None

    def _figures(self, keys: Collection[int]) -> dict[int, int]:
        return dict(self._writer.index.find(keys)["key", "figure"].iter_rows()) if keys else {}

    def _standing(self, tail: Tail) -> Tail:
        """Without what has been corrected since."""
        corrected = self.marks.corrected
        games = {x: at for x, at in tail.games.items() if corrected.get(x, at) <= at}
        figures = {
            x: dict(given.items() & self._figures(given).items())
            for x, given in tail.figures.items()
        }
        return tail.model_copy(update={"games": games, "figures": figures})

    def plan(self, *, replace: bool) -> None:
        """Tell the stream what it need not read."""
        rejects = self.marks.rejects
        rejects = rejects.filter(among(pl.col("key"), self._figures(rejects["key"].to_list())))
        by_log, done = defaultdict[int, dict[int, int]](dict), set()
        for log_id, position, key in rejects.iter_rows():
            by_log[log_id][key] = position
        for own in self._files.values():
            own.old_rejects, file = by_log[own.log.log_id], own.log.file
            mark = (
                self._bookmark(own)
                if self._is_whole and self._is_resumable(file) and not replace
                else None
            )
            if mark and mark.place.is_end and not own.log.has_grown:
                self.passed_over += Counter(mark.before) + Counter(mark.at_last)
                done.add(file)
                continue
            if mark and not self._stream.mapping.is_gathered:
                self._stream.starts[file] = mark.place
                own.counts.update(mark.before)
                self.passed_over.update(mark.before)
                own.rejects = {x for x, at in own.old_rejects.items() if at < mark.place.last}
                own.old_rejects = {
                    x: at for x, at in own.old_rejects.items() if x not in own.rejects
                }
            if own.tail:
                own.tail = tail = self._standing(own.tail)
                tail.is_cut |= own.log.was_cut
                own.is_awaited = tail.digest != own.log.content.digest
                own.unseen = {"games": set(tail.games)} | {
                    x: set(y) for x, y in tail.figures.items()
                }
        self._stream.files = [file for file in self._stream.files if file not in done]
        self._files = {x: own for x, own in self._files.items() if own.log.file not in done}

    @property
    def paths(self) -> dict[int, tuple[int, bool]]:
        known = {x: (each.path_id, each.is_ended) for x, each in self._book.latest.items()}
        return known | {each.log_id: (each.path_id, each.content.is_ended) for each in self.logs}

    @property
    def being_read(self) -> list[Log]:
        return [each.log for each in self._files.values()]

    @property
    def read_before(self) -> dict[str, int]:
        known = ((x, own.log.earlier, own.is_awaited) for x, own in self._files.items())
        return {label: entry.last - is_awaited for label, entry, is_awaited in known if entry}

    @property
    def awaited(self) -> dict[str, set[int]]:
        waiting = (own for own in self._files.values() if own.is_awaited)
        return {own.label: set().union(*own.unseen.values()) for own in waiting}

    @property
    def unended(self) -> set[int]:
        tails = (_tail_of(each) for each in self._book.latest.values() if not each.is_ended)
        return {game for tail in tails if tail for game in tail.games}

    def log_ids(self, labels: pl.Expr) -> pl.Expr:
        known = {x: own.log.log_id for x, own in self._files.items()}
        return labels.replace_strict(known, default=None, return_dtype=pl.Int64)

    def _in(self, labels: Iterable[str]) -> list[_Followed]:
        return [self._files[each] for each in labels if each in self._files]

    def _given(self, own: _Followed, place: Place, tabled: Tabled, added: Added) -> None:
        """Note what the file's last record has given."""
        is_last = (pl.col(POSITION) == place.last) & (pl.col(FILE) == own.label)
        records = tabled.records.with_columns(is_last=is_last, player_id="id")
        if not records["is_last"].any():
            return
        tail = own.given = own.given or Tail(position=place.last, digest=own.log.content.digest)
        earlier = (
            own.tail if own.tail and own.tail.position == place.last else Tail(position=0, digest=0)
        )
        if "games" in tabled.tables:
            games = set(records.filter("is_last", "is_chosen")["id"])
            own_games = games.intersection(added.fresh["games"]["game_id"])
            tail.games |= dict.fromkeys(
                own_games | earlier.games.keys() & set(records.filter("is_last")["id"]), now()
            )
            records = tabled.tables["seats"].select(
                "player_id", is_last=among(pl.col("game_id"), games)
            )
        for name in added.offered.keys() & {"ratings", "telemetry", "players"}:
            keys = ["player_id"] if name == "players" else ["player_id", "as_of"]
            sole = records.filter(pl.col("is_last").all().over(keys))
            rows = added.offered[name].join(sole, keys, "semi", nulls_equal=True)
            fresh = {*rows.join(added.fresh[name], keys, "semi", nulls_equal=True)["key"]}
            tail.figures[name] = self._figures(
                fresh | (earlier.figures.get(name, {}).keys() & rows["key"])
            )

    def _may_be_half(self, own: _Followed) -> bool:
        has_shares = self._stream.mapping.is_gathered and self._stream.mapping.per != "game"
        return not (own.log.is_copy or has_shares) and self._may_end_early(own.log)

    def _may_end_early(self, own: Log) -> bool:
        """A game in PGN has many lines."""
        form = format_of(own.file, self._stream.mapping.format)
        return form.resumable and (not own.content.is_ended or form.name == "pgn")

    def _count(
        self, tabled: Tabled, kept_out: pl.Expr, *tests: tuple[str, int]
    ) -> dict[str, Counter[str]]:
        """By file, what these records would count if they were read again."""
        kind = pl.when(kept_out).then(pl.lit("filtered")).otherwise(pl.lit("duplicates"))
        rows = pl.concat(
            [
                tabled.records.select("piece", file=FILE, position=POSITION, kind=kind),
                tabled.rejects.select("piece", "file", "position", kind=pl.lit("rejected")),
            ]
        )
        counts = defaultdict[str, Counter[str]](Counter)
        rows = rows.filter(**dict(tests)) if tests else rows
        for label, name, count in rows.group_by("file", "kind").len().iter_rows():
            counts[label][name] = count
        return counts

    def note(self, tabled: Tabled, added: Added, rejects: pl.DataFrame, kept_out: pl.Expr) -> None:
        """Take in a task that has been written. `rejects` have `file` and `key`."""
        for label, counts in self._count(tabled, kept_out).items():
            for own in self._in([label]):
                own.counts += counts
        for label, keys in rejects.group_by("file").agg("key").iter_rows():
            for own in self._in([label]):
                own.rejects.update(keys)
        for own in self._in(tabled.records[FILE].unique()):
            for name, keys in own.unseen.items():
                seen = (
                    added.offered[name]["key"] if name in added.offered and name != "games" else ()
                )
                keys.difference_update(
                    tabled.records.filter(**{FILE: own.label})["id"] if name == "games" else seen
                )
            if own.end and self._may_be_half(own):
                self._given(own, own.end, tabled, added)
        for piece, receipt in enumerate(tabled.receipts):
            for own in self._in([self.labels[receipt.file]] if receipt.file else ()):
                own.counts.update(filtered=receipt.filtered)
                if (place := receipt.place) is None:
                    continue
                if own.log.follows:
                    self._check_the_rest(own, rejects)
                own.end = place if place.is_end else None
                if own.end and self._may_be_half(own):
                    self._given(own, place, tabled, added)
                if self._stream.mapping.is_gathered:
                    self._enter(own, place)
                    continue
                at_last = self._count(tabled, kept_out, ("piece", piece), ("position", place.last))
                self._reach(own, place, at_last[own.label] or Counter(filtered=int(place.last > 0)))

    def _check_the_rest(self, own: _Followed, rejects: pl.DataFrame) -> None:
        """Of the log that had this file's path, and that ended within a line."""
        before, own.log.follows = own.log.follows, None
        if not (before and (tail := _tail_of(before))):
            return
        # It was truncated within the record.
        if len(rejects.filter(file=own.label, position=1)) and not _opens_a_record(own.log.file):
            tail = self._standing(tail)
            self._writer.drop("games", tail.games)
            for name, keys in tail.figures.items():
                self._writer.drop(name, keys)
            self._entries[before.log_id] = before._replace(tail=None, read_at=now())
        elif before.log_id not in (each.log_id for each in self.logs):
            log.warning(
                "%s has been replaced. Its last record, at %d, had no line end. If that was half "
                "written, ingest the file that it was moved to.",
                own.label,
                tail.position,
            )

    def _enter(self, own: _Followed, place: Place) -> None:
        earlier = own.log.earlier
        last = max(place.last, earlier.last if earlier else 0)
        tail = own.tail.model_dump_json() if own.tail else None
        entry, known = own.log.entry(last, tail), self._book.latest.get(own.log.log_id)
        if (
            last
            and not own.log.is_copy
            and (known and known._replace(read_at=entry.read_at)) != entry
        ):
            self._entries[entry.log_id] = self._book.latest[entry.log_id] = entry

    def _reach(self, own: _Followed, place: Place, at_last: Counter[str]) -> None:
        """All the file's records up to here have been written."""
        tail = own.tail
        if tail and own.is_awaited and (place.is_end or place.last > tail.position):
            # A whole record may be missing only because a filter does not want it this time.
            is_half = tail.is_cut or bool(
                own.log.earlier and own.log.earlier.is_ended and self._is_unfiltered
            )
            for name, keys in own.unseen.items() if is_half else ():
                self._writer.drop(name, keys)
            own.tail, own.is_awaited, own.unseen = None, False, {}
        if own.given and own.tail:  # read again by another mapping, it may have given other rows
            own.given.games = own.tail.games | own.given.games
            own.given.figures = {
                x: own.tail.figures.get(x, {}) | own.given.figures.get(x, {})
                for x in own.tail.figures | own.given.figures
            }
        own.tail = own.given or own.tail
        self._enter(own, place)
        if not self._is_whole:
            return
        passed = [x for x, at in own.old_rejects.items() if place.is_end or at <= place.last]
        self._writer.drop("rejects", set(passed) - own.rejects)
        for key in passed:
            del own.old_rejects[key]
        bookmark = Bookmark(
            log_id=own.log.log_id,
            digest=own.log.content.digest,
            settings=own.settings,
            place=place,
            before=own.counts - at_last,
            at_last=at_last,
            rejects=len(own.rejects),
        )
        self._writer.index.set_note(own.note, bookmark.model_dump_json())

    def finish(self) -> None:
        """Take in that all tasks have been written."""
        for own in self._files.values() if self._stream.mapping.is_gathered else ():
            if own.end:
                counts = self._stream.counts[own.label]
                own.counts["filtered"] += counts["sorted_out"]
                own.counts["duplicates"] += counts["read"] - own.counts.total()
                self._reach(own, own.end, Counter())
