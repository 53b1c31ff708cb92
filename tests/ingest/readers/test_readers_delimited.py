import csv
import io
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from reading import read, saved

from plylake.ingest import limits, text
from plylake.ingest.files import DataFile
from plylake.ingest.readers import blocks, delimited, table
from plylake.ingest.readers.base import Options
from plylake.ingest.text import TOO_LONG, TRUNCATED
from plylake.support.errors import PlylakeError

CLEAN = "id,name,elo\n007,Éva,1500\n008,Bo,\n"
RECORDS = [{"id": "007", "name": "Éva", "elo": "1500"}, {"id": "008", "name": "Bo", "elo": None}]
SAVED = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "declared separator": "sep=;\n" + CLEAN.replace(",", ";"),
    "spaces after commas": CLEAN.replace(",", ", "),
    "spaces in the header": CLEAN.replace("name", " name "),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.encode("utf-16"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "no last line end": CLEAN[:-1],
    "title": "Club results\n\n" + CLEAN,
    "padded title": "Club results,,\n,,\n" + CLEAN,
    "comment": "# exported, by hand, today\n" + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n\n,,\n"),
    "empty last column": CLEAN.replace("\n", ",\n"),
    "header again": CLEAN.replace("008", "id,name,elo\n008"),
    "zeros guarded": CLEAN.replace("007", '="007"'),
}


@pytest.mark.parametrize("wanted", [(), ("id", "elo")])
@pytest.mark.parametrize("way", SAVED)
def test_a_table_as_people_save_it_gives_the_same_rows(way, wanted):
    found = read("csv", SAVED[way], wanted=wanted)
    assert (found.records, found.rejects) == (RECORDS, {})


def test_decimal_commas_do_not_pass_for_separators():
    assert read("csv", "a;b\n1,5;2,5\n").records == [{"a": "1,5", "b": "2,5"}]


def test_a_quoted_cell_holds_separators_quotes_and_line_ends():
    found = read("csv", 'a,b\n"x, ""y""\nz",1\n5" disk,2\n')
    assert (found["a"], found["_position"]) == (['x, "y"\nz', '5" disk'], [2, 4])


def test_a_cell_of_two_lines_is_not_taken_for_two_rows():
    assert read("csv", 'a,b,c,d\n"x\ny",1,2,3\n4,5,6,7\n')["a"] == ["x\ny", "4"]


def test_two_stray_quotes_do_not_swallow_the_rows_between_them():
    found = read("csv", 'a,b,c\n1,"x,2\n3,y,4\n5,z",6\n')
    assert (found["a"], list(found.rejects)) == (["3", "5"], [2])


def test_a_last_row_of_totals_is_rejected_but_a_player_called_total_is_not():
    assert read("csv", CLEAN + "Total,,1500\n").rejects == {4: table.TOTAL}
    assert read("csv", "name,elo\nBo,1400\nTotal,1500\n").rejects == {}


def test_a_stray_quote_costs_one_row():
    found = read("csv", 'a,b\n"x,1\ny,2\nz,3\n')
    assert (found["a"], list(found.rejects)) == (["y", "z"], [2])


def test_rows_of_the_wrong_width_are_rejected():
    found = read("csv", CLEAN + "1,2,3,4\n1\n009,Cy,1\n010,D")
    assert found.rejects == {
        4: "the row has 4 fields, not 3",
        5: "the row has 1 field, not 3",
        7: TRUNCATED,
    }


def test_a_line_over_the_limit_is_rejected():
    found = read("csv", CLEAN + "x" * (limits.RECORD_BYTES + 1) + "\n009,Cy,1\n")
    assert (found["id"], found.rejects) == (["007", "008", "009"], {4: TOO_LONG})


@pytest.mark.parametrize("data", [CLEAN, CLEAN.partition("\n")[2]])
def test_named_columns_serve_with_or_without_a_header(data):
    assert read("csv", data, columns=("id", "name", "elo")).records == RECORDS


