"""A row of a CSV file is four hands, the trump suit and the leader. A score is North-South's."""

from itertools import chain
from typing import NamedTuple

import numpy as np

from plylake.games.belote.cards import (
    ALL_POINTS,
    CARDS,
    HAND,
    SEAT_NAMES,
    SUIT_NAMES,
    SUITS,
    card_name,
    names_of,
)
from plylake.games.belote.rules import BELOTE
from plylake.games.belote.search.double_dummy import first_leads, for_seats, outcomes
from plylake.ingest.files import DataFile
from plylake.ingest.positions import refusal
from plylake.ingest.readers.base import Options
from plylake.ingest.readers.blocks import Block
from plylake.ingest.readers.delimited import delimited_rows
from plylake.ingest.readers.header import keys
from plylake.rules.records import Reject
from plylake.search.solved import Solved, Solver, outcome_of
from plylake.support import progress
from plylake.support.errors import PlylakeError
from plylake.support.parallel import ordered_map

COLUMNS = (*SEAT_NAMES, "trump", "leader")
_TRUMPS = {
    word: suit
    for words in (SUIT_NAMES.lower(), "♠♥♦♣", ("spades", "hearts", "diamonds", "clubs"))
    for suit, word in enumerate(words)
}
_LEADERS = {word: seat for seat, name in enumerate(SEAT_NAMES) for word in (name, name[0])}


class _Deal(NamedTuple):
    line: int
    hands: list[int]
    trump: int
    leader: int


def _hand(seat: str, written: str) -> list[int]:
    cards = BELOTE.parse(written)
    if len(cards) != HAND or max(cards) >= CARDS:
        raise ValueError(f"expected {HAND} cards for {seat}, found {written[:40]!r}")
    return cards


def _deal(line: int, cells: dict[str, str]) -> _Deal:
    hands = [_hand(seat, cells.get(seat, "")) for seat in SEAT_NAMES]
    if (counts := np.bincount(np.ravel(hands))).max() > 1:
        raise ValueError(f"{card_name(int(counts.argmax()))} is dealt twice")
    trump, leader = (cells.get(name, "").strip("\ufe0f").lower() for name in ("trump", "leader"))
    if trump not in _TRUMPS:
        raise ValueError(f"expected S, H, D or C as the trump, found {trump[:20]!r}")
    if leader not in _LEADERS:
        raise ValueError(f"expected north, east, south or west to lead, found {leader[:20]!r}")
    return _Deal(
        line, [sum(1 << x for x in each) for each in hands], _TRUMPS[trump], _LEADERS[leader]
    )


def _read(file: DataFile) -> list[_Deal]:
    _, header, rows = delimited_rows(file, Options(wanted=frozenset(COLUMNS)))
    names, deals = keys(header.cells), []
    if len(set(COLUMNS) & set(names)) <= 2:  # a deal, whose leader may be north
        names = []
    if lacking := [name for name in COLUMNS if names.count(name) != 1]:
        raise PlylakeError(
            f"{file.name} needs one column called {lacking[0]}. Begin it with {','.join(COLUMNS)}."
        )
    for row in chain.from_iterable(x.rows() if isinstance(x, Block) else [x] for x in rows):
        try:
            if isinstance(row, Reject):
                raise ValueError(row.reason)
            cells = [each.strip() for each in row.cells]
            if any(cells) and not (cells[0].startswith("#") and len(cells) < len(COLUMNS)):
                deals.append(_deal(row.position, dict(zip(names, cells, strict=False))))
        except ValueError as error:
            raise refusal(file, row.position, error) from None
    if not deals:
        raise PlylakeError(f"{file.name} has no deals.")
    return deals


def _solved(deal: _Deal, every: bool) -> Solved:
    starts = first_leads(np.tile(deal.hands, (SUITS, 1)), np.arange(SUITS), deal.leader)
    leads = BELOTE.parse(" ".join(names_of(deal.hands[deal.leader])))
    by_card = outcomes(starts[[deal.trump] * HAND], np.array(leads))
    best = int(for_seats(by_card, np.array(deal.leader)).argmax())
    score, hands = max(0, int(by_card[best])), (" ".join(names_of(x)) for x in deal.hands)
    return Solved(
        deal.line,
        ",".join([*hands, SUIT_NAMES[deal.trump], SEAT_NAMES[deal.leader]]),
        score,
        outcome_of(2 * score - ALL_POINTS),
        card_name(leads[best]),
        dict(zip(map(card_name, leads), by_card.clip(0).tolist(), strict=True)),
        dict(zip(SUIT_NAMES, outcomes(starts).clip(0).tolist(), strict=True)) if every else {},
    )


def solve(file: DataFile, every_trump: bool) -> list[Solved]:
    deals, solved = _read(file), []
    with progress.task(f"Solving {file.name}", len(deals)) as advance:
        for each in ordered_map(lambda deal: _solved(deal, every_trump), deals):
            solved.append(each)
            advance(1)
    return solved


def _row(solved: Solved) -> dict[str, object]:
    deal = dict(zip(COLUMNS, solved.position.split(","), strict=True))
    cards = " ".join(f"{card}:{points}" for card, points in solved.by_move.items())
    return {**deal, "score": solved.score, "move": solved.move, "cards": cards, **solved.by_trump}


SOLVER = Solver(solve, ("every_trump",), _row)
