"""Build agents, play their league into the lake, and measure their strength."""

from plylake.ladders.kinds import Ladder, kind_of, make_ladder, size_of
from plylake.ladders.league import check_name
from plylake.rules.registry import get_game
from plylake.support.workers import using
from plylake.warehouse.workspace import Home, Workspace

__all__ = ["Ladder", "ladder"]


def ladder(
    game: str,
    *,
    name: str = "ladder",
    kind: str | None = None,
    agents: int | None = None,
    games: int | None = None,
    training_games: int | None = None,
    seed: int = 0,
    workers: int | None = None,
    cluster: str | None = None,
    home: Home = None,
) -> Ladder:
    """Train `agents` agents, have each play `games` games, and rate them from the results.

    `kind` is "dials", for agents with various flaws, or "checkpoints", for networks at
    stages of their training. The default is the first that the game has.

    The games go into the lake under the source `name`. Calling it again resumes the league, or
    extends it if `games` is larger.
    """
    rules = get_game(game)
    kind = kind_of(rules, kind)
    check_name(Workspace.locate(home), rules, name)
    size = size_of(rules, kind, agents=agents, games=games, training_games=training_games)
    with using(workers, cluster):
        return make_ladder(Workspace.create(home), rules, name, kind, size, seed)
