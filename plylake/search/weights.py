"""Weights on disk: one compressed .npz, read without pickle."""

import json
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from plylake.rules.interface import Game
from plylake.support.errors import PlylakeError
from plylake.support.files import replacing


def save_arrays(path: Path, arrays: Mapping[str, Any], about: dict[str, Any]) -> None:
    with replacing(path) as draft:
        np.savez_compressed(draft, **arrays, about=json.dumps(about))


def load_arrays(path: Path) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
    """The arrays, and what was saved beside them."""
    try:
        with np.load(path, allow_pickle=False) as stored:
            arrays = dict(stored)
        return arrays, json.loads(str(arrays.pop("about")))
    except FileNotFoundError as error:
        raise PlylakeError(f"{path} is missing. Restore it.") from error
    except (ValueError, KeyError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise PlylakeError(f"{path} is damaged. Restore it or delete it.") from error


def save_weights(path: Path, weights: np.ndarray, about: dict[str, Any]) -> None:
    save_arrays(path, {"weights": weights}, about)


def load_weights(game: Game, path: Path) -> tuple[np.ndarray, dict[str, Any]]:
    """A pattern evaluator's 16-bit weights, or a stack of them, and what was saved beside them."""
    arrays, about = load_arrays(path)
    weights = arrays.get("weights", np.empty(0))
    # Kernels have no bounds checks.
    if game.patterns is None or weights.shape[-1:] != (game.patterns.weights,):
        raise PlylakeError(f"{path} does not hold weights for {game.name}.")
    return weights, about
