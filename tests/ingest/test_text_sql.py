"""SQL over text gives the same in Polars as in DuckDB."""

from dataclasses import replace
from itertools import product

import polars as pl
import pytest

from plylake.ingest.mapping.expressions import parse, run

CELLS = [None, "", "http://é.org/a.org/", "HTTP", ".*", "aaa"]


@pytest.mark.parametrize(
    "sql",
    [
        "coalesce(a, b, 'none')",
        "replace(a, '.org/', '')",
        "replace(replace(a, '.*', '\\1'), 'aa', 'a')",
        "if(starts_with(coalesce(a, b), 'http'), coalesce(b, a), null)",
        "IF(starts_with(a, ''), 'it''s', b)",
    ],
)
def test_both_give_the_same(sql):
    quick = parse(sql)
    columns = [pl.Series(x) for x in zip(*product(CELLS, repeat=len(quick.paths)), strict=True)]
    assert quick.over_text is not None
    found = (
        run(each, columns, len(columns[0])) for each in (quick, replace(quick, over_text=None))
    )
    ours, theirs = ([x.to_list() for x in each] for each in found)
    assert ours == theirs


@pytest.mark.parametrize("sql", ["replace(a, '', 'x')", "coalesce(a, 1)", "replace(a, 'x', b)"])
def test_the_rest_is_left_to_duckdb(sql):
    assert parse(sql).over_text is None
