"""The entry point: warnings and progress go to stderr, and an error is one line."""

import gc
import logging
import os
import sys

from plylake.cli.commands import app
from plylake.cli.output import printable
from plylake.support.errors import PlylakeError
from plylake.support.progress import show_progress


class _Warnings(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        print(f"Warning: {printable(record.getMessage())}", file=sys.stderr)


def _explain(error: Exception) -> str:
    if isinstance(error, PlylakeError):
        return str(error)
    if isinstance(error, OSError):
        return f"{error.filename}: {error.strerror}." if error.filename else str(error)
    return f"plylake failed unexpectedly ({error!r}). PLYLAKE_DEBUG=1 shows where."


def run() -> None:
    gc.set_threshold(100_000)  # importing the libraries sets off hundreds of needless collections
    logging.getLogger("plylake").addHandler(_Warnings())
    try:
        with show_progress():
            app(prog_name="plylake")
    except Exception as error:
        if os.environ.get("PLYLAKE_DEBUG"):
            raise
        sys.exit(f"Error: {printable(_explain(error))}")
    finally:
        gc.freeze()  # or Python would spend half a second on collecting as it exits
