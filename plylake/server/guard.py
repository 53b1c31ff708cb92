"""Who may call, and how much they may send. Every request passes through here first."""

import hmac
import ipaddress
import re

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from plylake.server.errors import failure

MOST_BYTES = 4 * 2**20
# A browser cannot give a WebSocket a header, so it offers the token, in hex, as a protocol.
TOKEN_PROTOCOL = "token."

# These tell nothing of the workspace. A page has to load before it can ask for the token.
_OPEN = re.compile(r"/(|docs|health|openapi\.json|static/.*|swagger/.*)")
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; base-uri 'none'; "
    "style-src 'self' 'unsafe-inline'; form-action 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-cache",
}


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def _check_site(scope: Scope, headers: Headers) -> None:
    origin, site = headers.get("origin"), headers.get("sec-fetch-site")
    if site is None:  # an old browser, plain HTTP on another machine, or no browser
        is_own = origin is None or origin.partition("://")[2] == headers.get("host")
    else:
        is_own = site in ("same-origin", "none")
    is_link = scope.get("method") == "GET" and scope["path"] in ("/", "/docs")
    if not (is_own or is_link):
        raise HTTPException(403, "Another site's page may not call this server.")


def _check_host(headers: Headers) -> None:
    """Another site can point a name of its own at 127.0.0.1, and would then count as this one."""
    if not is_loopback(re.sub(r":\d*$", "", headers.get("host", "")).strip("[]")):
        cause = "With no token, this server answers only to localhost. Behind a proxy, set one."
        raise HTTPException(403, cause)


def _check_token(scope: Scope, headers: Headers, token: str) -> None:
    scheme, _, bearer = headers.get("authorization", "").partition(" ")
    offers = [(bearer.strip(), token)] if scheme.lower() == "bearer" else []
    protocol = TOKEN_PROTOCOL + token.encode().hex()
    offers += [(each, protocol) for each in scope.get("subprotocols", ())]
    if not any(hmac.compare_digest(given.encode(), right.encode()) for given, right in offers):
        cause = "This server needs its token, as `Authorization: Bearer TOKEN`."
        raise HTTPException(401, cause, {"WWW-Authenticate": "Bearer"})


def _check_size(size: int) -> None:
    if size > MOST_BYTES:
        cause = f"The body is larger than {MOST_BYTES:,} bytes. Send less at a time."
        raise HTTPException(413, cause)


async def _body(headers: Headers, receive: Receive) -> bytes:
    _check_size(int(headers.get("content-length", 0)))
    body, more = bytearray(), True
    while more:
        message = await receive()
        body += message.get("body", b"")
        more = message.get("more_body", False)
        _check_size(len(body))
    # A form on another site can send any other type without the browser asking first.
    kind = headers.get("content-type", "").partition(";")[0].strip().lower()
    if body and kind != "application/json":
        raise HTTPException(415, "The body must be JSON, with `Content-Type: application/json`.")
    return bytes(body)


class Guard:
    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self._app, self._token = app, token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        headers, unread = Headers(scope=scope), list[Message]()

        async def receive_again() -> Message:
            return unread.pop() if unread else await receive()

        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        try:
            _check_site(scope, headers)
            if self._token is None:
                _check_host(headers)
            elif not _OPEN.fullmatch(scope["path"]):
                _check_token(scope, headers, self._token)
            if scope["type"] == "http":
                unread.append({"type": "http.request", "body": await _body(headers, receive)})
        except HTTPException as refusal:
            if scope["type"] == "websocket":
                return await send({"type": "websocket.close", "code": 1008})
            response = failure(refusal.status_code, refusal.detail, refusal.headers)
            return await response(scope, receive, send_guarded)
        await self._app(scope, receive_again, send_guarded)
