"""An erased name is in no file of the workspace, and no later ingest brings it back."""

import pyarrow.parquet as pq
import pytest

from plylake import api
from plylake.ingest.given import GivenGame, GivenSeat
from plylake.server.recording import record
from plylake.warehouse.workspace import Workspace

DUEL = (
    "game: duel\nsource: live\nid: id\nwinner: w\ntags: [note]\nseats: [{player: a}, {player: b}]\n"
)
SEATS = "game: race\nsource: live\nper: seat\nid: id\nplayer: who\nplace: place\ntags: [note]\n"


def holders(lake, word):
    def text(path):
        is_table = path.suffix == ".parquet"
        return str(pq.ParquetFile(path).read().to_pylist() if is_table else path.read_bytes())

    files = (path for path in lake.home.rglob("*") if path.is_file())
    return [path.name for path in files if word in text(path).lower()]


@pytest.mark.parametrize(
    ("name", "spelling"),
    [
        ("Quillfeather", "QUILLFEATHER"),
        ("Zoë Quillfeather", "zoe\u0308  quillfeather"),
        ("_quill.feather_", "_Quill.Feather_"),
        ("Quillfeather of the Long and Winding Road", "quillfeather of the long and winding road"),
    ],
)
def test_a_name_leaves_rejects_file_names_and_tags_and_stays_out(lake, name, spelling):
    text = f"id,a,b,w,note\nm1,{name},moss,moss,\nm2,fern,moss,{spelling},\n"
    text += f"m3,fern,moss,fern,watched by {spelling} today\n"
    file = name.replace(" ", "_")
    lake.ingest(DUEL, text, f"{file}-games.csv", keep_names=True)
    api.erase(name, home=lake.home)
    assert holders(lake, "quill") == []
    counts = lake.ingest(DUEL, text.replace("\nm", "\nn"), f"old-{file}.csv", keep_names=True)
    assert counts == api.Ingested(stored=1, filtered=1, rejected=1)
    game = GivenGame(id="x", seats=[GivenSeat(player="fern")], tags={"note": spelling})
    record(Workspace.open(lake.home), "duel", "live", [game])
    assert holders(lake, "quill") == []
    notes = [("watched by [erased] today",)] * 2 + [("[erased]",)]
    assert lake.rows("select tags['note'] from games order by source_order") == notes
    assert api.check(home=lake.home).problems == []


def test_no_row_of_an_erased_players_game_is_kept_or_stored_as_a_game(lake):
    def ingest(rows, name):
        lake.ingest(SEATS, "id,who,place,note\n" + rows, name, keep_names=True)

    ingest("m1,quill,1,\nm1,fern,2,\nm2,quill,soon,\nm3,fern,1,for quill\nm4,fern,1,\n", "1.csv")
    api.erase("quill", home=lake.home)
    assert holders(lake, "quill") == []
    ingest("m1,kelp,3,\nm3,kelp,2,\nm4,quill,2,\nm5,quill,soon,\n", "2.csv")
    assert holders(lake, "quill") == []
    assert lake.seats("source_game_id") == [("m3",), ("m3",)]
    ingest("m1,reed,1,\nm1,sage,2,\n", "3.csv")
    assert lake.rows("select count(*) from games") == [(2,)]
    assert api.check(home=lake.home).problems == []


def test_a_player_whose_only_game_was_rejected_can_be_erased(lake):
    lake.ingest(SEATS, "id,who,place,note\nm1,quill,soon,\n", keep_names=True)
    api.erase("quill", home=lake.home)
    assert holders(lake, "quill") == []


def test_a_name_that_only_a_reject_quotes_can_be_erased(lake):
    lake.ingest(DUEL, "id,a,b,w,note\nm1,fern,moss,Quill,\nm2,fern,moss,moss,\n")
    api.erase("quill", home=lake.home)
    assert holders(lake, "quill") == []


TEAMS = "game: race\nsource: live\nper: seat\nid: id\nplayer: who\nteam: team\nwinner: won\n"


@pytest.mark.parametrize("keep_names", [False, True])
@pytest.mark.parametrize("erases_first", [False, True])
@pytest.mark.parametrize("later", ["m2,kelp,fans of Quill,Fans of Quill", "m2,kelp,anti Quill,"])
def test_a_name_leaves_others_teams_which_still_match(lake, keep_names, erases_first, later):
    def ingest(rows, name):
        lake.ingest(TEAMS, f"id,who,team,won\n{rows}\n", name, keep_names=keep_names)

    ingest("m1,quill,x,x\nm1,fern,y,x", "1.csv")
    if erases_first:
        api.erase("quill", home=lake.home)
    ingest("m2,fern,fans of Quill,Fans of Quill\nm2,moss,anti Quill,Fans of Quill", "2.csv")
    if not erases_first:
        api.erase("quill", home=lake.home)
    assert holders(lake, "quill") == []
    ingest(later, "3.csv")
    assert holders(lake, "quill") == []
    fern, moss, kelp = lake.seats("team, score")
    assert (fern[1], moss[1]) == (1, 0)
    assert kelp == (fern if "fans" in later else moss)
    assert api.check(home=lake.home).problems == []


def test_a_player_called_red_is_not_meant_by_the_red_team(lake):
    lake.ingest(
        TEAMS, "id,who,team,won\nm1,Red,x,x\nm1,fern,y,x\nm2,fern,red,red\nm2,moss,blue,red\n"
    )
    api.erase("Red", home=lake.home)
    lake.ingest(TEAMS, "id,who,team,won\nm2,kelp,blue,\n", "2.csv")
    assert lake.seats("team, score") == [(0, 1), (1, 0), (1, 0)]
