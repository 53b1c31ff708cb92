"""How often a tier is told rightly, as a study measures it.

Observations are a frame as in `regression`, with `opponent`, `family`, `run` and `first_move` too.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import polars as pl

from plylake.skill import boosting
from plylake.skill.regression import Fold, group_folds, inputs_of

MOST_PER_AGENT, FEWEST_PER_AGENT = 400, 8  # observations, at each N
OPPONENT_FOLDS, AGENT_FOLDS = 4, 3

# A study has few observations, and its tiers differ smoothly, which suits small linear trees.
_TREES = {"linear_tree": True, "linear_lambda": 1, "num_leaves": 4, "learning_rate": 0.15}


class Accuracy(NamedTuple):
    """Means over the tiers, so that guessing gets a sixth whatever their sizes."""

    n_observations: int
    accuracy: float
    within_one: float


def apart(observations: pl.DataFrame) -> pl.DataFrame:
    """Thin them so that no two of one agent and N share a move.

    One that runs on into later games overlaps the next, which begins against another opponent. A
    split by opponent would then test on the moves that it trained on.
    """
    rows, kept = observations.sort("n_moves", "player", "first_move").with_row_index("row"), []
    for (n_moves, _), own in rows.group_by("n_moves", "player", maintain_order=True):
        firsts, places = own["first_move"].to_numpy(), [0]
        while len(places) <= MOST_PER_AGENT and places[-1] < len(firsts):
            places.append(int(np.searchsorted(firsts, firsts[places[-1]] + n_moves)))
        kept.append(own["row"].gather(places[:-1]))
    rows = rows[pl.concat(kept)].drop("row")
    enough = FEWEST_PER_AGENT * observations["player"].n_unique()
    return rows.filter(pl.len().over("n_moves") >= enough)


def folds(rows: pl.DataFrame, split: str) -> list[Fold]:
    if split == "opponent":
        tests = group_folds(rows["opponent"], OPPONENT_FOLDS)
    elif split == "agent":
        # Dealt out tier by tier, or a fold could hold all of a tier's agents.
        agents = rows.unique("player", maintain_order=True).sample(fraction=1, shuffle=True, seed=0)
        order = agents.sort("tier", maintain_order=True)["player"].to_numpy()
        player = rows["player"].to_numpy()
        tests = [np.isin(player, order[fold::AGENT_FOLDS]) for fold in range(AGENT_FOLDS)]
    else:
        tests = [(rows[split] == group).to_numpy() for group in rows[split].unique().sort()]
    return [(~test, test) for test in tests]


def likeliest_tiers(rows: pl.DataFrame, folded: Iterable[Fold]) -> np.ndarray:
    """For each row, from the model of the fold that tests it."""
    inputs, tiers = inputs_of(rows), rows["tier"].to_numpy()
    guessed = np.zeros(len(rows), int)
    for train, test in folded:
        weights = 1 / np.bincount(tiers[train])[tiers[train]]
        weights /= weights.mean()
        chances = boosting.tier_chances(
            inputs[train], tiers[train], inputs[test], weights, **_TREES
        )
        guessed[test] = chances.argmax(axis=1) + 1
    return guessed


def accuracy(tiers: pl.Series, guessed: np.ndarray) -> Accuracy:
    off = pl.DataFrame({"tier": tiers, "off": np.abs(guessed - tiers.to_numpy())})
    shares = off.group_by("tier").agg(
        exact=(pl.col("off") == 0).mean(), near=(pl.col("off") <= 1).mean()
    )
    return Accuracy(len(off), *shares.sort("tier").drop("tier").mean().row(0))


def with_shuffled_tiers(rows: pl.DataFrame, seed: int) -> pl.DataFrame:
    """Each agent has another's tier, so that only recognising the agent can tell it."""
    agents = rows.unique("player", maintain_order=True)
    tiers = np.random.default_rng(seed).permutation(agents["tier"].to_numpy())
    return rows.with_columns(tier=pl.col("player").replace_strict(agents["player"], tiers))


def across_families(rows: pl.DataFrame, family: str) -> Iterator[tuple[str, str, Accuracy]]:
    """Train on one family. Yields the split, the family tested and the accuracy.

    Families that come from one run share a teacher, so a run is held out of all of them at once.
    """
    own = (rows["family"] == family).to_numpy()
    guessed = likeliest_tiers(rows, [(train & own, test) for train, test in folds(rows, "run")])
    for tested in rows["family"].unique().sort():
        theirs = (rows["family"] == tested).to_numpy()
        yield "run", tested, accuracy(rows["tier"].filter(theirs), guessed[theirs])
    rows = rows.filter(own)
    yield "opponent", family, accuracy(rows["tier"], likeliest_tiers(rows, folds(rows, "opponent")))
