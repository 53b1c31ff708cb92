"""Parquet and workbooks, whose cells have types."""

import gzip
import io
import zipfile
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from uuid import UUID

import polars as pl
import pyarrow as pa
import pytest
from reading import parquet_bytes, read, workbook, workbook_bytes

from plylake.ingest import limits
from plylake.ingest.readers import parquet
from plylake.support.errors import PlylakeError

TABLE = [["id", "name", "elo"], ["007", "Éva", 1500], ["008", "Bo", None]]
RECORDS = [{"id": "007", "name": "Éva", "elo": "1500"}, {"id": "008", "name": "Bo", "elo": None}]


def test_parquet_keeps_its_types():
    frame = pl.DataFrame(
        {
            "id": ["007"],
            "points": [2**63 - 1],
            "won": [True],
            "at": [datetime(2024, 1, 2, tzinfo=UTC)],
            "day": [date(2024, 1, 2)],
            "stake": [Decimal("1.50")],
            "moves": [["e4", None]],
        }
    )
    assert read("parquet", parquet_bytes(frame.to_arrow())).rows.drop("_position").equals(frame)


@pytest.mark.parametrize(
    ("column", "cell"),
    [
        (pa.array([{"a": 1, "on": date(2024, 1, 2)}]), '{"a":1,"on":"2024-01-02"}'),
        (pa.array([[{"é": float("nan")}]]), '[{"é":null}]'),
        (pa.array([[[1], [2]]]), "[[1],[2]]"),
        (pa.array([[("k", 1)]], pa.map_(pa.string(), pa.int8())), '{"k":1}'),
        (pa.array([None], pa.struct({"a": pa.int8()})), None),
        (pa.array(["x"]).dictionary_encode(), "x"),
        (pa.array([b"x"]), "x"),
        (pa.array([b"\xff"]), "ff"),
        (pa.array([UUID(int=1).bytes], pa.uuid()), str(UUID(int=1))),
        (pa.array([Decimal(10**40)], pa.decimal256(50)), str(10**40)),
        (pa.nulls(1), None),
    ],
)
def test_other_parquet_values_become_text(column, cell):
    found = read("parquet", parquet_bytes(pa.table({"c": column})))
    assert (found["c"], found.rows.schema["c"]) == ([cell], pl.String)


def test_parquet_rows_are_numbered_across_chunks_even_when_compressed(monkeypatch):
    monkeypatch.setattr(parquet, "CHUNK_RECORDS", 2)
    found = read("parquet", gzip.compress(parquet_bytes(pa.table({"_position": range(5)}))))
    assert (found["_position"], found["_position_2"]) == ([1, 2, 3, 4, 5], [0, 1, 2, 3, 4])


def test_parquet_with_no_rows_still_has_its_columns():
    table = pa.table({"a": pa.array([], pa.int8())})
    assert read("parquet", parquet_bytes(table)).rows.columns == ["_position", "a"]


def test_a_parquet_row_over_the_limit_is_rejected():
    table = pa.table({"a": ["x", "x" * (limits.RECORD_BYTES + 1)]})
    assert list(read("parquet", parquet_bytes(table)).rejects) == [2]


def test_cut_or_false_parquet_is_refused():
    with pytest.raises(PlylakeError, match="truncated or damaged"):
        read("parquet", parquet_bytes(pa.table({"a": [1]}))[:-9])
    with pytest.raises(PlylakeError, match="not a Parquet file"):
        read("parquet", "a,b\n")


def test_workbook_cells_become_text():
    cells = {
        3.0: "3",
        0.1: "0.1",
        True: "true",
        date(2024, 1, 2): "2024-01-02",
        datetime(2024, 1, 2, 3, 4, 5): "2024-01-02T03:04:05",
        datetime(2024, 1, 3): "2024-01-03T00:00:00",
        time(1, 2, 3): "01:02:03",
        timedelta(hours=25, seconds=1.5): "25:00:01.5",
        7: "007",
    }
    book = workbook(games=[["cell"], *([cell] for cell in cells)])
    book["games"].cell(len(cells) + 1, 1).number_format = "000"
    assert read("xlsx", workbook_bytes(book))["cell"] == list(cells.values())


@pytest.mark.parametrize("wanted", [(), ("id", "elo")])
def test_a_sheets_title_and_empty_rows_are_passed_over(wanted):
    rows = [["Club results"], ["Season", 2024], [], *TABLE[:2], [], TABLE[2]]
    found = read("xlsx", workbook_bytes(workbook(games=rows)), wanted=wanted)
    assert (found["_position"], found["id"]) == ([5, 7], ["007", "008"])


@pytest.mark.parametrize("options", [{"sheet": "GAMES"}, {"sheet": "3"}, {"wanted": ["elo"]}])
def test_a_sheet_is_chosen_by_name_number_or_columns(options):
    book = workbook(blank=[], notes=[["a", "b"], [1, 2]], games=TABLE)
    assert read("xlsx", workbook_bytes(book), **options).records == RECORDS


@pytest.mark.parametrize("options", [{"sheet": "march"}, {"wanted": ["elo"]}, {}])
def test_a_doubt_about_the_sheet_names_the_sheets(options):
    with pytest.raises(PlylakeError, match='Set `sheet` to "jan" or "feb"'):
        read("xlsx", workbook_bytes(workbook(jan=TABLE, feb=TABLE)), **options)


def test_a_sheet_may_have_no_header():
    data = workbook_bytes(workbook(games=TABLE[1:]))
    assert read("xlsx", data, columns=tuple(TABLE[0])).records == RECORDS


def test_a_sheet_that_understates_its_size_is_read_whole():
    source = zipfile.ZipFile(io.BytesIO(workbook_bytes(workbook(games=TABLE))))
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name in source.namelist():
            archive.writestr(name, source.read(name).replace(b"A1:C3", b"A1:A1"))
    assert read("xlsx", buffer.getvalue()).records == RECORDS


def test_a_workbook_with_too_much_shared_text_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "WORKBOOK_PART_BYTES", 100)
    with pytest.raises(PlylakeError, match="Save the sheet as CSV"):
        read("xlsx", workbook_bytes(workbook(games=TABLE)))


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "is empty"),
        (b"a,b\n1,2\n", "not an Excel workbook"),
        (b"\xd0\xcf\x11\xe0rest", "old .xls"),
        (b"PK\x03\x04rest", "damaged"),
    ],
)
def test_what_is_not_a_workbook_is_refused(data, message):
    with pytest.raises(PlylakeError, match=message):
        read("xlsx", data)
