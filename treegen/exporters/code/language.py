"""What the shared writers need to know of a programming language."""

from collections.abc import Callable
from dataclasses import dataclass, field

from treegen.schema import Raw


@dataclass(frozen=True)
class Language:
    """Spellings, with `{}` where the parts go.

    A number, a code or a boolean is held as a double, and is NaN if missing. Text and dates are
    null if missing.
    """

    literal: Callable[[Raw], str]  # users' text only ever appears inside one
    reserved: frozenset[str]  # keywords, and names that the templates use beside the columns'
    ascii_names: bool
    fits: Callable[[str], bool]  # whether a line is short enough

    indent: str
    open_if: str
    open_long_if: tuple[str, str]  # the lines above and below a test that takes several
    close_if: str | None
    comment: str

    both: str
    either: str
    deny: str
    equals: str
    differs: str
    among: str
    not_among: str
    set_of: str
    set_name: str  # of a set that is too long for its test, by number
    is_nan: str
    is_null: str
    is_not_null: str
    chains: bool = field(default=False, kw_only=True)  # whether it can say `1 < x <= 2`

    before_comment: str = "  "  # at the end of a line
