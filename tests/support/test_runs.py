import numpy as np
import pytest

from plylake.support import runs


@pytest.mark.parametrize("many", [0, 100])
def test_rows_are_counted_within_their_runs_with_a_kernel_or_without(monkeypatch, many):
    monkeypatch.setattr(runs, "MANY", many)
    places = runs.places_in_runs(np.array([0, 3, 0, 1, 2, 0]), 1, np.int32)
    assert places.tolist() == [1, 2, 3, 1, 1, 2]
    assert places.dtype == np.int32
