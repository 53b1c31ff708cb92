import json
import subprocess
import sys
from dataclasses import dataclass
from datetime import date, datetime
from pathlib import Path

import numpy as np
import polars as pl
import pytest
import typer
from pydantic import BaseModel
from typer.testing import CliRunner

from plylake.cli import documents
from plylake.cli.commands import app

MAPPING = "{game: duel, source: log, per: seat, id: match, player: player, rating: mmr}"
LOG = "match,player,mmr\n0,Ann,1500\n0,Bob,1400\n" + "".join(f"{n},Cy,x\n" for n in range(1, 6))


def run(*arguments):
    return CliRunner().invoke(app, [*map(str, arguments), "--json"])


def told(*arguments):
    done = run(*arguments)
    assert done.exit_code == 0, done.exception
    return json.loads(done.stdout)


@pytest.fixture
def corpus(lake):
    return lake.write("log.yml", MAPPING), lake.write("log.csv", LOG)


def test_every_command_but_serve_has_json():
    commands = typer.main.get_command(app).commands
    lacking = [name for name, x in commands.items() if ["--json"] not in [p.opts for p in x.params]]
    assert lacking == ["serve"]


def test_one_rule_makes_strict_json_of_any_result():
    class Model(BaseModel):
        day: date

    @dataclass
    class Result:
        model: Model
        rows: pl.DataFrame
        by_number: dict
        others: tuple

        @property
        def count(self):
            return len(self.rows)

    result = Result(
        Model(day=date(2026, 3, 1)),
        pl.DataFrame({"at": [datetime(2026, 3, 1, 10), None], "x": [float("nan"), 0.5]}),
        {np.int64(5): np.float32("inf")},
        (Path("a.txt"), np.int8(3), np.float32(0.25), np.True_, np.arange(2)),
    )
    assert json.dumps(documents.plain(result)) == (
        '{"model": {"day": "2026-03-01"}, '
        '"rows": [{"at": "2026-03-01T10:00:00", "x": null}, {"at": null, "x": 0.5}], '
        '"by_number": {"5": null}, "others": ["a.txt", 3, 0.25, true, [0, 1]], "count": 2}'
    )


def test_what_else_is_printed_goes_to_stderr():
    program = """
import atexit, os, typer
from plylake.cli.reporting import reports

@reports(app := typer.Typer(), print)
def noisy():
    print("Python")
    os.system("echo child")
    atexit.register(os.write, 1, b"late")
    return {"judged": 3}

app()
"""
    done = subprocess.run([sys.executable, "-c", program, "--json"], capture_output=True, text=True)
    assert json.loads(done.stdout) == {"judged": 3}
    assert done.stderr.split() == ["Python", "child", "late"]


def test_ingest_shows_players_only_in_a_dry_run(corpus):
    dry = told("ingest", *corpus, "--keep-names", "--dry-run")
    assert [seat["player"] for seat in dry["sample"]["seats"]] == ["Ann", "Bob"]
    assert (list(dry["sample"]), len(dry["sample"]["rejects"])) == (
        ["games", "seats", "rejects"],
        5,
    )

    done = told("ingest", *corpus, "--keep-names")
    assert (done["source"], done["read"], done["stored"], done["rejected"]) == ("log", 7, 2, 5)
    assert done["sample"] == {"rejects": dry["sample"]["rejects"][:3]}


def test_check_prints_its_problems_and_keeps_its_status(corpus):
    told("ingest", *corpus)
    assert told("check")["problems"] == []
    next(Path("plylake-data/lake").rglob("seats.parquet")).write_text("cut")
    done = run("check")
    assert (done.exit_code, len(json.loads(done.stdout)["problems"])) == (1, 1)


def test_a_draft_is_a_string_and_is_still_written(corpus):
    mapping = told("draft", corpus[1], "--game", "duel", "--out", "new.yml")
    assert "game: duel\n" in mapping
    assert Path("new.yml").read_text() == mapping


def test_a_demo_gives_its_scores_and_no_players_rows(demo):
    result = documents.plain(documents.demo(demo[0]))
    assert [each["sample"] for each in result["ingested"].values()] == [{}, {}]
    assert (result["ladder"]["agents"], result["report"]) == (36, str(demo[1] / "report.html"))
    assert result["trained"]["score"]["rho"] == demo[0].trained.score.rho
    assert [row["rho"] for row in result["evaluation"]["people"]] == (
        demo[0].evaluation.people["rho"].fill_nan(None).to_list()
    )
