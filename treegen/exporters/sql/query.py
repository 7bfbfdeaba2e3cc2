"""A SELECT in the making: stages that each compute values once, and then the outputs."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from treegen.base.errors import UnsupportedError
from treegen.base.templating import render
from treegen.exporters.sql import names, values
from treegen.exporters.sql.dialects import Dialect

_PLAIN_DOUBLE = re.compile(r"-?[\d.]+e[-+]?\d+")


@dataclass
class Query:
    dialect: Dialect
    prefix: str
    stages: dict[str, dict[str, str]] = field(default_factory=dict)
    outputs: dict[str, str] = field(default_factory=dict)  # by quoted name
    # A table with a row per rule, joined by `rule`, whose first column is the rule's number.
    outcomes: dict[str, Sequence[str]] = field(default_factory=dict)
    rule: str = ""
    _taken: set[str] = field(default_factory=set)

    @property
    def hides_stages(self) -> bool:
        """If not, `t.*` carries every staged value into the result."""
        return bool(self.dialect.lateral or self.dialect.without)

    def stage(self, title: str, columns: Mapping[str, str]) -> list[str]:
        """Compute the columns once, and give the names by which to use them."""
        own = [self.working(n) if self.hides_stages else self.quote(n) for n in columns]
        if own:
            self.stages[self.working(title)] = dict(zip(own, columns.values(), strict=True))
        return own

    def working(self, hint: str) -> str:
        """A new name that needs no quotes."""
        name = names.WORKING + re.sub(r"\W+", "_", hint.lower(), flags=re.ASCII).strip("_")[:40]
        while name in self._taken:
            name += f"_{len(self._taken)}"
        self._taken.add(name)
        return name

    def quote(self, name: str) -> str:
        return names.quote(self.dialect, name)

    def output(self, name: str, sql: str) -> None:
        self.outputs[self.quote(name)] = sql

    def look_up(self, rule: str, columns: Mapping[str, Sequence[str] | None]) -> None:
        """Output an entry of each column by `rule`, the tree; None stands for the rule itself."""
        dialect = self.dialect
        if self.hides_stages:
            (rule,) = self.stage("tree", {"rule": rule})
        if dialect.element and not dialect.constants:
            for name, entries in columns.items():
                self.output(name, self.element(entries, rule) if entries else rule)
            return
        count = max(len(entries or ()) for entries in columns.values())
        key = next((self.quote(name) for name, entries in columns.items() if not entries), None)
        self.outcomes[key or self.working("number")] = [str(n + 1) for n in range(count)]
        self.outcomes |= {self.quote(name): found for name, found in columns.items() if found}
        self.outputs |= {self.quote(name): self.quote(name) for name in columns}
        self.rule = rule

    def element(self, entries: Sequence[str], place: str) -> str:
        if len(set(entries)) == 1:
            return entries[0]
        dialect = self.dialect
        as_doubles = dialect.double_element and all(map(_PLAIN_DOUBLE.fullmatch, entries))
        pattern = dialect.double_element if as_doubles else dialect.element
        return str(pattern).format(values.listed(entries), place)

    def select(self, source: str, inputs: int) -> str:
        dialect = self.dialect
        staged = [name for stage in self.stages.values() for name in stage]
        shown = [] if self.hides_stages else staged
        outputs = {name: sql for name, sql in self.outputs.items() if name not in shown}
        if (count := max(len(staged), inputs + len(shown) + len(outputs))) >= dialect.columns:
            raise UnsupportedError(
                f"This query needs {count:,} columns, and the limit in {dialect.title} is "
                f"{dialect.columns:,}. Fit on fewer columns, or choose fewer outputs."
            )
        return render(
            "select.sql.j2",
            dialect=dialect,
            source=source,
            stages={title: _columns(stage) for title, stage in self.stages.items()},
            hidden=values.listed(staged) if dialect.without else "",
            outputs=_columns(outputs),
            # Outputs that come from `outcomes` are ambiguous as it is, if the table has them too.
            new_names=[name for name in (*shown, *outputs) if name not in self.outcomes],
            outcome_names=list(self.outcomes),
            outcomes=list(zip(*self.outcomes.values(), strict=True)),
            rule=self.rule,
            indent=values.indent,
        ).rstrip()


def _columns(columns: Mapping[str, str]) -> list[str]:
    return [sql if sql == name else f"{sql} AS {name}" for name, sql in columns.items()]
