"""The tutorial's chapter on people, on the real corpus."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from doc_pages import examples

CHAPTER = "guide/tutorial", "After launch: people"


@pytest.mark.slow
def test_a_model_of_people_beats_its_baselines_and_is_kept_up_to_date(corpora, tmp_path):
    shutil.copytree(corpora / "wthor", tmp_path / "wthor")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    _download, *commands = "".join(examples("sh", *CHAPTER)).splitlines()
    printed = {}
    for command in commands:
        done = subprocess.run(
            command, shell=True, env=os.environ | {"PATH": path}, capture_output=True, text=True
        )
        assert done.returncode == 0, (command, done.stderr)
        printed[command.split()[1]] = done.stdout
    assert float(re.search(r"the lead over it is (\S+)", printed["train"])[1]) > 0
    assert "Saved to" in printed["calibrate"]
    assert "on the site's scale" in printed["estimate"]
    assert "0 of 29 features have drifted" in printed["drift"]


def test_its_mapping_reads_a_log_of_the_names_of_moves(lake):
    game = {"match": 1, "started": "2025-01-01", "moves": "hop skip jump", "first_won": 1}
    lake.ingest(examples("yaml", *CHAPTER)[0], [game | {"first": "ann", "second": "bo"}])
    assert lake.rows("select seat, notation from moves order by ply") == [
        (0, "hop"),
        (1, "skip"),
        (0, "jump"),
    ]
