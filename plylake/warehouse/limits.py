"""How much memory a build or a check may take."""

import os
import re

from plylake.support.errors import PlylakeError
from plylake.warehouse.catalog import Connection, literal

VARIABLE, DEFAULT = "PLYLAKE_MEMORY", "4GB"


def memory_limit(given: str | None = None) -> str:
    memory = given if given is not None else os.environ.get(VARIABLE) or DEFAULT
    if not re.fullmatch(r"(?i)[0-9]+(\.[0-9]+)? ?[MGT]i?B", memory):
        raise PlylakeError(f"{memory!r} is not an amount of memory, such as 4GB or 500MB.")
    return memory


def limit_memory(connection: Connection, memory: str, share: float = 1) -> int:
    """Give DuckDB this share of it, beyond which it works on disk. Returns the bytes."""
    ((whole,),) = connection.execute(f"select parse_formatted_bytes({literal(memory)})").fetchall()
    connection.execute(f"set memory_limit = '{int(share * whole)} bytes'")
    return int(share * whole)
