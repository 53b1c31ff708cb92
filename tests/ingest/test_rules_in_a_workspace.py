"""A workspace keeps to the rules that its games were stored by, whatever is installed later."""

from contextlib import contextmanager

import pytest

from plylake import api
from plylake.ingest.read_file import tables_in
from plylake.rules import registry
from plylake.warehouse import rules
from plylake.warehouse.workspace import Workspace

MAPPING = "game: othello\nid: id\nmoves: moves\nseats: [{player: a}, {player: b}]\n"
LEGAL, ILLEGAL = "id,a,b,moves\n1,ann,bob,f5 d6\n", "id,a,b,moves\n2,ann,bob,a1 castle\n"


@contextmanager
def installed(supplier):
    """Othello's rules as if they came from that package, or with None from none."""
    games_with = registry.games_with
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(rules, "supplier_of", lambda _: supplier)
        if supplier is None:
            others = lambda ability: [x for x in games_with(ability) if x != "othello"]  # noqa: E731
            patch.setattr(registry, "games_with", others)
        yield


def test_logs_that_were_stored_without_rules_go_on_without_them(lake, caplog):
    with installed(None):
        lake.ingest(MAPPING, LEGAL)
    assert lake.ingest(MAPPING, ILLEGAL, "more.csv").stored == 1
    assert "`plylake remove`" in caplog.text
    assert lake.rows("select count(*), count(action) from moves") == [(4, 0)]
    workspace = Workspace.open(lake.home)
    read = tables_in("othello", lake.folder / "more.csv", workspace)
    assert read["moves"]["notation"].to_list() == ["a1", "castle"]
    assert not rules.has_rules(workspace, "othello")
    with pytest.raises(api.PlylakeError, match="holds othello without rules"):
        api.ladder("othello", home=lake.home)


def test_removing_such_logs_lets_the_rules_check_them(lake):
    with installed(None):
        lake.ingest(MAPPING, ILLEGAL)
    api.remove("corpus", home=lake.home)
    assert lake.ingest(MAPPING, ILLEGAL).rejected == 1


@pytest.mark.parametrize(
    ("first", "later", "way_out"),
    [("plylake", "studio", "Uninstall studio"), ("studio", None, "Install studio")],
)
def test_games_are_not_added_under_other_rules(lake, first, later, way_out):
    with installed(first):
        lake.ingest(MAPPING, LEGAL)
    with installed(later):
        with pytest.raises(api.PlylakeError, match=way_out):
            lake.ingest(MAPPING, LEGAL.replace("1,", "3,"), "more.csv")
        assert not rules.has_rules(Workspace.open(lake.home), "othello")
    with installed(first):
        assert lake.ingest(MAPPING, lake.folder / "more.csv").stored == 1
