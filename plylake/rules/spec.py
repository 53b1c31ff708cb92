"""`GameSpec`: all that plylake knows of one game. Shared code asks it what the game can do.

Every installed spec is loaded even for a plain query, so a spec's module should be quick to import.
`lazily` puts off the rest until it is used.
"""

from __future__ import annotations

import pkgutil
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from datetime import date

    import numpy as np
    import polars as pl

    from plylake.agents.field import Chooser, Field
    from plylake.agents.policy import Policies
    from plylake.agents.settings import Profile, Ranges
    from plylake.agents.training.lessons import Lesson
    from plylake.agents.training.runs import Run
    from plylake.ingest.fetch import Publisher
    from plylake.ingest.readers.base import Format
    from plylake.judges.protocol import Judge
    from plylake.ladders.dials import DialLadder
    from plylake.rules.boards import Board
    from plylake.rules.engine import Context, Options, View
    from plylake.rules.interface import Game
    from plylake.search.endgames import Endgame
    from plylake.search.solved import Solver
    from plylake.warehouse.workspace import Workspace


def _call(target: str, *arguments: Any, **options: Any) -> Any:
    found = pkgutil.resolve_name(target)
    return found(*arguments, **options) if callable(found) else found


def lazily(target: str, **options: Any) -> Callable[..., Any]:
    """A function that imports `module:name`, and returns it, or calls it if it is callable.

    `options` go into that call.
    """
    return partial(_call, target, **options)


@dataclass(frozen=True, eq=False)
class GameSpec:
    """Only `name` is required. With no `rules`, the game is known from its logs alone."""

    name: str
    rules: Callable[[], Game] | None = None
    # False where the rules write moves as no log would. Logs of that name then go without them.
    checks_logs: bool = True
    # It may have mappings/*.yml, dbt/, static/board.js and shipped/.
    folder: Path | None = None

    # The lake's columns for what the rules measure of a move, and for what only the judge adds.
    facts: Mapping[str, type] = field(default_factory=dict)
    judged_facts: Mapping[str, type] = field(default_factory=dict)
    # Its features in a player's words, as in plylake/skill/wording.py.
    wording: Mapping[str, str] = field(default_factory=dict)

    # By the name that --judge takes, the usual one first. With none, a ladder trains one.
    judges: Mapping[str, Callable[[Game], Judge]] = field(default_factory=dict)
    judged_tags: Collection[str] = ()  # that a judge may look at, so `estimate` reads them too
    loss_unit: str = "wins"
    endgame: Callable[[Game, np.ndarray | None], Endgame] | None = None
    solver: Callable[[], Solver] | None = None

    # For the people's policy: [option, trait] numbers, in place of each legal move's `facts`.
    traits: Callable[[np.ndarray, Options, Context], np.ndarray] | None = None

    # For dbt: `mistake_loss`, `blunder_loss` and `decided_value` in `loss_unit`, and the plies at
    # which phases start, `middle_ply` and `end_ply`.
    thresholds: Mapping[str, float] = field(default_factory=dict)
    # Games that give the same name here share tables, such as pgx_moves. They have no `facts`.
    shared_marts: str | None = None
    # Where cards are hidden, a win at once is the result under another name, and so no feature.
    has_hidden_information: bool = False
    more_horizons: Sequence[int] = ()  # values of N beside the usual ones
    whole_game_horizons: Sequence[int] = ()  # people are also observed over so many whole games
    headline: Mapping[str, int] = field(default_factory=dict)  # N by unit: "move" or "game"
    # By source: the days on which its people are scored, since its other games served for tuning.
    scored_periods: Mapping[str, tuple[date, date]] = field(default_factory=dict)
    # Features, or whole marts of them, without which a model of agents ranks people better.
    left_out: Collection[str] = ()

    ranges: Ranges | None = None  # of the dials of its ladder
    # For agents whose values come from neither patterns nor networks. It may refuse to make them.
    dial_agents: Callable[[Game], Callable[[Sequence[str], Policies], Field]] | None = None
    dial_ladder: Callable[[], DialLadder] | None = None  # in place of those two
    profile: Profile | None = None  # of its networks
    lesson: Callable[[Game, Profile, Run], tuple[View, Profile, Lesson]] | None = None
    network_player: Callable[[Chooser], Chooser] | None = None  # if a network plays only a part
    beliefs: (
        Callable[[Workspace, str | None, bool], tuple[Path, int, pl.DataFrame, bool]] | None
    ) = None

    formats: Mapping[str, Callable[[], Format]] = field(default_factory=dict)
    downloads: Mapping[str, Callable[[], Publisher]] = field(default_factory=dict)
    is_written_as_pgn: bool = False
    board: Callable[[], Board] | None = None  # for the web app

    def files(self, pattern: str) -> list[Path]:
        return sorted(self.folder.glob(pattern)) if self.folder else []
