"""Downloads, from a server on loopback that misbehaves on request."""

import hashlib
import os
import random
import socket
import threading
import zlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from datetime import date, datetime, timedelta
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

import pytest
from helpers import WIPEOUT, write_wthor, wthor_record

from plylake.games.othello.rules import OTHELLO
from plylake.ingest import fetch
from plylake.rules.registry import installed
from plylake.support import progress
from plylake.support.errors import PlylakeError
from plylake.workflows.download import download
from plylake.workflows.ingest import ingest

MONTH = "lichess_db_standard_rated_2013-01.pgn.zst"
SKILLCRAFT_FILE = "skillcraft1+master+table+dataset.zip"
SUMS = "sha256sums.txt"
DATA, OTHER = (random.Random(seed).randbytes(2_500_000) for seed in (1, 2))
PIECE = 2**17
LISTS = ["WTHOR.JOU", "WTHOR.TRN"]
THIS_YEAR = date.today().year
MODIFIED = "Fri, 01 Feb 2013 00:00:00 GMT"
ZIP = b"PK\x05\x06" + bytes(18)  # with no files
STUCK = [{"stop": PIECE}, *[{"stop": 0}] * (1 + 2 * fetch.RETRIES)]
UNMEASURED = {"say": {"Content-Length": None}, "ignore": ["Range"]}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        name = self.name
        faults = self.server.faults_of_sums if name == SUMS else self.server.faults
        fault = faults.pop(0) if faults else {}
        status, headers, body = self.answer(self.server.files.get(name), fault)
        status, body = fault.get("status", status), fault.get("body", body)
        if name != SUMS:
            self.server.seen.append((name, status, self.headers))
        self.send_response(status)
        for key, value in {
            "Content-Length": len(body),
            **headers,
            **self.server.say,
            **fault.get("say", {}),
        }.items():
            if value is not None:
                self.send_header(key, value)
        with suppress(ConnectionError):
            self.end_headers()
            self.wfile.write(body[: fault.get("stop")])
        if fault.get("stall"):
            self.server.closing.wait()

    def do_HEAD(self):
        status, headers, body = self.answer(self.server.files.get(self.name), {})
        self.send_response(status)
        for key, value in {"Content-Length": len(body), **headers, **self.server.say}.items():
            if value is not None:
                self.send_header(key, value)
        self.end_headers()

    @property
    def name(self):
        return unquote(self.path).removeprefix("/base/")

    def answer(self, data, fault):
        if data is None:
            return 404, {}, b"<html>Not found</html>"
        tag = f'"{zlib.crc32(data)}"'
        headers = {"ETag": tag, "Last-Modified": MODIFIED}
        if "Range" not in self.headers or "Range" in fault.get("ignore", ()):
            return 200, headers, data
        first, last = self.headers["Range"].removeprefix("bytes=").split("-")
        body = data[int(first) : int(last or len(data)) + 1]
        place = f"bytes {first}-{int(first) + len(body) - 1}/{len(data)}"
        return 206, {**headers, "Content-Range": place}, body

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def _no_proxy(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("no_proxy", "*")


@pytest.fixture(autouse=True)
def _short_pauses(monkeypatch):
    monkeypatch.setattr(fetch, "FIRST_PAUSE", timedelta(milliseconds=1))


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files = {MONTH: DATA, SKILLCRAFT_FILE: ZIP} | dict.fromkeys(LISTS, b"names")
        server.files |= {f"WTH_{year}.wtb": b"games" for year in range(1977, THIS_YEAR + 1)}
        server.faults, server.seen, server.closing = [], [], threading.Event()
        server.faults_of_sums, server.say = [], {}
        server.url = f"http://127.0.0.1:{server.server_port}/base"
        threading.Thread(target=server.serve_forever, args=[0.002]).start()
        yield server
        server.closing.set()
        server.shutdown()


@pytest.fixture
def nowhere():
    with socket.create_server(("127.0.0.1", 0)) as closed:
        return f"http://127.0.0.1:{closed.getsockname()[1]}"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def get(server, out):
    return partial(download, mirror=server.url, out=out)


@pytest.fixture
def month(get):
    return lambda **options: get("lichess", "2013-01", **options)[0]


@pytest.fixture
def broken(server, month, out):
    """The part that a download left when it broke off after one piece."""
    server.faults = [*STUCK]
    with pytest.raises(PlylakeError, match=r"broke off\. Run the command again"):
        month()
    server.seen.clear()
    return out / f".{MONTH}.part"


def statuses(server):
    return [status for _, status, _ in server.seen]


def ranges(server):
    """Where each began."""
    return [(x := headers["Range"]) and x.rstrip("0123456789") for *_, headers in server.seen]


def visible(folder):
    return sorted(path.name for path in folder.iterdir() if path.name[0] != ".")


def test_the_default_addresses_are_the_publishers():
    addresses = {name: x().address for spec in installed() for name, x in spec.downloads.items()}
    assert addresses["wthor"] == "https://www.ffothello.org/wthor/base/"
    assert addresses["lichess"] == "https://database.lichess.org/standard/"
    assert addresses["skillcraft"] + SKILLCRAFT_FILE == (
        "https://archive.ics.uci.edu/static/public/272/skillcraft1+master+table+dataset.zip"
    )


def test_files_go_to_the_workspace_under_names_that_the_server_cannot_choose(server, get, home):
    server.faults = [{"say": {"Content-Disposition": 'attachment; filename="other.zip"'}}]
    [path] = get("skillcraft", out=None, home=home)
    assert path == home / "downloads" / "skillcraft" / SKILLCRAFT_FILE
    assert path.read_bytes() == ZIP


def test_downloaded_games_can_be_ingested(server, get, tmp_path, home):
    (published := tmp_path / "published").mkdir()
    game = wthor_record(OTHELLO.parse(WIPEOUT), 1, 2)
    write_wthor(published, [game], year=2015, names=["???", "Ann", "Bob"])
    server.files = {path.name: path.read_bytes() for path in published.iterdir()}
    files = get("wthor", "2015", out=None, home=home)
    assert ingest("wthor", *files, home=home).stored == 1
    assert ingest("wthor", files[0].parent, home=home).duplicates == 1


@pytest.mark.parametrize("what", [["skillcraft"], ["lichess", "2013-01"], ["wthor", "2015"]])
def test_a_finished_download_needs_no_network(get, nowhere, what):
    assert get(*what) == get(*what, mirror=nowhere)


def test_offline_is_one_line_with_the_host_and_the_way_out(get, nowhere):
    with pytest.raises(
        PlylakeError, match=r"127\.0\.0\.1.*reached.*means.*plylake ingest"
    ) as error:
        get("wthor", mirror=nowhere.replace("//", "//me:secret@"))
    assert "\n" not in str(error.value) and "secret" not in str(error.value)


def test_a_server_that_never_answers_counts_as_offline(month, monkeypatch):
    monkeypatch.setattr(fetch, "SILENCE", timedelta(seconds=0.05))
    with socket.create_server(("127.0.0.1", 0)) as mute, pytest.raises(fetch.OfflineError):
        month(mirror=f"http://127.0.0.1:{mute.getsockname()[1]}")


def test_a_broken_download_stays_hidden_and_resumes(server, month, broken, out):
    assert visible(out) == []
    assert month().read_bytes() == DATA
    assert (statuses(server), ranges(server)) == ([206], [f"bytes={PIECE}-"])
    assert not broken.exists()


@pytest.mark.parametrize(
    ("data", "fault", "expected"),
    [
        pytest.param(DATA, {"ignore": ["Range"]}, [200, 200], id="Range ignored"),
        pytest.param(OTHER, {}, [200], id="changed"),
        pytest.param(b"short", {}, [200], id="shrunk"),
    ],
)
def test_bytes_that_may_not_fit_are_never_joined(server, month, broken, data, fault, expected):
    server.files[MONTH], server.faults = data, [fault]
    assert month().read_bytes() == data
    assert statuses(server) == expected


@pytest.mark.parametrize("place", ["bytes 7-9/10", None])
def test_a_misplaced_range_is_not_joined(server, month, broken, place):
    server.faults = [{"say": {"Content-Range": place}}]
    with pytest.raises(PlylakeError):
        month()
    assert month().read_bytes() == DATA


def test_a_part_that_is_already_complete_is_not_fetched_again(server, month, broken):
    broken.write_bytes(DATA)
    assert month().read_bytes() == DATA
    assert statuses(server) == []


@pytest.mark.parametrize(("date", "status"), [(MODIFIED, 206), (None, 200)])
def test_resuming_needs_a_tag_or_a_date(server, month, date, status):
    server.say, server.faults = {"ETag": None, "Last-Modified": date}, [{"stop": PIECE}]
    with suppress(PlylakeError):
        month()
    assert month().read_bytes() == DATA
    assert statuses(server) == [200, status]


def test_a_damaged_note_only_costs_the_part(server, month, broken):
    broken.with_name(f"{broken.name}.version").write_text("{")
    assert month().read_bytes() == DATA
    assert ranges(server) == [None]


def test_short_and_stalled_bodies_are_retried(server, month, monkeypatch):
    monkeypatch.setattr(fetch, "SILENCE", timedelta(seconds=0.4))
    server.faults = [{"stop": PIECE}, {"stop": PIECE, "stall": True}]
    assert month().read_bytes() == DATA
    assert {f"bytes={PIECE}-", f"bytes={2 * PIECE}-"} <= set(ranges(server))


@pytest.mark.parametrize("status", [429, 502, 503])
def test_a_busy_server_is_asked_again(server, month, status):
    server.faults = [{"status": status, "body": b"Busy"}] * 3
    assert month().read_bytes() == DATA


def test_a_body_that_keeps_breaking_is_continued_while_it_gets_further(server, month):
    server.faults = [{"stop": PIECE}] * 15
    assert month().read_bytes() == DATA
    assert ranges(server)[-1] == f"bytes={15 * PIECE}-"


def test_retries_that_get_no_further_come_to_an_end(server, month):
    server.faults = [{"stop": PIECE, "ignore": ["Range"]}] * 50
    with pytest.raises(PlylakeError, match="Run the command again"):
        month()
    assert server.faults


@pytest.mark.parametrize(
    ("data", "say", "message"),
    [
        (b"\n<!DOCTYPE html><p>Sign in", {}, "a web page"),
        (b"", {}, "is empty"),
        (b"games", {"Content-Length": None}, "states no length"),
    ],
)
def test_what_may_not_be_the_file_is_not_kept(server, month, out, data, say, message):
    server.files[MONTH], server.say = data, say
    with pytest.raises(PlylakeError, match=message):
        month()
    assert visible(out) == []


def test_skillcraft_needs_no_stated_length_and_is_kept_only_whole(server, get, out):
    server.faults = [{**UNMEASURED, "stop": 10}, UNMEASURED]
    with pytest.raises(PlylakeError, match="whole zip"):
        get("skillcraft")
    assert not out.exists()
    assert get("skillcraft")[0].read_bytes() == ZIP


def test_a_mirrors_password_is_sent(server, month):
    month(mirror=server.url.replace("//", "//me:secret@"))
    assert server.seen[0][2]["Authorization"] == "Basic bWU6c2VjcmV0"


@pytest.fixture
def summed(server):
    lines = f"{'0' * 64}  {MONTH}.torrent\n{hashlib.sha256(DATA).hexdigest()}  {MONTH}\n"
    server.files[SUMS] = lines.encode()


def test_a_month_without_its_published_sum_is_not_kept(server, summed, month, out):
    server.faults = [{"body": OTHER}]
    month(megabytes=1)
    with pytest.raises(PlylakeError, match="SHA-256"):
        month()
    assert MONTH not in visible(out)
    assert month().read_bytes() == DATA


def test_a_month_waits_for_its_sum_and_is_not_fetched_twice(server, summed, month, out):
    server.faults_of_sums = [{"status": 503}] * (1 + fetch.RETRIES)
    with pytest.raises(PlylakeError, match=r"sha256sums\.txt answered with HTTP 503"):
        month()
    assert visible(out) == []
    assert month().read_bytes() == DATA
    assert statuses(server) == [200]


def test_refresh_mends_a_damaged_month(summed, month):
    month().write_bytes(DATA[:PIECE])
    assert month(refresh=True).read_bytes() == DATA


def test_a_mirror_without_sums_serves_with_a_warning(month, caplog):
    assert month().read_bytes() == DATA
    assert "is not checked" in caplog.text


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ({"say": {"ETag": '"other"'}}, "changed meanwhile"),
        ({"status": 503, "body": b"Busy"}, "HTTP 503"),
        ({"status": 404, "body": b"Gone"}, "not been published"),
    ],
)
def test_a_bad_answer_is_refused_and_costs_no_bytes(server, month, broken, out, fault, message):
    server.faults = [fault] * 6
    with pytest.raises(PlylakeError, match=message):
        month()
    assert (visible(out), broken.read_bytes()) == ([], DATA[:PIECE])


