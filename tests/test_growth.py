"""Logs that grow, ingests that are cut short, and corrections."""

import arena
import pytest
from generated_chess import write_lichess
from mapped import Lake

from plylake import api
from plylake.ingest import text
from plylake.ingest.readers import chunks, table
from plylake.ingest.readers.pgn import split
from plylake.warehouse import lake as writers


@pytest.fixture(autouse=True)
def _small_chunks(monkeypatch):
    monkeypatch.setattr(text, "PIECE_BYTES", 2**10)
    monkeypatch.setattr(chunks, "CHUNK_CHARACTERS", 2**11)
    monkeypatch.setattr(table, "CHUNK_RECORDS", 10)
    monkeypatch.setattr(split, "CHUNK_CHARACTERS", 2**13)


@pytest.fixture
def other(lake, tmp_path):
    """A second workspace, for the same data in one go."""
    arena.twin(lake.home, (other := Lake(tmp_path / "other")).home)
    return other


def csv(records):
    rows = [records[0].keys(), *(each.values() for each in records)]
    return "".join(",".join(map(str, row)) + "\n" for row in rows)


def logs(kind, folder):
    if kind == "pgn":
        write_lichess(folder / "whole.pgn")
        return "extends: lichess", "log.pgn", (folder / "whole.pgn").read_bytes()[:40_000]
    mapping, name, content = {
        "jsonl": (arena.GAMES, "log.jsonl", arena.lines(arena.games(0, 45))),
        "csv": (arena.GAMES, "log.csv", csv(arena.games(0, 45))),
        "ratings": (arena.RATINGS, "log.csv", csv(arena.ratings(0, 45))),
        "moves": (arena.DARTS, "log.csv", csv(arena.throws(0, 9))),
    }[kind]
    return mapping, name, content.encode()


@pytest.mark.parametrize("kind", ["jsonl", "csv", "ratings", "moves", "pgn"])
def test_a_log_that_is_read_while_half_written_ends_as_if_read_once(kind, lake, other, tmp_path):
    mapping, name, whole = logs(kind, tmp_path)
    for share in (0.31, 0.33, 0.74, 1):
        lake.ingest(mapping, whole[: int(share * len(whole))], name)
    other.ingest(mapping, whole, name)
    assert arena.stored(lake.home) == arena.stored(other.home)
    assert api.check(home=lake.home).problems == []


def test_only_what_a_log_has_gained_is_read(lake):
    games = arena.games(0, 60)
    lake.ingest(arena.GAMES, games[:50])
    again = lake.ingest(arena.GAMES, games[:50])
    assert (again.stored, again.duplicates, again.passed_over) == (0, 50, 50)
    grown = lake.ingest(arena.GAMES, games)
    assert (grown.stored, grown.duplicates, grown.passed_over) == (10, 50, 49)
    rotated = lake.ingest(arena.GAMES, arena.games(100, 70))
    assert (rotated.stored, rotated.passed_over) == (70, 0)


def test_an_interrupted_ingest_goes_on_from_its_last_batch(lake, other, monkeypatch):
    commit, commits = writers.add_batch, []

    def interrupted(*arguments):
        if commits.append(arguments) or len(commits) == 2:
            raise KeyboardInterrupt
        commit(*arguments)

    monkeypatch.setattr(writers, "ROWS_IN_A_BATCH", 1)
    monkeypatch.setattr(writers, "add_batch", interrupted)
    games = arena.games(0, 600)
    with pytest.raises(KeyboardInterrupt):
        lake.ingest(arena.GAMES, games)
    ((kept,),) = lake.rows("select count(*) from games")
    resumed = lake.ingest(arena.GAMES, games)
    assert 0 < kept < 600
    assert (resumed.stored, resumed.passed_over) == (600 - kept, kept - 1)
    other.ingest(arena.GAMES, games)
    assert arena.stored(lake.home) == arena.stored(other.home)


def test_a_correction_needs_replace_keeps_its_place_and_leaves_a_copy(lake, other, caplog):
    games = arena.games(0, 12)
    fixed = [games[3], games[4] | {"black": "someone else"}]
    lake.ingest(arena.GAMES, games)
    assert lake.ingest(arena.GAMES, fixed).stored == 0
    assert "--replace" in caplog.text
    counts = lake.ingest(arena.GAMES, fixed, replace=True)
    assert (counts.stored, counts.replaced, counts.duplicates) == (1, 1, 1)
    other.ingest(arena.GAMES, [*games[:3], *fixed, *games[5:]])
    assert arena.stored(lake.home) == arena.stored(other.home)
    assert len(list(lake.home.glob("removed/*/lake/*/*/*/games.parquet"))) == 1


def test_a_corrected_rating_takes_the_old_ones_place(lake):
    lake.ingest(arena.RATINGS, ratings := arena.ratings(0, 2))
    assert lake.ingest(arena.RATINGS, [ratings[1] | {"rating": 5}], replace=True).replaced == 1
    assert lake.rows("select rating from ratings order by 1") == [(5,), (1000,)]


def test_scratch_holds_nothing_that_cannot_be_lost(lake):
    lake.ingest(arena.GAMES, games := arena.games(0, 5))
    for index in lake.home.glob("scratch/keys/*"):
        index.write_bytes(b"damaged" * 1000)
    counts = lake.ingest(arena.GAMES, games)
    assert (counts.stored, counts.duplicates, counts.passed_over) == (0, 5, 0)
