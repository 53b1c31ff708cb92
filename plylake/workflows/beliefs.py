"""Train the network that predicts who holds each unseen card."""

from dataclasses import dataclass
from pathlib import Path

import polars as pl

from plylake.rules.registry import games_with, spec_of
from plylake.support.errors import PlylakeError
from plylake.warehouse.workspace import Home, Workspace


@dataclass(frozen=True)
class Beliefs:
    path: Path  # of the network that ladders now use
    deals: int  # trained on
    accuracy: pl.DataFrame
    is_kept: bool  # whether that is the new one


def beliefs(
    game: str, *, source: str | None = None, force: bool = False, home: Home = None
) -> Beliefs:
    """Train on the finished deals of every source, or of one, and test on a tenth of them.

    Ladders that are made from then on sample by this network, if it places as many cards as the
    one in use, or with `force`.
    """
    if (train := spec_of(game).beliefs) is None:
        names = " or ".join(games_with(lambda spec: spec.beliefs)) or "a card game"
        raise PlylakeError(f"Only {names} has beliefs to train, and not {game!r}.")
    return Beliefs(*train(Workspace.open(home), source, force))
