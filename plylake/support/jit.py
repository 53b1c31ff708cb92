"""Numba, with a cache that lives outside the package and notices every edit.

Numba checks only the file of the function that it cached, not those of the functions that it
calls. Here a compiled kernel is filed under a digest of its module, of the modules of the game
that it was compiled for, and of all that those import from plylake or from their own package.
"""

import ast
import hashlib
import os
import pickle
import re
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from importlib.util import resolve_name
from pathlib import Path
from types import SimpleNamespace
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import CompileResultCacheImpl, NullCache
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.serialize import dumps

from plylake.support.files import replacing
from plylake.support.working_copy import cache_folder

Function = TypeVar("Function", bound=Callable[..., Any])


class _Part(JITCodeLibrary):
    """A helper's code, which runs only as a part of kernels.

    Numba would optimise it and make machine code of it, and then again in each caller up to the
    kernel. That is half of the time that compiling takes.
    """

    codegen = SimpleNamespace(set_env=lambda *_: None)  # nothing is loaded, so nothing is set

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalize_dynamic_globals()
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        return 0


class _PartCompiler(Compiler):
    def compile_extra(self, function: Callable[..., Any]) -> Any:
        self.state.library = _Part(self.state.targetctx.codegen(), function.__qualname__)
        return super().compile_extra(function)


# Without Numba's runtime a kernel cannot allocate, and so need not count references to arrays.
# In a search, that counting costs more than the rules do.
OPTIONS = {"nogil": True, "_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
INLINED = {
    **OPTIONS,
    "forceinline": True,
    "no_cpython_wrapper": True,
    "pipeline_class": _PartCompiler,
}

_IMPORT = re.compile(r"^(?:from [\w.]+ )?import (?:\([^)]*\)|.*)", re.MULTILINE)
_sources_of_type: dict[str, str] = {}


@cache
def _read(module: str) -> tuple[str, set[str]]:
    """A digest of a loaded module's source, and the names of what it may import."""
    loaded = sys.modules[module]
    source = Path(str(loaded.__file__)).read_text("utf-8")
    # Parsing whole files would slow every start, and plylake's own imports are plain.
    imports = "\n".join(_IMPORT.findall(source)) if module.startswith("plylake.") else source
    names = set()
    for node in ast.walk(ast.parse(imports)):
        if isinstance(node, ast.ImportFrom):
            base = resolve_name("." * node.level + (node.module or ""), loaded.__package__)
            names |= {base, *(f"{base}.{each.name}" for each in node.names)}
        elif isinstance(node, ast.Import):
            names |= {each.name for each in node.names}
    return hashlib.sha256(source.encode()).hexdigest(), names


def _sources(module: str) -> str:
    packages, found, waiting = {"plylake", module.partition(".")[0]}, {}, [module]
    while waiting:
        name = waiting.pop()
        is_ours = name.partition(".")[0] in packages and name not in found
        if is_ours and getattr(sys.modules.get(name), "__file__", None):
            found[name], imported = _read(name)
            waiting += imported
    # Code that has no file, as in a notebook, may differ every time.
    return repr(sorted(found.items())) if found else os.urandom(16).hex()


def chosen_by(kind: Any, functions: Iterable[Callable[..., Any]]) -> None:
    """Kernels that get this Numba type may call these functions without importing them."""
    modules = sorted({each.__module__ for each in functions})
    _sources_of_type[str(kind)] = "".join(map(_sources, modules))


class _Cache(NullCache):
    """A file for each signature, so that processes can fill it side by side.

    Numba's own would also import all that it can compile before it loads anything, which takes a
    second. A compiled kernel needs none of that, since it does without Numba's runtime.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self._name = f"{function.__module__}.{function.__qualname__}"
        self._sources = _sources(function.__module__)  # now, before a file can change
        self._format = object.__new__(CompileResultCacheImpl)  # its __init__ only finds a folder

    def _path(self, signature: Any, codegen: Any) -> Path:
        types = ", ".join(map(str, signature))  # a tuple would spell records another way
        games = sorted(text for kind, text in _sources_of_type.items() if kind in types)
        key = (self._sources, games, types, codegen.magic_tuple(), numba.__version__, sys.version)
        root = cache_folder()
        digest = hashlib.sha256(repr(key).encode()).hexdigest()[:24]
        return root / "kernels" / f"{self._name}-{digest}"

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            stored = self._path(sig, target_context.codegen()).read_bytes()
        except OSError:
            return None
        return self._format.rebuild(target_context, pickle.loads(stored))

    def save_overload(self, sig: Any, cres: Any) -> None:
        if not cres.library.has_dynamic_globals:  # addresses, which another process cannot use
            with suppress(OSError), replacing(self._path(sig, cres.codegen)) as draft:
                draft.write_bytes(dumps(self._format.reduce(cres)))


def helper(function: Function) -> Function:
    """Compile a function that only other kernels call."""
    return cast(Function, numba.njit(**INLINED)(function))


def subroutine(function: Function) -> Function:
    """Compile a large helper. Copying it into every caller would only slow the compiler down."""
    return cast(Function, numba.njit(**{**INLINED, "forceinline": False})(function))


def kernel(function: Function) -> Function:
    """Compile and cache a function that Python calls. It writes into arrays that it is given."""
    compiled: Any = numba.njit(**OPTIONS)(function)
    compiled._cache = _Cache(function)
    return cast(Function, compiled)
