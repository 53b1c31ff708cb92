"""Packages that only some jobs need."""

from importlib.util import find_spec

from plylake.support.errors import PlylakeError


def require_extra(extra: str, package: str, why: str) -> None:
    if find_spec(package) is None:
        raise PlylakeError(
            f"{why}, which is not installed. Install plylake with its `{extra}` extra: in a clone, "
            f"`make install-{extra}` or `pip install '.[{extra}]'`."
        )


def require_study(package: str, why: str) -> None:
    require_extra("study", package, why)
