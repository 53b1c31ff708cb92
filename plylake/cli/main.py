"""The entry point: warnings and progress go to stderr, and an error is one line."""

import errno
import logging
import os
import sys

from plylake.cli.start_up import ending_quickly, importing, tune_the_process
from plylake.cli.terminal import printable, spell_out_missing_characters
from plylake.support.errors import PlylakeError, Quoting
from plylake.support.progress import show_progress


class _Warnings(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        print(f"Warning: {printable(record.getMessage())}", file=sys.stderr)


def _explain(error: Exception) -> str:
    if isinstance(error, PlylakeError):
        return str(error)
    if isinstance(error, OSError) and error.errno == errno.EXDEV:
        return (
            f"{error.filename} cannot be renamed to {error.filename2}, which is on another file "
            "system. Mount that one at the whole workspace, or make lake/ a link to a folder in it."
        )
    if isinstance(error, OSError):
        return f"{error.filename}: {error.strerror}." if error.filename else str(error)
    return f"plylake failed unexpectedly ({error!r}). PLYLAKE_DEBUG=1 shows where."


@ending_quickly()
def run() -> None:
    spell_out_missing_characters()
    with importing():
        tune_the_process(sys.argv[1:])
        from plylake.cli.commands import app, narrowed_to  # while the other core is at work

    logging.getLogger("plylake").addHandler(_Warnings())
    narrowed_to("".join(sys.argv[1:2]))
    try:
        with show_progress():
            app(prog_name="plylake")
    except Exception as error:
        if os.environ.get("PLYLAKE_DEBUG"):
            raise
        lines = error.lines if isinstance(error, Quoting) else [_explain(error)]
        sys.exit("Error: " + "\n".join(map(printable, lines)))
