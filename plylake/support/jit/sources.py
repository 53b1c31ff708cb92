"""What a compiled kernel depends on, so that its cache notices every edit.

Numba checks only the file of the function that it cached, not those of the functions that it
calls. Here a kernel is filed under a digest of its module, of the modules of the game that it was
compiled for, of all that those import from plylake or from their own package, and of the compiler.
"""

import ast
import hashlib
import os
import re
import sys
from collections.abc import Callable, Iterable
from functools import cache
from importlib.metadata import version
from importlib.util import resolve_name
from pathlib import Path
from typing import Any

import numpy as np

_IMPORT = re.compile(r"^(?:from [\w.]+ )?import (?:\([^)]*\)|.*)", re.MULTILINE)
_OWN = [path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py"))]
_of_states: dict[np.dtype, str] = {}


@cache
def _read(module: str) -> tuple[str, set[str]]:
    """A digest of a loaded module's source, and the names of what it may import."""
    loaded = sys.modules[module]
    source = Path(str(loaded.__file__)).read_text("utf-8")
    # Parsing whole files would slow every start, and plylake's own imports are plain.
    is_own, names = module.startswith("plylake."), set()
    tree = ast.parse("\n".join(_IMPORT.findall(source)) if is_own else source)
    for node in tree.body if is_own else ast.walk(tree):
        if isinstance(node, ast.ImportFrom):
            base = resolve_name("." * node.level + (node.module or ""), loaded.__package__)
            names |= {base, *(f"{base}.{each.name}" for each in node.names)}
        elif isinstance(node, ast.Import):
            names |= {each.name for each in node.names}
    return hashlib.sha256(source.encode()).hexdigest(), names


def sources_of(module: str) -> str:
    packages, found, waiting = {"plylake", module.partition(".")[0]}, {}, [module]
    while waiting:
        name = waiting.pop()
        is_ours = name.partition(".")[0] in packages and name not in found
        if is_ours and getattr(sys.modules.get(name), "__file__", None):
            found[name], imported = _read(name)
            waiting += imported
    # Code that has no file, as in a notebook, may differ every time.
    return repr(sorted(found.items())) if found else os.urandom(16).hex()


def chosen_by(state: np.dtype, functions: Iterable[Callable[..., Any]]) -> None:
    """Kernels that get records of this type may call these functions without importing them."""
    _of_states[state] = "".join(map(sources_of, sorted({each.__module__ for each in functions})))


@cache
def _compiler() -> str:
    settings = sorted(each for each in os.environ.items() if each[0].startswith("NUMBA_"))
    return repr((hashlib.sha256(b"".join(_OWN)).digest(), version("numba"), sys.version, settings))


def digest_of(sources: str, kinds: tuple[object, ...], processor: str) -> str:
    games = [_of_states.get(each) for each in kinds if isinstance(each, np.dtype)]
    key = sources, games, kinds, processor, _compiler()
    return hashlib.sha256(repr(key).encode()).hexdigest()[:24]
