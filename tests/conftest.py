import gc
import os
import random
import re
import shutil
from types import SimpleNamespace

import numpy as np
import pytest
from helpers import ROOT, WIPEOUT, as_lists, write_wof, write_wthor, wthor_record
from hypothesis import HealthCheck, settings
from mapped import Lake
from removed_games import REMOVED, is_of_a_removed_game, removed_game_of
from stores import Store

from plylake import api
from plylake.agents.policy import DIALS, Policies, play_games
from plylake.games.othello.rules import OTHELLO
from plylake.judges.finding import shipped_judge
from plylake.warehouse import id_secret

gc.set_threshold(100_000)  # as the command line does; it speeds up compiling
settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    max_examples=60,
    deadline=None,
    suppress_health_check=[HealthCheck.too_slow],  # a busy machine must not fail a test
)
settings.load_profile("seeded")

PEOPLE = 40
PROGRAMS = "Stockfish|chess engine|Chromium"  # as the reasons for skips name them
# These start first, or one process would end up waiting for the other.
LONGEST = (
    "demo",
    "test_study",
    "test_browser_play",
    "test_people",
    "test_increments",
    "test_in_store",
    "test_open_marts",
    "test_alphazero",
    "mixed",
    "test_logs",
    "test_nightly",
    "test_workers",
)


def group_of(item):
    if "demo" in item.fixturenames:
        return "demo"
    return "mixed" if hasattr(item.module, "mixed_lake") else item.module.__name__


def pytest_ignore_collect(collection_path):
    return is_of_a_removed_game(collection_path) or None


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Tests that share a workspace go to one process, so that it is built once."""
    for item in items:
        item.add_marker(pytest.mark.xdist_group(group_of(item)))
        if REMOVED and (game := removed_game_of(item)):
            item.add_marker(pytest.mark.skip(f"{game} is not installed"))
    items.sort(key=lambda item: (*LONGEST, group_of(item)).index(group_of(item)))


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup():
    """Players' ids decide folds and break ties, so the secrets behind them are seeded too."""
    chance = random.Random(0)
    id_secret.secrets = SimpleNamespace(token_hex=lambda size: chance.randbytes(size).hex())


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    lacks_a_program = report.skipped and re.search(PROGRAMS, str(report.longrepr))
    if lacks_a_program and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"CI may not skip this. {report.longrepr[-1]}"
    return report


@pytest.fixture(autouse=True)
def _no_real_workspace(tmp_path, monkeypatch):
    for name in ("PLYLAKE_HOME", "PLYLAKE_DEBUG", "PLYLAKE_ID_SECRET"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def home(tmp_path):
    return tmp_path / "home"


@pytest.fixture(scope="session")
def corpora():
    folder = ROOT.parent / "shared" / "corpora" / "othello"
    if not folder.exists():
        pytest.skip("the public corpora are not in ../shared/corpora")
    return folder


@pytest.fixture(scope="session")
def judge():
    return shipped_judge(OTHELLO)


@pytest.fixture(scope="session")
def people(tmp_path_factory, judge):
    """WTHOR files and a list for stand-in people, whose ratings fall as their lapses rise."""
    folder = tmp_path_factory.mktemp("people")
    dials = np.zeros(PEOPLE, DIALS)
    dials["depth"], dials["temperature"], dials["lapse"] = 2, 0.5, np.linspace(0, 0.8, PEOPLE)
    policies = Policies(dials, np.zeros((PEOPLE, len(OTHELLO.facts))), judge.weights[None])
    names = ["???", *(f"Person {number}" for number in range(PEOPLE))]
    for year, rounds in ((2015, 1), (2020, 5)):
        rng = np.random.default_rng(year)
        lineups = np.concatenate([rng.permutation(PEOPLE) for _ in range(rounds)]).reshape(-1, 2)
        games = as_lists(play_games(OTHELLO, policies, lineups, year * np.arange(len(lineups))))
        records = [wthor_record(g, *(pair + 1)) for g, pair in zip(games, lineups, strict=True)]
        # The year opens with a game so short that observations must run on from it.
        short = wthor_record(OTHELLO.parse(WIPEOUT), 1, 2)
        write_wthor(folder, [short, *records], year=year, names=names)
    # The last person has no rating.
    write_wof(folder, [(f"PERSON, {number}", 2500 - 40 * number) for number in range(PEOPLE - 1)])
    return folder


@pytest.fixture(scope="session")
def demo(tmp_path_factory, people):
    """One whole run, shared by the tests that only read it. The path is awkward on purpose."""
    home = tmp_path_factory.mktemp("demo") / "env=prod" / "Éva's [data]"
    return api.demo(humans=people, quick=True, home=home), home


@pytest.fixture(scope="session")
def built(demo):
    return demo[1]


@pytest.fixture
def built_copy(built, home):
    """The same workspace somewhere else, for tests that change it."""
    shutil.copytree(built, home, symlinks=True)
    return home


@pytest.fixture
def lake(tmp_path):
    return Lake(tmp_path)


@pytest.fixture
def cluster():
    from distributed import LocalCluster

    loopback = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=2, threads_per_worker=1, processes=True, **loopback) as cluster:
        yield cluster


@pytest.fixture(scope="session")
def _moto():
    with Store.serving() as store:
        yield store


@pytest.fixture
def store(_moto, monkeypatch, tmp_path):
    """With the empty bucket `logs`."""
    return _moto.reset(monkeypatch, tmp_path)
