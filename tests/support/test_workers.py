"""Threads, processes and a cluster give the same rows, and writers can share a workspace."""

import logging
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import arena
import mishaps
import pytest
from mapped import Lake

from plylake import api
from plylake.judges.lake import Limits, judge_moves
from plylake.support.workers import spread, using
from plylake.warehouse.workspace import Workspace


@pytest.fixture(autouse=True)
def _small_tasks(monkeypatch):
    for setting in mishaps.SMALL:
        monkeypatch.setattr(*setting)


def everything(lake, workers=None, cluster=None):
    how = {"workers": workers, "cluster": cluster}
    lake.ingest(arena.GAMES, [*arena.games(0, 150), {"id": "x", "moves": "a1"}], **how)
    lake.ingest(arena.DARTS, arena.throws(0, 30), **how)
    api.ladder("othello", agents=12, games=40, training_games=200, home=lake.home, **how)
    with using(**how):
        judge_moves(Workspace.open(lake.home), None, None, Limits(moves_per_player=60))
    return arena.stored(lake.home)


def test_an_ingest_gives_the_same_rows_in_processes_and_on_a_cluster(lake, cluster, tmp_path):
    def stored(lake, **how):
        lake.ingest(arena.GAMES, [*arena.games(0, 100), {"id": "x", "moves": "a1"}], **how)
        return arena.stored(lake.home)

    in_threads = stored(lake)
    for name, how in (("pool", {"workers": 2}), ("dask", {"cluster": cluster.scheduler_address})):
        arena.twin(lake.home, (other := Lake(tmp_path / name)).home)
        assert stored(other, **how) == in_threads
    with cluster.get_client() as client:
        assert any(client.run(lambda dask_worker: dask_worker.state.executed_count).values())


@pytest.mark.slow
def test_the_rows_do_not_depend_on_the_workers(lake, cluster, tmp_path):
    in_threads = everything(lake)
    for name, how in (("pool", {"workers": 3}), ("dask", {"cluster": cluster.scheduler_address})):
        arena.twin(lake.home, (other := Lake(tmp_path / name)).home)
        assert everything(other, **how) == in_threads
    with cluster.get_client() as client:
        done = client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert len(done) == 2
    assert min(done.values()) > 0


@pytest.mark.parametrize(
    ("how", "words"),
    [
        ({"workers": 0}, "at least 1"),
        ({"workers": 2, "cluster": "tcp://127.0.0.1:1"}, "not both"),
        ({"cluster": " "}, "is empty"),
    ],
)
def test_a_wrong_choice_of_workers_is_refused_before_any_work(lake, how, words):
    with pytest.raises(api.PlylakeError, match=words):
        lake.ingest(arena.GAMES, arena.games(0, 1), **how)
    assert not lake.home.exists()


def test_work_that_holds_the_gil_gets_processes_unless_there_is_only_one_task(monkeypatch, caplog):
    def work(item, advance):
        logging.getLogger("plylake.test").warning("about %s", item)
        advance(item)
        return item, os.getpid()

    monkeypatch.setattr("plylake.support.workers.cores", lambda: 2)
    steps = []
    items, processes = zip(*spread(work, [3, 1, 2], steps.append, holds_gil=True), strict=True)
    assert (items, steps) == ((3, 1, 2), [3, 1, 2])
    assert caplog.messages == ["about 3", "about 1", "about 2"]
    assert os.getpid() not in processes
    assert list(spread(work, [7], steps.append, holds_gil=True)) == [(7, os.getpid())]


def test_ingests_at_once_lose_nothing_and_double_nothing(lake):
    mapping, games = lake.write("arena.yml", arena.GAMES), arena.games(0, 300)
    one, other = lake.write("a.jsonl", games[:200]), lake.write("b.jsonl", games[100:])
    command = [sys.executable, "-m", "plylake", "--home", lake.home, "ingest", mapping]
    running = [subprocess.Popen([*command, each]) for each in (one, one, other)]
    assert [each.wait() for each in running] == [0, 0, 0]
    assert lake.rows("select count(*), count(distinct source_order) from games") == [(300, 300)]
    assert api.check(home=lake.home).problems == []


def test_a_query_sees_every_game_once_while_batches_are_swapped(lake):
    for first in range(0, 30, 10):
        lake.ingest(arena.GAMES, arena.games(first, 10))

    def rewrite():
        for number, game in enumerate(arena.games(100, 4)):
            lake.ingest(arena.GAMES, [game | {"id": f"m{number}"}], replace=True)
            api.compact(home=lake.home)

    with ThreadPoolExecutor(1) as pool:
        writing, seen = pool.submit(rewrite), set()
        while not writing.done():
            seen.update(lake.rows("select count(*) from games join seats using (game_id)"))
    writing.result()
    assert seen == {(60,)}
