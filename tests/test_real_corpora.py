"""The counts here are the publishers', or were made by other code."""

import re

import pytest

from plylake import api
from plylake.warehouse.workspace import Workspace
from plylake.workflows.judge_lake import _rated_seats


@pytest.fixture(scope="module")
def wthor(tmp_path_factory, corpora):
    home = tmp_path_factory.mktemp("wthor")
    assert api.ingest("wthor", corpora, home=home) == api.Ingested(stored=131_737)
    api.ingest("wof", corpora, home=home)
    return home


def test_all_of_wthors_moves_are_stored(wthor):
    assert (
        api.sql("select count(*) from moves where kind != 'pass'", home=wthor).item() == 7_883_708
    )


def test_the_games_of_2015_are_those_of_the_text_edition(wthor, corpora):
    text = (corpora / "text" / "WTH_2015.pgn").read_text("latin-1")
    games = [re.sub(r"\[.*\]", "", game) for game in re.split(r"(?=\[Event)", text)[1:]]
    expected = ["".join(re.findall(r"[a-h][1-8]", game.lower())) for game in games]
    query = """
        select string_agg(notation, '' order by ply) from games join moves using (game_id)
        where year(played_at) = 2015 and kind = 'play' group by game_id
    """
    assert sorted(api.sql(query, home=wthor).to_series()) == sorted(expected)


def test_the_scored_years_have_774_rated_people_in_20950_seats(wthor):
    query = "select game_id, seat, player_id from seats join games using (game_id) "
    seats = api.sql(query + "where year(played_at) >= 2017 and not is_agent", home=wthor)
    rated = seats.join(_rated_seats(Workspace.open(wthor)), ["game_id", "seat"])
    assert (rated["player_id"].n_unique(), len(rated)) == (774, 20_950)
