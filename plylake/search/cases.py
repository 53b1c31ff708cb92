"""What every kind of judge is given."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np


class Cases(NamedTuple):
    """Games' moves from their first, end to end. Positions and actions must come from a replay."""

    positions: np.ndarray  # [move] before it
    played: np.ndarray  # [move]
    opens_game: np.ndarray  # [move]
    wanted: np.ndarray  # [move] whether it is to be judged
    telemetry: Mapping[str, np.ndarray]  # [move] the numbers that the judge names, or NaN
