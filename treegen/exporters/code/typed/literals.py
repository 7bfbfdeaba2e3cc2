"""Values as literals, in the notation that these languages have from C."""

import datetime
import math
from collections.abc import Callable
from dataclasses import dataclass

from treegen.schema import Raw

_ESCAPES = {'"': '\\"', "\\": "\\\\", "\n": "\\n", "\r": "\\r", "\t": "\\t"}


def date_digits(day: datetime.date) -> int:
    """20240131. Such numbers are in the order of their days, and a person can read them."""
    return day.year * 10_000 + day.month * 100 + day.day


def utf16_escape(character: str) -> str:
    units = character.encode("utf-16-be", "surrogatepass").hex(" ", 2)
    return "".join(f"\\u{unit}" for unit in units.split())


def shortest(number: float) -> str:
    """For packed data, where 1.0 may be written as 1."""
    return repr(number).removesuffix(".0")


@dataclass(frozen=True)
class Literals:
    infinity: str
    escape: Callable[[str], str] = utf16_escape
    is_plain: Callable[[str], bool] = str.isprintable  # whether text may stand as it is
    double: Callable[[float], str] = repr
    date: str = "{}_{:02}_{:02}"

    def __call__(self, value: Raw) -> str:
        if isinstance(value, float):
            if math.isinf(value):
                return self.infinity if value > 0 else f"-{self.infinity}"
            return self.double(value)
        if isinstance(value, bool):
            return str(value).lower()
        if isinstance(value, int):
            return str(value)
        if isinstance(value, datetime.date):
            return self.date.format(value.year, value.month, value.day)
        return self._string(value or "")  # missing text is empty

    def _string(self, text: str) -> str:
        spelt = (_ESCAPES.get(c) or (c if self.is_plain(c) else self.escape(c)) for c in text)
        return f'"{"".join(spelt)}"'
