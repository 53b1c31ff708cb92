"""The layout and the docs."""

import json
import re

import pytest
import typer
from doc_pages import examples, page
from helpers import ROOT
from served import client_of, said

from plylake import api
from plylake.cli.commands import app
from plylake.ingest.corpora import BUILT_IN
from plylake.ingest.formats import FORMATS
from plylake.ingest.mapping import spec
from plylake.warehouse.schema import FACTS, TABLES

COMMANDS, PYTHON, MAPPINGS, FILE_FORMATS, SCHEMA = (
    page(f"reference/{name}") for name in ("commands", "python", "mappings", "formats", "schema")
)
QUERIES = examples("sql", "reference/schema")


def test_every_command_flag_and_public_name_is_documented():
    for name, command in typer.main.get_command(app).commands.items():
        assert f"Example: plylake {name}" in command.help
        assert f"plylake {name}" in COMMANDS
        flags = [flag for option in command.params for flag in option.opts if flag[0] == "-"]
        assert [flag for flag in flags if flag not in COMMANDS] == []
    assert [name for name in api.__all__ if f"`{name}" not in PYTHON] == []


def test_every_lake_column_is_documented():
    names = {name for table in TABLES.values() for name in table.schema.names} | set(FACTS.names)
    assert [name for name in names if f"`{name}`" not in SCHEMA] == []


@pytest.mark.parametrize("query", QUERIES, ids=range(len(QUERIES)))
def test_the_example_queries_have_answers(built, query):
    assert len(api.sql(query, home=built)) > 0


def test_the_guide_shows_the_example_models_as_they_are():
    for example in (ROOT / "docs" / "examples").glob("*.sql"):
        assert example.read_text() in page("guide/features")


def test_the_mapping_guide_has_every_key_and_shows_its_example_as_it_is():
    models = (spec.Mapping, spec.Seats, spec.Moves, spec.Join, spec.Value)
    keys = {field.alias or name for each in models for name, field in each.model_fields.items()}
    assert [key for key in keys if not re.search(rf"`{key}`|\b{key}:", MAPPINGS)] == []
    assert (ROOT / "docs" / "examples" / "kaggle.yml").read_text() in MAPPINGS
    assert [name for name in FORMATS if f"`{name}`" not in FILE_FORMATS] == []
    assert [name for name in BUILT_IN if f"`{name}`" not in FILE_FORMATS] == []


def test_the_guides_mapping_of_lists_works(lake):
    mapping = examples("yaml", "reference/mappings")[1]
    results = [{"position": place, "top_speed": 90} for place in (2, 1)]
    race = {"race": {"id": 1, "start": "2024-03-12"}, "names": ["a", "b"], "ratings": [5, 6]}
    lake.ingest(mapping, [race | {"results": results}])
    assert lake.seats("rating, score") == [(5, 0), (6, 1)]


def test_the_servers_guide_has_every_route_and_key_and_its_examples_work(home):
    guide = page("guide/server")
    with client_of(home) as client:
        described = said(client.get("/openapi.json"))
        for route, body in re.findall(r"localhost:8000(\S+)(?: .*-d '([^']*)')?", guide):
            said(client.post(route, json=json.loads(body)) if body else client.get(route))
    routes = [x.replace("{game}", "GAME").replace("{player}", "NAME") for x in described["paths"]]
    assert [each for each in routes if f" {each}`" not in guide] == []
    schemas = described["components"]["schemas"]
    asked = ("OnePlayer", "Finished", "GivenGame", "GivenSeat", "GivenMove")
    assert [x for name in asked for x in schemas[name]["properties"] if f"`{x}`" not in guide] == []


@pytest.mark.parametrize("code", examples("python", "guide/querying"))
def test_the_ways_to_read_a_workspace_work(built, code, tmp_path, capsys):
    (tmp_path / "plylake-data").symlink_to(built)
    exec(code, {})
    assert re.search(r"\d", capsys.readouterr().out)
