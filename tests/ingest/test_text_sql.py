"""SQL gives the same without DuckDB: in Polars, or by an answer that was kept."""

from dataclasses import replace
from itertools import product

import polars as pl
import pytest

from plylake.ingest.mapping import expressions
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


@pytest.mark.parametrize(
    ("sql", "is_kept"),
    [
        ("if(lower(a) = 'x', 'yes', 'no')", True),
        ("coalesce(a, strftime(now(), '%Y'))", False),
        ("coalesce(a, timestamptz '2020-01-01 00:00:00+00'::text)", False),
    ],
)
def test_the_value_for_nulls_is_kept_unless_it_may_depend_on_the_time(
    sql, is_kept, tmp_path, monkeypatch
):
    def values():
        parse.cache_clear()
        expressions._of_nulls.cache_clear()
        return run(parse(sql), [pl.Series([None] * 2, dtype=pl.String)], 2)[0].to_list()

    monkeypatch.setenv("PLYLAKE_CACHE", str(tmp_path))
    first, asked, database = values(), [], expressions.database
    monkeypatch.setattr(expressions, "database", lambda: asked.append(sql) or database())
    assert values() == first != [None] * 2
    assert len(asked) == (not is_kept)
