"""Teaches Numba `compiler.bare`. It is imported only when a kernel is compiled."""

from collections.abc import Callable
from functools import cache
from typing import Any

from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, type_callable


def _bared(kind: Any) -> Any:
    if hasattr(kind, "instance_class"):  # a named tuple
        return types.BaseTuple.from_types([_bared(part) for part in kind], kind.instance_class)
    flat = isinstance(kind, types.Array) and kind.ndim == 1 and kind.layout == "C"
    # Numba cannot read a boolean through a pointer.
    return types.CPointer(kind.dtype) if flat and kind.dtype != types.boolean else kind


def _lowered(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    if hasattr(kind, "instance_class"):
        parts = zip(kind, cgutils.unpack_tuple(builder, value), strict=True)
        lowered = [_lowered(context, builder, *part) for part in parts]
        return context.make_tuple(builder, _bared(kind), lowered)
    return value if _bared(kind) == kind else context.make_array(kind)(context, builder, value).data


@cache
def teach_numba(bare: Callable[..., Any]) -> None:
    @type_callable(bare)
    def typed(context: Any) -> Any:
        return _bared

    @lower_builtin(bare, types.Any)
    def lowered(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _lowered(context, builder, signature.args[0], values[0])
