import polars as pl
import pytest

from plylake.warehouse import key_index


@pytest.mark.parametrize("most_held", [0, 3, key_index.MOST_HELD])
def test_a_drafts_keys_are_found_before_and_after_its_commit(most_held, monkeypatch):
    def found():
        return sorted(index.find([-99, -5, 0, 1, 7, 8, 99]).rows())

    monkeypatch.setattr(key_index, "MOST_HELD", most_held)
    with key_index.key_index(None, []) as index:
        index.add(pl.DataFrame({"key": [1], "figure": [10]}))
        index.commit("old")
        index.add(pl.DataFrame({"key": [7, -5, 3], "figure": [70, -50, 30]}))
        index.add(pl.DataFrame({"key": [7, 8], "figure": [71, 80]}))
        assert found() == [(-5, -50, None), (1, 10, "old"), (7, 71, None), (8, 80, None)]
        index.commit("new")
        assert found() == [(-5, -50, "new"), (1, 10, "old"), (7, 71, "new"), (8, 80, "new")]
