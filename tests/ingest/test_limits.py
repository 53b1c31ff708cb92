"""A small file cannot hold up an ingest, and a real log that packs well is still read."""

import bz2
import gzip
import json
import zipfile

import pytest
from reading import read, saved

from plylake import api
from plylake.ingest import files, limits, text
from plylake.ingest.files import DataFile, find_files, zstd
from plylake.ingest.formats import FORMATS
from plylake.ingest.readers.base import Options
from plylake.support.errors import PlylakeError

PACKERS = {"gz": gzip.compress, "bz2": bz2.compress, "zst": zstd.compress}
DARTS = "game: darts\nid: id\nseats: [{player: a}, {player: b}]\n"


def zipped(members):
    with zipfile.ZipFile("all.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return "all.zip"


def drain(file):
    with file.open() as stream:
        while stream.read(2**20):
            pass


@pytest.mark.parametrize("format_name", sorted(FORMATS.keys() - {"wof"}))  # it skips others
def test_millions_of_packed_lines_are_refused_before_a_record_is_read(format_name):
    file = DataFile(saved(zstd.compress(b"\n" * 4_000_000)))
    with pytest.raises(PlylakeError, match="50 lines for each of its bytes"):
        next(FORMATS[format_name].read(file, Options()))


@pytest.mark.parametrize("line", [b"\r", b"#\r\n", b",,\n"])
@pytest.mark.parametrize("packer", PACKERS)
def test_so_they_are_in_any_compression_and_whatever_they_hold(packer, line):
    with pytest.raises(PlylakeError, match="50 lines"):
        drain(DataFile(saved(PACKERS[packer](line * 100_000) * 100)))


def test_a_large_file_is_refused_near_its_start(monkeypatch):
    monkeypatch.setattr(files, "SMALL_BYTES", 0)
    file, count = DataFile(saved(gzip.compress(b"#\n" * 1_000_000) * 500)), 0
    with pytest.raises(PlylakeError, match="50 lines"):
        for piece in text.pieces(file):
            count += piece.count("\n")
    assert 0 < count < 10_000_000  # of 500 million


def test_an_endless_line_is_refused():
    with pytest.raises(PlylakeError, match="5,000 bytes"):
        drain(DataFile(saved(zstd.compress(b"a" * 2**24) * 20)))


def test_packing_twice_or_in_many_members_gets_no_further():
    twice = zipped({"a.csv.gz": gzip.compress(b"a" * 2**20) * 200})
    with pytest.raises(PlylakeError, match="5,000 bytes"):
        drain(find_files([twice], ["*"])[0])
    many = zipped({f"{n}.csv": b"\n" * 500_000 for n in range(20)})
    with pytest.raises(PlylakeError, match="50 lines"):
        drain(find_files([many], ["*"])[0])


@pytest.mark.parametrize("format_name", ["csv", "jsonl", "json", "pgn", "ggf", "lines"])
def test_millions_of_blank_lines_are_refused_in_a_plain_file_too(format_name):
    with pytest.raises(PlylakeError, match="lines in a row are blank"):
        read(format_name, b"\n" * 3_000_000)


def test_a_spreadsheets_million_empty_rows_are_within_the_limits():
    data = b"id\r\n1\r\n" + b"\r\n" * 2**20 + b"2\r\n"
    assert read("csv", zstd.compress(data)).rows.rows() == [(2, "1"), (2**20 + 3, "2")]


@pytest.mark.parametrize("indent", [None, 1])
def test_a_log_whose_records_differ_only_in_their_ids_is_within_the_limits(indent, monkeypatch):
    for name in "LINES", "UNPACKED":  # as if it were so long that nothing was free
        monkeypatch.setattr(limits, name, getattr(limits, name)._replace(free=0))
    same = {f"setting_{n}": "the usual value" for n in range(15)}
    log = "\n".join(json.dumps({"id": n} | same, indent=indent) for n in range(20_000)).encode()
    packed = zstd.compress(log)
    assert len(packed) < len(log) / 150
    drain(DataFile(saved(packed)))


@pytest.fixture
def junk(monkeypatch):
    monkeypatch.setattr(limits, "REJECTS", 500)
    return "id,a,b\n1,ann,f5\n" + "junk\n" * 1000


def test_an_estimate_stops_at_endless_rejects(junk, lake):
    mapping = lake.write("a.yml", "game: othello\nmoves: b\nseats: [{player: id}, {player: a}]")
    with pytest.raises(PlylakeError, match="1,000 of the first 1,001 records are rejected"):
        api.estimate("othello", lake.write("a.csv", junk), mapping=mapping)


@pytest.mark.parametrize("per", ["game\nseats: [{player: a}]", "move\nplayer: a"])
def test_an_ingest_stops_at_endless_rejects_unless_told(junk, lake, per):
    mapping = f"game: darts\nid: id\nper: {per}"
    junk = junk.replace("junk", "2,junk")
    with pytest.raises(PlylakeError, match="1,000 of the first 1,001 records are rejected"):
        lake.ingest(mapping, junk)
    assert lake.ingest(mapping, junk, max_rejects=1) == api.Ingested(stored=1, rejected=1000)


def test_bare_moves_have_a_limit_of_their_own(monkeypatch):
    monkeypatch.setattr(limits, "TRANSCRIPT_LINES", 10)
    with pytest.raises(PlylakeError, match="more than 10 lines"):
        api.estimate("othello", saved("f5d6\n" * 11, "a.txt"))
