"""Functions that Numba compiles. It is imported only for a kernel that is not in the cache."""

import pkgutil
from collections.abc import Callable
from functools import update_wrapper
from typing import Any, TypeVar, cast

from plylake.support.jit.kernels import Deferred, Kernel

Function = TypeVar("Function", bound=Callable[..., Any])


def _like(function: Function, make: Callable[[Any], Any]) -> Function:
    return cast(Function, update_wrapper(Deferred(make), function))


def helper(function: Function) -> Function:
    """Compile a function that only other kernels call."""
    return _like(function, lambda compiler: compiler.part(function, forceinline=True))


def subroutine(function: Function) -> Function:
    """Compile a large helper. Copying it into every caller would only slow the compiler down."""
    return _like(function, lambda compiler: compiler.part(function, forceinline=False))


def by_record(stub: Function, versions: Callable[[], Any]) -> Function:
    """A helper that has a version for each type of record that its first argument may be."""
    return _like(stub, lambda compiler: compiler.overloaded(stub, versions))


def instruction(name: str, *settings: object) -> Any:
    """`MODULE:NAME` in this package. With `settings`, that is the function that makes it."""

    def make(_compiler: Any) -> Any:
        found = pkgutil.resolve_name(f"{__name__}.{name}")
        return found(*settings) if settings else found

    return Deferred(make)


def kernel(function: Function) -> Function:
    """Compile and cache a function that Python calls. It writes into arrays that it is given.

    It takes arrays, numbers and tuples of those, and returns a number or nothing.
    """
    return cast(Function, update_wrapper(Kernel(function), function))


# It has a named tuple's fields, and lies on the caller's stack, so it must not be returned.
by_reference = instruction("references:by_reference")
