"""A mapping's SQL: one DuckDB expression over one row's columns, with no access to files."""

import functools
import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path as File
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from plylake.ingest.mapping.text_sql import over_text
from plylake.support.keeping import Made, kept

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

# A column, then fields, places from 1, and paths to cells that name a field.
Path = tuple["str | int | Path", ...]

_FORBIDDEN = {"WINDOW", "SUBQUERY", "STAR", "PARAMETER"}
_EQUALITIES = ("COMPARE_EQUAL", "COMPARE_NOTEQUAL", "COMPARE_IN", "COMPARE_NOT_IN")
_TIMELESS = {"if", "lower", "regexp_replace", "||"}  # functions, of the built-in mappings


@dataclass(frozen=True)
class Expression:
    sql: str  # with the columns renamed c0, c1, ...
    paths: tuple[Path, ...]
    # By their places in `paths`: the columns that take part in a comparison, in one that asks
    # which is greater, and that are held equal to some text.
    compared: frozenset[int]
    ordered: frozenset[int]
    equal_to_text: frozenset[int]
    is_timeless: bool  # over text, known to depend on no clock and no time zone
    over_text: pl.Expr | None = field(compare=False)  # the same, if all its columns hold text

    @property
    def is_a_path(self) -> bool:
        return self.sql == "c0"


@functools.cache
def database() -> "DuckDBPyConnection":
    import duckdb

    off = ("enable_external_access", "autoinstall_known_extensions", "python_enable_replacements")
    connection = duckdb.connect(config={"threads": 1})  # its callers already use every core
    for setting in off:
        connection.execute(f"set global {setting} = false")
    return connection.execute("set lock_configuration = true")


@functools.cache
def _answerer() -> tuple[object, ...]:
    return version("duckdb"), pl.__version__, File(__file__).read_bytes()


def _answer(question: tuple[object, ...], ask: Callable[[], Made], *, is_lasting: bool) -> Made:
    """It is kept, since DuckDB is slow to start and many mappings need nothing else of it."""
    digest = hashlib.sha256(repr((question, _answerer())).encode()).hexdigest()[:24]
    return kept(f"{__name__}-{digest}", ask, lambda _: is_lasting)


def _ask(query: str, text: str) -> str:
    def ask() -> str:
        with database().cursor() as cursor:
            return str(cursor.execute(query, [text]).fetchall()[0][0])

    return _answer((query, text), ask, is_lasting=True)


def _path(node: Any) -> Path | None:
    """The path that a node such as `players[1].name` spells."""
    if node.get("class") == "COLUMN_REF":
        return tuple(node["column_names"])
    if node.get("type") in ("ARRAY_EXTRACT", "STRUCT_EXTRACT"):
        parent, step = node["children"]
        literal = step.get("literal", {})
        if (path := _path(parent)) and literal.get("kind") in ("INTEGER", "STRING"):
            return (*path, (int if literal["kind"] == "INTEGER" else str)(literal["text"]))
        if path and (inner := _path(step)):
            return (*path, inner)
    return None


def _nodes(tree: Any) -> list[dict[str, Any]]:
    if isinstance(tree, dict):
        return [tree, *_nodes(list(tree.values()))]
    return [node for each in tree for node in _nodes(each)] if isinstance(tree, list) else []


def _rename(tree: Any, local: set[str], paths: list[Path]) -> None:
    if isinstance(tree, dict) and (path := _path(tree)) and path[0] not in local:
        if path not in paths:
            paths.append(path)
        tree.clear()
        tree.update({"class": "COLUMN_REF", "type": "COLUMN_REF"})
        tree["column_names"] = [f"c{paths.index(path)}"]
    elif isinstance(tree, dict | list):
        for each in tree.values() if isinstance(tree, dict) else tree:
            _rename(each, local, paths)


def _columns(nodes: list[dict[str, Any]], local: set[str]) -> frozenset[int]:
    names = (node["column_names"][0] for node in nodes if node.get("class") == "COLUMN_REF")
    return frozenset(int(name[1:]) for name in names if name not in local)


