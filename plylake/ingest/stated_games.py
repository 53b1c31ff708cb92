"""Records that say which game they are of, as the mapping's `stated_game` reads it."""

from collections.abc import Iterable

from plylake.ingest.file_reader import FileReader, Plan
from plylake.ingest.mapping.rows import Rows
from plylake.ingest.mapping.spec import Mapping
from plylake.ingest.mapping.values import evaluate
from plylake.rules.registry import checked_games

KEY = "stated_game"


def first_stated_game(mapping: Mapping, plans: Iterable[Plan]) -> str | None:
    """Not one that has rules, since the mapping was not written for their notation."""
    assert mapping.stated_game
    for reader in (FileReader(plan, mapping) for plan in plans):
        if reader.first and len(rows := Rows.of(reader.scope(), reader.first.rows)):
            for game in evaluate(rows, mapping.stated_game, KEY, "text").drop_nulls():
                if game not in checked_games():
                    return str(game)
    return None


def reject_other_games(rows: Rows) -> None:
    """A mapping's game may be a kind of the stated one, as NAME_small is of NAME."""
    if not (value := rows.mapping.stated_game):
        return
    own, stated = rows.mapping.game, evaluate(rows, value, KEY, "text")
    for game in stated.drop_nulls().unique():
        if not f"{own}_".startswith(f"{game}_"):
            others = (stated == game).arg_true().to_numpy()
            reason = (
                f"the game is {game}, not {own}; ingest it with a mapping that extends this one "
                f"and has `game: {game}`"
            )
            rows.reject(others, [reason] * len(others))
