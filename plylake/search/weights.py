"""Evaluators' weights on disk: one compressed .npz of 16-bit integers, read without pickle."""

import json
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from plylake.games.interface import Game
from plylake.support.errors import PlylakeError
from plylake.support.files import replacing


def save_weights(path: Path, weights: np.ndarray, about: dict[str, Any]) -> None:
    with replacing(path) as draft:
        np.savez_compressed(draft, weights=weights, about=json.dumps(about))


def load_weights(game: Game, path: Path) -> tuple[np.ndarray, dict[str, Any]]:
    """One evaluator's weights, or a stack of them, and what was saved beside them."""
    try:
        with np.load(path, allow_pickle=False) as stored:
            weights, about = stored["weights"], json.loads(str(stored["about"]))
    except (ValueError, KeyError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise PlylakeError(f"{path} is damaged. Restore it or delete it.") from error
    # Kernels have no bounds checks.
    if game.patterns is None or weights.shape[-1:] != (game.patterns.weights,):
        raise PlylakeError(f"{path} does not hold weights for {game.name}.")
    return weights, about
