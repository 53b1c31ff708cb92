"""Who may call the server, and what the SQL console may do."""

import json
import re
import socket

import polars as pl
import pytest
from helpers import ROOT, WIPEOUT
from served import TOKEN, client_of, said
from starlette.websockets import WebSocketDisconnect

from plylake import api
from plylake.warehouse import console
from plylake.warehouse.workspace import Workspace

GAME = {"games": [{"id": "a", "moves": WIPEOUT}]}
WATCH = "ws://localhost/app/watch"


def test_any_address_but_loopback_needs_a_good_token(home, monkeypatch):
    monkeypatch.delattr(socket, "create_server")  # so that nothing can be opened
    for host in ("0.0.0.0", "::", "", "192.0.2.1", "example.invalid"):
        with pytest.raises(api.PlylakeError, match="a token is needed"):
            api.serve(host=host, token="", home=home)
    with pytest.raises(api.PlylakeError, match="16 or more"):
        api.serve(host="0.0.0.0", token="short", home=home)
    assert not home.exists()


def test_a_port_in_use_is_said_to_be(home):
    with (
        socket.create_server(("127.0.0.1", 0)) as taken,
        pytest.raises(api.PlylakeError, match="in use"),
    ):
        api.serve(port=taken.getsockname()[1], home=home)


def test_with_a_token_only_the_pages_and_health_are_open(home):
    with client_of(home, TOKEN) as client:
        for path in ("/", "/docs", "/health", "/openapi.json", "/static/main.js"):
            assert client.get(path).status_code == 200
        for path in ("/metrics", "/v1/models", "/app/games", "/app/report", "/docs/x"):
            for wrong in ("", "Bearer", f"Bearer {TOKEN}x", f"Basic {TOKEN}"):
                assert (
                    "token"
                    in said(client.get(path, headers={"authorization": wrong}), 401)["error"]
                )
        headers = {"authorization": f"Bearer {TOKEN}", "host": "ratings.example"}
        said(client.post("/v1/othello/games", json=GAME, headers=headers))
        with pytest.raises(WebSocketDisconnect), client.websocket_connect(WATCH, ["token.00"]):
            pass
        with client.websocket_connect(
            WATCH, ["plylake", f"token.{TOKEN.encode().hex()}"]
        ) as socket:
            assert socket.accepted_subprotocol == "plylake"


@pytest.mark.parametrize(
    "headers",
    [
        {"origin": "https://other.example"},
        {"origin": "http://localhost:9"},
        {"origin": "null"},
        {"sec-fetch-site": "cross-site"},
        {"sec-fetch-site": "same-site"},
        {"host": "rebound.example", "origin": "http://rebound.example"},
        {"host": "localhost.example"},
    ],
)
def test_another_sites_page_cannot_call(home, headers):
    with client_of(home) as client:
        for answer in (
            client.get("/app/games", headers=headers),
            client.post("/v1/othello/games", json=GAME, headers=headers),
            client.options("/v1/othello/games", headers=headers),
        ):
            said(answer, 403)
            assert "access-control-allow-origin" not in answer.headers
        with pytest.raises(WebSocketDisconnect), client.websocket_connect(WATCH, headers=headers):
            pass


def test_a_link_and_the_apps_own_calls_are_let_in_but_not_a_form(home):
    with client_of(home) as client:
        page = client.get("/", headers={"sec-fetch-site": "cross-site"})
        assert "frame-ancestors 'none'" in page.headers["content-security-policy"]
        assert page.status_code == 200
        for host in ("localhost:8000", "127.0.0.1:1", "[::1]:8000"):
            said(client.get("/app/games", headers={"host": host, "origin": f"http://{host}"}))
        form = client.post(
            "/app/sql", content='{"query": "select 1"}', headers={"content-type": "text/plain"}
        )
        assert "application/json" in said(form, 415)["error"]


