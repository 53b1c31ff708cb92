"""From one build to the next: what dbt starts with, and what is kept when it has finished.

dbt's database is in memory. It starts as views of the last build, and the tables that dbt makes
there become Parquet at the end.
"""

import ast
import json
import re
import tempfile
from collections.abc import Mapping
from functools import cache, partial
from pathlib import Path
from typing import Any

from plylake.warehouse.catalog import RELATIONS, Connection, LakeFiles, literal
from plylake.warehouse.copying import columns_of
from plylake.warehouse.dbt_packages import OWN
from plylake.warehouse.increments.scopes import SCOPES
from plylake.warehouse.marts import views
from plylake.warehouse.marts.builds import DATABASE, Build, Mart, Node, Parts, full_name
from plylake.warehouse.marts.descriptions import Graph, comments_on
from plylake.warehouse.marts.freshness import Stamps
from plylake.warehouse.reach import macros_of_users, reaches_outside
from plylake.warehouse.tables import DEFINITIONS


def restore(connection: Connection, parts: Parts, build: Build) -> None:
    """Seeds, and tables that hooks made, are real tables, since dbt or a hook may write to them."""
    kinds = {node.relation: node.materialized for node in build.nodes.values()}
    marts = {name: mart for name, mart in build.marts.items() if name != full_name(DEFINITIONS)}
    views.show(connection, parts, marts.values())
    for name, mart in marts.items():
        if mart.parts and kinds.get(name, "seed") == "seed":
            connection.execute(f"drop view {name}; create table {name} as {parts.select(mart)}")
    views.define(connection, build)


def forget_hooks(build: Build) -> None:
    """Leave out what hooks made, before a full build."""
    relations = {node.relation for node in build.nodes.values()}
    build.marts = {name: mart for name, mart in build.marts.items() if name in relations}
    build.statements = []


def _node(given: Mapping[str, Any]) -> Node:
    config = given["config"]
    listed = re.fullmatch(r"select unnest\((\[.*\])\)", str(config["meta"].get("games")))
    is_inlined = config["materialized"] == "ephemeral"
    return Node(
        name=given["name"],
        package=given["package_name"],
        file=Path(given["original_file_path"]).name,
        materialized=config["materialized"],
        relation=None if is_inlined else full_name(given["alias"], given["schema"]),
        parents=sorted(given["depends_on"].get("nodes", ())),
        games=ast.literal_eval(listed[1]) if listed and config["materialized"] in SCOPES else None,
        is_features="features" in given["tags"],
        is_volatile=bool(config.get("pre-hook") or config.get("post-hook")),
    )


def _made_by_hooks(connection: Connection, nodes: Mapping[str, Node]) -> set[str]:
    models = {full_name(DEFINITIONS), *(node.relation for node in nodes.values())}
    relations = views.relations_in(connection, {})
    tables = {name.lower() for schema, name in relations if full_name(name, schema) not in models}
    return tables | macros_of_users(connection)


def _nodes(
    connection: Connection, graph: Graph, before: Mapping[str, Node], ran: Mapping[str, str]
) -> dict[str, Node]:
    nodes = {key: _node(x) for key, x in graph.items() if x["resource_type"] in ("model", "seed")}
    names = {f"source.plylake.lake.{name}": name for name in RELATIONS}
    names |= {key: graph[key]["alias"].lower() for key in nodes}
    of_hooks = cache(partial(_made_by_hooks, connection, nodes))
    for key, node in nodes.items():
        if key in ran:
            node.sql = ran[key] or None
        elif key in before:
            node.sql, node.stamp = before[key].sql, before[key].stamp
        if node.package == OWN:
            node.is_volatile |= bool(node.sql) and reaches_outside(connection, str(node.sql))
            words = set(re.findall(r"\w+", (node.sql or "").lower()))
            node.is_volatile |= not words.isdisjoint(of_hooks())
            node.mentioned = [each for each, name in names.items() if name in words]
    return nodes


