"""Put the routes, the pages and the guard together, and run them on a port."""

import mimetypes
import re
import socket
import sys
from contextlib import suppress
from contextvars import Context
from importlib.metadata import version
from pathlib import Path

import uvicorn
from fastapi import APIRouter, FastAPI
from fastapi.responses import FileResponse, PlainTextResponse
from fastapi.staticfiles import StaticFiles
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from pydantic import BaseModel

from plylake.rules.registry import games_with, installed
from plylake.server import browsing, odds, players, playing, v1
from plylake.server.arcade.match import played_here
from plylake.server.errors import handle_errors
from plylake.server.guard import Guard, is_loopback
from plylake.server.metrics import Measured
from plylake.server.service import Service, Shared
from plylake.support.errors import PlylakeError, Unavailable
from plylake.support.parallel import cores
from plylake.warehouse.workspace import Home, Workspace

STATIC = Path(__file__).parent / "static"

router = APIRouter(tags=["operations"])

SHORTEST_TOKEN = 16
USUAL_WORKERS, MOST_WORKERS = 4, 256
# A commit lets go of the interpreter hundreds of times, and by default waits 5 ms to get it back.
SWITCH_SECONDS = 0.0002
LARGEST_MESSAGE = 2**12  # over a WebSocket


class Health(BaseModel):
    status: str
    version: str


@router.get("/health")
def health(service: Shared) -> Health:
    """200 while the workspace is there, else 503. It needs no token."""
    if service.is_cut_off:
        raise Unavailable("The workspace's store does not answer.")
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


def create_app(workspace: Workspace, token: str | None, workers: int = 0) -> FastAPI:
    mimetypes.add_type("text/javascript", ".js")  # Windows may have it as plain text
    service = Service(workspace, workers)
    app = FastAPI(
        title="plylake",
        summary="A starting rating for each player, from their first moves.",
        version="1",
        lifespan=service.lifespan,
        docs_url=None,  # FastAPI's own pages load from the network
        redoc_url=None,
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.service, app.state.tables, app.state.shows = service, playing.Open(), playing.Open()
    for each in (v1.router, odds.router, router, playing.router, browsing.router, players.router):
        app.include_router(each)
    for spec in installed():
        for folder in spec.files("static"):
            app.mount(f"/static/games/{spec.name}", StaticFiles(directory=folder))
    app.mount("/static", StaticFiles(directory=STATIC))
    app.mount("/swagger", StaticFiles(packages=[("fastapi_swagger", "resources")]))
    handle_errors(app)
    app.add_middleware(Guard, token=token)
    app.add_middleware(Measured, metrics=service.metrics)
    return app


def _check_access(host: str, token: str | None) -> None:
    if token and not re.fullmatch(rf"[!-~]{{{SHORTEST_TOKEN},}}", token):
        raise PlylakeError(
            f"A token needs {SHORTEST_TOKEN} or more ASCII characters and no spaces. `openssl rand "
            "-hex 24` makes one."
        )
    if not token and not is_loopback(host):
        raise PlylakeError(
            f"Other machines could reach {host!r}, so a token is needed. Set PLYLAKE_TOKEN, or "
            "give --token."
        )


def _listening(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=1024)
    except (OSError, OverflowError) as error:
        cause = getattr(error, "strerror", None) or str(error)
        raise PlylakeError(
            f"Port {port} of {host} cannot be opened: {cause.partition(' (')[0]}. Give another "
            "--port or --host."
        ) from error
    # Connections inherit it. Without it, an answer's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def run(host: str, port: int, token: str | None, workers: int | None, home: Home) -> None:
    _check_access(host, token)
    workers = min(USUAL_WORKERS, cores()) if workers is None else workers
    if not 0 <= workers <= MOST_WORKERS:
        raise PlylakeError(f"--workers must be from 0 to {MOST_WORKERS}.")
    with _listening(host, port) as listener:
        workspace = Workspace.create(home)
        config = uvicorn.Config(
            create_app(workspace, token or None, workers),
            log_level="warning",
            ws_max_size=LARGEST_MESSAGE,
            timeout_keep_alive=75,  # longer than most proxies keep theirs
            timeout_graceful_shutdown=10,
            server_header=False,
        )
        address = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        sys.setswitchinterval(SWITCH_SECONDS)
        print(f"Serving {workspace.address} at {address}", flush=True)
        print(f"The API is described at {address}/docs. Ctrl-C stops it.", file=sys.stderr)
        with suppress(KeyboardInterrupt):  # the new context is without the caller's progress bars
            Context().run(uvicorn.Server(config).run, [listener])
