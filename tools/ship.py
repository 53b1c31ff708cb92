"""Make the judges and the models that ship. Not public: run it with `make shipped`."""

import shutil
import sys
import tempfile
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from importlib import import_module
from pathlib import Path

import numpy as np
import polars as pl
from ship_rungs import ship_rungs

from plylake.agents.training.runs import Run, train_runs
from plylake.ingest.tables import Naming, game_tables
from plylake.judges.facts import facts_of
from plylake.judges.finding import FAST, STATED, STRONG, shipped_file, shipped_judge
from plylake.judges.network import NetworkJudge
from plylake.judges.patterns import PatternJudge
from plylake.judges.protocol import Judge
from plylake.rules.interface import Game
from plylake.rules.playout import random_games
from plylake.rules.records import TELEMETRY, GameRecords
from plylake.rules.registry import get_game, spec_of
from plylake.search.network import Network
from plylake.search.polish import polished
from plylake.search.selfplay import train_evaluator
from plylake.server.arcade.match import played_here
from plylake.skill.finding import shipped_model
from plylake.skill.model import SkillModel
from plylake.support import progress
from plylake.support.errors import PlylakeError
from plylake.support.parallel import ordered_map
from plylake.warehouse.dbt_runner import rebuild_marts
from plylake.warehouse.features import FeatureSql
from plylake.warehouse.memory import first_features
from plylake.warehouse.queries import read_all
from plylake.warehouse.workspace import Workspace
from plylake.workflows.build import build
from plylake.workflows.ladder import ladder
from plylake.workflows.train import train

# Each game's judges that have a model, the usual one first.
MODELS = {
    "othello": (FAST, STRONG),
    "chess": (STATED, FAST),
    "connect_four": (FAST,),
    "four_in_a_row": (FAST,),
    "backgammon": (STRONG, FAST, "sage"),
    "leduc_holdem": (FAST,),
    "belote": (FAST,),
}
# Luck decides most of a hand, so it takes thousands to rate an agent.
LEAGUE_GAMES = {"leduc_holdem": 8000}
# Backgammon's agents play many games only to be rated, and these judges are slow.
MOVES_PER_AGENT = {
    ("backgammon", STRONG): 1600,
    ("backgammon", "sage"): 1200,
    ("leduc_holdem", FAST): 3000,
    ("belote", FAST): 4000,
}

# The weights of separate runs are averaged, which cancels some of the noise in each.
RUNS = ("judge/0", "judge/1")
TRAINING_DEPTH = 2
DEPTH = 4


def _pattern_judge(game: Game, *, games: int, exact_from: int, depth: int = DEPTH) -> PatternJudge:
    with progress.task(f"Training the {game.name} judge", len(RUNS) * games) as advance:

        def weights_of(run: str) -> np.ndarray:
            (weights,) = train_evaluator(
                game, run=run, snapshots=[games], depth=TRAINING_DEPTH, advance=advance
            )
            return weights

        weights = np.rint(np.mean(list(ordered_map(weights_of, RUNS)), axis=0)).astype(np.int16)
    return PatternJudge(game, "fast", weights, RUNS, depth, exact_from)


def _network_judge(game: Game, *, games: int) -> NetworkJudge:
    with (
        tempfile.TemporaryDirectory() as folder,
        progress.task(f"Training the {game.name} judge", games) as advance,
    ):
        run = Run(RUNS[0], games, folder)
        train_runs(game.name, [run], advance)
        return NetworkJudge(game, "fast", Network.load(game, run.checkpoint())[0], [run.name])


def _polished_judge(game: Game, *, games: int) -> NetworkJudge:
    fast = shipped_judge(game, FAST)
    assert isinstance(fast, NetworkJudge)
    with progress.task(f"Training the strong {game.name} judge", games) as advance:
        (network,) = polished(game, fast.network, run=RUNS[1], snapshots=[games], advance=advance)
    return NetworkJudge(game, STRONG, network, list(RUNS), looks_ahead=True)


Maker = Callable[[Game], PatternJudge | NetworkJudge]

STRONG_JUDGES: dict[str, Maker] = {"backgammon": partial(_polished_judge, games=1_200_000)}
JUDGES: dict[str, Maker] = {
    "othello": partial(_pattern_judge, games=1_200_000, exact_from=10),
    "connect_four": partial(_pattern_judge, games=500_000, exact_from=24),
    "four_in_a_row": partial(_pattern_judge, games=150_000, exact_from=8, depth=3),
    "backgammon": partial(_network_judge, games=150_000),
}
PARTS = ("judge", "networks", "model", "rungs")
GAMES_OF: dict[str, Iterable[str]] = {
    "judge": JUDGES,
    "networks": ["belote"],
    "rungs": played_here(),
}


