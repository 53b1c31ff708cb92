"""What the command does to its own process changes nothing that it reports."""

import os
import subprocess
import sys

import pytest
from helpers import plylake

from plylake.cli import head_start

ENDING = """
import atexit, sys
from plylake.cli.start_up import ending_quickly
with ending_quickly():
    atexit.register(print, "tidied", end="")
    print("said", end=" ")
    sys.exit({})
"""


@pytest.mark.parametrize("status", [0, 3])
def test_a_quick_end_keeps_the_output_the_exit_handlers_and_the_status(status):
    command = [sys.executable, "-c", ENDING.format(status)]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (status, "said tidied")


def test_memory_is_touched_only_for_a_large_file_which_is_read_as_any_other(tmp_path):
    game = '[White "ann"]\n[Black "bob"]\n[Round "{}"]\n\n1. e4 {{{}}} e5 1-0\n\n'
    (large := tmp_path / "a.pgn").write_text(
        "".join(game.format(n, "x" * 9000) for n in range(900))
    )
    assert head_start.blocks_for([__file__, str(tmp_path), "missing", "a\0b", "s3://a/b"]) == 0
    assert head_start.blocks_for([str(large)]) == 1
    assert head_start.blocks_for([str(large)] * 100) == head_start.MOST_BLOCKS
    done = plylake("ingest", "pgn", large, "--home", tmp_path / "home")
    assert "900 stored" in done.stdout, done.stderr


def test_pgn_needs_no_duckdb_once_its_mapping_has_been_parsed(tmp_path):
    (path := tmp_path / "a.pgn").write_text('[White "ann"]\n[Black "bob"]\n\n1. e4 e5 1-0\n')
    timing = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    for home in "ab":
        done = plylake("ingest", "lichess", path, "--home", tmp_path / home, env=timing)
        assert "1 stored" in done.stdout, done.stderr
    assert "polars" in done.stderr
    assert "duckdb" not in done.stderr
