"""Damaged input ends in rows, rejects or a PlylakeError, and soon."""

import bz2
import gzip
import io
import time
import zipfile
from contextlib import suppress

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reading import parquet_bytes, read, saved, workbook, workbook_bytes

from plylake.ingest.files import find_files, zstd
from plylake.ingest.readers import FORMATS
from plylake.support.errors import PlylakeError

PATIENCE_S = 10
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
    started = time.monotonic()
    with suppress(PlylakeError):
        rows = read(format_name, data, **options).rows
        if "think_ms" in rows.columns:
            assert rows["think_ms"].list.len().equals(rows["moves"].list.len())
            assert not (rows["think_ms"].list.min() < 0).any()
    assert time.monotonic() - started < PATIENCE_S


@pytest.mark.parametrize("format_name", SAMPLES)
@given(EDITS, st.sampled_from(OPTIONS))
def test_a_damaged_file(format_name, edits, options):
    survives(format_name, damaged(SAMPLES[format_name], edits), **options)


@given(st.binary(min_size=1, max_size=2), st.integers(0, 9999))
def test_parquet_with_bytes_overwritten(noise, place):
    survives("parquet", damaged(SAMPLES["parquet"], [(place, len(noise), noise)]))


@given(st.sampled_from(["sheet1.xml", "workbook.xml", "styles.xml"]), EDITS)
def test_a_workbook_with_a_damaged_part(part, edits):
    archive = zipfile.ZipFile(io.BytesIO(SAMPLES["xlsx"]))
    parts = {name: archive.read(name) for name in archive.namelist()}
    spoiled = {name: damaged(data, edits) for name, data in parts.items() if name.endswith(part)}
    survives("xlsx", zipped(parts | spoiled))


@given(st.sampled_from([gzip.compress, bz2.compress, zstd.compress]), EDITS)
def test_a_damaged_compressed_file(pack, edits):
    survives("csv", damaged(pack(CSV), edits))


@given(EDITS)
def test_a_damaged_archive(edits):
    with suppress(PlylakeError):
        for file in find_files([saved(damaged(zipped({"a.csv": CSV}), edits))], ["*"]):
            with file.open() as stream:
                stream.read()


@pytest.mark.parametrize("format_name", SAMPLES)
def test_a_file_of_every_other_kind(format_name):
    assert format_name in FORMATS
    for sample in SAMPLES.values():
        survives(format_name, sample)


@pytest.mark.parametrize("format_name", ["csv", "json", "jsonl", "pgn", "ggf", "xlogfile"])
@settings(max_examples=12)
@given(
    st.sampled_from([b"[", b"{", b"(", b'"', b"9", b" ", b"\\", b"A", b":a", b'[A "']),
    st.booleans(),
)
def test_a_long_run_of_one_thing_takes_no_quadratic_time(format_name, piece, is_inside):
    sample = SAMPLES[format_name]
    place = len(sample) * 3 // 4 * is_inside
    survives(format_name, sample[:place] + piece * 100_000 + sample[place:])
