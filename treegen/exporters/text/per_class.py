"""The rules of a tree or list, merged by outcome."""

from treegen.base.wording import counted
from treegen.logic.formulas import class_formulas
from treegen.logic.witnesses import held_in_words, stand_ins
from treegen.model.conditions import Region
from treegen.model.model import Model
from treegen.words import phrasing


def export(model: Model) -> str:
    formulas, features = class_formulas(model), model.features
    tested = {place for formula in formulas for term in formula.terms for place in term}
    fills = {place: held for place, held in stand_ins(model).items() if place in tested}
    target = phrasing.name(model.target.name)
    labels = model.node_labels()[model.trees[0].leaves].tolist()

    def in_words(term: Region) -> str:
        tests = [phrasing.condition(term[f], features, f not in fills) for f in term]
        return phrasing.joined(tests, "\n      and ")

    lines = [f"# The rules for {target}, merged by outcome. Every row fits exactly one outcome."]
    # Without their order, the rules of a list can multiply. One outcome can do without any.
    growth = [len(formula.terms) - labels.count(place) for place, formula in enumerate(formulas)]
    rest = growth.index(max(growth)) if max(growth) > 0 else None
    for place in sorted(range(len(formulas)), key=lambda place: place == rest):
        terms, minimal = formulas[place]
        own = [number for number, said in enumerate(labels, 1) if said == place]
        source = phrasing.rule_runs(own).capitalize()
        heading = f"{target} = {phrasing.value(model.classes[place])}"
        if not terms:
            lines += ["", heading, "  never"]
        elif place == rest or not terms[0]:
            lines += ["", f"# {source}.", heading, "  otherwise" if terms[0] else "  always"]
        else:
            cases = counted(len(terms), "case") + ", the fewest possible" * minimal
            lines += ["", f"# {source}, as {cases}.", heading]
            lines += [f"  {'or' if n else 'if'} {in_words(term)}" for n, term in enumerate(terms)]
    lines += [""] * bool(fills)
    for place, held in fills.items():
        name, value = phrasing.name(features[place].name), held_in_words(held, features[place])
        lines.append(f"If {name} is missing, read it as {value}")
    return "\n".join([*lines, ""])
