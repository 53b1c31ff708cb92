import gzip
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from reading import read, saved

from plylake.ingest import limits, text
from plylake.ingest.files import DataFile
from plylake.ingest.readers.json import record_paths
from plylake.support.errors import PlylakeError

BOTH = [{"id": "1"}, {"id": "2"}]
SOUND = '{"id": 1}'


@pytest.fixture(params=["json", "jsonl"])
def records(request):
    """Reads some records' texts as a list, and as lines."""
    if request.param == "json":
        return lambda *texts, **options: read("json", f"[{','.join(texts)}]", **options)
    return lambda *texts, **options: read("jsonl", "\n".join(texts) + "\n", **options)


def test_plain_values_keep_their_digits(records):
    numbers = ["1.50", "9223372036854775808", "0.0000001", "-3", "9" * 5000, "1e9999999999"]
    assert records(*(f'{{"n": {each}}}' for each in numbers))["n"] == numbers


def test_a_documents_numbers_keep_the_spelling_that_stored_ids_were_hashed_from():
    assert read("json", '[{"n": [1e-07, -1.5e3, -0]}]')["n"] == ["[0.0000001,-1.5E+3,0]"]


@pytest.mark.parametrize("size", range(60, 66))
def test_a_value_far_past_the_limit_is_passed_over(monkeypatch, size):
    monkeypatch.setattr(limits, "RECORD_BYTES", size)
    monkeypatch.setattr(text, "PIECE_BYTES", 7)
    long = {"a": [{'b"]': [1.5, None, "é}\\"]}] * 50}
    found = read("json", json.dumps({"x": long, "in": [{"id": 1}, long, {"id": 2}]}), records="in")
    assert (found.records, found.rejects) == (BOTH, {2: text.TOO_LONG})


def test_nested_values_are_json_text_and_absent_ones_are_null(records):
    found = records('{"a": "007", "b": true, "c": [1.0, {"é": null}]}', '{"a": "", "d": {}}')
    assert found.records == [
        {"a": "007", "b": "true", "c": '[1.0,{"é":null}]', "d": None},
        {"a": None, "b": None, "c": None, "d": "{}"},
    ]


def test_pythons_nan_is_missing_unless_it_is_in_a_string(records):
    found = records(r'{"a": NaN, "b": "x\", NaN, \\", "c": [-Infinity]}')
    assert found.records == [{"a": None, "b": 'x", NaN, \\', "c": "[null]"}]


def test_half_an_emoji_is_replaced(records):
    found = records(r'{"a": "\ud83d\ude00 \ud83d \udc00 \\ud83d"}')
    assert found["a"] == ["😀 \ufffd \ufffd \\ud83d"]


def test_lists_are_records_when_the_columns_are_named(records):
    found = records('[1, "a"]', "[2]", '[3, "c"]', columns=("id", "name"))
    assert (found["name"], found.rejects) == (["a", "c"], {2: "the list's length is 1, not 2"})


@pytest.mark.parametrize(
    ("bad", "reason"),
    [
        ("5", "not a JSON object"),
        ("[5]", "`columns`"),
        ('{"id": 1, "id": 2}', 'two values for "id"'),
        ('{"a":' + "[" * limits.NESTING + "]" * limits.NESTING + "}", "more than 64 deep"),
        ('{"a":' + "[" * 5000 + "]" * 5000 + "}", "more than 64 deep"),
        (json.dumps(dict.fromkeys(range(2001))), "more than 2,000 fields"),
        (json.dumps({"a": ["x" * 2**20] * 5}), "longer than 4 MB"),
    ],
    ids=["number", "list", "key twice", "deep", "very deep", "wide", "long"],
)
def test_a_bad_record_is_one_reject(records, bad, reason):
    found = records(SOUND, bad, SOUND)
    assert (found["_position"], list(found.rejects)) == ([1, 3], [2])
    assert reason in found.rejects[2]


def test_nesting_may_reach_the_limit(records):
    value = "[" * (limits.NESTING - 1) + "]" * (limits.NESTING - 1)
    assert records(f'{{"a": {value}}}')["a"] == [value]


def test_records_with_ever_new_keys_are_refused(records):
    with pytest.raises(PlylakeError, match="2,000 field names"):
        records(*(f'{{"k{n}": 1}}' for n in range(2001)))