def test_nameless_and_repeated_columns_get_names():
    found = read("tsv", "\ta\ta\t_position\n1\t2\t3\t4\n")
    assert found.rows.columns == ["_position", "column_1", "a", "a_2", "_position_2"]


def test_rows_are_the_same_in_small_chunks(monkeypatch):
    monkeypatch.setattr(table, "CHUNK_RECORDS", 1)
    assert read("csv", CLEAN).records == RECORDS


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        ("", {}, "is empty"),
        ('[{"a": 1}]', {}, "looks like JSON"),
        ('[Event "x"]\n', {}, "looks like PGN"),
        ("a,A\n1,2\n", {"wanted": ["a"]}, "row 1: two columns are called"),
        ("a,b\n1,2\nb,a\n2,1\n", {}, "row 3: the header comes again"),
        (CLEAN, {"separator": "::"}, "Set `separator`"),
        pytest.param(",".join(map(str, range(2001))), {}, "2,000 columns", id="wide"),
    ],
)
def test_a_doubtful_table_is_refused(data, options, message):
    with pytest.raises(PlylakeError, match=message):
        read("csv", data, **options)


CELLS = st.text('xy1,;"é ', max_size=6).map("<{}>".format)


@given(st.lists(st.tuples(CELLS, CELLS), max_size=5), st.sampled_from(",;\t"))
def test_what_the_csv_module_writes_is_read_back(rows, separator):
    csv.writer(buffer := io.StringIO(), delimiter=separator).writerows([("a", "b"), *rows])
    assert read("csv", buffer.getvalue(), wanted="ab").rows.drop("_position").rows() == rows


ODD_LINES = ["", ",,", "---,---,---", "ID,Name,Elo", "1,2", "1,2,3,4", '1,"a\nb",2', '1,a"b,2']
ODD_CELLS = ["", " a", "a ", '"a,b"', '"a""b"', '""', '="007"', ' "a"', "É", "NA", "a\0", "#"]


@pytest.mark.parametrize("seed", range(12))
def test_blocks_are_read_as_they_would_be_line_by_line(seed, monkeypatch):
    rng, lines, blocks = random.Random(seed), [CLEAN], []
    for n in range(400):
        cell = rng.choice(ODD_CELLS) if n > 100 and rng.random() < 0.1 else "Bo"
        is_odd = n > 100 and rng.random() < 0.02
        lines.append((rng.choice(ODD_LINES) if is_odd else f"{n},{cell},1500") + "\n")

    def noted(*given, whole=delimited.regular_block):
        blocks.append(whole(*given))
        return blocks[-1]

    monkeypatch.setattr(text, "PIECE_BYTES", 128)
    monkeypatch.setattr(table, "CHUNK_RECORDS", 50)
    monkeypatch.setattr(delimited, "regular_block", noted)
    in_blocks = read("csv", "".join(lines), encoding="utf-8")
    assert sum(map(bool, blocks)) > 5
    monkeypatch.setattr(delimited, "regular_block", lambda *_: None)
    by_lines = read("csv", "".join(lines), encoding="utf-8")
    assert in_blocks.rows.equals(by_lines.rows)
    assert in_blocks.rejects == by_lines.rejects


@pytest.mark.parametrize("padding", [1, 90])
def test_chunks_end_at_the_same_rows_however_many_blocks_are_parsed_at_once(monkeypatch, padding):
    """What a column is taken to hold is decided by a chunk."""
    monkeypatch.setattr(text, "PIECE_BYTES", 2**10)
    monkeypatch.setattr(table, "CHUNK_RECORDS", 700)
    monkeypatch.setattr(table, "CHUNK_CHARACTERS", 20_000)
    file = DataFile(saved("a,b\n" + "".join(f"{n},{'x' * padding}\n" for n in range(4000))))

    def sizes(joined):
        monkeypatch.setattr(blocks, "MOST_JOINED", joined)
        return [len(each.rows) for each in delimited.CSV.read(file, Options())]

    assert sizes(12) == sizes(1)
