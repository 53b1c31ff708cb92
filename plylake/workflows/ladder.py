"""Build agents, play their league into the lake, and measure their strength."""

import logging
from dataclasses import dataclass, replace

import numpy as np

from plylake.agents.training.runs import CHECKPOINTS, profile_of
from plylake.ladders.bradley_terry import Ratings
from plylake.ladders.checkpoints import ROSTER, RUNS, checkpoint_ladder
from plylake.ladders.dials import Size, dial_ladder
from plylake.ladders.fields import roster_in
from plylake.ladders.league import check_name, check_settings
from plylake.ladders.rating import rate_from_results
from plylake.rules.interface import Game
from plylake.rules.registry import get_game
from plylake.support.errors import PlylakeError
from plylake.support.workers import using
from plylake.warehouse.workspace import Home, Workspace

log = logging.getLogger(__name__)

DIALS, CHECKPOINTED = "dials", "checkpoints"
FEWEST_AGENTS = 12  # two for each tier and each family
LOW_RELIABILITY = 0.8


@dataclass(frozen=True)
class Ladder:
    name: str
    agents: int
    games: int  # in all
    lowest: float  # Elo
    highest: float
    margin: float  # the median half-width of an agent's 90% interval
    reliability: float  # the share of the ratings' variance that is not noise
    concordance: float | None = None  # of checkpoints: the share of pairs in training order
    climbs_from: int | None = None  # and the games of self-play from which they are stronger


def _summary(name: str, fit: Ratings, games: int) -> Ladder:
    if fit.reliability < LOW_RELIABILITY:
        log.warning(
            "%.0f%% of the spread in this ladder's ratings is noise. Play more games.",
            100 * (1 - fit.reliability),
        )
    return Ladder(
        name=name,
        agents=len(fit.rating),
        games=games,
        lowest=float(fit.rating.min()),
        highest=float(fit.rating.max()),
        margin=float(np.median(fit.margin)),
        reliability=fit.reliability,
    )


def _kind_of(game: Game, asked: str | None) -> str:
    needs = {DIALS: dial_ladder(game), CHECKPOINTED: game.view}
    if not (kinds := [kind for kind, need in needs.items() if need]):
        raise PlylakeError(f"plylake has no agents for {game.name}.")
    if asked not in (None, *kinds):
        raise PlylakeError(f"{game.name} has no ladder of {asked!r}. Choose {' or '.join(kinds)}.")
    return asked or kinds[0]


def _size_of(game: Game, kind: str, **asked: int | None) -> Size:
    if kind == DIALS and (of_dials := dial_ladder(game)):
        usual = of_dials.size
    else:
        profile = profile_of(game)
        usual = Size(RUNS * CHECKPOINTS, profile.quick.league, profile.full.training)
    size = usual._replace(**{key: value for key, value in asked.items() if value is not None})
    if kind == DIALS and (size.agents < FEWEST_AGENTS or size.agents % game.seats):
        fitting = "an even number of" if game.seats == 2 else f"a multiple of {game.seats}"
        raise PlylakeError(f"A ladder needs {fitting} agents, at least {FEWEST_AGENTS}.")
    if kind == CHECKPOINTED and (size.agents < 1 or size.agents % CHECKPOINTS):
        raise PlylakeError(
            f"--agents must be a multiple of {CHECKPOINTS}, the checkpoints in a run."
        )
    if size.games < 2 or size.games % 2:
        raise PlylakeError("Agents play both seats, so they need an even number of games.")
    if size.training_games < 1:
        raise PlylakeError("The rungs need at least one training game.")
    return size


def _make(workspace: Workspace, game: Game, name: str, kind: str, size: Size, seed: int) -> Ladder:
    if roster := roster_in(game, workspace.ladder(game.name, name)):
        made_as = CHECKPOINTED if roster.name == ROSTER else DIALS
        check_settings(name, {"kind": made_as}, {"kind": kind})
    if kind == DIALS and (of_dials := dial_ladder(game)):
        of_dials.play(workspace, game, name, size, seed)
        rated, fit = rate_from_results(workspace, game.name, name)
        return _summary(name, fit, int(rated["n_games"].sum()) // game.seats)
    made = checkpoint_ladder(workspace, game, name, size, seed)
    summary = _summary(name, made.rated.fit, made.rated.games)
    return replace(summary, concordance=made.climb.concordance, climbs_from=made.climbs_from)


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
    kind = _kind_of(rules, kind)
    check_name(Workspace.locate(home), rules, name)
    size = _size_of(rules, kind, agents=agents, games=games, training_games=training_games)
    with using(workers, cluster):
        workspace = Workspace.create(home)
        with workspace.lock(f"ladder-{rules.name}-{name}"):
            return _make(workspace, rules, name, kind, size, seed)
