"""The web app's routes for playing and watching. They may change with the app."""

import secrets
from collections import OrderedDict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from functools import partial
from typing import Generic, Literal, TypeVar

import anyio
from fastapi import APIRouter, BackgroundTasks, Request, WebSocket, WebSocketDisconnect
from pydantic import Field, ValidationError

from plylake.ingest.given import LONGEST_MS, Name, Strict
from plylake.server.arcade.match import Json, playable
from plylake.server.arcade.opponents import find_opponent, rungs_of
from plylake.server.arcade.table import SOURCE, Show, Table
from plylake.server.errors import explain_invalid
from plylake.server.service import Service, Shared
from plylake.support.errors import NotFound, PlylakeError

MOST_TABLES = 500
PROTOCOL = "plylake"

Held = TypeVar("Held")

router = APIRouter(include_in_schema=False)


class RungName(Strict):
    ladder: Name
    name: Name


class Seating(Strict):
    game: Name
    opponent: RungName
    name: Name
    seat: int = Field(default=0, ge=0)
    keep_name: bool = False


class Round(Strict):
    round: int  # of the table's games, so that a tab which shows an earlier one changes nothing


class Move(Round):
    ply: int  # so that a move which is sent twice is played once
    action: int = Field(ge=0, lt=2**53)
    think_ms: int | None = Field(default=None, ge=0, le=LONGEST_MS)


class Open(Generic[Held]):
    """Games in progress live only here. The one that was left longest makes room for a new one."""

    def __init__(self) -> None:
        self._held = OrderedDict[str, tuple[Held, anyio.Lock]]()

    def add(self, game: Held) -> str:
        self._held[key := secrets.token_hex(16)] = game, anyio.Lock()
        if len(self._held) > MOST_TABLES:
            self._held.popitem(last=False)
        return key

    def __contains__(self, key: str) -> bool:
        return key in self._held

    def find(self, key: str) -> tuple[Held, anyio.Lock]:
        if key not in self._held:
            raise NotFound("This game is no longer open. Start another.")
        self._held.move_to_end(key)
        return self._held[key]


async def _at(
    request: Request,
    key: str,
    later: BackgroundTasks,
    act: Callable[[Table], None],
    asked: Round | None = None,
) -> Json:
    service: Service = request.app.state.service
    tables: Open[Table] = request.app.state.tables
    table, lock = tables.find(key)

    def work() -> Json:
        if asked:
            table.check(asked.round)
        act(table)
        return table.view()

    async with lock:
        view = await service.playing(work)
    if view["stored"]:
        later.add_task(service.tidy, table.game.name, SOURCE)
    return {"table": key, **view}


@router.get("/app/{game}/rungs")
async def rungs(game: str, service: Shared) -> list[Json]:
    found = await service.playing(lambda: rungs_of(service.workspace, playable(game)))
    return list(map(asdict, found))


@router.post("/app/tables")
async def sit(asked: Seating, request: Request, service: Shared, later: BackgroundTasks) -> Json:
    def new_table() -> Table:
        workspace, game = service.workspace, playable(asked.game)
        opponent = find_opponent(workspace, game, **vars(asked.opponent))
        return Table(workspace, game, opponent, asked.name, asked.seat, keep_name=asked.keep_name)

    key = request.app.state.tables.add(await service.playing(new_table))
    return await _at(request, key, later, Table.store)


@router.get("/app/tables/{key}")
async def look(key: str, request: Request, later: BackgroundTasks) -> Json:
    return await _at(request, key, later, Table.store)


@router.post("/app/tables/{key}/moves")
async def move(key: str, asked: Move, request: Request, later: BackgroundTasks) -> Json:
    play = partial(Table.move, ply=asked.ply, action=asked.action, think_ms=asked.think_ms)
    return await _at(request, key, later, play, asked)


@router.post("/app/tables/{key}/resign")
async def resign(key: str, asked: Round, request: Request, later: BackgroundTasks) -> Json:
    return await _at(request, key, later, Table.resign, asked)


@router.post("/app/tables/{key}/again")
async def again(key: str, asked: Round, request: Request, later: BackgroundTasks) -> Json:
    return await _at(request, key, later, Table.again, asked)


class Billing(Strict):
    """A spectator's first message."""

    game: Name
    agents: list[RungName] = Field(min_length=2, max_length=2)
    show: Name | None = None  # to go on with, if it is still open
    paused: bool = False
    seconds: float = Field(default=0.8, ge=0.05, le=10)


class Order(Strict):
    """Each later one."""

    do: Literal["pause", "resume", "step", "pace"]
    seconds: float | None = Field(default=None, ge=0.05, le=10)


async def _heard(socket: WebSocket) -> str | bytes:
    message = await socket.receive()
    if message["type"] == "websocket.disconnect":
        raise WebSocketDisconnect
    return message.get("text") or message.get("bytes") or ""


async def _run_show(socket: WebSocket, service: Service) -> None:
    asked = Billing.model_validate_json(await _heard(socket))

    def new_show() -> Show:
        game = playable(asked.game)
        agents = [find_opponent(service.workspace, game, **vars(each)) for each in asked.agents]
        return Show(service.workspace, game, agents)

    shows: Open[Show] = socket.app.state.shows
    key, paused, seconds = asked.show or "", asked.paused, asked.seconds
    show, lock = shows.find(
        key := key if key in shows else shows.add(await service.playing(new_show))
    )
    while True:
        async with lock:
            view = show.view()
        await socket.send_json({**view, "show": key, "paused": paused})
        order = None
        with anyio.move_on_after(None if paused else seconds):
            order = Order.model_validate_json(await _heard(socket))
        if order:
            paused = paused if order.do == "pace" else order.do != "resume"
            seconds = order.seconds or seconds
        if order is None or order.do == "step":
            async with lock:
                await service.playing(show.step)
            # A hand of cards is too short to stop after.
            paused |= show.match.is_over and not show.match.game.has_secrets


@router.websocket("/app/watch")
async def watch(socket: WebSocket, service: Shared) -> None:
    await socket.accept(PROTOCOL if PROTOCOL in socket.scope.get("subprotocols", ()) else None)
    with suppress(WebSocketDisconnect):
        try:
            await _run_show(socket, service)
        except ValidationError as error:
            await socket.send_json({"error": explain_invalid(error.errors()[0])})
        except PlylakeError as error:
            await socket.send_json({"error": str(error)})
        await socket.close(1008)