def _stamp(build: Build, ran: Mapping[str, str], stamps: Stamps, fresh_before: set[str]) -> bool:
    """Says whether every model is now up to date."""
    # A model that was run with no need may still have changed, as by --full-refresh.
    forced = (key for key in fresh_before & ran.keys() if build.nodes[key].holds_rows)
    good = (stamps.fresh() - stamps.descendants(forced)) | ran.keys()
    good |= {key for key, node in build.nodes.items() if not node.relation}
    for key, node in build.nodes.items():
        is_good = stamps.lineage(key) & build.nodes.keys() <= good
        if key in ran or key not in good:
            node.stamp = stamps.of(key) if is_good else None
    return good == build.nodes.keys()


def _forget_logs(build: Build) -> None:
    """Every model has either read them or was skipped because they do not touch it."""
    states = [x.state for x in (*build.marts.values(), build.ledger) if x and x.state]
    versions = {state.epoch: state.version for state in states}
    for state in states:
        state.logs = []
        for name, seen in state.seen.items():
            if isinstance(seen, tuple):
                state.seen[name] = (seen[0], versions.get(seen[0], seen[1]))


def _stored(connection: Connection, parts: Parts, schema: str, name: str, view: str | None) -> Mart:
    select = f"from {full_name(name, schema)}"
    columns = columns_of(connection, select)
    own = [] if view else [parts.write(connection, select, columns)]
    return Mart(name=name, schema_name=schema, columns=columns, parts=own, view=view)


def _define(connection: Connection, build: Build) -> None:
    """`train` copies the SQL from this table into the model, so it is what made the marts."""
    rows = [
        (key, x.name, x.relation, str(x.is_features), json.dumps(x.parents), x.sql)
        for key, x in build.nodes.items()
        if x.materialized != "seed" and (not x.relation or x.relation in build.marts)
    ]
    values = (", ".join("null" if x is None else literal(x) for x in row) for row in rows)
    connection.execute(
        f"""create or replace table {full_name(DEFINITIONS)} (
            id varchar, name varchar, relation varchar, is_features boolean, parents json,
            sql varchar
        );
        insert into {full_name(DEFINITIONS)} values ({"), (".join(values)})"""
    )


def _statements(connection: Connection) -> list[str]:
    """It empties the database, or its tables would be exported too."""
    for (schema, name), found in views.relations_in(connection, {}).items():
        connection.execute(f"drop {'view' if found else 'table'} {full_name(name, schema)}")
    with tempfile.TemporaryDirectory() as folder:
        connection.execute(f"export database {DATABASE} to {literal(folder)}")
        text = (Path(folder) / "schema.sql").read_text(encoding="utf-8")
    return [each.query for each in connection.extract_statements(text)]


def conclude(
    connection: Connection,
    parts: Parts,
    files: LakeFiles,
    build: Build,
    graph: Graph,
    ran: Mapping[str, str],
    code: dict[str, str],
) -> None:
    """Make `build` what the database holds. `ran` has the SQL of each model that was run."""
    before, fresh_before = build.nodes, Stamps(build, code, files).fresh()
    build.nodes, build.code = _nodes(connection, graph, before, ran), code
    keys = {node.relation: key for key, node in build.nodes.items()}
    gone = {node.relation for node in before.values()} - keys.keys()
    relations = views.relations_in(connection, build.marts)
    for (schema, name), found in relations.items():
        own = full_name(name, schema)
        is_new = keys[own] in ran if own in keys else own not in gone
        if is_new and not isinstance(found, Mart):
            build.marts[own] = _stored(connection, parts, schema, name, found)
    present = {full_name(name, schema) for schema, name in relations} - gone
    build.marts = {name: mart for name, mart in build.marts.items() if name in present}
    _define(connection, build)
    build.marts[full_name(DEFINITIONS)] = _stored(connection, parts, "main", DEFINITIONS, None)
    for name, mart in build.marts.items():
        if name in keys:
            mart.comments = comments_on(graph, keys[name], mart.columns)
    if _stamp(build, ran, Stamps(build, code, files), fresh_before):
        _forget_logs(build)
    build.statements = _statements(connection)
