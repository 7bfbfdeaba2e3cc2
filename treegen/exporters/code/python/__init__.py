"""The model as a Python module that needs only the standard library."""

import math
from datetime import date

from treegen.base.templating import render
from treegen.exporters.code.python import tables
from treegen.exporters.code.python.spelling import Speller, categories, collection, literal, reader
from treegen.exporters.code.python.trees import TreeWriter
from treegen.exporters.options import PythonOptions
from treegen.model.ensemble import GROUP
from treegen.model.influence import leaf_reasons
from treegen.model.model import Model
from treegen.reading import GAP_MARKS, GAP_WORDS
from treegen.words import captions, phrasing


def export(model: Model, reasons: int = 0) -> str:
    PythonOptions(reasons)
    ensemble, speller = model.ensemble, Speller(model.features)
    shifts, indices = bool(ensemble and reasons), range(len(model.trees))
    tabular = model.rules is None and model.n_leaves > tables.MOST_LEAVES_AS_CODE
    if tabular:
        bodies = [tables.as_table(model, index, shifts) for index in indices]
    else:
        bodies = ["\n".join(TreeWriter(model, index, speller, shifts).lines()) for index in indices]
    used = [model.features[place] for place in model.used]
    known = [
        (name, collection(categories(f, range(len(f.categories))), "{}", len(name) + 7, "    "))
        for f in used
        if not f.ordered and (name := literal(f.name))
    ]
    label_types = sorted({type(label).__name__ for label in model.classes})
    return render(
        "model.py.j2",
        target=_in_docstring(phrasing.name(model.target.name)),
        description=captions.describe(model),
        origin=_in_docstring(captions.origin(model)),
        example=_in_docstring(_example(model)),
        classes=model.classes and collection(list(map(literal, model.classes)), "()", 10),
        label=" | ".join(label_types) or "float",
        columns=[(literal(feature.name), reader(feature)) for feature in used],
        readers={reader(feature) for feature in used},
        known=known,
        sets=[(name, collection(members, "{}", 16)) for members, name in speller.sets.items()],
        tabular=tabular,
        # Whether the tree reads each value where it tests it, not the whole row beforehand.
        lazy=bool(used) and not (ensemble or model.rules or tabular),
        combine=ensemble and ensemble.combine,
        link=ensemble and ensemble.link,
        base=ensemble and collection(list(map(repr, ensemble.base)), "()", 9),
        group=GROUP,
        bodies=bodies,
        trees=collection([f"_tree_{n}" for n in range(1, len(bodies) + 1)], "()", 10),
        gap_marks=collection(list(map(literal, sorted(GAP_MARKS))), "{}", 16),
        gap_words=not all(feature.holds_text for feature in used)
        and collection(list(map(literal, sorted({"", *GAP_WORDS}))), "{}", 13),
        reasons=reasons,
        reasons_by_rule=_reasons_by_rule(model, reasons) if reasons and not ensemble else [],
    )


def _reasons_by_rule(model: Model, count: int) -> list[tuple[int, str]]:
    ranked = leaf_reasons(model, count).values()
    names = ([literal(model.features[place].name) for place in places] for places in ranked)
    return [(rule, collection(listed, "()", 12, "    ")) for rule, listed in enumerate(names, 1)]


def _example(model: Model) -> str:
    """A row to show in the module's docstring, cut short if it is wide."""
    cells = []
    for place in model.used[:3]:
        feature = model.features[place]
        keys = (tree.keys[tree.feature[tree.key_owner] == place] for tree in model.trees)
        value = feature.decode(next((own[0] for own in keys if len(own)), math.nan))
        shown = literal(value.isoformat() if isinstance(value, date) else value)
        cells.append(f"{literal(feature.name)}: {shown}")
    return "{" + ", ".join(cells + ["..."] * (len(model.used) > 3)) + "}"


def _in_docstring(text: str) -> str:
    return text.replace("\\", "\\\\").replace('""', '"\\"')
