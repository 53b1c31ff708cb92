"""Moves that a player has made before. An opening played ten times shows what it showed once."""

import polars as pl

from plylake.rules.interface import Game

# Everybody opens alike now and then, and so did the players that a model was fitted on.
USUAL_SHARE = 0.25

_VERDICT = ("ply", "n_legal", "best_value", "average_loss", "loss")


def without_repeats(game: Game, judged: pl.DataFrame) -> pl.DataFrame:
    """`judged` has moves with their facts. Those left come in each player's order, renumbered."""
    judged = judged.sort("player_id", "career_move_no")
    if game.has_secrets:  # where good play mixes its moves, so how often one is chosen is evidence
        return judged
    is_new = pl.struct("player_id", "position_key", "action").is_first_distinct()
    if "average_loss" in judged:
        # A rotated or mirrored opening has other keys, but the same verdict on every move so far.
        so_far = (pl.struct(_VERDICT).hash() // 2**32).cum_sum().over("player_id", "game_id")
        judged = judged.with_columns(line=so_far)
        is_new &= (
            pl.struct("player_id", "line").is_first_distinct() | pl.col("average_loss").is_null()
        )
    is_usual = (~pl.col("is_new")).mean().over("player_id") <= USUAL_SHARE
    judged = judged.with_columns(is_new=is_new).filter(pl.col("is_new") | is_usual)
    return judged.with_columns(career_move_no=pl.int_range(1, pl.len() + 1).over("player_id"))
