import csv
import inspect
import json
import os
import pkgutil

import pytest
import typer
from helpers import plylake, random_othello, write_wthor, wthor_record

from plylake import api
from plylake.cli import output
from plylake.cli.commands import app


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["ingest", "wthor", "note.txt"], "note.txt is not a WTHOR file"),
        (["ingest", "wof", "missing", "--json"], "missing does not exist"),
        (["solve", "othello", "note.txt", "--csv", "--json"], "not both"),
        (["ingest", "chess", "note.txt"], "four_in_a_row, ggf, lichess"),
        (["ladder", "go"], "Choose from: othello"),
        (["ladder", "othello", "--home", "note.txt"], "Not a directory"),
        (["sql", "select 1"], "There is no workspace"),
        (["estimate", "othello", "note.txt", "--moves", "0"], "at least one move"),
        (["demo", "--humans", "."], "Nothing under ."),
    ],
)
def test_an_error_is_one_line_that_names_the_cause(tmp_path, arguments, cause):
    (tmp_path / "note.txt").write_text("hello")
    done = plylake(*arguments)
    assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (1, "", 1)
    assert cause in done.stderr


def test_a_mistake_in_a_query_is_one_line(built):
    done = plylake("sql", "select nope from games", "--home", built)
    assert (done.returncode, len(done.stderr.splitlines())) == (1, 1)
    assert '"nope" not found' in done.stderr


def test_the_workspace_is_the_flag_then_the_variable_then_the_default(tmp_path):
    path = write_wthor(tmp_path / "in", [wthor_record(random_othello(1)[0])])
    variable = {"env": {**os.environ, "PLYLAKE_HOME": "variable"}}
    runs = [
        plylake("ingest", "wthor", path, "--home", "after", **variable),
        plylake("--home", "before", "ingest", "wthor", path, **variable),
        plylake("ingest", "wthor", path, **variable),
        plylake("ingest", "wthor", path),
    ]
    assert all("1 records read = 1 stored" in done.stdout for done in runs)
    homes = {path.parent.name for path in tmp_path.glob("*/lake")}
    assert homes == {"after", "before", "variable", "plylake-data"}


def test_text_stays_text_in_csv_and_in_the_terminal(built):
    query = "select '=1+1' as a, -2 as b, '[red]x' || chr(27) as c, null as d"
    rows = list(csv.reader(plylake("sql", query, "--csv", "--home", built).stdout.splitlines()))
    assert rows == [["a", "b", "c", "d"], ["'=1+1", "-2", "[red]x\x1b", ""]]
    assert "[red]x\\x1b" in plylake("sql", query, "--home", built).stdout


def test_json_holds_every_kind_of_value(built):
    query = "select tags, played_at, sum(2) n, 0.1::float x, 'nan'::double x from games "
    query += "where source = 'wthor' group by all order by played_at limit 1"
    assert json.loads(plylake("sql", query, "--json", "--home", built).stdout) == [
        {
            "tags": {"tournament": "Open", "date_precision": "year"},
            "played_at": "2015-07-01T00:00:00",
            "n": 42,
            "x": 0.1,
            "x_1": None,
        }
    ]


def test_an_evaluation_ends_with_the_zero_shot_table_beside_both_baselines(demo, capsys):
    output.evaluation(demo[0].evaluation)
    title, header, _, *rows = capsys.readouterr().out.split("\n\n")[-1].splitlines()
    assert "39 rated people" in title
    assert all(part in header for part in ("zero-shot", "best single feature", "trained on people"))
    assert [int(row.split()[0]) for row in rows] == [1, 2, 3, 5, 8, 12, 16, 20, 30, 60, 120]


# The options that a command deals with by itself.
FOR_THE_SHELL = {"as_json", "as_csv"}
OWN = {
    "sql": {"file", "out"},
    "draft": {"out"},
    "estimate": {"features"},
    "place": {"no_results", "versus", "explain"},
    "calibrate": {"clear"},
    "solve": {"home"},
}


def test_every_option_reaches_the_function_of_its_commands_name():
    for name, command in typer.main.get_command(app).commands.items():
        taken = inspect.signature(getattr(api, name)).parameters
        options = {each.name for each in command.params} - FOR_THE_SHELL
        assert options - set(taken) == OWN.get(name, set()), name
        if name not in ("sql", "serve", "remove"):
            assert pkgutil.resolve_name(f"plylake.workflows.{name}:{name}") is getattr(api, name)
