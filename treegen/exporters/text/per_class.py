"""The rules of a tree or list, merged by outcome."""

from collections.abc import Collection, Sequence

from treegen.base.wording import counted
from treegen.exporters.plan import Plan
from treegen.logic.formulas import Formula, class_formulas
from treegen.logic.witnesses import held_in_words, stand_ins
from treegen.model.conditions import Region
from treegen.model.model import Model
from treegen.schema import Feature
from treegen.words import phrasing, recipes


def export(model: Model) -> str:
    formulas, features = class_formulas(model), model.features
    terms = [term for formula in formulas for term in formula.terms]
    tested = {place for term in terms for place in term}
    fills = {place: held for place, held in stand_ins(model).items() if place in tested}
    target = phrasing.name(model.target.name)
    rules = _rules_by_class(model)
    rest = _left_as_otherwise(formulas, rules)

    lines = [f"# The rules for {target}, merged by outcome. Every row fits exactly one outcome."]
    if tested - fills.keys():
        lines.append(f"# {recipes.GAPS_FAIL}")
    lines += recipes.as_sentences(recipes.readings(model) + recipes.known_categories(model, terms))
    for place in sorted(range(len(formulas)), key=lambda place: place == rest):
        terms, minimal = formulas[place]
        source = phrasing.rule_runs(rules[place]).capitalize()
        heading = f"{target} = {phrasing.value(model.classes[place])}"
        if not terms:
            lines += ["", heading, "  never"]
        elif place == rest or not terms[0]:
            lines += ["", f"# {source}.", heading, "  otherwise" if terms[0] else "  always"]
        else:
            proof = ", the fewest possible" if minimal else ""
            cases = "\n  or ".join(_in_words(term, features, fills) for term in terms)
            lines += ["", f"# {source}, as {counted(len(terms), 'case')}{proof}."]
            lines += [heading, f"  if {cases}"]
    if fills:
        lines.append("")
    for place, held in fills.items():
        name, value = phrasing.name(features[place].name), held_in_words(held, features[place])
        lines.append(f"If {name} is missing, read it as {value}")
    return "\n".join([*lines, ""])


def _rules_by_class(model: Model) -> list[list[int]]:
    labels = Plan(model).leaves().labels
    assert labels is not None
    rules: list[list[int]] = [[] for _ in model.classes]
    for number, label in enumerate(labels.tolist(), 1):
        rules[label].append(number)
    return rules


def _left_as_otherwise(formulas: list[Formula], rules: list[list[int]]) -> int | None:
    """Without their order, the rules of a list can multiply. One outcome can do without any."""
    growth = [len(formula.terms) - len(own) for formula, own in zip(formulas, rules, strict=True)]
    return growth.index(max(growth)) if max(growth) > 0 else None


def _in_words(term: Region, features: Sequence[Feature], filled: Collection[int]) -> str:
    tests = [phrasing.condition(term[f], features, missing=f not in filled) for f in term]
    return phrasing.joined(tests, "\n      and ")
