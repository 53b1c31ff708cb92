"""What to pass over in the logs that an earlier ingest read, and what to put right.

A bookmark in scratch/ only saves time. What decides the rows that are stored is in the lake.
"""

import dataclasses
import logging
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from importlib.metadata import version

import polars as pl
from pydantic import BaseModel, ValidationError

from plylake.ingest.file_reader import Place, Plan
from plylake.ingest.files import DataFile
from plylake.ingest.filters import Filters
from plylake.ingest.formats import format_of
from plylake.ingest.logs.logbook import Log, Logbook
from plylake.ingest.logs.marks import Marks, Tail, figures_of, now
from plylake.ingest.mapping.spec import FILE
from plylake.ingest.pieces import OUTCOME, Tabled
from plylake.ingest.readers.base import POSITION
from plylake.ingest.stream import Stream
from plylake.support.files import stamp_of
from plylake.support.runs import runs_of
from plylake.warehouse import ids
from plylake.warehouse.schema import TableName
from plylake.warehouse.writers import Added

log = logging.getLogger(__name__)

MOST_SAMPLED = 2**26  # bytes of a file that is worth hashing for a run with --limit


class Bookmark(BaseModel):
    state: int  # a digest of the log's content, and of all else that decides what it becomes
    place: Place
    before: dict[str, int]  # what a second reading would count before the last record
    at_last: dict[str, int]
    rejects: int  # that the log has in the lake


@dataclass
class _Progress:
    """One log's, in this run."""

    log: Log
    plan: Plan
    note: str  # the name of its bookmark
    settings: int
    old_rejects: dict[int, int]  # their positions by key, until they are passed
    may_be_half: bool  # its last record
    tail: Tail | None  # of its last record as it was
    new_tail: Tail | None = None
    unseen: dict[TableName, set[int]] = field(default_factory=dict)  # the tail's keys, by table
    rejects: set[int] = field(default_factory=set)
    counts: Counter[str] = field(default_factory=Counter)
    at_last: Counter[str] = field(default_factory=Counter)
    end: Place | None = None

    @property
    def is_awaited(self) -> bool:
        """Whether the tail's record is to be read again, and may have become something else."""
        return self.tail is not None and self.tail.digest != self.log.content.digest

    def state(self, digest: int) -> int:
        return ids.digest(self.log.log_id, digest, self.settings)


def _label(plans: Sequence[Plan]) -> None:
    """Put before each file's name as many of its folders as tell it from the others."""
    folders = {plan: plan.file.path.resolve().parents for plan in plans}
    for depth in range(max(map(len, folders.values()), default=0)):
        counts = Counter(plan.label for plan in plans)
        for plan in (each for each in plans if counts[each.label] > 1):
            for folder in folders[plan][depth : depth + 1]:
                plan.label = f"{DataFile(folder).name}/{plan.label}"


def _opens_a_record(file: DataFile) -> bool:
    """In JSON or PGN, so that a bad first record is not taken for the rest of another."""
    with file.open() as stream:
        return bool(re.match(rb'(\xef\xbb\xbf)?\s*(\{|\[\w+ ")', stream.read(100)))


