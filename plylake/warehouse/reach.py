"""Whether SQL reads more than its tables, and so may give other rows though they are the same."""

import re

from plylake.warehouse.catalog import Connection, Node, parsed

_CLOSED = {"range", "generate_series", "unnest", "repeat", "json_each", "json_tree"}
_CLOCK = re.compile(
    r"now|today|age|ago|getenv|(get_)?current_(local)?(date|time\w*)|localtime\w*|transaction_timestamp"
)


def reads_a_file(node: Node) -> bool:
    if node.get("type") == "TABLE_FUNCTION":
        return str(node["function"].get("function_name")).lower() not in _CLOSED
    is_table = node.get("type") == "BASE_TABLE"
    # DuckDB takes `from rates.csv` for a file too.
    return is_table and bool(re.search(r"[./\\]|^(csv|tsv|parquet|jsonl?|gz)$", node["table_name"]))


def _reads_the_clock(node: Node) -> bool:
    if node.get("type") == "COLUMN_REF":  # as `current_date` is parsed
        name = ".".join(node["column_names"]).lower()
        return name.startswith(("current_", "local")) and bool(_CLOCK.fullmatch(name))
    return bool(_CLOCK.fullmatch(str(node.get("function_name")).lower()))


def macros_of_users(connection: Connection) -> set[str]:
    query = "select lower(function_name) from duckdb_functions() where not internal"
    return {name for (name,) in connection.execute(query).fetchall()}


def reaches_outside(connection: Connection, select: str) -> bool:
    nodes: list[Node] = []

    def note(node: Node) -> Node:
        nodes.append(node)
        return node

    tree = parsed(connection, select, note)
    return tree is None or any(reads_a_file(x) or _reads_the_clock(x) for x in nodes)
