"""Names come out as they were typed, whichever encoding they were saved in."""

import codecs

import pytest
from reading import saved

from plylake.ingest import decoding, text
from plylake.ingest.files import DataFile
from plylake.support.errors import PlylakeError

NAMES = {
    "cp1251": ["Ольга", "Дмитрий"],
    "cp1250": ["Łukasz", "Dvořák"],
    "cp1252": ["Éva €", "Müller"],
    "cp1253": ["Γιώργος", "Μαρία"],
    "cp874": ["สมชาย ใจดี", "สมศรี"],
    "cp932": ["高橋", "さとう"],
    "gbk": ["丁立人", "侯逸凡"],
    "cp949": ["김민준", "이서연"],
    "utf-8": ["Ольга", "Éva"],
    "utf-8-sig": ["Ольга", "Éva"],
    "utf-16": ["Ольга", "Éva"],
}


def texts(data, encoding=None):
    return [line.fault or line.text for line in text.lines(DataFile(saved(data)), encoding)]


def as_file(lines, encoding):
    return "".join(f"{line}\r\n" for line in lines).encode(encoding)


@pytest.mark.parametrize("encoding", NAMES)
def test_a_short_file_needs_no_option(encoding):
    lines = ["white,black", ",".join(NAMES[encoding])]
    assert texts(as_file(lines, encoding)) == lines
    assert decoding.decode(as_file(lines, encoding)).splitlines() == lines


@pytest.mark.parametrize("encoding", ["cp1251", "cp932", "utf-8"])
@pytest.mark.parametrize("short_of_a_piece", [1, 2, 500])
def test_the_first_name_that_is_not_ascii_may_come_late(encoding, short_of_a_piece):
    lines = ["x" * (6 * text.PIECE_BYTES - 2 - short_of_a_piece), *NAMES[encoding]]
    assert texts(as_file(lines, encoding))[1:] == NAMES[encoding]


def test_a_log_that_ends_within_a_character_is_still_utf_8():
    assert texts(as_file(NAMES["utf-8"][:1] * 2, "utf-8")[:-3]) == ["Ольга", text.TRUNCATED]


@pytest.mark.parametrize("gap", [1, 2 * decoding.WINDOW_BYTES])
def test_a_line_in_another_encoding_costs_only_itself(gap):
    data = as_file(["Ольга", "x" * gap], "utf-8") + b"Ren\xe9e\nBo\n"
    assert texts(data)[2:] == [text.DAMAGED, "Bo"]


@pytest.mark.parametrize(
    "encoding", ["cp1251", "koi8_r", "cp866", "mac_cyrillic", "utf_16_be", "utf-32", "utf-7"]
)
def test_any_of_pythons_encodings_can_be_stated(encoding):
    assert texts(as_file(["Ян"], encoding), encoding) == ["Ян"]


def test_a_byte_order_mark_overrules_the_stated_encoding():
    assert texts(as_file(["Ян"], "utf-8-sig"), "cp1251") == ["Ян"]
    assert texts(codecs.BOM_UTF16_BE + as_file(["Ян"], "utf-16-be"), "utf-16") == ["Ян"]


def test_utf_16_with_no_mark_is_read_once_it_is_stated():
    with pytest.raises(PlylakeError, match="`encoding`"):
        texts(data := as_file(["Éva,Bo"], "utf-16-le"))
    assert texts(data, "utf-16") == ["Éva,Bo"]


def test_a_wrong_encoding_is_refused_with_its_place():
    with pytest.raises(PlylakeError, match="byte 3: the text is not utf-8"):
        texts(b"caf\xe9 au lait", "utf-8")


@pytest.mark.parametrize("size", [2**18, 2**20])
def test_the_size_of_the_pieces_does_not_decide_the_encoding(size):
    later = "Sørensen Müller Renée José Åberg Muñoz\n".encode("cp1252")
    data = "Müller\n".encode() + b"x\n" * 700_000 + later
    pieces = (data[at : at + size] for at in range(0, len(data), size))
    assert b"".join(decoding.in_utf8(pieces, None)).startswith("Müller".encode())
