"""Passing a named tuple between compiled functions as one pointer.

Numba passes a tuple as all its parts, and an array as seven words or more. A search's memory
comes to dozens of words, and copying them for each recursive call can cost more than the search.
"""

from typing import Any

from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import intrinsic, lower_getattr_generic, models, register_model


class _Reference(types.Type):
    def __init__(self, parts: Any) -> None:
        self.parts = parts
        super().__init__(f"reference({parts})")


@register_model(_Reference)
class _Pointer(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _Reference) -> None:
        super().__init__(manager, kind, manager.lookup(kind.parts).get_value_type().as_pointer())


@infer_getattr
class _Fields(AttributeTemplate):
    key = _Reference

    def generic_resolve(self, kind: _Reference, name: str) -> Any:
        return dict(zip(kind.parts.fields, kind.parts, strict=True)).get(name)


@lower_getattr_generic(_Reference)
def _load_field(_target: Any, builder: Any, kind: _Reference, pointer: Any, name: str) -> Any:
    return builder.load(cgutils.gep_inbounds(builder, pointer, 0, kind.parts.fields.index(name)))


@intrinsic
def by_reference(_context: Any, parts: Any) -> Any:
    def generate(_target: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return cgutils.alloca_once_value(builder, arguments[0])

    return _Reference(parts)(parts), generate
