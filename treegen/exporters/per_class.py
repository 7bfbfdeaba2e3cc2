"""The rules of a tree or list, merged by outcome."""

from treegen.exporters import phrasing
from treegen.exporters.formulas import class_formulas
from treegen.exporters.witnesses import held_in_words, stand_ins
from treegen.model.conditions import Region
from treegen.model.model import Model


def export(model: Model) -> str:
    formulas, features = class_formulas(model), model.features
    tested = {place for formula in formulas for term in formula.terms for place in term}
    fills = {place: held for place, held in stand_ins(model).items() if place in tested}
    target = phrasing.name(model.target.name)
    labels = model.node_outputs()[model.trees[0].leaves].argmax(axis=1).tolist()

    def in_words(term: Region) -> str:
        tests = [phrasing.condition(term[f], features, f not in fills) for f in term]
        return phrasing.joined(tests, "\n      and ")

    lines = [f"# The rules for {target}, merged by outcome. Every row fits exactly one outcome."]
    for place, (label, formula) in enumerate(zip(model.classes, formulas, strict=True)):
        own = [number for number, said in enumerate(labels, 1) if said == place]
        if not formula.terms:
            lines += ["", f"{target} = {phrasing.value(label)}", "  never"]
            continue
        proof = ", the fewest possible" if formula.minimal else ""
        source = f"{'Rule' if len(own) == 1 else 'Rules'} {phrasing.runs(own)}"
        lines += ["", f"# {source}, as {phrasing.counted(len(formula.terms), 'case')}{proof}."]
        lines.append(f"{target} = {phrasing.value(label)}")
        lines += [f"  {'or' if n else 'if'} {in_words(t)}" for n, t in enumerate(formula.terms)]
    lines += [""] * bool(fills)
    for place, held in fills.items():
        name, value = phrasing.name(features[place].name), held_in_words(held, features[place])
        lines.append(f"If {name} is missing, read it as {value}")
    return "\n".join([*lines, ""])
