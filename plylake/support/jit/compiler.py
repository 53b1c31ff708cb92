"""Numba's part: from Python to machine code, with an entry that takes NumPy's own objects."""

import ctypes
from collections.abc import Callable, Iterator, Mapping
from itertools import count
from types import SimpleNamespace
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.registry import cpu_target
from numba.core.runtime import rtsys
from numba.extending import intrinsic, overload
from numba.np.arrayobj import populate_array
from numba.np.numpy_support import as_dtype

_WORD = ir.IntType(64)


class _Array(ctypes.Structure):
    """How NumPy's object begins, which is a part of its C interface."""

    _fields_ = (
        ("head", ctypes.c_byte * object.__basicsize__),
        ("data", ctypes.c_void_p),
        ("ndim", ctypes.c_int),
        ("shape", ctypes.c_void_p),
        ("strides", ctypes.c_void_p),
    )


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
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_OPTIONS |= {"no_cpython_wrapper": True}
_OF_A_PART = {**_OPTIONS, "pipeline_class": _PartCompiler}


def part(function: Callable[..., Any], *, forceinline: bool) -> Any:
    return numba.njit(**_OF_A_PART, forceinline=forceinline)(function)


def overloaded(stub: Callable[..., Any], versions: Callable[[], Mapping[np.dtype, Any]]) -> Any:
    @overload(stub, strict=False, jit_options={**_OF_A_PART, "forceinline": True})
    def pick(*arguments: Any) -> Any:
        return {numba.from_dtype(kind): own for kind, own in versions().items()}[arguments[0]]

    return stub


def type_of(made: Any) -> Any:
    """Numba may be in the middle of compiling, and not know of it yet."""
    cpu_target.target_context.refresh()
    cpu_target.typing_context.refresh()
    return cpu_target.typing_context.resolve_value_type(made)


def supply_symbols() -> None:
    rtsys.initialize(cpu_target.target_context)


def _argument(target: Any, builder: Any, kind: Any, places: Iterator[Any]) -> Any:
    """`places` hold the addresses of arrays, of which one with no axes stands for a number."""

    def word(address: Any, offset: int = 0) -> Any:
        return builder.load(
            builder.inttoptr(builder.add(address, _WORD(offset)), _WORD.as_pointer())
        )

    if isinstance(kind, types.BaseTuple):
        items = [_argument(target, builder, each, places) for each in kind]
        return target.make_tuple(builder, kind, items)
    given, item = word(next(places)), kind.dtype if isinstance(kind, types.Array) else kind
    stored = target.get_data_type(item)
    data = builder.inttoptr(word(given, _Array.data.offset), stored.as_pointer())
    if not isinstance(kind, types.Array):
        return target.unpack_value(builder, kind, data, align=1)
    shape, strides = (
        [word(word(given, field.offset), 8 * axis) for axis in range(kind.ndim)]
        for field in (_Array.shape, _Array.strides)
    )
    array = target.make_array(kind)(target, builder)
    populate_array(array, data, shape, strides, target.get_abi_sizeof(stored), meminfo=None)
    return array._getvalue()


def compiled(
    inner: Callable[..., Any], arguments: tuple[Any, ...]
) -> tuple[bytes, str, str, bool, bool]:
    """The fields of `Code`, and whether another process could use it."""
    kinds = numba.typeof(arguments)

    @intrinsic
    def unpacked(_context: Any, _first: Any) -> Any:
        def generate(target: Any, builder: Any, _signature: Any, given: Any) -> Any:
            places = (builder.add(given[0], _WORD(8 * each)) for each in count())
            return _argument(target, builder, kinds, places)

        return kinds(types.int64), generate

    def entry(first: int) -> Any:
        return inner(*unpacked(first))

    made = numba.njit((types.int64,), **_OPTIONS)(entry).overloads[types.int64,]
    library, result = made.library, made.signature.return_type
    module = library._final_module
    named = (*module.functions, *module.global_variables)
    return (
        library._get_compiled_object(),
        made.fndesc.llvm_func_name,
        "" if result == types.none else as_dtype(result).char,
        any(x.is_declaration and x.name.startswith(("numba", "_numba", "NRT")) for x in named),
        not library.has_dynamic_globals,
    )