def _roles(tree: Any, local: set[str]) -> tuple[frozenset[int], frozenset[int], frozenset[int]]:
    comparisons = [node for node in _nodes(tree) if str(node.get("type")).startswith("COMPARE_")]
    orderings = [node for node in comparisons if node["type"] not in _EQUALITIES]
    with_text: list[dict[str, Any]] = []
    for node in comparisons:
        sides = node.get("children") or [node.get("left", {}), node.get("right", {})]
        if node not in orderings and any(
            side.get("literal", {}).get("kind") == "STRING" for side in sides
        ):
            with_text += sides
    return (
        _columns(_nodes(comparisons), local),
        _columns(_nodes(orderings), local),
        _columns(with_text, local),
    )


@functools.cache
def parse(text: str) -> Expression:
    """Raises ValueError for anything but one expression."""
    tree = json.loads(_ask("select json_serialize_sql(?)", f"select ({text}\n)"))
    if tree["error"]:
        raise ValueError(tree["error_message"])
    query = tree["statements"][0]["node"]
    if len(tree["statements"]) != 1 or len(query.get("select_list", ())) != 1:
        raise ValueError("it is more than one expression")
    nodes = _nodes(query["select_list"])
    classes = {node.get("class") for node in nodes}
    if classes & _FORBIDDEN or query["from_table"]["type"] != "EMPTY" or query.get("where_clause"):
        raise ValueError("an expression sees one row, and cannot have windows or subqueries")
    # `a -> 'b'` on JSON is parsed as a lambda too.
    lambdas = [node for node in nodes if node.get("syntax_type") == "LAMBDA_KEYWORD"]
    local = {
        name
        for each in lambdas
        for node in _nodes(each["lhs"])
        for name in node.get("column_names", ())
    }
    paths: list[Path] = []
    _rename(query["select_list"], local, paths)
    sql = _ask("select json_deserialize_sql(?)", json.dumps(tree)).removeprefix("SELECT ")
    functions = {node["function_name"] for node in nodes if "function_name" in node}
    is_timeless = "CAST" not in classes and functions <= _TIMELESS
    roles = _roles(query["select_list"], local)
    return Expression(sql, tuple(paths), *roles, is_timeless, over_text(*query["select_list"]))


@functools.cache
def columns_in(text: str | None) -> list[str]:
    try:
        return [str(path[0]) for path in parse(text).paths] if text else []
    except ValueError:  # not SQL, so a name
        return [str(text)]


def _by_duckdb(sql: str, rows: pl.DataFrame) -> pl.DataFrame:
    import duckdb

    try:
        with database().cursor() as cursor:
            # The struct tells a failure from a null.
            guarded = cursor.from_arrow(rows.to_arrow()).project(
                f"try(struct_pack(value := {sql})) as x"
            )
            is_interval = str(guarded.types[0].children[0][1]) == "INTERVAL"
            value = "epoch(x.value) * 1000" if is_interval else "x.value"
            return pl.DataFrame(
                guarded.project(f"{value} as value, x is null as failed").to_arrow_table()
            )
    except (duckdb.Error, pl.exceptions.PolarsError) as error:
        raise ValueError(str(error).splitlines()[0]) from error


@functools.lru_cache(maxsize=64)
def _of_nulls(expression: Expression, *kinds: tuple[str, pl.DataType]) -> pl.DataFrame:
    """One row stands for all, since `try` allows no function that depends on chance."""
    ask = functools.partial(_by_duckdb, expression.sql, pl.DataFrame(schema=kinds).clear(1))
    is_lasting = expression.is_timeless and all(kind in (pl.String, pl.Null) for _, kind in kinds)
    return _answer((expression.sql, kinds), ask, is_lasting=is_lasting)


def run(
    expression: Expression, columns: list[pl.Series], length: int
) -> tuple[pl.Series, pl.Series]:
    """The values, and where they failed. An interval comes as milliseconds.

    Raises ValueError if the types do not suit the expression.
    """
    named = {f"c{number}": column for number, column in enumerate(columns)}
    rows, sql = pl.DataFrame(named or {"n": pl.int_range(length, eager=True)}), expression.sql
    if expression.over_text is not None and all(each.dtype == pl.String for each in rows):
        values = rows.with_columns(value=expression.over_text)["value"]
        return values, pl.Series([False]).new_from_index(0, length)
    if columns and not any(each.count() for each in columns):
        found = _of_nulls(expression, *rows.schema.items())
        found = found[np.zeros(length, np.uint32)] if len(found) == 1 else found.clear()
    else:
        found = _by_duckdb(sql, rows)
    if len(found) != length:
        raise ValueError("it must give one value for each row")
    return found["value"], found["failed"]
