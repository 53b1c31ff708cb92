"""Serve an earlier model again."""

from plylake.skill.versions import ModelChange, changing, roll_back
from plylake.warehouse.workspace import Home, Workspace


def rollback(game: str, version: str | None = None, *, home: Home = None) -> ModelChange:
    """Serve `version` again, or by default the one that the serving model replaced."""
    with changing(workspace := Workspace.open(home), game):
        return roll_back(workspace, game, version)
