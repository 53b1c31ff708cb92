"""Each stage's rate and peak memory, at one size and at ten times that, beside its peer.

    python benchmarks/scale.py [STAGE...] [--folder DIR]

Every row is measured in a process of its own. docs/about/performance.md has the figures.
"""

import argparse
import logging
import multiprocessing
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

SCALES = (1, 10)
PGX_BATCH = 1000

Timing = tuple[float, float]  # how much was done, and in how many seconds


def timed(work: Callable[[], float]) -> Timing:
    started = time.perf_counter()
    return work(), time.perf_counter() - started


def _with_peak(work: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    result = work(*arguments)
    whose = (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)
    peak = max(resource.getrusage(each).ru_maxrss for each in whose)
    return result, peak * (1 if sys.platform == "darwin" else 1024) / 1e9


def apart(work: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    """Its result, and the most gigabytes that its process or a child held."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_with_peak, work, *arguments).result()


def row(label: str, unit: str, work: Callable[..., Timing], *arguments: Any) -> float:
    (amount, seconds), peak = apart(work, *arguments)
    figures = f"{amount:,.0f} {unit} | {seconds:.2f} | {amount / seconds:,.0f} | {peak:.2f}"
    print(f"| {label} | {figures} |", flush=True)
    return amount


def _generate(name: str, *arguments: Any) -> None:
    import generated

    getattr(generated, name)(*arguments)


def _play(name: str, count: int) -> Timing:
    from plylake.rules.playout import random_games
    from plylake.rules.registry import get_game
    from plylake.support.parallel import ordered_map

    def play(seed: int) -> int:
        return len(random_games(get_game(name), PGX_BATCH, seed=seed).offsets) - 1

    play(-1)
    return timed(lambda: sum(ordered_map(play, range(count // PGX_BATCH))))


def _play_in_pgx(name: str, count: int) -> Timing:
    """Each batch is one compiled loop. A game that ends makes way for a new one, so none idles."""
    import jax
    import jax.numpy as jnp
    import pgx
    from pgx.experimental import auto_reset

    env = pgx.make(name)
    step = jax.vmap(auto_reset(env.step, env.init))

    def move(carried: Any) -> Any:
        states, key, finished = carried
        key, choice, chance = jax.random.split(key, 3)
        actions = jax.random.categorical(choice, jnp.where(states.legal_action_mask, 0, -jnp.inf))
        states = step(states, actions, jax.random.split(chance, PGX_BATCH))
        return states, key, finished + states.terminated.sum()

    @jax.jit
    def play(states: Any, key: Any, wanted: Any) -> Any:
        return jax.lax.while_loop(lambda carried: carried[2] < wanted, move, (states, key, 0))

    key = jax.random.key(0)
    # The first games are not timed, so that as many are under way at the start as at the end.
    states, key, _ = play(jax.vmap(env.init)(jax.random.split(key, PGX_BATCH)), key, PGX_BATCH)
    play(states, key, 0)[2].block_until_ready()
    return timed(lambda: int(play(states, key, count)[2]))


def play(folder: Path, given: argparse.Namespace) -> None:
    for name, count in (("othello", 5000), ("backgammon", 2000)):
        for scale in SCALES:
            row(f"play {name}", "games", _play, name, scale * count)
            row(f"pgx {name}", "games", _play_in_pgx, name, scale * count)


def _judge(home: Path, judge: str) -> Timing:
    from plylake import api
    from plylake.judges.lake import Limits, judge_moves
    from plylake.warehouse.workspace import Workspace

    query = "select count(*) from games anti join facts using (game_id)"
    games = api.sql(query, home=home).item()
    return games, timed(lambda: judge_moves(Workspace.open(home), None, None, Limits(), judge))[1]


def judge(folder: Path, given: argparse.Namespace) -> None:
    for count in (2, *(2000 * scale for scale in SCALES)):
        apart(_generate, "add_random_othello", home := folder / f"judge-{count}", 0, count, 100)
        if count == 2:
            apart(_judge, home, "fast")
        else:
            row("judge, fast", "games", _judge, home, "fast")


def _ladder(home: Path, games: int) -> None:
    from plylake import api

    api.ladder("othello", agents=40, games=games, training_games=5000, home=home)
    api.build(home=home)


def _train(home: Path) -> Timing:
    from plylake import api

    observations = api.sql("select count(*) from observations", home=home).item()
    return observations, timed(lambda: api.train("othello", home=home) and 0)[1]


def train(folder: Path, given: argparse.Namespace) -> None:
    for scale in SCALES:
        apart(_ladder, folder / "ladder", 40 * scale)
        row("train", "observations", _train, folder / "ladder")


def _estimate(folder: Path, count: int) -> Timing:
    from plylake import api
    from plylake.games.othello.rules import OTHELLO
    from plylake.rules.playout import random_games

    def estimates(games: int) -> int:
        actions, offsets = random_games(OTHELLO, games)
        each_game = (actions[offsets[game] : offsets[game + 1]] for game in range(games))
        lines = (" ".join(map(OTHELLO.notation, each.tolist())) for each in each_game)
        (file := folder / "games.txt").write_text("\n".join(lines))
        return len(api.estimate("othello", file, moves=20, zero_shot=True, home=folder / "none"))

    logging.getLogger("plylake").setLevel(logging.ERROR)  # random players are all outliers
    estimates(1)
    return timed(lambda: estimates(count))


def estimate(folder: Path, given: argparse.Namespace) -> None:
    for scale in SCALES:
        row("estimate", "players", _estimate, folder, 100 * scale)


STAGES = {each.__name__: each for each in (play, judge, train, estimate)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("stages", nargs="*", metavar="STAGE", help=", ".join(STAGES))
    parser.add_argument("--folder", type=Path, help="an empty one, to keep the workspaces in")
    given = parser.parse_args()
    if unknown := set(stages := given.stages or STAGES) - STAGES.keys():
        parser.error(f"there is no stage {unknown.pop()}")
    print("| Stage | Size | Seconds | A second | Peak GB |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as passing:
        (folder := given.folder or Path(passing)).mkdir(exist_ok=True)
        for stage in stages:
            STAGES[stage](folder, given)


if __name__ == "__main__":
    main()
