"""Train the network that predicts who holds each unseen card, on the lake's deals."""

import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import polars as pl

from plylake.agents.training.runs import Run
from plylake.games.belote.cards import CARDS, SEATS
from plylake.games.belote.ladder import beliefs_in_use, own_beliefs
from plylake.games.belote.rules import BELOTE
from plylake.games.belote.search.beliefs import Belief, by_bidding, by_constraints, by_network_in
from plylake.games.belote.state import PLAYING, as_seen
from plylake.ladders import checkpoints
from plylake.rules.replay import Steps, replay
from plylake.search.weights import save_arrays
from plylake.support.errors import PlylakeError
from plylake.support.files import replacing
from plylake.warehouse.catalog import fetch
from plylake.warehouse.queries import read_lake
from plylake.warehouse.workspace import Workspace

FEWEST_DEALS, MOST_DEALS, MOST_TESTED = 100, 500_000, 2000
TESTED_ONE_IN = 10
LESSON = "plylake.games.belote.agents.lessons:from_deals"
PASSES, MOST_DRAWN = 2, 150_000  # each deal comes with other suits every time

# Both legs of a duplicate match have one deal, so it is the deal that is held out.
_DEALS = f"""
    with deals as (
        select flatten(list(list_append(coalesce(chance, []), action) order by ply)) as steps,
            source, source_order
        from moves join games using (game, source, game_id)
        where game = 'belote' and ending = 'finished' and source = coalesce(?, source)
        group by source, source_order, game_id
        having bool_or(kind = 'play')
    )
    select steps, hash(list_sort(steps[:8])) % {TESTED_ONE_IN} = 0 as is_tested
    from deals order by source, source_order limit {MOST_DEALS}
"""


def accuracy_by_trick(deals: Steps, beliefs: Mapping[str, Belief]) -> pl.DataFrame:
    """The share of unseen cards whose likeliest holder has them. Ties are shared out.

    The last row, with no trick, is for whole deals.
    """
    states = replay(BELOTE, deals).states
    seen = as_seen(states := states[states["phase"] == PLAYING])
    is_held = (states["dealt"] & ~seen["dealt"])[..., None] >> np.arange(CARDS) & 1
    columns = {"trick": np.bitwise_count(states["played"]).astype(int) // SEATS + 1}
    columns["n_cards"] = is_held.sum(axis=(1, 2))
    for name, belief in beliefs.items():
        chances = belief(seen)
        is_likeliest = chances >= chances.max(axis=1, keepdims=True) - 1e-9
        columns[name] = (is_held * is_likeliest / is_likeliest.sum(1, keepdims=True)).sum((1, 2))
    rows = pl.DataFrame(columns)
    sums = pl.concat(
        [
            rows.group_by("trick").sum().sort("trick"),
            rows.sum().with_columns(trick=pl.lit(None, pl.Int64)),
        ]
    )
    return sums.with_columns(pl.col(*beliefs) / pl.col("n_cards"))


def _steps(deals: pl.DataFrame) -> Steps:
    return Steps.of_lengths(
        deals["steps"].explode().to_numpy(), deals["steps"].list.len().to_numpy()
    )


def train_beliefs(
    workspace: Workspace, source: str | None, force: bool
) -> tuple[Path, int, pl.DataFrame, bool]:
    """Returns the fields of `api.Beliefs`."""
    with read_lake(workspace) as lake:
        deals = fetch(lake, _DEALS, [source])
    learnt, tested = deals.filter(~pl.col("is_tested")), deals.filter("is_tested")
    if len(learnt) < FEWEST_DEALS or tested.is_empty():
        raise PlylakeError(
            f"{f'The source {source!r}' if source else 'The lake'} has {len(deals):,} played deals "
            f"of belote, which is too few. Run `plylake ladder belote`, or ingest some hundreds."
        )
    workspace.scratch.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=workspace.scratch) as folder:
        save_arrays(data := Path(folder, "deals.npz"), _steps(learnt)._asdict(), {})
        run = Run("beliefs", min(PASSES * len(learnt), MOST_DRAWN), folder, str(data), LESSON)
        checkpoints.train(BELOTE, [run], "Training the beliefs")
        compared: dict[str, Belief] = {"constraints": by_constraints, "bidding": by_bidding}
        compared["in_use"] = by_network_in(beliefs_in_use(workspace))
        compared["network"] = by_network_in(run.checkpoint())
        accuracy = accuracy_by_trick(_steps(tested[:MOST_TESTED]), compared)
        if is_kept := force or accuracy["network"][-1] >= accuracy["in_use"][-1]:
            with replacing(own_beliefs(workspace)) as draft:
                shutil.copyfile(run.checkpoint(), draft)
    return beliefs_in_use(workspace), len(learnt), accuracy, is_kept
