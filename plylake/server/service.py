"""What the routes share: the workspace, and the threads and processes that do the work."""

import gc
import logging
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from functools import partial
from time import monotonic
from typing import Annotated, ParamSpec, TypeVar
from weakref import WeakValueDictionary

import anyio
from fastapi import Depends
from starlette.requests import HTTPConnection

from plylake.ingest.given import GivenGame
from plylake.rules.registry import get_game
from plylake.server.arcade.match import Match, played_here
from plylake.server.arcade.readings import live_estimate
from plylake.server.metrics import Metrics
from plylake.server.together import Together
from plylake.server.workers import Workers
from plylake.skill.requested import Question
from plylake.skill.running.live import Live
from plylake.skill.side_by_side import USUAL_OPTIONS, answers_to
from plylake.support import notices
from plylake.support.errors import Overtaken, PlylakeError, Unavailable
from plylake.warehouse.compaction import merge_crumbs
from plylake.warehouse.workspace import Workspace

log = logging.getLogger(__name__)

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

LONGEST_QUEUE = 20  # seconds, for a turn to write
REST_AFTER_A_BUSY_LAKE = 60
FOLLOWING_SECONDS = 5.0
MOST_TOGETHER = 16  # requests


class Lane:
    """A few threads for one kind of work, so that a slow kind never holds up a quick one."""

    def __init__(self, threads: int) -> None:
        self._limiter = anyio.CapacityLimiter(threads)

    async def __call__(
        self, work: Callable[Arguments, Result], *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> Result:
        return await anyio.to_thread.run_sync(partial(work, *args, **kwargs), limiter=self._limiter)


def _with_warnings(work: Callable[[Live], Result], live: Live) -> tuple[Result, list[str]]:
    with notices.collected() as warnings:
        return work(live), warnings


def _warm_up(workspace: Workspace) -> None:
    """So that the first caller does not wait for kernels to compile and SQL to be planned."""
    own = {path.name.partition(".")[0] for path in workspace.models()}
    for name in [each for each in played_here() if each in own] or played_here()[:1]:
        with suppress(PlylakeError):
            match = Match(get_game(name), ())
            while not match.is_over:  # since the judge may turn to a solver
                match.play(match.legal[-1])
            live_estimate(workspace, match.game, [stint := match.stint(0)])
            asked = Question([GivenGame(moves=list(stint.moves))], None)
            answers_to(workspace, name, USUAL_OPTIONS, [asked])
    gc.freeze()


class Service:
    def __init__(self, workspace: Workspace, workers: int) -> None:
        self.workspace, self.metrics = workspace, Metrics(workspace)
        own = partial(Workspace, workspace.root)
        self.estimating = Workers(workers, own, _warm_up)
        self._turns_to_estimate = anyio.Semaphore(self.estimating.width, fast_acquire=True)
        self._rating = Workers(min(workers, 1), partial(Live, workspace))  # one, for one history
        self.together = Together(MOST_TOGETHER)
        self.in_bulk = Lane(1)
        self.writing, self.playing = Lane(4), Lane(4)
        self.browsing, self.querying = Lane(2), Lane(2)
        self._turns = WeakValueDictionary[tuple[str, str], anyio.Lock]()
        self._next_tidying, self.is_cut_off = 0.0, False  # from the store

    async def _follow(self) -> None:
        """Take in what other machines write to the store. A long listing is made less often."""
        pause = FOLLOWING_SECONDS
        while True:
            await anyio.sleep(pause)
            began = monotonic()
            try:
                await anyio.to_thread.run_sync(self.workspace.refresh, 1)
                self.is_cut_off = False
            except (PlylakeError, OSError) as error:
                self.is_cut_off = True
                log.warning("The server goes by the workspace as it last saw it: %s", error)
            pause = min(max(FOLLOWING_SECONDS, 20 * (monotonic() - began)), 60)

    @asynccontextmanager
    async def lifespan(self, _app: object) -> AsyncIterator[None]:
        async with anyio.create_task_group() as tasks:
            if self.workspace.in_store:
                tasks.start_soon(self._follow)
            yield
            tasks.cancel_scope.cancel()
        self.estimating.stop()
        self._rating.stop()

    def turn_to_estimate(self) -> anyio.Semaphore:
        return self._turns_to_estimate

    async def looking_up(self, work: Callable[[Live], Result]) -> tuple[Result, list[str]]:
        """With its warnings."""
        return await self._rating(partial(_with_warnings, work))

    async def estimating_in_bulk(self, work: Callable[[Workspace], Result]) -> Result:
        return await self.in_bulk(work, self.workspace)

    @asynccontextmanager
    async def turn_to_write(self, game: str, source: str) -> AsyncIterator[None]:
        """First come, first served, which the source's own lock does not promise."""
        lock = self._turns.setdefault((game, source), anyio.Lock())
        with anyio.move_on_after(LONGEST_QUEUE) as waiting:
            await lock.acquire()
        if waiting.cancelled_caught:
            raise Unavailable(f"Too many games are waiting to go into {source}. Try again.")
        try:
            yield
        finally:
            lock.release()

    async def tidy(self, game: str, source: str) -> None:
        """Each acknowledged request is a batch, and every batch slows each later one down."""
        if monotonic() < self._next_tidying:
            return
        try:
            async with self.turn_to_write(game, source):
                await self.writing(merge_crumbs, self.workspace, game, source)
        except (PlylakeError, OSError) as error:
            self._next_tidying = monotonic() + REST_AFTER_A_BUSY_LAKE
            if not isinstance(error, TimeoutError | Overtaken):
                log.warning("The batches of %s cannot be merged: %s", source, error)


async def _service(connection: HTTPConnection) -> Service:
    service: Service = connection.app.state.service
    return service


Shared = Annotated[Service, Depends(_service)]
