"""From records to the lake's tables. Agents' games and people's take this one path."""

from plylake.ingest.tables.assembly import as_map, game_tables, player_tables
from plylake.ingest.tables.naming import Naming

__all__ = ["Naming", "as_map", "game_tables", "player_tables"]
