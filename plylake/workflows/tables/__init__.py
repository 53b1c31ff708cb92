"""From records to the lake's tables and back. Agents' games and people's take this one path."""

from plylake.workflows.tables.assembly import as_map, game_tables, player_tables
from plylake.workflows.tables.naming import Naming
from plylake.workflows.tables.replaying import described, replay_stored

__all__ = ["Naming", "as_map", "described", "game_tables", "player_tables", "replay_stored"]
