"""Warnings that a caller can take for itself, as a server does to put them in its answer."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_collected: ContextVar[list[str] | None] = ContextVar("collected", default=None)


def _is_for_the_log(record: logging.LogRecord) -> bool:
    if (messages := _collected.get()) is None:
        return True
    if (message := record.getMessage()) not in messages:
        messages.append(message)
    return False


def logger(name: str) -> logging.Logger:
    (log := logging.getLogger(name)).addFilter(_is_for_the_log)
    return log


@contextmanager
def collected() -> Iterator[list[str]]:
    """What those loggers are told inside this block goes into the list, and not to the log."""
    messages: list[str] = []
    token = _collected.set(messages)
    try:
        yield messages
    finally:
        _collected.reset(token)
