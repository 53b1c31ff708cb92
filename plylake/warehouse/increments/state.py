"""What the marts remember between runs, in a schema of their own database."""

import json
import secrets
from dataclasses import dataclass, field

from plylake.warehouse.catalog import Connection, quoted

SCHEMA = "increments"
LAKE = "lake"  # the state of all the lake's tables that have a row's game

_CREATE = f"""
    create schema if not exists {SCHEMA};
    create table if not exists {SCHEMA}.states (
        name varchar, signature varchar, version varchar, previous varchar, seen varchar
    );
"""


def new_version() -> str:
    return secrets.token_hex(8)


@dataclass(frozen=True)
class State:
    """A table's log names the rows that differ between its `previous` version and this one."""

    name: str
    signature: str  # of how it is made
    version: str = field(default_factory=new_version)
    previous: str | None = None
    # For each input, its version, or where it has none, a digest for each `game`.
    seen: dict[str, str | dict[str, str]] = field(default_factory=dict)

    @property
    def log(self) -> str:
        return log_of(self.name)


def log_of(name: str) -> str:
    return f"{SCHEMA}.{quoted('log of ' + name)}"


def load_states(marts: Connection) -> dict[str, State]:
    marts.execute(_CREATE)
    rows = marts.execute(f"from {SCHEMA}.states").fetchall()
    return {row[0]: State(row[0], row[1], row[2], row[3], json.loads(row[4])) for row in rows}


def save_state(marts: Connection, state: State) -> None:
    marts.execute(f"delete from {SCHEMA}.states where name = ?", [state.name])
    row = [state.name, state.signature, state.version, state.previous, json.dumps(state.seen)]
    marts.execute(f"insert into {SCHEMA}.states values (?, ?, ?, ?, ?)", row)


def drop_state(marts: Connection, name: str) -> None:
    marts.execute(f"delete from {SCHEMA}.states where name = ?", [name])
    marts.execute(f"drop table if exists {log_of(name)}")
