"""Put the routes, the pages and the guard together."""

import mimetypes
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from pathlib import Path

from fastapi import APIRouter, FastAPI
from fastapi.responses import FileResponse, PlainTextResponse
from fastapi.staticfiles import StaticFiles
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from pydantic import BaseModel

from plylake.rules.registry import games_with, installed
from plylake.server import browsing, playing, v1
from plylake.server.arcade.match import played_here
from plylake.server.errors import handle_errors
from plylake.server.guard import Guard
from plylake.server.metrics import Measured
from plylake.server.service import Service, Shared
from plylake.support.errors import PlylakeError, Unavailable
from plylake.warehouse.workspace import Workspace

STATIC = Path(__file__).parent / "static"

router = APIRouter(tags=["operations"])


class Health(BaseModel):
    status: str
    version: str


@router.get("/health")
def health(service: Shared) -> Health:
    """200 while the workspace is there, else 503. It needs no token."""
    try:
        Workspace.open(service.workspace.root).secret()
    except PlylakeError as error:
        raise Unavailable("The workspace or its id secret is missing or damaged.") from error
    return Health(status="ok", version=version("plylake"))


@router.get("/metrics", response_class=PlainTextResponse, dependencies=v1.router.dependencies)
def metrics(service: Shared) -> PlainTextResponse:
    """In Prometheus's text format."""
    text = generate_latest(service.metrics.registry)
    return PlainTextResponse(text, media_type=CONTENT_TYPE_LATEST)


@router.get("/", include_in_schema=False)
async def page() -> FileResponse:
    return FileResponse(STATIC / "index.html")


@router.get("/docs", include_in_schema=False)
async def docs() -> FileResponse:
    return FileResponse(STATIC / "docs.html")


@router.get("/static/games.json", include_in_schema=False)
async def games() -> dict[str, list[str]]:
    return {"boards": games_with(lambda spec: spec.board), "played": played_here()}


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    yield
    app.state.service.stop()


def create_app(workspace: Workspace, token: str | None, workers: int = 0) -> FastAPI:
    mimetypes.add_type("text/javascript", ".js")  # Windows may have it as plain text
    app = FastAPI(
        title="plylake",
        summary="A starting rating for each player, from their first moves.",
        version="1",
        lifespan=_lifespan,
        docs_url=None,  # FastAPI's own pages load from the network
        redoc_url=None,
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.service, app.state.tables = Service(workspace, workers), playing.OpenTables()
    for each in (v1.router, router, playing.router, browsing.router):
        app.include_router(each)
    for spec in installed():
        for folder in spec.files("static"):
            app.mount(f"/static/games/{spec.name}", StaticFiles(directory=folder))
    app.mount("/static", StaticFiles(directory=STATIC))
    app.mount("/swagger", StaticFiles(packages=[("fastapi_swagger", "resources")]))
    handle_errors(app)
    app.add_middleware(Guard, token=token)
    app.add_middleware(Measured, metrics=app.state.service.metrics)
    return app
