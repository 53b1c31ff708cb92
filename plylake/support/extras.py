"""Packages that only some jobs need."""

from importlib.util import find_spec

from plylake.support.errors import PlylakeError


def require_study(package: str, why: str) -> None:
    if find_spec(package) is None:
        raise PlylakeError(
            f"{why}, which is not installed. Install plylake with its `study` extra: in a clone, "
            "`make install-study` or `pip install '.[study]'`."
        )
