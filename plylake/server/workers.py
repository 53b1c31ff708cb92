"""The processes that estimate and look ratings up, so that a commit never waits for either.

The event loop talks to each over a socket, since an executor's threads would add a millisecond to
every request.
"""

import asyncio
import pickle
import socket
import traceback
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, Generic, TypeVar

import anyio

from plylake.support.errors import Unavailable
from plylake.support.parallel import Result
from plylake.support.pools import humble_process

Held = TypeVar("Held")

LENGTH_BYTES = 8  # before each message
THREADS = 2  # that stand in for the processes, if there are to be none


def _framed(message: object) -> bytes:
    return len(pickled := pickle.dumps(message)).to_bytes(LENGTH_BYTES) + pickled


def _outcome(work: Callable[[Held], Any], held: Held) -> tuple[Any, Exception | None]:
    try:
        return work(held), None
    except Exception as error:
        error.add_note(traceback.format_exc())  # for the log, if it gets there
        return None, error


def _serve(begin: Callable[[], Held], warm_up: Callable[[Held], object], line: Any) -> None:
    _outcome(warm_up, held := begin())
    with suppress(ConnectionError), line.makefile("rb") as calls:
        while length := int.from_bytes(calls.read(LENGTH_BYTES)):
            line.sendall(_framed(_outcome(pickle.loads(calls.read(length)), held)))


class _Worker:
    def __init__(self, serve: Callable[[socket.socket], None]) -> None:
        self._line, theirs = socket.socketpair()
        with theirs:
            self.process = humble_process(partial(serve, theirs))
        self._line.setblocking(False)

    async def ask(self, work: object) -> Any:
        loop, said = asyncio.get_running_loop(), bytearray()
        await loop.sock_sendall(self._line, _framed(work))
        while len(said) < LENGTH_BYTES + int.from_bytes(said[:LENGTH_BYTES]):
            if not (more := await loop.sock_recv(self._line, 2**16)):
                raise ConnectionError
            said += more
        return pickle.loads(said[LENGTH_BYTES:])

    def stop(self) -> None:
        self.process.terminate()
        self.process.join()
        self._line.close()


class Workers(Generic[Held]):
    """Each holds what `begin` gives it, and is handed that with its work."""

    def __init__(
        self,
        count: int,
        begin: Callable[[], Held],
        warm_up: Callable[[Held], object] = bool,
    ) -> None:
        self.width, self._serve = count or THREADS, partial(_serve, begin, warm_up)
        self._turns, self._idle = anyio.Semaphore(self.width, fast_acquire=True), [*range(count)]
        self._workers = [_Worker(self._serve) for _ in self._idle]
        self._held = None if count else begin()

    async def _ask(self, number: int, work: Callable[[Held], Any]) -> Any:
        for _ in range(2):  # it may have died while it was idle
            try:
                return await self._workers[number].ask(work)
            except ConnectionError:
                self._workers[number].stop()
                self._workers[number] = _Worker(self._serve)
        raise Unavailable("A worker died, perhaps for lack of memory. Try again.")

    async def __call__(self, work: Callable[[Held], Result]) -> Result:
        async with self._turns:
            if self._held is not None:
                return await anyio.to_thread.run_sync(work, self._held)
            number = self._idle.pop()
            try:
                # Or the next caller would get this one's answer.
                with anyio.CancelScope(shield=True):
                    result, error = await self._ask(number, work)
            finally:
                self._idle.append(number)
        if error:
            raise error
        found: Result = result
        return found

    def stop(self) -> None:
        for worker in self._workers:
            worker.stop()
