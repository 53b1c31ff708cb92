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


def failure(status: int, cause: str, headers: Mapping[str, str] | None = None) -> JSONResponse:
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


def _answer(request: Request, error: Exception) -> JSONResponse:
    match error:
        case RequestValidationError():
            if (first := error.errors()[0])["type"] != "json_invalid":
                return failure(422, explain_invalid(first))
            cause = f"{first['ctx']['error']}, at character {first['loc'][1] + 1}"
            return failure(400, f"The body is not valid JSON: {cause}.")
        case PlylakeError():
            status = next((x for kind, x in _STATUSES.items() if isinstance(error, kind)), 422)
            return failure(status, str(error))
        case HTTPException(status_code=status):
            causes = {
                400: "The body is not valid JSON: it is nested too deeply, or is not UTF-8.",
                404: "There is no such route. /docs lists them.",
                405: f"This route does not take {request.method}. /docs lists what does.",
            }
            return failure(status, causes.get(status, error.detail), error.headers)
        case OSError():
            log.warning("A request failed: %s", error)
            status = 507 if error.errno == errno.ENOSPC else 503
            return failure(status, f"The workspace cannot be used: {error.strerror or error}.")
    cause = type(error).__name__
    return failure(500, f"plylake failed unexpectedly ({cause}). Its log says where.")


def handle_errors(app: FastAPI) -> None:
    for kind in (RequestValidationError, PlylakeError, HTTPException, OSError, Exception):
        app.add_exception_handler(kind, _answer)
