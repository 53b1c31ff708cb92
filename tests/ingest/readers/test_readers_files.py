"""Finding files, unpacking them and splitting them into lines."""

import bz2
import gzip
import zipfile
from pathlib import Path

import pytest
from reading import saved, workbook, workbook_bytes

from plylake.ingest import text
from plylake.ingest.files import DataFile, find_files, zstd
from plylake.support.errors import PlylakeError

PACKERS = {"gz": gzip.compress, "bz2": bz2.compress, "zst": zstd.compress}


def names(*paths):
    return [file.name for file in find_files(paths, ["*.csv"])]


def content(file):
    with file.open() as stream:
        return stream.read()


def zipped(name, members):
    with zipfile.ZipFile(name, "w", zipfile.ZIP_DEFLATED) as archive:
        for member, data in members.items():
            archive.writestr(member, data)
    return name


def texts(data, encoding=None):
    return [line.fault or line.text for line in text.lines(DataFile(saved(data)), encoding)]


def test_a_folder_gives_its_matching_files_in_order_without_clutter():
    for name in "b.CSV", "a.csv.gz", "in/c.csv", "notes.md", ".hidden.csv", "~$b.csv":
        saved("", f"data/{name}")
    Path("data/in/loop").symlink_to(Path("data").absolute())
    assert names("data") == ["a.csv.gz", "b.CSV", "c.csv"]


def test_a_rotated_log_keeps_its_format_but_is_not_taken_for_a_file_beside_it():
    rotated = ["a.csv-20240101", "a.csv.1", "a.csv.2.gz", "a.csv.2024-01-01_10-00-00", "a.csv.old"]
    for name in *rotated, "a.csv.sha256", "a.2024":
        saved("", f"data/{name}")
    files = find_files(["data"], ["*.csv"])
    assert [(file.name, file.suffix) for file in files] == [(name, ".csv") for name in rotated]
    assert files[0].beside("a.csv") == []


def test_a_named_file_is_taken_whatever_its_suffix_and_only_once():
    saved("", "data/a.csv"), saved("", "data/b.log")
    assert names("data/b.log", "data", "data/a.csv") == ["b.log", "a.csv"]


def test_a_glob_is_expanded_unless_a_file_has_that_name():
    for name in "x/a1.csv", "x/y/a2.csv", "x/b.csv", "a[1].csv":
        saved("", name)
    assert names("x/**/a*.csv") == ["a1.csv", "a2.csv"]
    assert names("a[1].csv") == ["a[1].csv"]


@pytest.mark.parametrize("path", ["gone.csv", "*.gone", "memory://a.csv", "zip://a.csv::b.zip"])
def test_a_missing_path_is_named(path):
    with pytest.raises(PlylakeError, match="does not exist"):
        names(path)


@pytest.mark.parametrize("suffix", PACKERS)
def test_compression_is_known_by_content_and_streams_may_be_joined(suffix):
    pack = PACKERS[suffix]
    assert content(DataFile(saved(pack(b"one ") + pack(b"two")))) == b"one two"
    assert DataFile(Path(f"games.PGN.{suffix}")).suffix == ".pgn"


@pytest.mark.parametrize("suffix", PACKERS)
def test_a_cut_stream_gives_what_it_has_and_then_a_fault(suffix):
    pack = PACKERS[suffix]
    assert texts(pack(b"one\ntwo\n...") + pack(b"three\n")[:12])[:3] == [
        "one",
        "two",
        text.TRUNCATED,
    ]


def test_a_wrong_checksum_is_damage():
    with pytest.raises(PlylakeError, match="damaged"):
        texts(gzip.compress(b"one\n")[:-8] + bytes(8))


def test_an_archives_members_are_files_and_may_be_compressed():
    members = {"in/a.csv.gz": gzip.compress(b"A"), "b.csv": "B", "__MACOSX/b.csv": "", "c.md": ""}
    files = find_files([zipped("all.zip", members)], ["*.csv"])
    assert {file.name: content(file) for file in files} == {
        "all.zip/b.csv": b"B",
        "all.zip/in/a.csv.gz": b"A",
    }
    with files[1].open_seekable() as stream:
        assert (stream.seek(0, 2), stream.seek(0), stream.read()) == (1, 0, b"A")


def test_a_workbook_is_not_an_archive():
    assert names(saved(workbook_bytes(workbook(games=[])), "book")) == ["book"]


def test_files_beside_another_are_found_in_folders_and_archives():
    members = {"games/a.csv": "", "games/Players.csv": "", "lists/b.csv": ""}
    for name in members:
        saved("", name)
    for file in (
        DataFile(Path("games/a.csv")),
        DataFile(Path(zipped("z.zip", members)), "games/a.csv"),
    ):
        assert [each.plain_name for each in file.beside("players.*")] == ["Players.csv"]
        assert [each.plain_name for each in file.beside("../lists/*.csv")] == ["b.csv"]


@pytest.mark.parametrize("size", [1, 2, 3, 100])
def test_every_line_end_counts_once_wherever_a_piece_ends(monkeypatch, size):
    monkeypatch.setattr(text, "PIECE_BYTES", size)
    assert texts("a\r\né\rc\r\r\n\nd\x1a") == ["a", "é", "c", "", "d"]


def test_nul_bytes_from_a_crash_spoil_only_their_line():
    assert texts(b"a\nb" + bytes(40) + b"\nc\n") == ["a", text.DAMAGED, "c"]


def test_a_binary_file_is_not_text():
    with pytest.raises(PlylakeError, match="not text"):
        texts(bytes(range(256)))