def test_ctrl_c_keeps_the_bytes_and_frees_the_lock(server, month, out, monkeypatch):
    def interrupt(kilobytes):
        if kilobytes:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(progress, "task", contextmanager(lambda *_: (yield interrupt)))
        month()
    assert visible(out) == []
    assert month().read_bytes() == DATA
    assert statuses(server) == [200, 206]


def test_downloads_at_once_fetch_the_file_once(server, month):
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(lambda _: month().read_bytes() == DATA, range(3))) == [True] * 3
    assert statuses(server) == [200]


def test_refresh_replaces_only_a_changed_file_and_only_when_it_is_whole(server, month):
    path = month()
    month(refresh=True)
    assert statuses(server) == [200]
    server.files[MONTH], server.faults = OTHER, [*STUCK]
    with pytest.raises(PlylakeError):
        month(refresh=True)
    assert path.read_bytes() == DATA
    assert month(refresh=True).read_bytes() == OTHER


def test_larger_downloads_continue_from_a_months_start(server, month):
    first, second, whole = month(megabytes=1), month(megabytes=2), month()
    assert first.name == "lichess_db_standard_rated_2013-01.first-1MB.pgn.zst"
    assert (first.read_bytes(), second.read_bytes()) == (DATA[:1_000_000], DATA[:2_000_000])
    assert (whole.name, whole.read_bytes()) == (MONTH, DATA)
    assert ranges(server) == [None, "bytes=1000000-", "bytes=2000000-"]


