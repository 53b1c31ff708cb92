"""How well a model ranks agents and people whom it has not seen."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from plylake.support import progress
from plylake.support.parallel import ordered_map

Job = TypeVar("Job")
Result = TypeVar("Result")


def mapped(description: str, work: Callable[[Job], Result], jobs: Sequence[Job]) -> list[Result]:
    """On every core, with a progress bar."""
    results = []
    with progress.task(description, len(jobs)) as advance:
        for result in ordered_map(work, jobs):
            results.append(result)
            advance(1)
    return results
