"""A model as SQL: one expression, a SELECT, a view or a dbt model."""

import re
from typing import Any

from treegen.base.errors import UnsupportedError
from treegen.base.options import share_out
from treegen.base.templating import render
from treegen.database.names import table_parts
from treegen.exporters.sql import names, values
from treegen.exporters.sql.dialects import DIALECTS, SPARK, Dialect
from treegen.exporters.sql.ensembles import ManyTrees
from treegen.exporters.sql.inputs import Inputs
from treegen.exporters.sql.outputs import Output, chosen_outputs
from treegen.exporters.sql.query import Query
from treegen.exporters.sql.single import SingleTree
from treegen.exporters.sql_options import SqlOptions
from treegen.model.model import Model


def export(model: Model, **options: Any) -> str:
    """The model as SQL. The options are those of `SqlOptions`."""
    (given,) = share_out(options, SqlOptions)
    dialect = DIALECTS[given.dialect]
    prefix = names.free_prefix(model, given.prefix)
    outputs = chosen_outputs(model, dialect, prefix, given)
    if given.shape == "expression":
        text = _expression(model, dialect, outputs[0])
    else:
        text = _statement(model, Query(dialect, prefix), outputs, given)
    return text.replace(names.HELD_BREAK, "\n")


def _writer(model: Model, dialect: Dialect, inputs: Inputs) -> SingleTree | ManyTrees:
    if model.ensemble:
        return ManyTrees(model, model.ensemble, dialect, inputs)
    return SingleTree(model, dialect, inputs)


def _expression(model: Model, dialect: Dialect, output: Output) -> str:
    inputs = Inputs(model, dialect)
    if output.kind == "unseen":
        sql = inputs.unseen() or values.no_text(dialect)
    else:
        sql = _writer(model, dialect, inputs).expression(output)
    # Pasted after the user's own `/` or `-`, it must stay one operand.
    is_mean = output.kind == "prediction" and not model.classes
    divides = model.ensemble and (
        output.kind == "probability" or (is_mean and model.ensemble.combine == "mean")
    )
    if divides or sql.startswith("-"):
        sql = f"({sql})"
    # A block comment of fixed words is safe wherever the expression is pasted.
    remark = f"treegen dialect={dialect.name} output={output.kind}"
    remark += f" class={output.place + 1}" if output.kind == "probability" else ""
    remark += "".join(f". Run first: {setting};" for setting in _settings(dialect, sql))
    first, line_break, rest = sql.partition("\n")
    return f"{first} /* {remark} */{line_break}{rest}\n"


def _statement(model: Model, query: Query, outputs: list[Output], given: SqlOptions) -> str:
    dialect, table = query.dialect, table_parts(given.table or "")
    inputs = Inputs(model, dialect, "t.")
    if query.hides_stages:
        _guard_once(model, query, inputs)
    if scored := [output for output in outputs if output.kind != "unseen"]:
        _writer(model, dialect, inputs).add_to(query, scored)
    if outputs[-1].kind == "unseen":
        query.output(outputs[-1].name, inputs.unseen() or values.no_text(dialect))
    view = table_parts(given.view) if given.view else [*table[:-1], f"{table[-1]}_scored"]
    # For dbt, the source goes in after the rest has been made safe from Jinja.
    marker = names.HELD_BREAK + "\x01"
    source = marker if given.shape == "dbt" else names.qualified(dialect, table)
    select = query.select(source, len(model.used))
    text = render(
        "model.sql.j2",
        model=model,
        dialect=dialect,
        prefix=query.prefix,
        renamed=query.prefix != given.prefix,
        outputs=outputs,
        shows_votes=f"{names.WORKING}votes" in query.stages,
        labels=[_remark(label) for label in model.classes],
        target=_remark(model.target.name),
        settings=_settings(dialect, select, given.shape == "view"),
        view=names.qualified(dialect, view) if given.shape == "view" else None,
        select=select,
    )
    if given.shape != "dbt":
        return text
    text = re.sub(r"\{(?=[{%#\r])|\r", lambda found: f"{{{{ {found[0]!r} }}}}", text)
    call = f"ref({table[0]!r})" if len(table) == 1 else f"source({table[-2]!r}, {table[-1]!r})"
    return text.replace(f"FROM {marker}", f"FROM {{{{ {call} }}}}")


def _guard_once(model: Model, query: Query, inputs: Inputs) -> None:
    clean = {model.features[place].name: column.clean for place, column in inputs.columns.items()}
    for place, name in zip(model.used, query.stage("inputs", clean), strict=True):
        inputs.rename(place, name)


def _remark(value: object) -> str:
    """A user's name or label for a line comment: on one line, and inert in Spark."""
    return repr(value).replace("${", "$ {")


def _settings(dialect: Dialect, sql: str, is_view: bool = False) -> list[str]:
    """What the engine must be told before it can take `sql`, if it can at all."""
    size = len(sql.encode())
    limit = (is_view and dialect.largest_view) or dialect.largest
    if limit and size > limit:
        raise UnsupportedError(
            f"This SQL is {size:,} bytes, and the limit for a {'view' if is_view else 'query'} in "
            f"{dialect.title} is {limit:,}. Fit fewer or smaller trees, or choose fewer outputs."
        )
    enough = 1 << (2 * size).bit_length()
    settings = [setting.format(enough) for start, setting in dialect.settings if size > start]
    if dialect is SPARK and "${" in sql:
        settings.append("SET spark.sql.variable.substitute = false")
    return settings
