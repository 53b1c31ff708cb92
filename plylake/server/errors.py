"""Every failure is `{"error": "..."}`, with a sentence that names the cause."""

import errno
import logging
from collections.abc import Mapping
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel
from starlette.exceptions import HTTPException

from plylake.support.errors import Conflict, NotFound, PlylakeError, Unavailable

log = logging.getLogger(__name__)

LONGEST = 1000
_STATUSES = {NotFound: 404, Conflict: 409, Unavailable: 503}


class Failure(BaseModel):
    error: str


def _answer(status: int, cause: str, headers: Mapping[str, str] | None = None) -> JSONResponse:
    text = cause[:LONGEST].encode(errors="backslashreplace").decode()
    return JSONResponse({"error": text}, status, {"Retry-After": "5"} if status == 503 else headers)


def explain_invalid(first: Mapping[str, Any]) -> str:
    """Of one of pydantic's errors."""
    parts = (each for each in first["loc"] if each not in ("", "[]", "{}", "[key]"))
    place = "".join(f"[{each}]" if isinstance(each, int) else f".{each[:50]}" for each in parts)
    place = place.removeprefix(".body").lstrip(".") or "the body"
    if first["type"] == "extra_forbidden":
        return f"{place} is not a key."
    return f"{place}: {first['msg'].removeprefix('Value error, ')}."


def _invalid(_: Request, error: Any) -> JSONResponse:
    first = error.errors()[0]
    if first["type"] == "json_invalid":
        cause = f"{first['ctx']['error']}, at character {first['loc'][1] + 1}"
        return _answer(400, f"The body is not valid JSON: {cause}.")
    return _answer(422, explain_invalid(first))


def _refused(_: Request, error: Exception) -> JSONResponse:
    status = next((code for kind, code in _STATUSES.items() if isinstance(error, kind)), 422)
    return _answer(status, str(error))


def _unrouted(request: Request, error: Any) -> JSONResponse:
    causes = {
        400: "The body is not valid JSON: it is nested too deeply, or is not UTF-8.",
        404: "There is no such route. /docs lists them.",
        405: f"This route does not take {request.method}. /docs lists what does.",
    }
    return _answer(error.status_code, causes.get(error.status_code, error.detail), error.headers)


def _system(_: Request, error: Any) -> JSONResponse:
    log.warning("A request failed: %s", error)
    status = 507 if error.errno == errno.ENOSPC else 503
    return _answer(status, f"The workspace cannot be used: {error.strerror or error}.")


def _unexpected(_: Request, error: Exception) -> JSONResponse:
    return _answer(
        500, f"plylake failed unexpectedly ({type(error).__name__}). Its log says where."
    )


def handle_errors(app: FastAPI) -> None:
    app.add_exception_handler(RequestValidationError, _invalid)
    app.add_exception_handler(PlylakeError, _refused)
    app.add_exception_handler(HTTPException, _unrouted)
    app.add_exception_handler(OSError, _system)
    app.add_exception_handler(Exception, _unexpected)
