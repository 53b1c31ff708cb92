"""Damaged input ends in rows, rejects or a PlylakeError, and little damage costs little."""

import bz2
import gzip
import io
import zipfile
from functools import partial

import pyarrow as pa
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from reading import parquet_bytes, read, saved, workbook, workbook_bytes

from plylake.ingest.files import find_files, zstd
from plylake.ingest.formats import FORMATS
from plylake.support.errors import PlylakeError

CSV = b'Results\nid,name,elo\n007,"Eva, ""E""\nB",1500\n008,Bo,\n'
RECORD = b'{"id": "a\\u00e9\\"", "n": -1.5e3, "seats": [{"name": null}, true]}'
SAMPLES = {
    "csv": CSV,
    "tsv": CSV.replace(b",", b"\t"),
    "json": b'{"games": [' + RECORD + b",\n" + RECORD + b'], "by": {"a": {}}}',
    "jsonl": (RECORD + b"\n") * 3,
    "parquet": parquet_bytes(
        pa.table({"id": ["a", "b"], "n": [[1], []], "s": [{"x": 1.5}, None]}), compression="none"
    ),
    "xlsx": workbook_bytes(workbook(games=[["id", "n"], ["a", 1.5], [True, 2]])),
    "pgn": (
        b'[Event "x"]\n[Date "2020.01.??"]\n[Result "1-0"]\n[TimeControl "2/60+1:30"]\n\n'
        b"1. e4 {[%clk 0:00:59] [%eval 0.2]} e5!? $1 (1... c5 ; no\n) "
        b"2. Nf3 {[%clk 0:01:20] [%eval #-3] [%emt 0:00:02]} 1-0\n\n"
    )
    * 2,
    "ggf": b"1 (;GM[Othello]DT[2003.12.15_12:33:18.MST]PB[a]B[d3/0.5/1:02]W[c5//0.01];)\n" * 2,
    "xlogfile": b"6-0 version=3.4.3:points=4:name=a:death=quit\n" * 3,
}
SPLINTERS = [
    *(bytes([each]) for each in b'"\\{}[]();,:=/\n\r\t\x00\xff%$#*-.09 '),
    *(b"9" * 30, b"\xff\xfe", b"1e999", b"NaN", b"\\ud800", b'[A "', b"1-0", "٣²\u2028".encode()),
]
EDITS = st.lists(
    st.tuples(
        st.integers(0, 9999),
        st.sampled_from([0, 0, 1, 1, 5, 40, 10**6]),
        st.sampled_from([b"", *SPLINTERS]) | st.binary(max_size=3),
    ),
    min_size=1,
    max_size=4,
)
OPTIONS = [{}, {"wanted": ["id", "n"]}, {"records": "games"}, {"columns": ("a", "b", "c")}]


def damaged(data, edits):
    for place, removed, added in edits:
        place = place * 7919 % (len(data) + 1)  # hypothesis favours small numbers
        data = data[:place] + added + data[place + removed :]
    return data


def zipped(members):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def survives(format_name, data, **options):
    """The rows that were read, or None if the file was refused."""
    try:
        rows = read(format_name, data, **options).rows
    except PlylakeError:
        return None
    if "think_ms" in rows.columns:
        assert rows["think_ms"].list.len().equals(rows["moves"].list.len())
        assert not (rows["think_ms"].list.min() < 0).any()
    return rows


@pytest.mark.parametrize("format_name", SAMPLES)
def test_a_damaged_file(format_name):
    @given(EDITS, st.sampled_from(OPTIONS))
    def trial(edits, options):
        rows = survives(format_name, damaged(SAMPLES[format_name], edits), **options)
        kept.append(rows is not None and len(rows) > 0)

    kept = []
    trial()
    assert len(survives(format_name, SAMPLES[format_name])) > 0
    # Where an index finds the records, a byte more or less spoils them all.
    assert format_name in ("parquet", "xlsx") or sum(kept) >= len(kept) / 10


@pytest.mark.parametrize("format_name", ["jsonl", "ggf", "xlogfile"])
@given(EDITS)
def test_damage_to_a_later_line_leaves_the_first_as_it_was(format_name, edits):
    first = SAMPLES[format_name].splitlines(keepends=True)[0]
    (sound,) = read(format_name, first).records
    rows = read(format_name, first * 20 + damaged(first, edits)).rows
    assert rows.select(list(sound)).row(0, named=True) == sound


def test_parquet_with_bytes_overwritten():
    @given(st.binary(min_size=1, max_size=2), st.integers(0, 9999))
    def trial(noise, place):
        rows = survives("parquet", damaged(SAMPLES["parquet"], [(place, len(noise), noise)]))
        kept.append(rows is not None)

    kept = []
    trial()
    assert set(kept) == {True, False}


def test_a_workbook_with_a_damaged_part():
    archive = zipfile.ZipFile(io.BytesIO(SAMPLES["xlsx"]))
    parts = {name: archive.read(name) for name in archive.namelist()}

    @example("sheet1.xml", [])
    @given(st.sampled_from(["sheet1.xml", "workbook.xml", "styles.xml"]), EDITS)
    def trial(part, edits):
        spoiled = {name: damaged(x, edits) for name, x in parts.items() if name.endswith(part)}
        kept.append(survives("xlsx", zipped(parts | spoiled)) is not None)

    kept = []
    trial()
    assert set(kept) == {True, False}


@pytest.mark.parametrize("pack", [partial(gzip.compress, mtime=0), bz2.compress, zstd.compress])
@settings(max_examples=20)
@example([])
@given(EDITS)
def test_a_damaged_compressed_file(pack, edits):
    rows = survives("csv", damaged(pack(CSV), edits))
    assert edits or rows["id"].to_list() == ["007", "008"]


@example([])
@given(EDITS)
def test_a_damaged_archive_gives_a_sound_member_or_none(edits):
    try:
        for file in find_files([saved(damaged(zipped({"a.csv": CSV}), edits))], ["*"]):
            with file.open() as stream:
                assert not file.member or stream.read() == CSV or stream.raw.cut
    except PlylakeError:
        assert edits


@pytest.mark.parametrize("format_name", SAMPLES)
def test_a_file_of_every_other_kind(format_name):
    assert format_name in FORMATS
    found = {name: survives(format_name, sample) for name, sample in SAMPLES.items()}
    assert len(found[format_name]) > 0
    binary = {"parquet", "xlsx"} - {format_name}
    assert [name for name in binary if found[name] is not None] == []


@pytest.mark.parametrize("format_name", ["csv", "json", "jsonl", "pgn", "ggf", "xlogfile"])
@settings(max_examples=12)
@given(
    st.sampled_from([b"[", b"{", b"(", b'"', b"9", b" ", b"\\", b"A", b":a", b'[A "']),
    st.booleans(),
)
def test_a_long_run_of_one_thing_comes_to_an_end(format_name, piece, is_inside):
    """In quadratic time it would take hours."""
    sample = SAMPLES[format_name]
    place = len(sample) * 3 // 4 * is_inside
    rows = survives(format_name, sample[:place] + piece * 500_000 + sample[place:])
    assert rows is None or len(rows) <= 3
    assert rows is not None or not is_inside or format_name == "json"
