"""The options of the SQL export. Cheap to import, as the command line reads them for its help."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from treegen.base.errors import OptionError, suggest
from treegen.base.options import check, option, shown

DIALECT_NAMES = (
    *("sqlite", "duckdb", "postgres", "mysql", "spark", "clickhouse"),
    *("tsql", "bigquery", "snowflake"),
)
FORMS = ("expression", "select", "view", "dbt")
OUTPUTS = ("prediction", "probabilities", "rule", "unseen")
MAX_REASONS = 20


@dataclass(frozen=True)
class SqlOptions:
    """SQL."""

    dialect: str = option("sqlite", "The database to write for.", choices=DIALECT_NAMES)
    table: str | None = option(
        None, "The table to score, as name or schema.name. Without it, SQL is one expression."
    )
    form: str | None = option(
        None, "By default a select if there is a table, and else an expression.", choices=FORMS
    )
    view: str | None = option(None, "The name of a view to create. By default TABLE_scored.")
    outputs: Sequence[str] | str | None = option(
        None,
        f"What to return, with commas between: {', '.join(OUTPUTS)}. By default a select gives "
        "all that the model has, and an expression the prediction.",
        parse=str,
        metavar="NAMES",
    )
    probability_of: str | None = option(None, "Return the probability of only this class.")
    reasons: int = option(
        0, "Also return this many top reasons for each row.", least=0, most=MAX_REASONS
    )
    prefix: str = option("", "Start each output column's name with this.")
    rename: Mapping[str, str] | Sequence[str] | str | None = option(
        None,
        "Read a column of the model from a column with another name. Repeat it for more.",
        parse=list,
        repeat=True,
        metavar="MODEL_NAME=TABLE_NAME",
    )

    def __post_init__(self) -> None:
        check(self)
        if not all(isinstance(name, str) and name for name in self.renames.values()):
            raise OptionError(f"rename is {shown(self.rename)}. Give model_name=table_name.")
        for name in self.chosen:
            if name not in OUTPUTS:
                raise OptionError(f"Unknown SQL output {name!r}. {suggest(name, OUTPUTS)}")
        if not re.fullmatch(r"\w{0,30}", self.prefix, re.ASCII):
            raise OptionError(f"prefix is {self.prefix!r}. Give up to 30 letters, digits or _.")
        if self.shape != "expression" and not self.table:
            raise OptionError(f"The {self.shape} form needs a table to score. Give table.")
        if self.shape == "expression" and self.table:
            raise OptionError("An expression names no table. Leave out table or form.")
        if self.shape == "expression" and (self.reasons or len(self.chosen) > 1):
            raise OptionError("An expression has one output. Give table to get several.")
        if self.view and self.shape != "view":
            raise OptionError(f"The {self.shape} form creates no view. Leave out view or form.")

    @property
    def shape(self) -> str:
        """The form, given or implied."""
        if self.form or self.view:
            return self.form or "view"
        return "expression" if self.table is None else "select"

    @property
    def chosen(self) -> list[str]:
        """The outputs asked for by name."""
        names = self.outputs.split(",") if isinstance(self.outputs, str) else self.outputs
        return [name.strip() for name in names or ()]

    @property
    def renames(self) -> dict[str, str]:
        """The table's name for each of the model's columns that has another."""
        if isinstance(self.rename, Mapping):
            return dict(self.rename)
        texts = self.rename if isinstance(self.rename, list | tuple) else [self.rename]
        pairs = []
        for text in map(str, filter(None, texts)):
            parts = text.split(",")
            pairs += parts if all("=" in part for part in parts) else [text]
        return {old.strip(): new.strip() for old, _, new in (p.partition("=") for p in pairs)}