def test_the_pages_make_no_markup_from_text():
    for path in (ROOT / "plylake" / "server" / "static").rglob("*.js"):
        assert not re.search(r"innerHTML|outerHTML|insertAdjacentHTML|eval\(", path.read_text())


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    with client_of(home := tmp_path_factory.mktemp("console") / "Éva's [home]") as client:
        said(client.post("/v1/othello/games", json=GAME))
    return Workspace.open(home)


def shown(workspace, query):
    return json.loads(console._answer(workspace, query, "json"))


def contents(workspace):
    return {path: path.read_bytes() for path in workspace.root.parent.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "query",
    [
        "create table t as select 1",
        "copy (select 1) to '{lake}/new.csv'",
        "select 1; copy (select 1) to '{lake}/new.csv'",
        "explain analyze copy (select 1) to '{lake}/new.csv'",
        "with c as (copy (select 1) to '{lake}/new.csv') select 1",
        "with c as (delete from estimates returning 1) from c",
        "attach '{lake}/new.duckdb'",
        "export database '{lake}/out'",
        "set enable_external_access = true",
        "select * from enable_logging(storage = 'file', storage_path = '{lake}/log')",
        "select (select count(*) from system.main.ENABLE_LOGGING())",
        "from query('from enable_logging()')",
        "select content from read_text('{home}/id_secret')",
        "from read_csv('{lake}/../id_secret')",
        "from glob('{home}/*')",
        "from '{home}/workspace.json'",
        "from '{lake}/../workspace.json'",
        "describe '{home}/workspace.json'",
        "select player_id('othello', 'ann')",
        "select getenv('HOME')",
        "from workspace",
        ";",
    ],
)
@pytest.mark.parametrize("form", ["json", "parquet"])
def test_the_console_neither_writes_nor_reads_outside_the_lake(workspace, query, form):
    before, home = contents(workspace), str(workspace.root).replace("'", "''")
    with pytest.raises(api.PlylakeError) as refusal:
        console._answer(workspace, query.format(home=home, lake=f"{home}/lake"), form)
    assert workspace.secret().hex() not in str(refusal.value)
    assert contents(workspace) == before


def test_the_console_cuts_rows_and_cells_and_keeps_ids_exact(workspace):
    answer = console.ask(workspace, "select (select game_id from games) from range(1000000000000)")
    (game_id,) = api.sql("select game_id from games", home=workspace.root).row(0)
    assert (len(answer["rows"]), answer["is_cut"]) == (1000, True)
    assert int(answer["rows"][0][0]) == game_id
    assert len(shown(workspace, "select repeat('x', 99999)")["rows"][0][0]) == 2001
    assert shown(workspace, "select 'é;', ';'; -- done")["rows"] == [["é;", ";"]]
    assert ["moves"] in shown(workspace, "show tables")["rows"]


@pytest.mark.parametrize("form", ["csv", "parquet"])
def test_a_download_is_whole_or_refused(workspace, form, monkeypatch):
    monkeypatch.setattr(console, "MOST_SAVED_ROWS", 3)
    query = (
        "select sum(range) as n, '=é' as n, [1] as items from range({}) group by range order by 1"
    )
    data = console._answer(workspace, query.format(3), form)
    rows = pl.read_csv(data) if form == "csv" else pl.read_parquet(data)
    assert rows.row(2) == ((2, "'=é", "[1]") if form == "csv" else (2, "=é", [1]))
    with pytest.raises(api.PlylakeError, match="up to 3 rows"):
        console._answer(workspace, query.format(4), form)


def test_the_console_stops_a_query_that_runs_on(workspace):
    with pytest.raises(api.PlylakeError, match="stopped after 2 seconds"):
        console.ask(workspace, "select sum(hash(range)) from range(10000000000000)", seconds=2)


def test_the_consoles_examples_run(built):
    page = (ROOT / "plylake" / "server" / "static" / "pages" / "console.js").read_text()
    queries = re.findall(r"`(select .*?)`", page, re.DOTALL)
    answers = [shown(Workspace.open(built), each) for each in queries]
    assert [bool(each["rows"]) for each in answers] == [True, True, False, True, True, False]
