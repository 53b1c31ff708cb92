"""What results add to an estimate from moves: duels, teams and free-for-alls alike.

Each player is updated with everybody else held at their estimate, so the order of the games does
not matter and no result reaches a player twice. Ratings here are in logits.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy import sparse, special

from plylake.ladders.bradley_terry import ELO_PER_LOGIT, Comparisons

# Both were chosen on WTHOR's games of 2012-2016. benchmarks/placement.py measures the coverage.
# Much of who won was in the moves behind the estimate, so a result counts for less than a new one.
RESULT_WEIGHT = 0.25
# The share of the variance left after the most moves that no result removes: the drift and the
# noise of the ratings themselves, and whatever error all the players in a pool have in common.
LASTING_SHARE = 0.1

_STEPS = 30


@dataclass(frozen=True)
class Updated:
    """Arrays by player."""

    rating: np.ndarray
    deviation: np.ndarray
    games: np.ndarray  # whose results were taken in
    scored: np.ndarray
    expected: np.ndarray  # the score that the estimates foretold


def with_results(
    rating: np.ndarray, deviation: np.ndarray, least_deviation: float, seats: pl.DataFrame
) -> Updated:
    """Update the players' ratings and deviations, which are in Elo's points.

    `seats` has what `Comparisons.of` takes, with `player_id` numbering the players and then any
    strangers. Others take a seat to be at its `rating` ± `deviation`, and its player takes the
    result in if it `counts`. `least_deviation` is that of an estimate from the most moves.
    """
    games = Comparisons.of(seats.with_columns(player_id=pl.int_range(pl.len())))
    seats, count = seats[games.players], len(rating)
    who, counts = seats["player_id"].to_numpy(), seats["counts"].to_numpy()
    level, doubt = (seats[name].to_numpy() / ELO_PER_LOGIT for name in ("rating", "deviation"))

    # A row for each player in each comparison, with their share of its first side.
    entries = games.sides.tocoo()
    game, seat, share = (x[counts[entries.col]] for x in (entries.row, entries.col, entries.data))
    player, score, weight = who[seat], games.score[game], games.weight[game]
    rest = (games.sides @ level)[game] - share * level[seat]
    others = (games.sides.power(2) @ doubt**2)[game] - (share * doubt[seat]) ** 2
    damping = 1 / np.sqrt(1 + 3 * others / np.pi**2)  # as in Glicko

    def total(values: np.ndarray) -> np.ndarray:
        return np.bincount(player, weight * values, count).astype(float)

    def forecast(strength: np.ndarray) -> np.ndarray:
        return np.asarray(special.expit(damping * (rest + share * strength[player])))

    start = rating / ELO_PER_LOGIT
    foretold = forecast(start)
    # An error in somebody else's rating is the same in every game with them, so a hundred games
    # against one opponent say no more than is known of that opponent.
    pull = damping**2 * share * foretold * (1 - foretold)
    met = sparse.csr_array((weight * pull, (player, game)), (count, len(games)))
    shape = len(who), who.max(initial=0) + 1
    errors = sparse.csr_array((doubt, (np.arange(len(who)), who)), shape)
    shared = (met @ (games.sides @ errors)).tocoo()
    is_other = shared.row != shared.col
    borrowed = np.bincount(shared.row[is_other], shared.data[is_other] ** 2, count)
    own = total(pull * share)
    discount = RESULT_WEIGHT * own / (own + RESULT_WEIGHT * borrowed + 1e-12)

    lasting = LASTING_SHARE * (np.minimum(deviation, least_deviation) / ELO_PER_LOGIT) ** 2
    variance = (deviation / ELO_PER_LOGIT) ** 2 - lasting + 1e-12
    strength = start.copy()
    for _ in range(_STEPS):  # Newton's method, kept from overshooting
        expected = forecast(strength)
        slope = discount * total(damping * share * (score - expected))
        curvature = discount * total((damping * share) ** 2 * expected * (1 - expected))
        step = (slope - (strength - start) / variance) / (curvature + 1 / variance)
        strength += step.clip(-1, 1)

    # In a free-for-all, a game's score is the mean over its comparisons.
    _, first, sizes = np.unique(seat, return_inverse=True, return_counts=True)

    def by_game(values: np.ndarray) -> np.ndarray:
        return np.bincount(player, np.where(share > 0, values, 1 - values) / sizes[first], count)

    return Updated(
        rating=ELO_PER_LOGIT * strength,
        deviation=ELO_PER_LOGIT * np.sqrt(lasting + 1 / (curvature + 1 / variance)),
        games=np.bincount(who[np.unique(seat)], minlength=count),
        scored=by_game(score),
        expected=by_game(foretold),
    )
