"""What a round trip found."""

import textwrap
from dataclasses import dataclass

from treegen.base.progress import printable
from treegen.base.wording import counted
from treegen.roundtrip.comparison import Difference


@dataclass(frozen=True)
class Check:
    """The result for one export."""

    name: str
    format: str
    rows: int = 0
    differing: int = 0
    outputs: tuple[str, ...] = ()  # those that the export has, and that were compared
    examples: tuple[Difference, ...] = ()
    problem: str | None = None  # why it could not be run

    @property
    def ok(self) -> bool:
        return self.problem is None and not self.differing

    @property
    def verdict(self) -> str:
        if self.problem:
            return f"cannot be run: {self.problem}"
        if self.differing:
            return f"{self.differing:,} of {counted(self.rows, 'row')} DIFFER"
        return f"all {counted(self.rows, 'row')} agree on {', '.join(self.outputs)}"


@dataclass(frozen=True)
class Verification:
    checks: tuple[Check, ...]
    data_rows: int
    probe_rows: int
    coverage: str  # what was run, in a sentence

    @property
    def ok(self) -> bool:
        return all(check.ok for check in self.checks)

    def __bool__(self) -> bool:
        return self.ok  # so that `assert verify(model)` cannot pass by accident

    def __str__(self) -> str:
        width = max(len(check.name) for check in self.checks)
        lines = textwrap.wrap(self.coverage, 96, break_long_words=False, break_on_hyphens=False)
        for check in self.checks:
            lines.append(f"{'✓' if check.ok else '✗'} {check.name:{width}}  {check.verdict}")
            lines += [f"    {line}" for row in check.examples for line in str(row).split("\n")]
        return "\n".join(map(printable, lines))
