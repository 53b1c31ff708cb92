"""Other machines than this one: their disks, consoles, quotas, launchers and missing libraries."""

import csv
import io
import json
import os
import re
import subprocess
import sys
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import arena
import pytest
from helpers import ROOT

from plylake import api
from plylake.support.parallel import cores
from plylake.warehouse import dbt_runner
from plylake.warehouse.catalog import new_connection
from plylake.warehouse.workspace import Workspace

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the stand-ins are Linux's")
RUNNER = """
class dbtRunner(dict):
    success, exception, __init__, invoke = True, None, lambda *_: None, lambda self, _: self
"""


def python(*arguments, **environment):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, env=os.environ | environment)


@pytest.fixture
def other_disk(tmp_path):
    if (
        not os.access("/dev/shm", os.W_OK)
        or Path("/dev/shm").stat().st_dev == tmp_path.stat().st_dev
    ):
        pytest.skip("there is no second file system")
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        yield Path(folder)


@pytest.fixture
def dbt(tmp_path, monkeypatch):
    """Has `build` start these lines in place of dbt's command line."""

    def use(source):
        (package := tmp_path / "mock" / "dbt" / "cli").mkdir(parents=True)
        (package.parent / "__init__.py").touch()
        (package / "main.py").write_text(f"import os, time\n{source}\n{RUNNER}")
        monkeypatch.setenv("PYTHONPATH", f"{tmp_path / 'mock'}:{ROOT}")

    return use


@pytest.mark.parametrize("name", ["scratch", "lake", "removed"])
def test_a_folder_may_be_a_link_to_another_file_system(lake, other_disk, name):
    lake.home.mkdir()
    (other_disk / name).mkdir()
    (lake.home / name).symlink_to(other_disk / name)
    games = arena.games(0, 6)
    for number, game in enumerate(games):
        game["black"], game["white"] = f"black{number // 2}", f"white{number}"
    lake.ingest(arena.GAMES, games[:3])
    lake.ingest(arena.GAMES, games[3:])
    api.compact(home=lake.home)
    api.void("arena", "m0", "m2", home=lake.home)
    api.erase("black0", home=lake.home)
    left = lake.rows("select source_game_id from games order by 1")
    assert left == [("m3",), ("m4",), ("m5",)]
    assert api.check(home=lake.home).problems == []
    assert list(api.remove("arena", home=lake.home).path.glob("lake/*/*/*/games.parquet"))
    if name == "scratch":  # the only one of them that dbt writes to
        api.build(select="tiers", home=lake.home)
        assert lake.rows("from tiers") == []


def test_a_linked_scratch_that_a_restart_took_away_is_made_again(lake, tmp_path):
    lake.home.mkdir()
    (lake.home / "scratch").symlink_to(tmp_path / "gone")
    assert lake.ingest(arena.GAMES, arena.games(0, 2)).stored == 2


def test_dbt_runs_behind_a_launcher_as_in_a_virtual_environment_on_windows(
    home, dbt, tmp_path, monkeypatch
):
    (launcher := tmp_path / "python").write_text(f'#!/bin/sh\n"{sys.executable}" "$@"\nexit $?')
    launcher.chmod(0o755)
    monkeypatch.setattr(sys, "executable", str(launcher))
    dbt("time.sleep(0.2); open('ran', 'w')")
    dbt_runner.rebuild_marts(Workspace.create(home))
    assert (home / "scratch" / "ran").exists()


def test_a_worker_ends_with_the_process_that_asked_for_it():
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as asker:
        source = "from plylake.support.pools import *; end_with(%d); print(flush=True); input()"
        command = [sys.executable, "-c", source % asker.pid]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as worker:
            worker.stdout.readline()
            asker.kill()
            assert worker.wait(60) == 1


def event(name, level, message):
    return f"print({json.dumps({'info': {'name': name, 'level': level, 'msg': message}})!r})\n"


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("raise ImportError('no ρ here')", "ImportError: no ρ here"),
        ("os.kill(os.getpid(), 9)", "signal 9, perhaps for lack of memory"),
        ("os._exit(3)", "status 3"),
        (event("LogDbtProfileError", "error", "No such\nprofile") + "exit(2)", "No such\nprofile"),
    ],
)
def test_a_failure_of_dbt_shows_its_cause(home, dbt, source, cause):
    dbt(source)
    with pytest.raises(api.PlylakeError, match=f"(?s)marts are as they were.*{cause}"):
        dbt_runner.rebuild_marts(Workspace.create(home))


def test_windows_1252_loses_nothing_of_data_and_spells_out_the_rest(home):
    Workspace.create(home)

    def printed(*flags):
        query = "select 'Zoë 王' as ρ"
        done = python(
            "-m", "plylake", "sql", query, *flags, "--home", home, PYTHONIOENCODING="cp1252"
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    assert list(csv.reader(io.StringIO(printed("--csv").decode()))) == [["ρ"], ["Zoë 王"]]
    assert json.loads(printed("--json")) == [{"ρ": "Zoë 王"}]
    assert re.search(r"rho.*Zoë \\u738b", printed().decode("cp1252"), re.DOTALL)


def test_a_containers_quota_limits_the_cores(monkeypatch):
    quota, exists, opened = "/sys/fs/cgroup/cpu.max", os.path.exists, open

    def mock_open(path, *arguments, **options):
        return (
            io.StringIO("300000 100000") if path == quota else opened(path, *arguments, **options)
        )

    monkeypatch.setattr(os, "cpu_count", lambda: 64)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(64)))
    monkeypatch.setattr(os.path, "exists", lambda path: path == quota or exists(path))
    monkeypatch.setattr("builtins.open", mock_open)
    assert cores() == 3
    assert new_connection().sql("select current_setting('threads')").fetchall() == [(3,)]


def test_missing_openmp_is_named_with_its_package(tmp_path):
    (tmp_path / "lightgbm.py").write_text(
        "raise OSError('libgomp.so.1: cannot open shared object')"
    )
    done = python("-c", "import plylake.support.gbm", PYTHONPATH=f"{tmp_path}:{ROOT}")
    assert b"apt install libgomp1" in done.stderr


@pytest.mark.parametrize(("status", "code"), [(200, 0), (503, 1)])
def test_the_containers_health_check_asks_no_proxy(status, code):
    class Health(BaseHTTPRequestHandler):
        def do_GET(self):
            # A request to a proxy has the whole address for its path.
            self.send_response(status if self.path == "/health" else 502)
            self.end_headers()

    dockerfile = (ROOT / "Dockerfile").read_text().replace("\\\n", "")
    _, *arguments = json.loads(re.search(r"HEALTHCHECK .* CMD (.*)", dockerfile)[1])
    with HTTPServer(("127.0.0.1", 0), Health) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        port = str(server.server_port)
        arguments = [each.replace("8000", port) for each in arguments]
        done = python(*arguments, http_proxy=f"http://127.0.0.1:{port}", no_proxy="")
    assert done.returncode == code
