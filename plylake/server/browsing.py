"""The web app's routes for analysing and exploring. They may change with the app."""

from dataclasses import asdict
from functools import lru_cache
from typing import Annotated, Any

from fastapi import APIRouter, Path, Query
from pydantic import Field

from plylake.ingest.given import Strict
from plylake.server.arcade.advice import advise, usual_board
from plylake.server.arcade.frames import Json
from plylake.server.arcade.listing import list_games
from plylake.server.arcade.review import MOST_PASTED, review_pasted, review_stored
from plylake.server.service import Shared
from plylake.support.files import stamp_of
from plylake.warehouse import console
from plylake.warehouse.workspace import Workspace

router = APIRouter(include_in_schema=False)


class Pasted(Strict):
    text: str = Field(min_length=1, max_length=MOST_PASTED)


class SetUp(Strict):
    board: dict[str, Any]


class Question(Strict):
    query: str = Field(min_length=1, max_length=20_000)


@router.get("/app/games")
async def games(
    service: Shared,
    game: str | None = None,
    source: str | None = None,
    player: str | None = None,
    offset: Annotated[int, Query(ge=0, le=10**6)] = 0,
) -> Json:
    return await service.browsing(list_games, service.workspace, game, source, player, offset)


@router.get("/app/games/{game}/{source}/{game_id}")
async def stored(
    game: str, source: str, game_id: Annotated[int, Path(ge=-(2**63), lt=2**63)], service: Shared
) -> Json:
    return await service.browsing(review_stored, service.workspace, game, source, game_id)


@router.post("/app/{game}/review")
async def pasted(game: str, asked: Pasted, service: Shared) -> Json:
    return await service.browsing(review_pasted, service.workspace, game, asked.text)


@router.get("/app/{game}/start")
async def start(game: str, service: Shared) -> Json:
    return await service.browsing(usual_board, game)


@router.post("/app/{game}/advice")
async def advice(game: str, asked: SetUp, service: Shared) -> Json:
    return await service.browsing(advise, game, asked.board)


@lru_cache(1)
def _chapters(workspace: Workspace, _stamps: object) -> list[Json]:
    from plylake.report.chapters import chapters_of  # here, since Matplotlib is slow to import

    return [
        {
            "title": title,
            "sections": [{**asdict(x), "svg": None, "image": x.svg and x.image} for x in sections],
        }
        for title, sections in chapters_of(workspace).items()
    ]


@router.get("/app/report")
async def report(service: Shared) -> list[Json]:
    def work() -> list[Json]:
        files = [workspace.database, *sorted(workspace.results.rglob("*.parquet"))]
        return _chapters(workspace, tuple(map(stamp_of, files)))

    workspace = service.workspace
    return await service.in_bulk(work) if workspace.database.exists() else []


@router.post("/app/sql")
async def sql(asked: Question, service: Shared) -> Json:
    return await service.querying(console.ask, service.workspace, asked.query)
