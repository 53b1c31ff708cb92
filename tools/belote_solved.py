"""What the solver and the tree search teach Belote's networks, before any self-play."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from belote_practice import auctions_of, card_gains, random_deals
from belote_table import Examples, Table

from plylake.games.belote.agents.bidders import MARGINS
from plylake.games.belote.agents.call_sight import CALL_SIGHT
from plylake.games.belote.agents.card_sight import CARD_SIGHT
from plylake.games.belote.agents.players import TreePlayer
from plylake.games.belote.cards import HAND, SEATS, SUITS
from plylake.games.belote.rules import BELOTE
from plylake.games.belote.search.beliefs import by_bidding
from plylake.games.belote.search.double_dummy import first_leads, for_seats, outcomes
from plylake.games.belote.state import PLAYING, as_seen
from plylake.rules.interface import NO_ACTION, OVER
from plylake.rules.kernel_engine import engine_of
from plylake.search.weights import load_arrays, save_arrays
from plylake.support import progress
from plylake.support.chance import seed_of
from plylake.support.parallel import ordered_map, slices

Arrays = dict[str, np.ndarray]

DEALS_PER_FILE, BLUR = 200, 8
SEARCH = TreePlayer(400, by_bidding)


def in_every_suit(rng: np.random.Generator, count: int) -> Arrays:
    dealt = random_deals(rng, count)
    starts = first_leads(dealt.repeat(SUITS, 0), np.tile(np.arange(SUITS), count))
    return {"dealt": dealt, "outcomes": outcomes(starts).reshape(count, SUITS)}


def at_every_card(rng: np.random.Generator, count: int) -> Arrays:
    """The search plays. A card's gain is the mean of its own and the solver's in this deal."""
    engine, styles = engine_of(BELOTE), rng.choice([*MARGINS.values()], (count, SEATS))
    states = Table(CALL_SIGHT, np.asarray, rng).finish(
        auctions_of(random_deals(rng, count)), styles
    )
    states, steps = states[states["phase"] == PLAYING], []
    while states["actor"][0] != OVER:
        roots = SEARCH.search(as_seen(states), rng.integers(2**63, size=len(states)))
        steps.append((states, roots["total"] / roots["visits"].clip(1)))
        states = engine.play(states, roots["visits"].argmax(axis=1))
    # Deal by deal, since the solver keeps what it knows of one.
    states = np.stack([x for x, _ in steps], axis=1, dtype=BELOTE.state).ravel()
    is_free = engine.options(states).counts > 1
    states, searched = states[is_free], np.hstack([x for _, x in steps]).reshape(len(is_free), -1)
    views, actions = CARD_SIGHT.of(states, np.arange(len(states)))
    slots = np.argsort(actions == NO_ACTION, axis=1, kind="stable")[:, :HAND]
    cards = np.take_along_axis(actions, slots, 1)
    at, trial = np.nonzero(cards != NO_ACTION)
    points = for_seats(outcomes(own := states[at], cards[at, trial]), own["taker"]).clip(0)
    gains = np.full(slots.shape, np.nan, np.float32)
    gains[at, trial] = card_gains(own, points, own["actor"], BLUR)
    gains[at, trial] += searched[is_free][at, cards[at, trial]]
    return Examples(views.astype(np.float16), slots, gains / 2 / CARD_SIGHT.unit)._asdict()


def _file(solve: Callable[[np.random.Generator, int], Arrays], path: Path, part: slice) -> int:
    if not (file := path / f"{part.start}.npz").exists():
        rng = np.random.default_rng(seed_of(solve.__name__, part.start))
        save_arrays(file, solve(rng, part.stop - part.start), {})
    return part.stop - part.start


def make(solve: Callable[[np.random.Generator, int], Arrays], folder: Path, deals: int) -> None:
    """Whatever files are missing."""
    with progress.task(f"Solving {deals:,} deals", deals) as advance:
        for done in ordered_map(partial(_file, solve, folder), slices(deals, DEALS_PER_FILE)):
            advance(done)


def stored(folder: Path) -> Arrays:
    files = [load_arrays(path)[0] for path in sorted(folder.glob("*.npz"))]
    return {name: np.concatenate([each[name] for each in files]) for name in files[0]}
