"""Verify the lake's files, counts and keys."""

from plylake.warehouse.audit import Checked, audit
from plylake.warehouse.workspace import Home, Workspace

__all__ = ["Checked", "check"]


def check(*, home: Home = None) -> Checked:
    """Read the whole lake, and say what is wrong with it. Nothing is changed."""
    return audit(Workspace.open(home))
