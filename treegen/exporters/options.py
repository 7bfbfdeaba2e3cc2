"""Options of the rules, JSON and picture exports. Importing this stays cheap, for `--help`."""

from dataclasses import dataclass
from typing import Any

from treegen.base.options import check, option


@dataclass(frozen=True)
class LayoutOptions:
    """Rules and JSON"""

    layout: str = option("flat", "A rule per leaf, or if/else.", choices=("flat", "nested"))

    def __post_init__(self) -> None:
        check(self)


@dataclass(frozen=True)
class PictureOptions:
    """DOT, SVG and PNG"""

    max_depth: int | None = option(None, "Draw only this many levels of tests.", least=0)
    tree: int | None = option(None, "Draw only this tree of a forest, counted from 1.", least=1)

    def __post_init__(self) -> None:
        check(self)


@dataclass(frozen=True)
class WordingOptions:
    """Reasons"""

    reason_text: Any = option(
        None, "A table that words reasons: column, code, text.", parse=str, metavar="FILE"
    )


@dataclass(frozen=True)
class PythonOptions:
    """Python"""

    reasons: int = option(0, "Also give this many top reasons for each row.", least=0)
    script: bool = option(True, "Include the code that scores a CSV file.")

    def __post_init__(self) -> None:
        check(self)


@dataclass(frozen=True)
class NamingOptions:
    """Java, Go and C#"""

    class_name: str | None = option(
        None, "Java, C#: the class. Default: Model, or the name of a Java file."
    )
    package: str | None = option(None, "The package or namespace. Default in Go: model.")
