"""An opening played ten times shows what it showed once."""

from collections.abc import Mapping

import numpy as np

from plylake.rules.registry import get_game
from plylake.skill.policy.traits import crossed, scrambled

# Everybody opens alike now and then, and so did the players that a model was fitted on.
USUAL_REPEATS = 0.25

_VERDICT = ("ply", "n_legal", "best_value", "average_loss", "loss")
COLUMNS = ("player_id", "game_id", "position_key", "action", *_VERDICT)


def _is_first(*columns: np.ndarray) -> np.ndarray:
    order = np.lexsort(columns)
    keys, is_first = np.array(columns)[:, order], np.ones(len(order), bool)
    is_first[order[1:]] = (keys[:, 1:] != keys[:, :-1]).any(axis=0)
    return is_first


def _runs(*columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of rows that are alike: each row's run, and each run's first row."""
    keys, opens = np.array(columns), np.ones(len(columns[0]), bool)
    opens[1:] = (keys[:, 1:] != keys[:, :-1]).any(axis=0)
    return opens.cumsum() - 1, opens.nonzero()[0]


def counted(game: str, moves: Mapping[str, np.ndarray]) -> np.ndarray:
    """[move] Whether it counts. Each player's judged moves come together, in order."""
    players = moves["player_id"]
    if get_game(game).has_secrets:  # good play then mixes its moves, so their frequency is evidence
        return np.ones(len(players), bool)
    is_new = _is_first(players, moves["position_key"], moves["action"].astype(np.int64))
    (stint, firsts), (player, careers) = _runs(players, moves["game_id"]), _runs(players)
    if "average_loss" in moves and len(firsts) > len(careers):
        # A rotated or mirrored opening has other keys, but the same verdict on every move so far.
        verdicts = np.nan_to_num(np.array([moves[x] for x in _VERDICT], np.float32), nan=-1e38)
        marks = scrambled(crossed(*(verdicts + 0).view(np.int32))).astype(np.int64)
        so_far = marks.cumsum()
        lines = so_far - (so_far - marks)[firsts][stint]
        is_new &= _is_first(players, lines) | np.isnan(moves["average_loss"])
    is_usual = np.bincount(player, ~is_new) / np.bincount(player) <= USUAL_REPEATS
    return np.asarray(is_new | is_usual[player])
