"""The counts here are the publishers', or were made by other code."""

import re

import pytest
from helpers import ROOT

from plylake import api
from plylake.judges.lake import _rated_seats
from plylake.warehouse.workspace import Workspace

KAGGLE = ROOT / "docs" / "examples" / "kaggle.yml"


@pytest.fixture(scope="module")
def wthor(tmp_path_factory, corpora):
    home = tmp_path_factory.mktemp("wthor")
    assert api.ingest("wthor", corpora, home=home) == api.Ingested(stored=131_737)
    api.ingest("wof", corpora, home=home)
    return home


@pytest.mark.slow
def test_all_of_wthors_moves_are_stored(wthor):
    assert (
        api.sql("select count(*) from moves where kind != 'pass'", home=wthor).item() == 7_883_708
    )


@pytest.mark.slow
def test_the_games_of_2015_are_those_of_the_text_edition(wthor, corpora):
    text = (corpora / "text" / "WTH_2015.pgn").read_text("latin-1")
    games = [re.sub(r"\[.*\]", "", game) for game in re.split(r"(?=\[Event)", text)[1:]]
    expected = ["".join(re.findall(r"[a-h][1-8]", game.lower())) for game in games]
    query = """
        select string_agg(notation, '' order by ply) from games join moves using (game_id)
        where year(played_at) = 2015 and kind = 'play' group by game_id
    """
    assert sorted(api.sql(query, home=wthor).to_series()) == sorted(expected)


@pytest.mark.slow
def test_the_scored_years_have_774_rated_people_in_20950_seats(wthor):
    query = "select game_id, seat, player_id from seats join games using (game_id) "
    seats = api.sql(query + "where year(played_at) >= 2017 and not is_agent", home=wthor)
    rated = seats.join(_rated_seats(Workspace.open(wthor), None), ["game_id", "seat"])
    assert (rated["player_id"].n_unique(), len(rated)) == (774, 20_950)


@pytest.mark.parametrize(
    ("corpus", "path", "counts", "games"),
    [
        ("lichess", "chess/lichess_2024-03_cut.pgn", api.Ingested(451, rejected=1), 451),
        (KAGGLE, "chess/kaggle_games.csv.gz", api.Ingested(19_113, duplicates=945), 19_113),
        ("skillcraft", "skillcraft", api.Ingested(3395), 0),
        ("tetrio", "tetrio", api.Ingested(14_775 + 262), 262),
        ("nethack", "nethack/devnull_*", api.Ingested(24_937), 24_937),
    ],
    ids=["lichess", "kaggle", "skillcraft", "tetrio", "nethack"],
)
def test_a_corpus_has_its_publishers_counts(corpora, corpus, path, counts, games):
    found = api.ingest(corpus, corpora.parent / path, dry_run=True)
    assert (found, found.games) == (counts, games)


def test_odd_chess_files_are_read_or_rejected_by_name(corpora, home):
    api.ingest("pgn", corpora.parent / "chess" / "odd", home=home)
    reasons = api.sql("select reason from rejects", home=home).to_series()
    assert reasons.str.contains("variant (Antichess|Crazyhouse|fischerandom)|null move").all()
    assert api.sql("from games where tags['event'] like 'IBM%'", home=home).height == 6
