"""What the reference network says of a ladder's moves: whether it agrees, and its regret."""

import polars as pl

from plylake.judges.adoption import refuse_contestant
from plylake.judges.network import NetworkJudge
from plylake.judges.pending import games_per_task
from plylake.rules.record_replay import replay_stored
from plylake.support import progress
from plylake.warehouse.catalog import fetch
from plylake.warehouse.queries import read_lake
from plylake.warehouse.workspace import Workspace
from plylake.warehouse.writers import new_batch

_PENDING = """
    select source_order, game_id, ply, action, chance, move_no is not null as wanted
    from moves join games using (game, source, game_id) anti join regrets using (game_id)
    where game = ? and source = ? order by source_order, ply
"""


def record_regrets(workspace: Workspace, reference: NetworkJudge, source: str) -> None:
    game = reference.game
    with read_lake(workspace) as lake:
        refuse_contestant(lake, reference, source)
        moves = fetch(lake, _PENDING, [game.name, source])
    moves = moves.with_columns(batch=pl.col("source_order") // games_per_task(game))
    total = int(moves["wanted"].sum())
    with (
        new_batch(workspace, game.name, source) as writer,
        progress.task(f"Asking the reference about {source}", total, show=total > 0) as advance,
    ):
        for rows in moves.partition_by("batch"):
            wanted = rows.filter("wanted")
            positions = replay_stored(game, rows)[rows["wanted"].to_numpy()]
            verdicts = reference.verdicts(positions, wanted["action"].to_numpy(), advance)
            # As with the judge, a move that could lose nothing says nothing.
            regret = pl.when(pl.Series(verdicts.average_loss > 0)).then(pl.Series(verdicts.loss))
            regrets = wanted.select(
                "game_id", "ply", reference=pl.lit(reference.version), regret=regret
            )
            writer.write("regrets", regrets)
            writer.commit_if_due()