def test_a_broken_start_is_continued_too(server, month):
    server.faults = [*STUCK]
    with pytest.raises(PlylakeError):
        month(megabytes=1)
    assert month().read_bytes() == DATA
    assert ranges(server)[-1] == f"bytes={PIECE}-"


@pytest.mark.parametrize("refresh", [False, True])
def test_a_start_is_cut_from_a_broken_download_which_then_goes_on(server, month, refresh):
    server.faults = [{"stop": 1_500_000}, *STUCK[1:]]
    with pytest.raises(PlylakeError):
        month()
    assert month(megabytes=1, refresh=refresh).read_bytes() == DATA[:1_000_000]
    assert month().read_bytes() == DATA
    assert ranges(server)[-1] == "bytes=1500000-"


def test_the_start_of_an_older_version_is_not_continued(server, month):
    month(megabytes=1)
    server.files[MONTH] = OTHER
    assert month().read_bytes() == OTHER


@pytest.mark.parametrize("megabytes", [2, None])
def test_a_smaller_start_is_cut_from_what_is_there(server, month, megabytes):
    month(megabytes=megabytes)
    assert month(megabytes=1).read_bytes() == DATA[:1_000_000]
    assert statuses(server) == [200]


@pytest.mark.parametrize("size", [1_000_000, 999])
def test_a_month_within_the_limit_has_its_own_name(server, month, nowhere, size):
    server.files[MONTH] = DATA[:size]
    path = month(megabytes=1)
    assert (path.name, path.read_bytes()) == (MONTH, DATA[:size])
    assert month(megabytes=1, mirror=nowhere) == path


