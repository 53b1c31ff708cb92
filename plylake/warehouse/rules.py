"""Which games have rules in a workspace."""

from collections.abc import Iterable

import yaml

from plylake.rules.registry import checked_games, spec_of
from plylake.support.errors import PlylakeError
from plylake.warehouse.workspace import Workspace

ON_REQUEST = ("belote",)
REMEDY = "Run `plylake remove SOURCE` and ingest it with `use_rules: true`, or use another --home."


def goes_without_rules(documents: Iterable[dict]) -> bool:
    """Whether any of these mappings stores games of `ON_REQUEST` without asking for the rules."""
    return any(
        each.get("game") in ON_REQUEST and each.get("per") != "player" and not each.get("use_rules")
        for each in documents
    )


def has_rules(workspace: Workspace, game: str) -> bool:
    """A name from pgx means pgx's game only in a workspace whose agents have played it."""
    if game in ON_REQUEST:
        stored = workspace.mappings(game).glob("*/*.yml")
        return not any(goes_without_rules(yaml.safe_load_all(x.read_bytes())) for x in stored)
    return game in checked_games() or (
        spec_of(game).rules is not None and any(workspace.ladders(game).glob("*"))
    )


def require_rules(workspace: Workspace, game: str) -> None:
    if game in ON_REQUEST and not has_rules(workspace, game):
        raise PlylakeError(
            f"This workspace holds {game} without rules, so its moves cannot be judged. {REMEDY}"
        )
