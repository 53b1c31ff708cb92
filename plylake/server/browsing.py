"""The web app's routes for analysing and exploring. They may change with the app."""

from dataclasses import asdict
from functools import lru_cache
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Response
from pydantic import Field

from plylake.ingest.given import Strict
from plylake.report.page import TERMS, Section
from plylake.server.arcade import advice, analysis
from plylake.server.arcade.match import Json
from plylake.server.finding import list_games
from plylake.server.service import Shared
from plylake.support.files import stamp_of
from plylake.support.working_copy import fetched
from plylake.warehouse import console, descriptions
from plylake.warehouse.marts.builds import has_marts, manifests
from plylake.warehouse.workspace import Workspace

router = APIRouter(include_in_schema=False)

Id = Annotated[int, Field(ge=-(2**63), lt=2**63)]


class Pasted(Strict):
    text: str = Field(min_length=1, max_length=analysis.MOST_PASTED)


class SetUp(Strict):
    board: dict[str, Any]


class Question(Strict):
    query: str = Field(min_length=1, max_length=20_000)


class Download(Question):
    format: Literal["csv", "parquet"]


@router.get("/app/games")
async def games(
    service: Shared,
    game: str | None = None,
    source: str | None = None,
    player: Annotated[str, Query(max_length=200)] = "",
    player_id: Id | None = None,
    offset: Annotated[int, Query(ge=0, le=10**6)] = 0,
) -> Json:
    asked = game, source, player, player_id, offset
    return await service.browsing(list_games, service.workspace, *asked)


@router.get("/app/games/{game}/{source}/{game_id}")
async def stored(game: str, source: str, game_id: Id, service: Shared) -> Json:
    return await service.browsing(analysis.review_stored, service.workspace, game, source, game_id)


@router.post("/app/{game}/review")
async def pasted(game: str, asked: Pasted, service: Shared) -> Json:
    return await service.browsing(analysis.review_pasted, service.workspace, game, asked.text)


@router.get("/app/{game}/start")
async def start(game: str, service: Shared) -> Json:
    return await service.browsing(advice.usual_board, game)


@router.post("/app/{game}/advice")
async def advise(game: str, asked: SetUp, service: Shared) -> Json:
    return await service.browsing(advice.advise, game, asked.board)


@lru_cache(1)
def _chapters(workspace: Workspace, _stamps: object) -> list[Json]:
    from plylake.report.chapters import chapters_of  # here, since Matplotlib is slow to import

    def told(section: Section) -> Json:
        chart = (own := section.chart) and {"conclusion": own.conclusion, "images": own.images}
        return asdict(section) | {"chart": chart}

    return [{"title": x, "sections": list(map(told, y))} for x, y in chapters_of(workspace).items()]


@router.get("/app/report")
async def report(service: Shared) -> Json:
    def work() -> list[Json]:
        files = sorted(fetched(workspace.results).rglob("*.parquet"))
        stamps = (*manifests(workspace)[-1:], *map(stamp_of, [workspace.database, *files]))
        return _chapters(workspace, stamps)

    workspace = service.workspace
    return {"terms": TERMS, "chapters": await service.in_bulk(work) if has_marts(workspace) else []}


@router.post("/app/sql")
async def sql(asked: Question, service: Shared) -> Json:
    return await service.querying(console.ask, service.workspace, asked.query)


@router.post("/app/sql/file")
async def download(asked: Download, service: Shared) -> Response:
    data = await service.querying(console.download, service.workspace, asked.query, asked.format)
    return Response(data, media_type="application/octet-stream")


@router.get("/app/sql/tables")
async def tables(service: Shared) -> list[Json]:
    return await service.querying(descriptions.tables_of, service.workspace)