def test_wthor_takes_years_and_ranges(get):
    names = [path.name for path in get("wthor", "2017-2018", "2015", "2018")]
    assert names == ["WTH_2015.wtb", "WTH_2017.wtb", "WTH_2018.wtb", *LISTS]


def test_recent_years_may_be_unpublished_or_out_of_reach(server, get, nowhere, caplog):
    del server.files[f"WTH_{THIS_YEAR}.wtb"], server.files[f"WTH_{THIS_YEAR - 1}.wtb"]
    files = get("wthor")
    assert [path.name for path in files[:-2]] == [
        f"WTH_{y}.wtb" for y in range(1977, THIS_YEAR - 1)
    ]
    assert caplog.text.count("not published yet") == 2
    assert get("wthor", mirror=nowhere) == files
    assert "cannot be reached" in caplog.text
    with pytest.raises(fetch.OfflineError):
        get("wthor", mirror=nowhere, refresh=True)
    with pytest.raises(PlylakeError, match="no games for that period"):
        get("wthor", str(THIS_YEAR))


def test_an_older_year_must_exist(server, get):
    del server.files["WTH_2015.wtb"]
    with pytest.raises(PlylakeError, match=r"WTH_2015\.wtb has not been published"):
        get("wthor", "2014-2016")


def test_new_games_come_after_new_lists_and_with_the_years_that_have_grown(server, get, out):
    get("wthor", "2014-2015", str(THIS_YEAR))
    fetched = datetime(2015, 6, 1).timestamp()
    os.utime(out / "WTH_2015.wtb", (fetched, fetched))
    server.files |= dict.fromkeys(["WTHOR.JOU", "WTH_2015.wtb", f"WTH_{THIS_YEAR}.wtb"], b"more")
    server.seen.clear()
    get("wthor", "2014-2016", str(THIS_YEAR))
    assert [(name, status) for name, status, _ in server.seen] == [
        ("WTHOR.JOU", 200),
        ("WTH_2015.wtb", 200),
        ("WTH_2016.wtb", 200),
        (f"WTH_{THIS_YEAR}.wtb", 200),
    ]
    assert (out / "WTHOR.JOU").read_bytes() == b"more"


@pytest.mark.parametrize(
    ("what", "options", "message"),
    [
        (["wof"], {}, "Choose from: wthor, lichess, skillcraft"),
        *((["wthor", bad], {}, "not a period") for bad in ("1976", "2020-2019", "9999", "../x")),
        (["lichess"], {}, "tens of GB"),
        *((["lichess", "2013-01", bad], {}, "not a month") for bad in ("2012-12", "2013-13", "")),
        (["lichess", "2013-01"], {"megabytes": 0}, "from 1 up"),
        (["wthor"], {"megabytes": 1}, "only whole"),
        (["skillcraft", "2013"], {}, "one file"),
        *((["wthor"], {"mirror": bad}, "http or https") for bad in ("", "file:///a", "http://[")),
    ],
)
def test_a_wrong_request_is_refused_before_any_work(server, get, out, what, options, message):
    with pytest.raises(PlylakeError, match=message):
        get(*what, **options)
    assert not server.seen and not out.exists()
