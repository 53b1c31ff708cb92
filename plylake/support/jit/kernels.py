"""Loading a kernel's machine code from the cache, and calling it without the GIL."""

import ctypes
import pickle
import struct
import sys
import threading
from array import array
from collections.abc import Callable
from contextlib import suppress
from functools import cache, cached_property
from importlib import import_module
from typing import Any, NamedTuple

import numpy as np

from plylake.support.jit.sources import digest_of, sources_of
from plylake.support.keeping import kept

# Numba's own convention: where to put the result, where to put an error, and then the arguments.
_Entry = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_void_p)
_FINE = (0, -2)  # with a result, and with None
_IN_A_TYPE = 0x503  # of an array's flags: contiguous in either order, aligned and writeable

_loading = threading.RLock()


class Code(NamedTuple):
    object_file: bytes
    entry: str  # its symbol
    result: str  # as `struct` spells its type
    needs_numba: bool  # for the functions that it calls


class _Loaded(NamedTuple):
    call: Callable[[int, int, int], int]
    result: str
    engine: Any  # which owns the memory


@cache
def _llvm() -> Any:
    llvm = import_module("llvmlite.binding")
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    return llvm


@cache
def _processor() -> str:
    name: str = _llvm().get_process_triple() + _llvm().get_host_cpu_name()
    with suppress(RuntimeError):  # LLVM cannot tell them
        name += _llvm().get_host_cpu_features().flatten()
    return name


def _loaded(code: Code) -> _Loaded:
    if code.needs_numba or sys.platform == "win32":  # where it also supplies C's mathematics
        import_module("plylake.support.jit.compiler").supply_symbols()
    llvm = _llvm()
    machine = llvm.Target.from_default_triple().create_target_machine(jit=True)
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), machine)
    engine.add_object_file(llvm.ObjectFileRef.from_data(code.object_file))
    engine.finalize_object()
    return _Loaded(_Entry(engine.get_function_address(code.entry)), code.result, engine)


def _flatten(arguments: tuple[Any, ...], arrays: list[np.ndarray], kinds: list[object]) -> None:
    for each in arguments:
        if isinstance(each, np.ndarray):
            arrays.append(each)
            kinds += each.dtype, each.ndim, each.flags.num & _IN_A_TYPE
        elif isinstance(each, tuple):
            kinds += type(each), getattr(each, "_fields", len(each))
            _flatten(each, arrays, kinds)
        else:
            arrays.append(np.asarray(each))
            kinds += arrays[-1].dtype, None


def _raised(address: int) -> BaseException:
    """Numba keeps a pickle of the error's class and arguments."""
    pickled = struct.unpack("Pi", ctypes.string_at(address, struct.calcsize("Pi")))
    kind, arguments, *_ = pickle.loads(ctypes.string_at(*pickled))
    error: BaseException = kind(*arguments or ())
    return error


class Deferred:
    """Compiled code may call it. What it stands for is made when Numba asks for its type."""

    def __init__(self, make: Callable[[Any], Any]) -> None:
        self._make = make

    @cached_property
    def _numba_type_(self) -> Any:
        compiler = import_module("plylake.support.jit.compiler")
        self._made = self._make(compiler)  # to which the type refers only weakly
        return compiler.type_of(self._made)

    def __call__(self, *arguments: Any) -> Any:
        raise TypeError("only a kernel can call this")


class Kernel(Deferred):
    """It is compiled once for each signature."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(lambda compiler: compiler.part(function, forceinline=True))
        self._function, self._ready = function, dict[tuple[object, ...], _Loaded]()
        self._sources = sources_of(function.__module__)  # now, before a file can change

    def _code(self, arguments: tuple[Any, ...], kinds: tuple[object, ...]) -> Code:
        name = f"{self._function.__module__}.{self._function.__qualname__}"
        digest = digest_of(self._sources, kinds, _processor())

        def compiled() -> Any:
            return import_module("plylake.support.jit.compiler").compiled(self, arguments)

        return Code(*kept(f"{name}-{digest}", compiled, lambda made: made[-1])[:-1])

    def __call__(self, *arguments: Any) -> Any:
        arrays, kinds = list[np.ndarray](), list[object]()
        _flatten(arguments, arrays, kinds)
        if (key := tuple(kinds)) not in self._ready:
            with _loading:
                if key not in self._ready:
                    self._ready[key] = _loaded(self._code(arguments, key))
        call, result, _ = self._ready[key]
        words = array("Q", [0, 0, *map(id, arrays)])
        if call(first := words.buffer_info()[0], first + 8, first + 16) not in _FINE:
            raise _raised(words[1])
        return struct.unpack_from(result, words)[0] if result else None

    def __reduce__(self) -> str:
        return self._function.__qualname__
