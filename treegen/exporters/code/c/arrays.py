"""Arrays of numbers as C declarations."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from treegen.exporters.code.typed.language import WIDTH, listed

# A compiler reads a megabyte of numbers in half a second, and five times as fast from strings.
MOST_BYTES_AS_NUMBERS = 2**18
PIECE = 1000  # bytes to a string, which keeps its line within standard C's 4,095 characters
_BYTES = [
    chr(byte) if " " <= chr(byte) <= "~" and chr(byte) not in '"?\\01234567' else f"\\{byte:o}"
    for byte in range(256)
]


@dataclass(frozen=True)
class CArray:
    name: str
    about: str
    values: NDArray[Any]
    struct: str | None = None  # its name, if the values are records

    @property
    def type(self) -> str:
        return f"struct {self.struct}" if self.struct else c_type(self.values.dtype)

    @property
    def members(self) -> list[str]:
        kind = self.values.dtype
        return [f"{c_type(kind[name])} {name};" for name in kind.names or ()]

    @property
    def is_packed(self) -> bool:
        return self.values.nbytes > MOST_BYTES_AS_NUMBERS

    @property
    def declaration(self) -> str:
        if self.is_packed:
            return f"static const {self.type} *const {self.name}"
        return f"static const {self.type} {self.name}[{len(self.values)}]"

    def as_numbers(self) -> str:
        items = map(repr, self.values.tolist())
        spelt = [f"{{{item[1:-1]}}}" for item in items] if self.struct else list(items)
        return listed(f"{self.declaration} = {{", spelt, "};", WIDTH)

    def as_strings(self) -> list[str]:
        data = self.values.astype(self.values.dtype.newbyteorder("<")).tobytes().decode("latin-1")
        return [data[at : at + PIECE].translate(_BYTES) for at in range(0, len(data), PIECE)]


def c_type(kind: np.dtype) -> str:
    return "double" if kind.kind == "f" else f"{kind.name}_t"


def narrowed(values: NDArray[np.integer]) -> NDArray[np.integer]:
    """Whole numbers, none below zero, in the least type that holds them."""
    return values.astype(np.min_scalar_type(int(values.max())))


def records(members: Mapping[str, NDArray[np.integer]]) -> NDArray[np.void]:
    """All members have one type, so that no compiler pads the struct."""
    table = narrowed(np.column_stack(list(members.values())))
    return table.view([(name, table.dtype) for name in members]).ravel()
