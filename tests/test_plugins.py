"""The guide to plug-ins, run as it is written, and the example. Nothing is installed for others."""

import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from runpy import run_path

import polars as pl
import pytest
from doc_pages import examples
from helpers import ROOT

from plylake import api
from plylake.ingest.movetext import closing_result
from plylake.plugin import check_game, game_spec
from plylake.rules.replay import Steps, replay

PAGE, EXAMPLE = "guide/plugins", ROOT / "examples" / "hex"
CORPUS = ROOT.parent / "shared" / "corpora" / "hex"

# The page's own commands, but with small ladders, and packages that go into a folder.
PRELUDE = """
set -euo pipefail
pip() { python -m pip "$@" --quiet --no-deps --no-build-isolation --target "$SITE"; }
plylake() {
  if [[ $1 == serve ]]; then exec python -m plylake "$@" --workers 1; fi
  if [[ $1 == ladder ]]; then set -- "$@" --agents 12 --games 6; fi
  python -m plylake "$@"
}
"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return str(server.getsockname()[1])


def run(script, folder):
    """Its output. Whatever it leaves running is ended."""
    script = script.replace("8786", free_port()).replace("8000", free_port())
    environment = os.environ | {
        "SITE": str(folder / "site"),
        "PYTHONPATH": os.pathsep.join([str(folder / "site"), str(ROOT)]),
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]),
        "PLYLAKE_HOME": str(folder / "home"),
        "no_proxy": "127.0.0.1",
    }
    with (log := folder / "output.txt").open("w") as output:
        options = {"cwd": folder, "env": environment, "stdout": output, "stderr": output}
        shell = subprocess.Popen(
            ["bash", "-c", PRELUDE + script], start_new_session=True, **options
        )
        try:
            status = shell.wait()
        finally:
            with suppress(ProcessLookupError):
                os.killpg(shell.pid, signal.SIGKILL)
    assert status == 0, log.read_text()
    return log.read_text()


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plug-in")
    rules = shutil.copytree(EXAMPLE, folder / "examples" / "hex") / "plylake_hex" / "__init__.py"
    rules.write_text(re.sub(r"playouts=[0-9]+", "playouts=30", rules.read_text()))
    return folder, run(examples("sh", PAGE)[0], folder)


@pytest.fixture(scope="module")
def example():
    return run_path(str(EXAMPLE / "plylake_hex" / "__init__.py"))


def test_the_example_goes_from_its_rules_to_an_estimate(trained):
    assert re.search(r"1:0\b.*\n.*1:1\b", trained[1])


def test_logs_are_checked_and_their_players_placed(trained):
    said = run(*examples("sh", PAGE, "Logs"), trained[0])
    assert "3 records read = 2 stored + 0 duplicates + 0 filtered + 1 rejected" in said
    assert "move 2 (d4) is illegal" in said
    assert "ann" in said and "bob" in said


def test_processes_and_dask_play_the_same_games(trained):
    run(examples("sh", PAGE, "Workers, Dask and HTTP")[0], trained[0])
    query = """
        select source_game_id, ply, notation from moves join games using (source, game_id)
        where source = '{}' order by all
    """
    home = trained[0] / "home"
    usual, *others = (api.sql(query.format(x), home=home).rows() for x in ("ladder", "two", "dask"))
    assert others == [usual, usual]
    assert len(usual) >= 36 * 13  # the shortest game has 13 moves


def test_the_server_estimates_a_plug_ins_players(trained):
    said = run(examples("sh", PAGE, "Workers, Dask and HTTP")[1], trained[0])
    answer = json.loads(re.search(r"\{.*\}", said)[0])
    assert (answer["player"], answer["moves"]) == ("ann", 4)
    assert answer["low"] < answer["rating"] < answer["high"]


def test_without_the_plug_in_its_games_are_not_read_as_pgxs(trained):
    folder = trained[0]
    with pytest.raises(api.PlylakeError, match="plylake_hex"):
        api.estimate("hex", folder / "game.txt", home=folder / "home")


def test_the_guides_own_game_installs_and_conforms(tmp_path):
    rules, measured = examples("python", PAGE)
    (tmp_path / "kalah.py").write_text(rules)
    (tmp_path / "pyproject.toml").write_text(*examples("toml", PAGE))
    run(*examples("sh", PAGE, "Writing a plug-in"), tmp_path)
    exec(rules + measured, names := {})
    check_game(game_spec("kalah", names["MeasuredKalah"]()))


def test_the_example_conforms_in_under_200_lines(example):
    check_game(example["HEX"])
    files = [x for x in EXAMPLE.rglob("*.*") if x.suffix in (".py", ".toml", ".yml", ".md")]
    assert sum(len(each.read_text().splitlines()) for each in files) < 200


@pytest.mark.parametrize(
    ("moves", "payoff"),
    [
        ("a1 b1 a2 b2 a3 b3 a4 b4 a5 b5 a6 b6 a7", 1),
        ("g1 a1 f2 a2 e3 a3 d4 a4 c5 a5 b6 a6 a7", 1),  # the short diagonal is a chain
        ("a1 b1 b2 c1 c3 d1 d4 e1 e5 f1 f6 g1 g7", 0),  # and the long one is not
        ("a1 a4 b1 b4 c1 c4 d1 d4 e1 e4 f1 f4 g1 g4", -1),
    ],
)
def test_black_joins_top_to_bottom_and_white_left_to_right(example, moves, payoff):
    game = example["HEX"].rules()
    played = replay(game, Steps.of_lists([game.parse(moves)]))
    assert (played.faults, played.payoffs[0, 0]) == ({}, payoff)


def test_the_swap_is_whites_first_move_and_mirrors_the_stone(example):
    game = example["HEX_13X13"].rules()
    played = replay(game, Steps.of_lists([*map(game.parse, ["a3*a3m13", "a3*c1", "a3b1*"])]))
    assert played.faults == {1: "move 3 (c1) is illegal", 2: "move 3 (*) is illegal"}


def test_a_swap_at_the_end_of_a_log_is_no_result(example):
    texts, results = closing_result(example["HEX_13X13"].rules(), pl.Series(["a1 *", "a1 b2 1-0"]))
    assert (texts.to_list(), results.to_list()) == (["a1 *", "a1 b2"], [None, "1-0"])


@pytest.mark.slow
def test_every_game_from_little_golem_is_legal(tmp_path):
    if not CORPUS.exists():
        pytest.skip("the public corpora are not in ../shared/corpora")
    said = run(f"pip install '{EXAMPLE}'; plylake ingest little_golem '{CORPUS}'", tmp_path)
    assert "14,725 records read = 14,725 stored" in said
