"""An evaluator's weights on disk: one compressed .npz of 16-bit integers, read without pickle."""

import json
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from plylake.support.errors import PlylakeError
from plylake.support.files import replacing


def save_weights(path: Path, weights: np.ndarray, about: dict[str, Any]) -> None:
    with replacing(path) as draft:
        np.savez_compressed(draft, weights=weights, about=json.dumps(about))


def load_weights(path: Path) -> tuple[np.ndarray, dict[str, Any]]:
    try:
        with np.load(path, allow_pickle=False) as stored:
            return stored["weights"], json.loads(str(stored["about"]))
    except (ValueError, KeyError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise PlylakeError(f"{path} is damaged ({error}). Restore it or delete it.") from error
