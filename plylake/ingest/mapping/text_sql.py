"""The commonest SQL over text, as Polars expressions. DuckDB takes milliseconds to begin."""

from typing import Any

import polars as pl


class _Unknown(Exception):
    pass


def _constant(node: Any) -> str:
    literal = node.get("literal", {})
    if literal.get("kind") != "STRING" or "$" in literal["text"]:
        raise _Unknown
    return str(literal["text"])


def _arguments(node: Any, function: str, count: int) -> list[Any]:
    """Empty unless it is a plain call of that function."""
    name, given = node.get("function_name"), node.get("arguments", ())
    is_plain = not any(node.get(x) for x in ("schema", "catalog", "filter", "distinct"))
    is_plain &= not any(each.get("name") for each in given)
    return (
        [x["expression"] for x in given]
        if is_plain and (name, len(given)) == (function, count)
        else []
    )


def _test(node: Any) -> pl.Expr:
    if given := _arguments(node, "starts_with", 2):
        return _text(given[0]).str.starts_with(_constant(given[1]))
    raise _Unknown


def _text(node: Any) -> pl.Expr:
    if node["type"] == "COLUMN_REF":
        return pl.col(node["column_names"])
    if node["type"] == "OPERATOR_COALESCE":
        return pl.coalesce(map(_text, node["children"]))
    if given := _arguments(node, "if", 3):
        return pl.when(_test(given[0])).then(_text(given[1])).otherwise(_text(given[2]))
    if (given := _arguments(node, "replace", 3)) and (old := _constant(given[1])):
        return _text(given[0]).str.replace_all(old, _constant(given[2]), literal=True)
    is_null = node.get("literal", {}).get("kind") == "NULL_LITERAL"
    return pl.lit(None if is_null else _constant(node), pl.String)


def over_text(node: Any) -> pl.Expr | None:
    """For DuckDB's tree of an expression whose columns all hold text. It can never fail."""
    try:
        return _text(node)
    except _Unknown:
        return None
