"""Open the port, and run the app on it."""

import logging
import re
import socket
import sys
import threading
from contextlib import suppress

import uvicorn

from plylake.games import get_game
from plylake.server.app import create_app
from plylake.server.guard import is_loopback
from plylake.support.errors import PlylakeError
from plylake.warehouse.workspace import Home, Workspace
from plylake.workflows.arcade.match import PLAYED_HERE, Match, live_estimate

log = logging.getLogger(__name__)

SHORTEST_TOKEN = 16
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


def _warm_up(workspace: Workspace) -> None:
    """So that the first caller does not wait for kernels to compile and SQL to be planned."""
    own = {path.name.partition(".")[0] for path in workspace.root.glob("models/*.zip")}
    for name in [each for each in PLAYED_HERE if each in own] or PLAYED_HERE[:1]:
        with suppress(PlylakeError):
            match = Match(get_game(name), ())
            while not match.stint(0).chosen:
                match.play(match.legal[0])
            live_estimate(workspace, match.game, [match.stint(0)])


def run(host: str, port: int, token: str | None, home: Home) -> None:
    _check_access(host, token)
    with _listening(host, port) as listener:
        workspace = Workspace.create(home)
        config = uvicorn.Config(
            create_app(workspace, token or None),
            log_level="warning",
            ws_max_size=LARGEST_MESSAGE,
            timeout_keep_alive=75,  # longer than most proxies keep theirs
            timeout_graceful_shutdown=10,
            server_header=False,
        )
        threading.Thread(target=_warm_up, args=[workspace], daemon=True).start()
        address = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        print(f"Serving {workspace.root} at {address}", flush=True)
        print(f"The API is described at {address}/docs. Ctrl-C stops it.", file=sys.stderr)
        with suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([listener])
