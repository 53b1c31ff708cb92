"""Which games have rules in a workspace."""

from plylake.games import CHECKED, PLAYABLE
from plylake.warehouse.workspace import Workspace


def has_rules(workspace: Workspace, game: str) -> bool:
    """A name from pgx means pgx's game only in a workspace whose agents have played it."""
    return game in CHECKED or (game in PLAYABLE and any(workspace.ladders(game).glob("*")))
