import pytest

from plylake.support.keeping import kept


@pytest.mark.parametrize("size", [0, 5, -1])
def test_a_cut_file_is_made_again_and_then_kept(size, tmp_path, monkeypatch):
    monkeypatch.setenv("PLYLAKE_CACHE", str(tmp_path))
    assert kept("a", lambda: "first", bool) == "first"
    (path,) = tmp_path.glob("*/a")
    path.write_bytes(path.read_bytes()[:size])
    assert kept("a", lambda: "second", bool) == "second"
    assert kept("a", lambda: "third", bool) == "second"