@pytest.mark.parametrize("format_name", ["json", "jsonl"])
@pytest.mark.parametrize(
    "data",
    [
        '[{"id": 1}, {"id": 2}]',
        '[\n{"id": 1},\n{"id": 2}\n]\n',
        '{"id": 1}\r\n\r\n{"id": 2}',
        '{"id": 1},\n{"id": 2},\n',
        '{\n "id": 1\n}\n{\n "id": 2\n}\n',
        '[{"id": 1}]\n[{"id": 2}]\n',
        '[{"id": 1}, {"id": 2}]'.encode("utf-16"),
    ],
)
def test_the_content_decides_between_a_document_and_lines(format_name, data):
    assert read(format_name, data).records == BOTH


@pytest.mark.parametrize(
    ("data", "path"),
    [
        ('{"n": [[1]], "data": {"x": {}, "Game List": [{"id": 1}, {"id": 2}]}}', "data.game_list"),
        ('{"a.b": [{"id": 1}, {"id": 2}]}', "a.b"),
        ('{"games": [{"id": 1}]}\n{"games": [{"id": 2}]}\n', "games"),
        ('{"pages": [{"games": [{"id": 1}]}, {"games": [{"id": 2}]}]}', "pages.games"),
        ('[{"game": {"id": 1}}, {"game": {"id": 2}}]', "game"),
    ],
)
def test_records_are_found_at_their_path(data, path):
    assert read("json", data, records=path).records == BOTH


def test_an_object_keyed_by_id_gives_a_key_column():
    expected = [{"_key": "007", "elo": "1"}, {"_key": "b", "elo": "2"}]
    keyed = '{"007": {"elo": 1}, "b": {"elo": 2}}'
    assert read("json", f'{{"players": {keyed}}}', records="players").records == expected
    assert read("json", keyed, records=".").records == expected


def test_one_object_is_one_record_even_if_it_holds_a_list():
    found = read("json", '{"id": 1, "seats": [{"name": "a"}]}', wanted=["id", "seats", "name"])
    assert found.records == [{"id": "1", "seats": '[{"name":"a"}]'}]


@pytest.mark.parametrize("options", [{"records": "games"}, {"wanted": ["id"]}])
def test_records_that_are_elsewhere_are_pointed_out(options):
    data = '{"ok": true, "data": {"entries": [{"id": 1}, {"id": 2}]}, "links": [{"to": 1}]}'
    with pytest.raises(PlylakeError, match=r'Set `records` .* "data.entries" or "links"'):
        read("json", data, **options)


def test_the_paths_of_records_can_be_listed():
    file = DataFile(saved('{"a": {"x": {"n": 1}, "y": {"n": 2}}, "b": [{"c": [{}]}], "d": [1]}'))
    assert record_paths(file) == ["b", "a"]


def test_an_empty_list_has_no_records():
    assert read("json", "[]").records == []


@pytest.mark.parametrize(
    "data",
    [
        '[{"id": 1}, {"id": 2}, {"id": "a',
        '{"id": 1}\n{"id": 2}\n{"id',
        gzip.compress(b'[{"id": 1}, {"id": 2}, {"id": 3', mtime=0)[:-8],
    ],
)
def test_a_cut_file_keeps_its_whole_records(data):
    found = read("json", data)
    assert (found.records, found.rejects) == (BOTH, {3: text.TRUNCATED})


def test_a_damaged_line_costs_only_itself():
    found = read("jsonl", '{"id": oops}\n{"id": 1}\n{"id": 2}\n')
    assert (found.records, found.rejects) == (BOTH, {1: "the line is not JSON at character 8"})


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (" \n", "is empty"),
        ("a,b\n1,2\n", "cannot be read as JSON"),
        ('[{"id": 1}, {"id": oops}]', r"after record 1: .*oops"),
        ("[1, 2]", "not a JSON object"),
        ('{"id": ', "truncated"),
        pytest.param('["' + "a," * (3 * 2**20) + '"]', "longer than 4 MB", id="long"),
    ],
)
def test_a_document_that_cannot_be_read_is_refused(data, message):
    with pytest.raises(PlylakeError, match=message):
        read("json", data)


def test_pieces_may_end_anywhere(monkeypatch):
    data = json.dumps([{"a": 'x,\\", NaN,😀', "b": float("nan"), "c": 1.25}] * 3)
    for size in range(1, 9):
        monkeypatch.setattr(text, "PIECE_BYTES", size)
        assert read("json", data).records == [{"a": 'x,\\", NaN,😀', "b": None, "c": "1.25"}] * 3


VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False, allow_infinity=False)
    | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=6,
)


@given(VALUES)
def test_a_nested_value_means_what_it_did(value):
    line = json.dumps({"a": [value]})
    for found in read("json", f"[{line}]"), read("jsonl", line):
        assert json.loads(found["a"][0]) == [value]
