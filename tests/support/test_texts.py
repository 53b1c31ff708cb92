"""Kernels over text give what the slower ways give."""

import hashlib
import random
import sys

import numpy as np
import polars as pl
import pytest

from plylake.ingest.tables import Naming
from plylake.support import blake
from plylake.support.texts import FEW, Edges, as_floats, bytes_in, count_lines, stretches


def column(letters, longest, seed=0):
    """In several buffers, and not from the start of them."""
    draw = random.Random(seed)
    texts = ["".join(draw.choices(letters, k=draw.randint(0, longest))) for _ in range(2 * FEW)]
    return pl.concat([pl.Series(texts[:FEW]), pl.Series(texts[FEW:])])[3:]


@pytest.mark.parametrize("key", [b"", b"k" * 32, b"k" * 64])
@pytest.mark.parametrize("before", [b"", b"chess\0lichess\0", b"x" * 128, b"y" * 300])
def test_digests_are_hashlibs(key, before):
    texts = column("abé\0", 220)
    hashed = (hashlib.blake2b(before + x.encode(), digest_size=8, key=key) for x in texts)
    expected = [int.from_bytes(each.digest(), signed=True) for each in hashed]
    assert blake.digests(texts, before, key).tolist() == expected


def test_edges_are_those_of_the_cells_that_are_there():
    texts = ("<" + column("ab", 30) + "é").scatter([5], [None]).scatter([6], ["hidden"])
    edges = Edges(texts := texts.set(texts.eq_missing("hidden"), None))
    assert [edges.may_begin(x) for x in ("<", "a", "h", "")] == [True, False, False, False]
    assert [edges.may_end(x) for x in "éa<"] == [True, False, False]
    assert bytes_in(texts) == set("<abé".encode())
    assert Edges(texts.scatter([9], [""])).may_be("")


def test_numbers_are_read_to_the_bit():
    draw = random.Random(0)
    texts = [f"{draw.uniform(-1e6, 1e6):.{draw.randint(0, 7)}f}" for _ in range(FEW)]
    odd = ["-0", "007", "0.1", None, "1.", ".5", "-", "", "1.2.3", "--1", "1e3", "+1", "1 ", "1-"]
    for extra in [*odd, "nan", "-.5", "9" * 15, "0." + "3" * 20]:
        given = pl.Series([*texts, extra])
        assert list(map(repr, as_floats(given))) == list(map(repr, given.cast(float, strict=False)))


def test_names_that_are_remembered_do_not_hold_on_to_the_text_that_they_were_in():
    text, naming = b"a rather long name" + bytes(2**20), Naming("source", "game", b"")
    users = sys.getrefcount(text)
    naming.hashes_of(stretches(text, np.array([0]), np.array([18])))
    assert naming.hashed[0]["name"].to_list() == ["a rather long name"]
    assert sys.getrefcount(text) == users


@pytest.mark.parametrize("size", [0, 31, 32 * FEW - 1, 32 * FEW, 32 * FEW + 33])
@pytest.mark.parametrize("end", [b"\n", b"\r"])
def test_lines_are_counted_as_bytes_count_them(size, end):
    data = bytes(random.Random(size).choices(b"ab\r\n\x8a", k=size)) + end
    assert count_lines(data, end) == data.count(end)
