"""Reasons that are worked out for each row, and the wording of any reason."""

from collections.abc import Sequence

from treegen.exporters.sql import names, values
from treegen.exporters.sql.cases import Cases
from treegen.exporters.sql.dialects import Dialect
from treegen.exporters.sql.inputs import Inputs
from treegen.exporters.sql.outputs import Output
from treegen.exporters.sql.query import Query
from treegen.model.list_moves import first_unmet, steps
from treegen.model.model import Model


def said(model: Model, dialect: Dialect, output: Output) -> dict[int, str]:
    """By feature, what an output of one of the REASON_KINDS holds if that is the reason."""
    spelt = {}
    for place in model.used:
        name = model.features[place].name
        code, text = model.wording(name)
        words = {"reason": name, "reason_code": code, "reason_text": text}[output.kind]
        spelt[place] = values.no_text(dialect) if words is None else dialect.text(words)
    return spelt


def add_ranked(
    query: Query, model: Model, contributions: Sequence[str], outputs: Sequence[Output]
) -> None:
    """Each reason is the strongest contribution that an earlier reason has not taken."""
    dialect, features = query.dialect, [model.features[place].name for place in model.used]
    titles = names.one_each(dialect, query.prefix + "contribution", features)
    columns = dict(zip(titles, map(query.on_inputs, contributions), strict=True))
    moved = query.stage("contributions", columns)
    strengths = moved if model.classes else [f"ABS({column})" for column in moved]
    keys, taken = [dialect.key(feature) for feature in features], list[str]()
    for output in outputs:
        words = said(model, dialect, output).values()
        if output.kind != "reason":  # it follows the reason that it words
            arms = list(zip(keys, words, strict=True))
            worded = values.case(arms, None, taken[-1]) if arms else values.no_text(dialect)
            query.output(output.name, worded)
            continue
        left = [
            f"CASE WHEN {key} IN ({', '.join(taken)}) THEN 0 ELSE {strength} END"
            for key, strength in zip(keys, strengths, strict=True)
        ]
        left = left if taken else strengths
        arms = [("0", values.no_text(dialect)), *zip(left, words, strict=True)]
        best = values.case(arms, None, values.greatest(dialect, ["0", *left]))
        (column,) = query.stage(f"rank_{len(taken) + 1}", {output.name: best})
        taken.append(dialect.cells.exact_text.format(column))
        query.output(output.name, column)


def list_contributions(model: Model, dialect: Dialect, inputs: Inputs, rule: str) -> list[str]:
    """For each feature, what `list_moves` gives, added in the same order. `rule` is its number."""
    listed, zero = steps(model), values.double(dialect, 0.0)
    terms: dict[int, list[str]] = {}
    for feature in model.used:
        arms = [
            (str(number), values.double(dialect, step.met[feature]))
            for number, step in enumerate(listed, 1)
            if feature in step.met
        ]
        terms[feature] = [values.case(arms, zero, rule)]
    for number, step in enumerate(listed[:-1], 1):
        outline, features = first_unmet(model, step)
        cases, move = Cases(outline, inputs, dialect.nesting), values.double(dialect, step.passed)
        for feature in features:
            if_passed = cases.write([move if own == feature else zero for own in features])
            terms[feature].append(values.case([(f"{rule} > {number}", if_passed)], zero))
    return [values.bracketed("\n+ ".join(own)) for own in terms.values()]
