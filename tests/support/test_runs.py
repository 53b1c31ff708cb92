import numpy as np
import polars as pl
import pytest

from plylake.support import runs
from plylake.support.coding import distinct_rows


@pytest.mark.parametrize("many", [0, 100])
def test_rows_are_counted_within_their_runs_with_a_kernel_or_without(monkeypatch, many):
    monkeypatch.setattr(runs, "MANY", many)
    places = runs.places_in_runs(np.array([0, 3, 0, 1, 2, 0]), 1, np.int32)
    assert places.tolist() == [1, 2, 3, 1, 1, 2]
    assert places.dtype == np.int32


def test_distinct_rows_give_the_rows_back_and_tell_a_null_from_an_empty_text():
    rows = pl.DataFrame({"a": ["x", None, "", "x", None, "x"], "b": [1, 1, 1, 1, 1, None]})
    distinct, places = distinct_rows(rows)
    assert distinct.rows() == [("x", 1), (None, 1), ("", 1), ("x", None)]
    assert distinct[places].equals(rows)
    assert [len(each) for each in distinct_rows(rows.clear())] == [0, 0]