class Follower:
    """It changes the stream's plans, and must then be told of each task that is written."""

    def __init__(
        self, stream: Stream, book: Logbook, filters: Filters, settings: object, *, is_dry: bool
    ) -> None:
        """`settings` are whatever else decides what the records become."""
        self.stream, self.mapping = stream, stream.mapping
        self.book, self.writer = book, book.writer
        self._filters, self._settings = filters, (version("plylake"), repr(filters), settings)
        self._as_json = stream.mapping.model_dump_json()
        self._is_whole = not (is_dry or filters.is_counting)  # so that bookmarks hold
        plans = {plan.file: plan for plan in stream.plans}
        logs = book.identify([file for file in plans if self._is_a_log(file)])
        rotated = {x.file: Plan(x.file, x.file.name) for x in logs if x.file not in plans}
        for file in rotated:
            log.warning("%s is read too, since it completes a half-written record.", file.name)
        plans = rotated | plans
        stream.plans = list(plans.values())
        _label(stream.plans)
        self.labels = [plan.label for plan in stream.plans]
        self.marks = Marks(self.writer, [each.log_id for each in logs])
        self.logs = {plans[each.file].label: self._begin(each, plans[each.file]) for each in logs}
        self.passed_over = Counter[str]()  # what a second reading would have counted
        self.read_before: dict[str, int] = {}  # by label, the last position that was whole
        tails = (each.tail_record for each in book.latest.values() if not each.is_ended)
        self.unended = {game for tail in tails if tail for game in tail.games}

    def _is_resumable(self, file: DataFile) -> bool:
        return format_of(file, self.mapping.format).resumable

    def _is_a_log(self, file: DataFile) -> bool:
        is_sampled = self._filters.is_counting and file.path.stat().st_size > MOST_SAMPLED
        return self.mapping.is_gathered or (self._is_resumable(file) and not is_sampled)

    def _begin(self, own: Log, plan: Plan) -> _Progress:
        form = format_of(own.file, self.mapping.format)
        # A game in PGN has many lines, so it may be unfinished at the end of one.
        may_end_early = form.resumable and (not own.content.is_ended or form.name == "pgn")
        plan.log_id, plan.names = own.log_id, own.names
        plan.is_behind = own.is_behind and may_end_early
        joined = [stamp_of(x.path) for y in self.stream.lookups for x in y.files_for(own.file)]
        rejects = self.marks.reject_positions.get(own.log_id, {})
        return _Progress(
            own,
            plan,
            note=f"bookmark {ids.digest(self._as_json, own.path_id)}",
            settings=ids.digest(self._settings, plan.label, joined),
            old_rejects={key: rejects[key] for key in figures_of(self.writer, rejects)},
            may_be_half=may_end_early and not (own.is_copy or self.mapping.is_split),
            tail=own.earlier.tail_record if own.earlier else None,
        )

    def _bookmark(self, own: _Progress) -> Bookmark | None:
        with suppress(ValidationError):  # there is none, or another release wrote it
            mark = Bookmark.model_validate_json(self.writer.index.note(own.note) or "")
            is_current = mark.state == own.state((own.log.earlier or own.log.content).digest)
            # A reject that has left the lake may have been a game's first half.
            return mark if is_current and len(own.old_rejects) >= mark.rejects else None
        return None

    def resume(self, *, replace: bool) -> None:
        """Tell the stream what it need not read."""
        done = set()
        for label, own in list(self.logs.items()):
            may_resume = self._is_whole and self._is_resumable(own.log.file) and not replace
            mark = self._bookmark(own) if may_resume else None
            if mark and mark.place.is_end and not own.log.has_grown:
                self.passed_over += Counter(mark.before) + Counter(mark.at_last)
                done.add(self.logs.pop(label).plan)
                continue
            if mark and not self.mapping.is_gathered:
                own.plan.start = dataclasses.replace(mark.place, label=label)
                own.counts = Counter(mark.before)
                own.rejects = {x for x, at in own.old_rejects.items() if at < mark.place.last}
                self.passed_over.update(mark.before)
            if own.tail:
                own.tail.forget_corrected(self.writer, self.marks)
                own.tail.is_cut |= own.log.was_cut
                own.unseen = own.tail.keys if own.is_awaited else {}
            if own.log.earlier:
                self.read_before[label] = own.log.earlier.last - own.is_awaited
        self.stream.plans = [plan for plan in self.stream.plans if plan not in done]

    def awaited(self, label: str) -> set[int]:
        """The keys of rows that this file's old last record gave, and that may give way."""
        return set[int]().union(*self.logs[label].unseen.values()) if label in self.logs else set()

    def with_log_ids(self, rejects: pl.DataFrame) -> pl.DataFrame:
        if rejects.is_empty():
            return rejects.hstack([pl.Series("log_id", dtype=pl.Int64)])
        known = {label: own.log.log_id for label, own in self.logs.items()}
        log_id = pl.col("file").replace_strict(known, default=None, return_dtype=pl.Int64)
        return rejects.with_columns(log_id=log_id).drop_nulls("log_id")

    def _count(self, outcomes: pl.DataFrame) -> None:
        if len(runs_of(outcomes[FILE], outcomes[OUTCOME])) == 2:  # as in most tasks
            (label, name), positions = outcomes[FILE, OUTCOME].row(0), outcomes[POSITION]
            counts = [(label, [name], [len(positions)], [(positions == positions.max()).sum()])]
        else:
            is_last = pl.col(POSITION) == pl.max(POSITION).over(FILE)
            groups = outcomes.with_columns(is_last=is_last).group_by(FILE, OUTCOME)
            counts = groups.agg(pl.len(), pl.sum("is_last")).group_by(FILE).all().rows()
        for label, names, sizes, at_last in counts:
            if own := self.logs.get(label):
                own.counts.update(dict(zip(names, sizes, strict=True)))
                own.at_last = Counter(dict(zip(names, at_last, strict=True)))

    def note(
        self, tabled: Tabled, added: Added, outcomes: pl.DataFrame, rejects: pl.DataFrame
    ) -> None:
        """`outcomes` are what the task's records would count if they were read again."""
        self._count(outcomes)
        for label, keys in rejects.group_by("file").agg("key").iter_rows() if len(rejects) else ():
            self.logs[label].rejects.update(keys)
        places = {self.logs[x.label].plan: x for x in tabled.places if x.label in self.logs}
        for place in places.values():
            self.logs[place.label].end = place if place.is_end else None
        for own in filter(None, map(self.logs.get, tabled.records[FILE].unique())):
            self._note_tail(own, tabled, added)
        for place in places.values():
            if (own := self.logs[place.label]).log.follows:
                self._check_predecessor(own, rejects)
            if self.mapping.is_gathered:  # its rows are still to come
                self.book.enter(own.log, place.last, own.tail)
            else:
                self._reach(own, place)

    def _note_tail(self, own: _Progress, tabled: Tabled, added: Added) -> None:
        is_own = pl.col(FILE) == own.plan.label
        for name, keys in own.unseen.items():
            if name == "games":
                keys.difference_update(tabled.records.filter(is_own)["id"])
            elif name in added.offered:
                keys.difference_update(added.offered[name]["key"])
        if own.end and own.may_be_half:
            last = own.end.last
            records = tabled.records.with_columns(is_last=is_own & (pl.col(POSITION) == last))
            if records["is_last"].any():
                own.new_tail = own.new_tail or Tail(position=last, digest=own.log.content.digest)
                own.new_tail.note(self.writer, records, tabled.tables, added, own.tail)

    def _check_predecessor(self, own: _Progress, rejects: pl.DataFrame) -> None:
        """The log that had this file's path ended within a line, and has not been found."""
        before, own.log.follows = own.log.follows, None
        if not (before and (tail := before.tail_record)):
            return
        # A bad first record is the rest of that line, if the file was truncated within it.
        starts_badly = len(rejects.filter(file=own.plan.label, position=1))
        if starts_badly and not _opens_a_record(own.log.file):
            tail.forget_corrected(self.writer, self.marks)
            self._drop(tail.keys)
            self.book.add(before._replace(tail=None, read_at=now()))
        elif before.log_id not in self.book.given:
            log.warning(
                "%s has been replaced. Its last record, at %d, had no line end. If that was half "
                "written, ingest the file that it was moved to.",
                own.plan.label,
                tail.position,
            )

    def _drop(self, keys: dict[TableName, set[int]]) -> None:
        for name, own in keys.items():
            self.writer.drop(name, own)

    def _reach(self, own: _Progress, place: Place) -> None:
        """All the file's records up to here have been written."""
        if own.tail and own.is_awaited and (place.is_end or place.last > own.tail.position):
            # A whole record may be missing only because a filter does not want it this time.
            is_filtered = self._filters != Filters() or self.mapping.where
            was_whole = own.log.earlier and own.log.earlier.is_ended
            if own.tail.is_cut or (was_whole and not is_filtered):
                self._drop(own.unseen)
            own.tail, own.unseen = None, {}
        if own.new_tail and own.tail:  # another mapping may have made other rows of the record
            own.new_tail.absorb(own.tail)
        own.tail = own.new_tail or own.tail
        self.book.enter(own.log, place.last, own.tail)
        if self._is_whole:
            passed = {x for x, at in own.old_rejects.items() if place.is_end or at <= place.last}
            self.writer.drop("rejects", passed - own.rejects)
            own.old_rejects = {x: at for x, at in own.old_rejects.items() if x not in passed}
            bookmark = Bookmark(
                state=own.state(own.log.content.digest),
                # A file's name may hold that of an erased player.
                place=dataclasses.replace(place, label=""),
                before=own.counts - own.at_last,
                at_last=own.at_last,
                rejects=len(own.rejects),
            )
            self.writer.index.set_note(own.note, bookmark.model_dump_json())

    def finish(self) -> None:
        """Take in that all tasks have been written."""
        for own in self.logs.values() if self.mapping.is_gathered else ():
            if own.end:
                self._reach(own, own.end)
