"""What the catalogue says of each mart and column.

A column is described once. One that its model's YAML leaves out takes the description that it has
in its game's NAME_moves, or else in one of `_SHARED`. mean_X takes that of X in a parent.
"""

from collections.abc import Iterable, Mapping
from typing import Any

from plylake.warehouse.dbt_packages import OWN

Graph = Mapping[str, Mapping[str, Any]]  # dbt's nodes, by id

_SHARED = [f"model.plylake.{name}" for name in ("observations", "stg_moves", "stg_facts")]


def _texts(graph: Graph, keys: Iterable[str]) -> dict[str, str]:
    """By column, its description in the last of these models that has one."""
    columns = (x for key in keys if key in graph for x in graph[key]["columns"].values())
    return {x["name"].lower(): x["description"].strip() for x in columns if x["description"]}


def comments_on(graph: Graph, key: str, columns: Iterable[str]) -> dict[str, str]:
    node, averaged = graph[key], {}
    texts = _texts(graph, [key])
    if node["package_name"] != OWN and not node["name"].startswith(("stg_", "int_")):
        words = node["name"].split("_")
        prefixes = ("_".join(words[:count]) for count in range(1, len(words)))
        others = [*_SHARED, *(f"model.{node['package_name']}.{x}_moves" for x in prefixes)]
        texts = _texts(graph, others) | texts
        averaged = _texts(graph, [*others, *node["depends_on"].get("nodes", ())])
    means = {f"mean_{name}": f"Mean per move. {text}" for name, text in averaged.items()}
    found = {name: (means | texts).get(name.lower()) for name in columns}
    return {name: text for name, text in {"": node["description"], **found}.items() if text}
