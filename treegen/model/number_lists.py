"""Arrays as JSON values, and back: a list of numbers, or the same numbers packed into text."""

from array import array
from typing import Any

import numpy as np
import orjson
import pybase64
from numpy.typing import NDArray

from treegen.dataset import Floats, Ints
from treegen.model.soundness import require

_WHOLE = ("i1", "i2", "i4", "i8")
_DOUBLE = "f8"


def plain(numbers: Floats) -> NDArray[Any]:
    """Whole numbers without their `.0`."""
    whole = np.abs(numbers).max(initial=0) < 2**53 and (numbers == np.floor(numbers)).all()
    return numbers.astype(np.int64) if whole else np.ascontiguousarray(numbers)


def packed(numbers: NDArray[Any]) -> orjson.Fragment:
    """The narrowest type that holds the numbers, a colon, and their bytes in base64."""
    kind = _DOUBLE
    if numbers.dtype.kind == "i":
        largest = max(int(numbers.max(initial=0)), ~int(numbers.min(initial=0)))
        kind = next(kind for kind in _WHOLE if largest <= np.iinfo(kind).max)
    encoded = pybase64.b64encode(numbers.astype("<" + kind).data)
    return orjson.Fragment(b'"%b:%b"' % (kind.encode(), encoded))  # which needs no escaping


def doubles(values: list[Any] | str) -> Floats:
    """Unlike NumPy's own conversion, this refuses text and null in a list."""
    if not isinstance(values, str):
        return np.array(array("d", [*values]), np.float64)
    numbers = _unpacked(values, (*_WHOLE, _DOUBLE)).astype(np.float64)
    require(np.isfinite(numbers).all(), "a number is not finite")
    return numbers


def integers(values: list[Any] | str, wide: bool = False) -> Ints:
    code, dtype, kinds = ("q", np.int64, _WHOLE) if wide else ("i", np.int32, _WHOLE[:-1])
    numbers = _unpacked(values, kinds) if isinstance(values, str) else array(code, [*values])
    return np.array(numbers, dtype)


def _unpacked(text: str, kinds: tuple[str, ...]) -> NDArray[Any]:
    kind, _, encoded = text.partition(":")
    require(kind in kinds, "packed numbers have the wrong type")
    return np.frombuffer(pybase64.b64decode(encoded, validate=True), "<" + kind)
