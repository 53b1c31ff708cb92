"""Train a network by self-play, and put its checkpoints on a ladder as one more family."""

from dataclasses import dataclass

import polars as pl

from plylake.agents.alphazero import family
from plylake.ladders import fields
from plylake.ladders.alphazero import (
    MainLines,
    check_request,
    compare_openings,
    play_family,
    recipe_of,
    shares_table,
)
from plylake.ladders.league import check_name
from plylake.rules.registry import get_game
from plylake.support import progress
from plylake.support.errors import PlylakeError
from plylake.support.extras import require_study
from plylake.warehouse.batches import live_files
from plylake.warehouse.workspace import Home, Workspace
from plylake.workflows.ladder import ladder

USUAL_GAMES = 96


@dataclass(frozen=True)
class AlphaZero:
    name: str
    agents: pl.DataFrame
    best_other: float  # the highest Elo outside the family
    openings: pl.DataFrame


def alphazero(
    game: str,
    *,
    name: str = "ladder",
    training_games: int | None = None,
    blocks: int | None = None,
    channels: int | None = None,
    kernel: int | None = None,
    simulations: int | None = None,
    seed: int | None = None,
    games: int = USUAL_GAMES,
    openings: str | None = None,
    home: Home = None,
) -> AlphaZero:
    """Train a network, and have its checkpoints play `games` games each in the ladder `name`.

    The ladder is made first if there is none. Calling it again resumes the training or the league,
    or extends the league. `openings` names a corpus whose main lines the agents are compared with.
    """
    shape = {"blocks": blocks, "channels": channels, "kernel": kernel}
    settings = {"training_games": training_games, **shape, "simulations": simulations, "seed": seed}
    rules, asked = get_game(game), {key: x for key, x in settings.items() if x is not None}
    check_request(rules, asked, games)
    check_name(workspace := Workspace.locate(home), rules, name)
    lines = MainLines.of(Workspace.open(home), rules, openings) if openings else None
    run = (folder := workspace.ladder(game, name)) / family.FAMILY
    if not family.is_trained(run):
        require_study("torch", "Training networks needs torch")
    if not (fields.roster_in(rules, folder) and live_files(workspace, "ratings", game, name)):
        ladder(game, name=name, home=home)
    if (refusal := workspace.refusal(game, name)).exists():
        raise PlylakeError(refusal.read_text(errors="replace"))
    with workspace.lock(f"ladder-{game}-{name}"):
        recipe = recipe_of(workspace, rules, name, asked)
        if not family.is_trained(run):
            with progress.task("Training AlphaZero by self-play", recipe.training_games) as advance:
                family.train(rules, recipe, run, advance)
        rated = play_family(workspace, rules, name, recipe, games)
        shares = compare_openings(rules, folder, openings, lines) if openings and lines else None
    return AlphaZero(
        name,
        rated.drop_nulls("name")
        .select("name", pl.exclude("name", "player_id"))
        .sort("checkpoint", "simulations"),
        float(rated.filter(pl.col("name").is_null())["rating"].to_numpy().max()),
        shares_table("", {}) if shares is None else shares,
    )
