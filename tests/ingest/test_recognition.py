"""With no --mapping, a file is read by the mapping that it is for."""

import os

import pytest
import yaml

from plylake import api
from plylake.ingest.read_file import tables_in
from plylake.warehouse.workspace import Workspace

SEATS = "game: duel\nper: seat\nid: id\nplayer: who\n"
LOG = "id,who,apm,aim\n1,Юра,60,0.5\n"
PGN = '[Black "ann"]\n[White "bob"]\n[Result "33-31"]\n\n1. f5 d6 2. c3\n'


def figures(lake, content, **options):
    tables = tables_in("duel", lake.write("new.csv", content), Workspace.open(lake.home), **options)
    return dict(tables["telemetry"]["name", "value"].iter_rows())


@pytest.mark.parametrize("newest", ["few", "many"])
def test_the_files_columns_choose_the_mapping_and_its_age_does_not(lake, newest):
    lake.ingest(SEATS + "telemetry: [apm]", LOG, source="few")
    lake.ingest(SEATS + "telemetry: [apm, aim]", LOG, source="many")
    os.utime(next(lake.home.glob(f"mappings/duel/{newest}/*")), (2**31, 2**31))
    assert figures(lake, LOG) == {"apm": 60, "aim": 0.5}
    assert figures(lake, "id,who,apm\n1,ann,70\n") == {"apm": 70}


def test_mappings_that_read_a_file_differently_are_named(lake):
    for source in ("monday", "tuesday"):
        lake.ingest(SEATS + "telemetry: {speed: apm}", LOG, source=source)
    assert figures(lake, LOG) == {"speed": 60}
    lake.ingest(SEATS + "telemetry: {speed: apm / 60}", LOG, source="seconds")
    with pytest.raises(api.PlylakeError, match=r"monday.*seconds.*--mapping"):
        figures(lake, LOG)


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ("{speed: apm / aim}", "{speed: apm}", {"speed": 60}),
        ("[apm, aim]", "[apm, aim]\nnot_features: [aim]", {"apm": 60}),
        ("[apm]", "{apm: apm, twice: 2 * apm}", {"apm": 60, "twice": 120}),
    ],
)
def test_an_edited_mapping_takes_the_place_of_its_earlier_copy(lake, before, after, expected):
    lake.ingest(SEATS + f"telemetry: {before}", LOG, source="site")
    earlier = next(lake.home.glob("mappings/duel/site/*.yml"))
    lake.ingest(SEATS + f"telemetry: {after}", LOG, source="site", replace=True)
    os.utime(earlier, (2**31, 2**31))  # as copying the workspace may
    assert figures(lake, LOG) == expected


def test_an_earlier_copy_still_reads_the_files_that_the_edited_one_cannot(lake):
    lake.ingest(SEATS + "telemetry: [apm]", LOG, source="site")
    lake.ingest(SEATS + "telemetry: {apm: speed}", "id,who,speed\n2,ann,70\n", source="site")
    assert figures(lake, LOG) == {"apm": 60}


@pytest.mark.parametrize("name", ["games.pgn", "games.txt", "pasted"])
def test_pgn_is_known_under_any_name(lake, name):
    file = lake.write(name, PGN)
    tables = tables_in("othello", file, Workspace.locate(lake.home))
    assert tables["players"]["name"].to_list() == ["ann", "bob"]
    assert yaml.safe_load(api.draft(file))["extends"] == "othello_pgn"


def test_a_stated_encoding_holds_for_one_command_only(lake):
    lake.ingest(SEATS + "encoding: utf-8", LOG.encode("koi8-r"), encoding="koi8-r", keep_names=True)
    assert lake.rows("select name from players") == [("Юра",)]
    workspace = Workspace.open(lake.home)
    for content, encoding in ((LOG.encode(), None), (LOG.encode("cp866"), "cp866")):
        file = lake.write("new.csv", content)
        read = tables_in("duel", file, workspace, encoding=encoding)
        assert read["players"]["name"].to_list() == ["Юра"]
    assert yaml.safe_load(api.draft(file, encoding="cp866"))["encoding"] == "cp866"
