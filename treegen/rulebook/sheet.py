"""What a file of rules says, before any of it is held against a table."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from treegen.base.errors import TreegenError
from treegen.rulebook.grammar import Stated, Worded
from treegen.rulebook.typed_tests import Premise, tests_in

Odd = Literal["missing", "unseen"]


class RulesError(TreegenError):
    """A file of rules has a mistake, or leaves some rows without an outcome."""


class Conclusion(NamedTuple):
    line: int
    target: str | None
    value: str  # a token


class Note(NamedTuple):
    """A line after treegen's rules, such as `age: rules 1-3`: odd values pass those tests."""

    line: int
    odd: Odd
    column: str
    runs: list[range]


@dataclass(eq=False)
class Branch:
    """Tests that must all hold, and then an outcome or further branches. The first to hold wins."""

    line: int
    premises: list[tuple[int, Premise]] = field(default_factory=list)  # each with its line
    conclusion: Conclusion | None = None
    branches: list["Branch"] = field(default_factory=list)
    is_nested: bool = False  # written with a colon, as in the nested layout
    number: int | None = None  # as written, so it may be stale or repeated
    evidence: str = ""  # stale too. It shows that treegen wrote the rule, and for which task

    def tests(self) -> Iterator[tuple[int, Worded]]:
        return ((line, test) for line, whole in self.premises for test in tests_in(whole))


@dataclass
class Sheet:
    name: str  # of the file
    text: str = ""
    top: Branch = field(default_factory=lambda: Branch(0))
    title: str | None = None  # the target that "Rules for ..." names
    heading: dict[str, tuple[int, str]] = field(default_factory=dict)  # by key, in lower case
    has_else_if: bool = False
    readings: dict[str, tuple[int, Stated]] = field(default_factory=dict)
    notes: list[Note] = field(default_factory=list)
    # Tokens by column. Only values outside `known` are "unseen"; `declared` adds to the table's.
    known: dict[str, list[str]] = field(default_factory=dict)
    declared: dict[str, list[str]] = field(default_factory=dict)
    classes: list[str] = field(default_factory=list)  # declared, beside the table's

    def says(self, key: str) -> str:
        return self.heading.get(key, (0, ""))[1]

    @property
    def is_generated(self) -> bool:
        """Whether it began as an export, whose quotes then tell text from numbers."""
        return "by treegen" in self.says("origin") or "treegen" in self.says("stamp")

    @property
    def is_list(self) -> bool:
        return self.says("model").startswith("rule list") or "in order" in self.says("use")

    @property
    def is_exclusive(self) -> bool:
        """Whether it claims that no two rules overlap."""
        return "exactly one" in self.says("use")

    def walk(self) -> Iterator[Branch]:
        """Every branch, in the order of the file."""
        stack = self.top.branches[::-1]
        while stack:
            yield (branch := stack.pop())
            stack += reversed(branch.branches)

    def conclusions(self) -> list[Conclusion]:
        return [branch.conclusion for branch in self.walk() if branch.conclusion]

    def at(self, line: int, sentence: str) -> str:
        return f"Line {line} of {self.name}: {sentence}"

    def mistake(self, line: int, sentence: str) -> RulesError:
        ending = "" if sentence.endswith((".", "?")) else "."
        return RulesError(self.at(line, sentence + ending))
