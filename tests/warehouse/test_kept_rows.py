"""A share's rows come back as they were given."""

from datetime import datetime

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from plylake.warehouse.kept_rows import packed, unpacked

SEAT = {"name": "wren", "rating": 1500.5, "is_agent": False}
ROWS = pl.DataFrame(
    {
        "position": [2, 3, 2**40, 9],
        "played_at": [datetime(2026, 3, 4, 5, 6, 7, 891_011), None, datetime(1901, 1, 1), None],
        "winner": ["", None, "moss", "É"],
        "seats": [[SEAT, {**SEAT, "name": None}], None, [], [{**SEAT, "rating": None}]],
        "moves": [None, [{"move": "a"}], [{"move": "b"}, {"move": None}], []],
    }
)


@pytest.mark.parametrize("offsets", [[0, 4], [0, 1, 4], [0, 1, 2, 3, 4]])
def test_rows_come_back_whole(offsets):
    shares = packed(ROWS, np.array(offsets))
    assert_frame_equal(unpacked(shares, pl.Series(np.diff(offsets)), ROWS.schema), ROWS)


def test_one_share_comes_back_without_the_others():
    share = packed(ROWS, np.array([0, 1, 3, 4]))[1]
    assert_frame_equal(unpacked(share, pl.Series([2]), ROWS.schema), ROWS[1:3])


def test_a_column_that_a_later_mapping_adds_is_empty():
    later = ROWS.drop("seats").with_columns(mode=pl.lit(None, pl.String))
    assert_frame_equal(
        unpacked(packed(ROWS, np.array([0, 4])), pl.Series([4]), later.schema), later
    )
