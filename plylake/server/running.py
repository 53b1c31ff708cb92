"""Open the port, and run the app on it."""

import re
import socket
import sys
from contextlib import suppress
from contextvars import Context

import uvicorn

from plylake.server.app import create_app
from plylake.server.guard import is_loopback
from plylake.support.errors import PlylakeError
from plylake.support.parallel import cores
from plylake.warehouse.workspace import Home, Workspace

SHORTEST_TOKEN = 16
USUAL_WORKERS, MOST_WORKERS = 4, 256
LARGEST_MESSAGE = 2**12  # over a WebSocket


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
        print(f"Serving {workspace.root} at {address}", flush=True)
        print(f"The API is described at {address}/docs. Ctrl-C stops it.", file=sys.stderr)
        with suppress(KeyboardInterrupt):
            Context().run(
                uvicorn.Server(config).run, [listener]
            )  # without the caller's progress bars
