"""A launch, replayed: real games go through Glicko-2 in order, and nobody starts with a rating."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from plylake.ladders.bradley_terry import MEAN_RATING
from plylake.skill.calibration import DEVIATIONS_IN_A_MARGIN, by_populations
from plylake.skill.rating_systems import USUAL_DEVIATION, Belief
from plylake.skill.regression import Regressor
from plylake.skill.scoring.ranking import first_reached, spearman

LENGTHS = (20, 10, 5)  # games; the longest that enough rated players reach is followed
FEWEST_PLAYERS = 30

# A player's estimate, by the game after which it is known and their id.
Priors = Mapping[tuple[int, int], Belief]
Histories = dict[int, list[tuple[float, float]]]


def priors_of(regressor: Regressor, people: pl.DataFrame) -> Priors:
    """From each player's games from their first, on Glicko-2's usual scale. No rating sets it."""
    people = people.with_columns(opens=pl.col("first_move") == pl.min("first_move").over("player"))
    horizons, columns = people.partition_by("n_moves"), ["last_game_id", "player_id", "raw_score"]
    lines = by_populations(horizons, regressor, MEAN_RATING, USUAL_DEVIATION)
    return {
        (game, player): Belief(float(line.rating(score)), line.margin / DEVIATIONS_IN_A_MARGIN)
        for rows, line in zip(horizons, lines, strict=True)
        for game, player, score in rows.filter("opens").select(columns).rows()
    }


def _replay(games: pl.DataFrame, priors: Priors, *, with_results: bool = True) -> Histories:
    """For each player and game: the log loss of its forecast, and their rating after it."""
    beliefs: dict[int, Belief] = defaultdict(Belief)
    starts: dict[int, Belief] = defaultdict(Belief)
    histories: Histories = defaultdict(list)
    for game, first, second, score in games.iter_rows():
        forecast = np.clip(beliefs[first].beats(beliefs[second]), 1e-9, 1 - 1e-9)
        loss = -score * np.log(forecast) - (1 - score) * np.log(1 - forecast)
        for player in (first, second):
            if prior := priors.get((game, player)):
                beliefs[player] = beliefs[player].started_from(prior, starts[player])
                starts[player] = prior
        if with_results:
            one, other = beliefs[first], beliefs[second]
            beliefs[first] = one.after([(other, score)])
            beliefs[second] = other.after([(one, 1 - score)])
        for player in (first, second):
            histories[player].append((loss, beliefs[player].rating))
    return histories


def replay_launch(
    games: pl.DataFrame, priors: Priors, ratings: Mapping[int, float]
) -> list[dict[str, Any]]:
    """After each number of games, how well the same players are ranked with and without estimates.

    `games` are in order, with their id, the two players' ids and the first one's score. `ratings`
    are the true ones, which only score the replay.
    """
    runs = {
        "results": _replay(games, {}),
        "reading": _replay(games, priors, with_results=False),
        "both": _replay(games, priors),
    }
    for length in LENGTHS:
        cohort = [player for player in ratings if len(runs["results"][player]) >= length]
        if len(cohort) >= FEWEST_PLAYERS:
            break
    else:
        return []
    truth, amounts = np.array([ratings[player] for player in cohort]), range(length + 1)
    rows: list[dict[str, Any]] = []
    alone: list[float] = []  # the curve of results alone, which come first
    for method, histories in runs.items():
        losses, running = np.array([histories[player][:length] for player in cohort]).T
        curve = spearman(running, truth).tolist()
        alone = alone or [0, *curve]
        rows += [
            {
                "method": method,
                "n_moves": played,
                "n_players": len(cohort),
                "rho": rho,
                "log_loss": losses[played - 1].mean(),
                "worth_games": None if method == "results" else first_reached(amounts, alone, rho),
            }
            for played, rho in enumerate(curve, 1)
        ]
    return rows
