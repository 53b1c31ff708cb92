"""Which game each log's rows belong to, when several logs have rows under one id.

A *share* is the rows that one log has under one id. Beside a game, it is more of that game, another
version of it, or another game.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from enum import IntEnum
from functools import cached_property
from typing import Any, NamedTuple

from plylake.ingest.mapping.spec import Mapping
from plylake.ingest.split_games.gathering import SMALLEST_TIME
from plylake.ingest.split_games.reused_ids import LONGEST_GAME, PAUSE

BY_CHANCE = 3  # moves that a game may well go on with as it began
LONGEST_CYCLE = 4  # moves, by which two players repeat a position


class Row(NamedTuple):
    row: int
    position: int
    content: int | None  # a hash of it as it was written. None for a line that was not read
    sign: int  # and of it as it was mapped
    is_faulty: bool
    ply: float | None
    move: str | None
    name: str | None
    label: str | None
    team: str | None
    score: float | None
    place: float | None
    winner: str | None
    time: datetime | None


@dataclass(eq=False)
class Share:
    log_id: int
    rank: int  # its log's, in the order that they were first read
    rows: list[Row]
    number: int = 0  # of its game among those with the id, from 1
    path_id: int = 0
    starts: bool = False  # its log
    ends: bool = False
    is_open: bool = False  # its last row may be half written
    is_new: bool = False  # read in this run
    is_copy: bool = False  # its log is an earlier state of another
    is_correction: bool = False


class Ghost(NamedTuple):
    """A share that was corrected or erased, by which its rows are known when they come again."""

    log_id: int
    rank: int
    number: int  # 0 if it was erased
    last: int
    contents: list[int]


@dataclass
class Sorting:
    games: dict[int, list[Share]] = field(default_factory=dict)  # by number
    retired: list[Share] = field(default_factory=list)
    doubts: Counter[str] = field(default_factory=Counter)  # as `Tally` counts them


class Relation(IntEnum):
    OTHER, VERSION, GUESS, MORE, SAME = range(5)  # a guess is that it is more


def _values(rows: Iterable[Row], name: str) -> set[Any]:
    return {getattr(row, name) for row in rows} - {None}


def _unmatched(rows: Sequence[Row], others: Sequence[Row]) -> list[Row]:
    contents, signs = Counter(x.content for x in others), Counter(x.sign for x in others)
    left = []
    for row in rows:
        if row.content is not None and (contents[row.content] > 0 or signs[row.sign] > 0):
            contents[row.content] -= 1
            signs[row.sign] -= 1
        else:
            left.append(row)
    return left


def _agreeing(first: Sequence[Row], second: Sequence[Row]) -> list[bool]:
    return [x.content == y.content or x.sign == y.sign for x, y in zip(first, second, strict=False)]


def _overlap(first: Sequence[Row], second: Sequence[Row]) -> int:
    """How many rows at the end of the first the second begins with."""
    one, other = ([row.content for row in rows] for rows in (first, second))
    starts = (at for at, each in enumerate(one) if each == other[0])
    return next((len(one) - at for at in starts if one[at:] == other[: len(one) - at]), 0)


def _is_damaged_copy(rows: Sequence[Row], whole: Sequence[Row]) -> bool:
    sound = [row for row in rows if not row.is_faulty]
    if not 0 < len(sound) < len(rows) <= len(whole) or _unmatched(sound, whole):
        return False
    return len(rows) == len(whole) or _agreeing(rows, whole)[0]


def _is_decided(rows: Sequence[Row]) -> bool:
    scores, places = _values(rows, "score"), _values(rows, "place")
    return len(rows) > 1 and (
        len(scores) > 1 or scores == {0.5} or (1 in places and len(places) > 1)
    )


def _is_round(rows: Sequence[Row]) -> bool:
    """Whether several have moved and one has moved again, so that all are likely to be there."""
    return 1 < len(_values(rows, "name")) < len(rows)


def _are_loners(first: Sequence[Row], second: Sequence[Row]) -> bool:
    one, other = _values(first, "name"), _values(second, "name")
    return len(one) == len(other) == 1 and one != other


def _times(rows: Sequence[Row]) -> list[datetime]:
    # A time as `ply` is in microseconds.
    plies = (x.ply for x in rows if x.ply and SMALLEST_TIME * 10**6 < x.ply < 10**17)
    stated = _values(rows, "time") or {datetime(1970, 1, 1) + timedelta(0, 0, x) for x in plies}
    return sorted(stated)


def _goes_on(first: Sequence[Row], second: Sequence[Row]) -> bool:
    """Whether one's first numbered move is the next after the other's last."""
    one, other = _values(first, "ply"), _values(second, "ply")
    return bool(one and other) and 1 in (min(other) - max(one), min(one) - max(other))


def _pause(first: Sequence[Row], second: Sequence[Row]) -> tuple[timedelta, timedelta]:
    """The time between them, and the longer of their own lengths."""
    if not (one := _times(first)) or not (other := _times(second)):
        return timedelta(), timedelta()
    between = max(one[0] - other[-1], other[0] - one[-1], timedelta())
    return between, max(one[-1] - one[0], other[-1] - other[0])


@dataclass(frozen=True)
class Sorter:
    """What holds for all the ids of a run."""

    mapping: Mapping
    replace: bool
    most_seats: int  # in any one share
    may_be_solo: bool  # no log has had two seats under one id
    edits: Collection[frozenset[int]]  # pairs of logs of which one is the other, mostly unchanged

    @cached_property
    def ids_are_local(self) -> bool:
        return self.mapping.ids_are_local

    def _is_edit(self, share: Share, others: Iterable[Share]) -> bool:
        return any(frozenset((share.log_id, each.log_id)) in self.edits for each in others)

    def _slot(self, row: Row) -> object:
        """What no two different rows of a game have in common, if there is such a thing."""
        if self.mapping.per == "move":
            return None if row.ply is None else (row.ply, row.name)
        return row.label or (row.name and (row.name, row.team))

    def _firm(self, share: Share, others: Sequence[Share]) -> list[Row]:
        """Without a bad or half-written row that another log has put right."""
        if not (rows := share.rows):
            return rows
        for other in (each for each in others if each is not share and not each.is_copy):
            sound = [row for row in other.rows if not row.is_faulty]
            if _is_damaged_copy(share.rows, sound):
                return []
            slots, last = set(map(self._slot, sound)) - {None}, share.rows[-1]
            is_later = other.rank > share.rank
            is_version = is_later and bool(_values(sound, "content") & _values(rows, "content"))
            places = _values(sound, "position") if other.path_id == share.path_id else set()
            is_whole = is_later and len(other.rows) >= len(share.rows) and is_version
            rows = [
                row
                for row in rows
                if not (row.is_faulty and (is_version or self._slot(row) in slots))
                and not (row.is_faulty and is_later and row.position in places)
                and not (row is last and share.is_open and is_whole and _unmatched([row], sound))
            ]
        return rows

    def _of_loners(self, held: list[Row], new: list[Row], *, is_next: bool) -> Relation:
        """Each log has one player: of a game for one, or of one whose players each have a log."""
        if _pause(held, new)[0] > PAUSE or (self.ids_are_local and not is_next):
            return Relation.OTHER
        return Relation.GUESS

    def _of_seats(
        self, held: list[Row], new: list[Row], *, is_next: bool, is_edit: bool
    ) -> Relation | None:
        own, theirs = _unmatched(new, held), _unmatched(held, new)
        if not own or not theirs:
            return Relation.SAME
        is_swapped = len(own) == len(theirs) and (is_edit or len(own) < len(new))
        if is_swapped and not (_overlap(held, new) or _overlap(new, held)):
            return None  # as when a player has been renamed
        if set(map(self._slot, own)) & set(map(self._slot, theirs)) - {None}:
            return None
        are_decided = _is_decided(held) and _is_decided(new)
        if len(_values(held + new, "winner")) > 1 or (are_decided and len(own) < len(new)):
            return None
        if len(own) < len(new):
            return Relation.MORE
        if min(len(held), len(new)) < 2:
            is_ranked = len(_values(held + new, "place")) > 1
            if self.may_be_solo and len(held) == len(new) and not is_ranked:
                return self._of_loners(held, new, is_next=is_next)
            return Relation.GUESS if self.ids_are_local and not is_next else Relation.MORE
        for name in ("label", "team", "place", "score"):
            one, other = _values(held, name), _values(new, name)
            if one and other and one.isdisjoint(other) and (name != "score" or not are_decided):
                return Relation.MORE
        if _pause(held, new)[0] > PAUSE or (are_decided and not _values(new, "team")):
            return Relation.OTHER
        return Relation.GUESS if is_next or len(held + new) <= self.most_seats else Relation.OTHER

    def _clash(self, held: list[Row], new: list[Row]) -> bool:
        """Whether they have different moves at one ply, where several may share a turn."""
        own, theirs = _unmatched(new, held), _unmatched(held, new)
        if not (plies := _values(own, "ply") & _values(theirs, "ply")):
            return False
        if _are_loners(held, new):
            return False
        one, other = _values(held, "ply"), _values(new, "ply")
        if max(one) != min(other) and max(other) != min(one):
            return True
        takes_turns = (
            len(one) == len(held) and len(other) == len(new) and max(plies) < SMALLEST_TIME
        )
        return takes_turns and not set(map(self._slot, own)).isdisjoint(map(self._slot, theirs))

    def _of_moves(
        self, held: list[Row], new: list[Row], *, is_next: bool, is_edit: bool
    ) -> Relation | None:
        plies = _values(new, "ply")
        if plies and not (_unmatched(new, held) and _unmatched(held, new)):
            return Relation.SAME
        if self._clash(held, new):
            return None
        one, other = _values(held, "name"), _values(new, "name")
        if _are_loners(held, new) and plies & _values(held, "ply"):
            return None if is_edit else self._of_loners(held, new, is_next=is_next)
        are_rounds = _is_round(held) and _is_round(new)
        if are_rounds and one.isdisjoint(other):
            return Relation.OTHER
        if plies and max(plies) < SMALLEST_TIME:
            return Relation.MORE
        between, length = _pause(held, new)
        has_paused = between > max(PAUSE, 10 * length) and min(len(held), len(new)) > 1
        if not is_next and (has_paused or self.ids_are_local or (are_rounds and one != other)):
            return Relation.OTHER
        return Relation.MORE if plies else Relation.GUESS

    def _repeats(
        self, game: Sequence[Share], held: list[Row], share: Share, new: list[Row]
    ) -> bool:
        """Whether one run of unnumbered moves is the other's start or end, and not by chance."""
        is_a_copy = self._is_edit(share, game) or any(x.is_copy for x in (*game, share))
        if not is_a_copy and len(held) != len(new) and min(len(held), len(new)) <= BY_CHANCE:
            return False
        return all(_agreeing(held, new)) or all(_agreeing(held[::-1], new[::-1]))

    def _repeated(self, held: list[Row], new: list[Row]) -> int:
        """How many unnumbered moves at one's end the next begins with, if not by chance."""
        size = _overlap(held, new) if new else 0
        return size if len(_values(new[:size], "content")) > LONGEST_CYCLE else 0

    def _relation(self, game: Sequence[Share], share: Share) -> Relation:
        both = [*game, share]
        firm = [replace(each, rows=self._firm(each, both)) for each in both]
        held, new = (
            [row for row in rows if row.content is not None]
            for rows in (self.merged(firm[:-1]), firm[-1].rows)
        )
        if not held or not new:
            return Relation.MORE
        is_next = any((x.ends and share.starts) or (x.starts and share.ends) for x in game)
        is_next &= not (self.ids_are_local and self.mapping.id_is_a_name)  # a game is a whole log
        is_edit = self._is_edit(share, game)
        found = (self._of_moves if self.mapping.per == "move" else self._of_seats)(
            held, new, is_next=is_next, is_edit=is_edit
        )
        if self.mapping.per == "move" and new[0].ply is None:
            if self._repeats(game, held, share, new):
                return Relation.SAME
            is_in_place = any(each.path_id == share.path_id for each in game)
            if is_edit or (is_in_place and 2 * sum(_agreeing(held, new)) > max(len(held), 2)):
                return Relation.VERSION
            if self._repeated(held, new):
                return Relation.MORE
        between = _pause(held, new)[0]
        if found is not None:
            is_over = between > LONGEST_GAME and not _goes_on(held, new)
            return Relation.OTHER if is_over else found
        if is_edit or 2 * len(_unmatched(new, held)) < len(new):
            return Relation.VERSION
        one, other = _values(held, "name"), _values(new, "name")
        are_strangers = bool(one and other) and one.isdisjoint(other)
        is_other = self.ids_are_local or are_strangers or between > timedelta()
        if [row.move for row in held] != [row.move for row in new]:
            is_other |= (
                self.mapping.per == "move" and one != other and _is_round(held) and _is_round(new)
            )
        return Relation.OTHER if is_other else Relation.VERSION

    def merged(self, game: Sequence[Share]) -> list[Row]:
        """A game's rows, each once. A correction's come before any others for the same slot."""
        if len(game) == 1:
            return game[0].rows
        is_timed = all(_times(each.rows) for each in game)
        order = sorted(game, key=lambda x: (_times(x.rows)[0] if is_timed else 0, x.rank))
        settled = {self._slot(row) for x in game if x.is_correction for row in x.rows} - {None}
        merged: list[Row] = []
        for share in order:
            rows = self._firm(share, game)
            if not share.is_correction:
                rows = [row for row in rows if self._slot(row) not in settled]
            if any(self._slot(row) is not None for row in rows):
                rows = _unmatched(rows, merged)
            elif self._repeats([x for x in game if x is not share], merged, share, rows):
                merged, rows = max(merged, list(rows), key=len), []
            else:
                rows = rows[self._repeated(merged, rows) :]
            merged += rows
        return merged

    def _without_ghosts(self, share: Share, ghosts: Sequence[Ghost]) -> None:
        for ghost in ghosts:
            rows, contents = share.rows, [row.content for row in share.rows]
            if ghost.log_id == share.log_id:
                share.rows = [row for row in rows if row.position > ghost.last]
            elif share.is_correction and ghost.number:
                continue
            elif any(self._slot(row) is not None for row in rows):
                known = set(ghost.contents)
                is_like = 2 * len(known.intersection(contents)) > min(len(known), len(contents))
                share.rows = [row for row in rows if not is_like or row.content not in known]
            elif contents[: len(ghost.contents)] == ghost.contents[: len(contents)]:
                share.rows = rows[len(ghost.contents) :]
            if len(share.rows) < len(rows):
                share.number = share.number or ghost.number or -1

    def _is_unrelated(self, share: Share, sorting: Sorting) -> bool:
        """Whether it is from a new log that counts its own games, and so corrects nothing."""
        held = [each for game in sorting.games.values() for each in game]
        if not (self.ids_are_local and held and (names := _values(share.rows, "name"))):
            return False
        return not (share.number or self._is_edit(share, held)) and all(
            x.path_id != share.path_id and names.isdisjoint(_values(x.rows, "name")) for x in held
        )

    def _correct(self, share: Share, sorting: Sorting) -> None:
        def likeness(number: int) -> tuple[int, ...]:
            rows = [row for each in sorting.games[number] for row in each.rows]
            names = _values(rows, "name") & _values(share.rows, "name")
            return len(names), -len(_unmatched(share.rows, rows)), -number

        is_known, share.is_correction = bool(share.number), True
        share.number = share.number or max(sorting.games, key=likeness, default=1)
        game = sorting.games.setdefault(share.number, [])
        is_part = is_known or any(each.path_id == share.path_id for each in game)
        for each in list(game):
            plies = _values(each.rows, "ply"), _values(share.rows, "ply")
            is_before = all(plies) and max(plies[0]) < min(plies[1])
            is_rest = self._relation([each], share) in (Relation.MORE, Relation.GUESS)
            is_rest &= each.path_id != share.path_id or is_known or is_before
            if not (is_rest and (is_part or is_before or each.is_new)):
                game.remove(each)
                sorting.retired.append(each)
        game.append(share)

    def _takes_over(self, share: Share, sorting: Sorting, number: int, stored: set[int]) -> bool:
        """Whether rows that repeat a game's are kept. Daily exports must not pile up."""
        game = sorting.games[number]
        is_unsettled = any(row.is_faulty for each in (*game, share) for row in each.rows)
        if share.is_copy or is_unsettled or any(each.is_correction for each in game):
            return True
        whole, held = len(self.merged([*game, share])), len(self.merged(game))
        is_mended = any(x.is_open and _unmatched(x.rows[-1:], share.rows) for x in game)
        if whole == len(share.rows) and (whole > held or is_mended or number not in stored):
            sorting.retired += sorting.games.pop(number)
            return True
        return whole > held or is_mended or bool(share.number)

    def _place(self, share: Share, sorting: Sorting, stored: set[int], *, erased: bool) -> None:
        games = sorting.games
        choices = [share.number] if share.number else list(games)
        relations = ((self._relation(games[n], share), n) for n in choices if games.get(n))
        relation, number = max(relations, default=(Relation.OTHER, 0))
        if share.number and (relation == Relation.OTHER or share.is_correction):
            relation, number = Relation.MORE, share.number
        if relation == Relation.OTHER:
            is_whole = (
                _is_round(share.rows) if self.mapping.per == "move" else _is_decided(share.rows)
            )
            if erased and not is_whole:  # the rest of an erased player's game
                return
            number = max(games, default=int(erased)) + 1
            sorting.doubts["others"] += number > 1
        elif relation == Relation.VERSION and not (
            any(each.is_correction for each in games[number]) and self._slot(share.rows[0])
        ):
            if (
                number in stored
                or share.is_copy
                or all(x.is_new and not x.number for x in games[number])
            ):
                sorting.doubts["differing"] += not share.is_copy
                return
            sorting.retired += games.pop(number)  # they made no game, and this puts them right
        elif relation == Relation.SAME and not self._takes_over(share, sorting, number, stored):
            return
        sorting.doubts["guessed"] += relation == Relation.GUESS and not share.number
        games.setdefault(number, []).append(share)

    def sort(self, shares: Sequence[Share], ghosts: Sequence[Ghost], stored: set[int]) -> Sorting:
        """`shares` and `ghosts` are all those of one id, and `stored` the numbers in the lake."""
        sorting, erased = Sorting(), any(not each.number for each in ghosts)
        for share in (each for each in shares if not each.is_new):
            sorting.games.setdefault(share.number, []).append(share)
        new = (each for each in shares if each.is_new)
        for share in sorted(new, key=lambda each: (each.is_copy, not each.number, each.rank)):
            self._without_ghosts(share, [x for x in ghosts if not (self.replace and x.number)])
            corrects = self.replace and not (share.is_copy or self._is_unrelated(share, sorting))
            if share.rows and share.number >= 0 and corrects:
                self._correct(share, sorting)
            elif share.rows and share.number >= 0:
                self._place(share, sorting, stored, erased=erased)
        for number, game in sorting.games.items():
            ranks = [each.rank for each in ghosts if each.number == number]
            ranks += [each.rank for each in sorting.retired if each.number == number]
            for share in game:
                share.number = number
                if share.is_correction:  # it stands where the rows did that it corrects
                    share.rank = min([share.rank, *(rank - 1 for rank in ranks)])
        return sorting
