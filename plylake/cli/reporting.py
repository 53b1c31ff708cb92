"""How a command's result reaches standard output: as text, or with --json as one document."""

import inspect
import json
import os
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, redirect_stdout
from functools import wraps
from typing import Any, TextIO

from typer import Exit, Typer

from plylake.cli.documents import plain
from plylake.cli.options import AsJson
from plylake.support.errors import PlylakeError

Function = Callable[..., Any]

_JSON = inspect.Parameter(
    "as_json", inspect.Parameter.KEYWORD_ONLY, default=False, annotation=AsJson
)


def check_one_format(*, as_csv: bool, as_json: bool) -> None:
    if as_csv and as_json:
        raise PlylakeError("Choose --csv or --json, not both.")


@contextmanager
def _stdout_alone() -> Iterator[TextIO]:
    """Yield standard output. What anybody else prints goes to stderr, be it a plug-in or C code."""
    stream = sys.stdout
    with redirect_stdout(sys.stderr):
        if stream is not sys.__stdout__:  # the caller captures it, and owns the descriptors
            yield stream
            return
        with os.fdopen(os.dup(1), "w") as own:
            os.dup2(2, 1)  # never undone, since C flushes its buffers only as the process ends
            yield own


def _apply(function: Function, result: Any, options: Mapping[str, Any]) -> Any:
    taken = inspect.signature(function).parameters.values()
    return function(result, **{x.name: options[x.name] for x in taken if x.kind == x.KEYWORD_ONLY})


def reports(
    app: Typer,
    text: Function,
    *,
    document: Function = lambda result: result,
    status: Callable[[Any], int] = lambda _: 0,
) -> Callable[[Function], Function]:
    """Add a command that returns its result, and give it --json.

    `text` prints the result for people. `document` gives what --json prints, if not all of it.
    Both get the command's options that they name as keyword-only parameters. `status` gives the
    exit status.
    """

    def register(work: Function) -> Function:
        @wraps(work)
        def command(*, as_json: bool, **options: Any) -> None:
            check_one_format(as_csv=options.get("as_csv", False), as_json=as_json)
            if as_json:
                with _stdout_alone() as stdout:
                    result = work(**options)
                    told = plain(_apply(document, result, options))
                    print(json.dumps(told, indent=2, allow_nan=False), file=stdout)
            else:
                _apply(text, result := work(**options), options)
            raise Exit(status(result))

        flags = [*inspect.signature(work).parameters.values(), _JSON]
        command.__signature__ = inspect.Signature(flags)  # type: ignore[attr-defined]
        return app.command()(command)

    return register