def make_models(game: str, folder: Path) -> None:
    """A workspace for each game and judge makes sure that nothing but agents goes in."""
    played = folder / game
    ladder(game, games=LEAGUE_GAMES.get(game), home=played)
    for judge in MODELS[game]:
        home = folder / f"{game}_{judge}" if judge != MODELS[game][0] else played
        if not home.exists():
            shutil.copytree(played, home, symlinks=True)
        build(judge=judge, moves_per_player=MOVES_PER_AGENT.get((game, judge)), home=home)
        (path := shipped_model(game, judge, zero_shot=True)).parent.mkdir(exist_ok=True)
        shutil.copyfile(train(game, force=True, home=home).path, path)


def _features(sql: FeatureSql, game: Game, judge: Judge) -> pl.Series:
    """Of two random games, with random evaluations for a judge that reads them."""
    games = pl.DataFrame({"source_game_id": ["1", "2"]})
    names = [f"player {seat}" for seat in range(game.seats)]
    seats = pl.DataFrame({"row": np.repeat([0, 1], game.seats), "name": names + names[::-1]})
    records = GameRecords(games, seats, steps=random_games(game, len(games)))
    tables = game_tables(game, records, Naming("random", "random", b""))[0]
    tables["games"] = tables["games"].with_columns(source_order=pl.int_range(pl.len()))
    said = np.random.default_rng(0).normal(size=len(tables["moves"]))
    moves = tables["moves"].with_columns(
        pl.Series(f"{TELEMETRY}eval", said), wanted=pl.col("move_no") <= 20
    )
    rows = {name: tables[name] for name in ("games", "seats", "moves")}
    rows["facts"] = facts_of(judge, moves.with_columns(pl.col("wanted").fill_null(False)))
    firsts = moves.filter(move_no=1).unique("player_id", keep="first", maintain_order=True)
    starts = firsts.join(pl.DataFrame({"n_moves": [1, 5, 20]}), how="cross")
    steps = moves.join(firsts, ["game_id", "seat"], "semi").filter("wanted")
    steps = steps.with_columns(career_move_no="move_no")
    return first_features(sql, game.name, rows, "move", starts, steps)


def renew_sql(name: str, folder: Path) -> None:
    """Give the models today's SQL without training them again, if no feature differs for it."""
    if not (workspace := Workspace.create(folder / "empty")).database.exists():
        rebuild_marts(workspace)
    for choice in MODELS[name]:
        model, game = SkillModel.load(path := shipped_model(name, choice)), get_game(name)
        with read_all(workspace) as marts:
            today = FeatureSql.of(marts, model.about.columns)
        old, judge = FeatureSql(model.about.columns, model.about.steps), shipped_judge(game, choice)
        before = _features(old, game, judge)
        if before.is_empty() or not before.equals(_features(today, game, judge)):
            raise PlylakeError(f"The features of {path} have changed. Use PARTS=model/{name}.")
        replace(model, about=model.about.model_copy(update={"steps": today.steps})).save(path)


def main(folder: str, *parts: str) -> None:
    """A part is one of `PARTS` or `sql`, for every game, or as in `model/GAME` for one.

    The ladders stay in `folder`, so that a change of features needs no new games.
    """
    shutil.rmtree(Path(folder) / "empty", ignore_errors=True)
    with progress.show_progress():
        for kind, _, only in (part.partition("/") for part in parts or PARTS):
            installed = (each for each in GAMES_OF.get(kind, MODELS) if spec_of(each).rules)
            for game in [only] if only else installed:
                if kind == "networks":
                    import_module(f"ship_{game}").make_networks(Path(folder) / f"{game}_networks")
                elif kind == "model":
                    make_models(game, Path(folder))
                elif kind == "rungs":
                    ladder(game, games=LEAGUE_GAMES.get(game), home=Path(folder) / game)
                    ship_rungs(Workspace.open(Path(folder) / game), get_game(game))
                elif kind == "sql":
                    renew_sql(game, Path(folder))
                else:
                    JUDGES[game](get_game(game)).save(shipped_file(game, "judge.npz"))
                    if make := STRONG_JUDGES.get(game):
                        make(get_game(game)).save(shipped_file(game, "judge-strong.npz"))


if __name__ == "__main__":
    main(*sys.argv[1:])
