"""The HTTP API and the web app. FastAPI is an extra, so only `serve` may import the rest."""

from plylake.support.extras import require_extra
from plylake.warehouse.workspace import Home


def serve(
    *,
    port: int = 8000,
    host: str = "127.0.0.1",
    token: str | None = None,
    workers: int | None = None,
    home: Home = None,
) -> None:
    """Answer requests until interrupted. Any `host` but loopback needs a `token`.

    `workers` processes estimate: by default one for each core, up to four. With 0, this one does.
    """
    for package in ("fastapi", "uvicorn", "websockets", "prometheus_client", "fastapi_swagger"):
        require_extra("serve", package, f"The server needs {package}")
    from plylake.server.app import run

    run(host, port, token, workers, home)
