"""What a file of rules keeps of how its model was steered: orders, and monotone columns."""

from dataclasses import replace

import numpy as np

from treegen.base.errors import suggest
from treegen.base.progress import warn
from treegen.dataset import Dataset
from treegen.learners.steering.monotone import Slopes, orderings, with_leaves_pooled
from treegen.model.model import Model
from treegen.model.rule_list import chain
from treegen.rulebook.binding import Binder
from treegen.rulebook.grammar import split, text_of, tokens
from treegen.rulebook.policy import Policy
from treegen.rulebook.sheet import Sheet
from treegen.tables.orders import label_for
from treegen.words.policy import label_of_interest

_SIGNS = {"+": 1, "-": -1}


def with_orders(dataset: Dataset, sheet: Sheet) -> Dataset:
    """A column that has a run or a slope takes its order from the file's known categories."""
    in_runs = {test.column for branch in sheet.walk() for _, test in branch.tests() if test.run}
    binder, features = Binder(sheet, dataset.features, dataset.target), list(dataset.features)
    for name in in_runs | _written(sheet).keys():
        if (place := binder.find(name)) is None or features[place].ordered or features[place].order:
            continue
        feature, words = features[place], sheet.known.get(name) or sheet.declared.get(name, [])
        labels = (label_for(feature, text_of(word)) for word in words)
        order = tuple(dict.fromkeys(label for label in labels if label is not None))
        if set(order) == set(feature.categories):
            features[place] = replace(feature, order=order)
    return replace(dataset, features=tuple(features))


def with_slopes(model: Model, sheet: Sheet) -> Model:
    """The counted rules, with those pooled whose rates go against the `Monotone:` line."""
    if not (written := _written(sheet)):
        return model
    line, binder = sheet.heading["monotone"][0], Binder(sheet, model.features, model.target)
    if model.decision.positive is None:
        raise sheet.mistake(line, "this needs a line such as `Policy: class of interest: bad`")
    signs = {}
    for name, sign in written.items():
        # A newer table may lack an untested column, or have a category that the order lacks.
        if (place := binder.find(name)) is None:
            hint = suggest(name, (feature.name for feature in model.features))
            warn(sheet.at(line, f"the table has no column {name!r} to keep monotone. {hint}"))
        elif (feature := model.features[place]).ordered or feature.order:
            signs[feature.name] = sign
        else:
            cure = "List all of its categories as known, lowest first."
            warn(sheet.at(line, f"{name!r} has no order, so it is not kept monotone. {cure}"))
    options = {"monotone": signs, "monotone_class": model.classes[model.decision.positive]}
    model = replace(model, provenance=replace(model.provenance, options=options))
    pooled = with_leaves_pooled(model.trees[0], model)
    if model.rules is None or pooled is model.trees[0]:
        return replace(model, trees=(pooled,))
    pairs = zip(model.rules, pooled.value[pooled.leaves].tolist(), strict=True)
    rules = tuple(replace(rule, value=tuple(own)) for rule, own in pairs)
    return replace(model, trees=(chain(rules),), rules=rules)


def warn_of_reversals(model: Model, policy: Policy, sheet: Sheet) -> None:
    """Written outcomes stand, so they may go against a slope that the probabilities keep."""
    tree, (signs, positive) = model.trees[0], Slopes.of(model)
    is_flagged = model.node_labels() == positive
    lines = dict(zip(tree.leaves.tolist(), (rule.line for rule in policy.rules), strict=True))
    for place in sorted(signs.keys() & set(model.used)):
        lesser, greater = orderings(tree, model, {place: signs[place]})
        for pair in np.flatnonzero(is_flagged[lesser] & ~is_flagged[greater])[:1]:
            name, move = model.features[place].name, "lower" if signs[place] > 0 else "higher"
            doubt = (
                f"this outcome is not monotone in {name!r}: a {move} value alone turns a "
                f"row of line {lines[greater[pair]]} into {label_of_interest(model)} here. "
                "It stands as written."
            )
            warn(sheet.at(lines[lesser[pair]], doubt))


def _written(sheet: Sheet) -> dict[str, int]:
    """From a heading such as `Monotone: income -, debt +`."""
    if "monotone" not in sheet.heading:
        return {}
    line, said = sheet.heading["monotone"]
    signs = {}
    for words in split(tokens(said), ","):
        if len(words) < 2 or words[-1] not in _SIGNS:
            raise sheet.mistake(line, "write it as `Monotone: income -, debt +`")
        signs[" ".join(map(text_of, words[:-1]))] = _SIGNS[words[-1]]
    return signs
