"""Where `plylake sql` takes its query from, and where it puts the rows."""

import json
import os
import subprocess
import sys

import polars as pl
import pytest
from typer.testing import CliRunner

from plylake import api
from plylake.cli.commands import app

QUERY = """create table own as select 'Éva' as name;
    select name, count(*) as seats from own, seats group by 1;"""


@pytest.fixture
def sql(lake, monkeypatch):
    monkeypatch.setattr("signal.signal", lambda *_: None)
    mapping = "{game: duel, source: club, namespace: club, per: seat, id: id, player: name}"
    lake.ingest(mapping, "id,name\n1,ann\n1,bob\n")
    return lambda *arguments, **more: CliRunner().invoke(
        app, ["sql", *map(str, arguments), "--home", str(lake.home)], **more
    )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_query_may_come_from_a_file_or_a_pipe(sql, lake, encoding):
    file = lake.write("query.sql", QUERY.encode(encoding))
    for done in (sql("--file", file, "--json"), sql("--json", input=file.read_bytes())):
        assert json.loads(done.stdout) == [{"name": "Éva", "seats": 2}]
    assert "not both" in str(sql("select 1", "--file", file).exception)


def test_out_writes_parquet_and_a_failure_leaves_the_old_file(sql, lake):
    out = lake.folder / "it's" / "rows.parquet"
    assert sql("select player_id from seats order by seat", "--out", out).exit_code == 0
    assert "no luck" in str(sql("select error('no luck') from seats", "--out", out).exception)
    assert pl.read_parquet(out).rows() == lake.seats("player_id")
    assert list(out.parent.iterdir()) == [out]
    assert ".parquet" in str(sql("select 1", "--out", "rows.csv").exception)


@pytest.mark.parametrize("function", ["player_id", "agent_id"])
def test_a_mistyped_namespace_is_an_error(sql, lake, function):
    with pytest.raises(api.PlylakeError, match=r"namespace 'clbu'.*'club'"):
        api.sql(f"select {function}('clbu', 'ann')", home=lake.home)
    assert lake.seats("player_id = player_id('club', 'ann')") == [(True,), (False,)]


@pytest.mark.skipif(sys.platform == "win32", reason="it has no pseudo-terminals")
def test_a_terminal_gets_a_shell_that_keeps_its_tables_and_outlives_an_error(sql, lake):
    keyboard, terminal = os.openpty()
    typed = (
        "create table t as\nselect ';\n' as a, 41 as n;\nnonsense;\nselect n + 1 from t; -- ok\n"
    )
    os.write(keyboard, f"{typed}exit\n".encode())
    command = [sys.executable, "-m", "plylake", "sql", "--csv", "--home", lake.home]
    done = subprocess.run(command, stdin=terminal, capture_output=True, text=True, timeout=120)
    os.close(keyboard), os.close(terminal)
    assert (done.returncode, len(done.stderr.splitlines()), "\n42\n" in done.stdout) == (0, 1, True)
