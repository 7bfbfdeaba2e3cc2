"""Why a model gave one row its answer."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from treegen.audit.rows import read_encoded, read_typed
from treegen.base.errors import OptionError, suggest
from treegen.base.options import share_out
from treegen.base.progress import printable
from treegen.base.wording import columns, counted
from treegen.dataset import Floats
from treegen.exporters.options import WordingOptions
from treegen.logic.witnesses import held_in_words
from treegen.measures.rule_figures import is_boosted, training_figures
from treegen.model.conditions import Region
from treegen.model.influence import contributions
from treegen.model.model import Model, require_model
from treegen.model.reason_text import with_reason_text
from treegen.schema import Feature, Label
from treegen.tables.options import ReadOptions
from treegen.tables.sources import is_column
from treegen.words import phrasing
from treegen.words.figure_text import amount, percent, predicted
from treegen.words.plain import certainty, in_words, regions_of
from treegen.words.policy import label_of_interest, rate_and_lift

BATCH = 2048


class Reason(NamedTuple):
    feature: str
    value: str  # the row's value, in words
    # Towards the class of interest or else the predicted label, in probability or a booster's raw
    # score; or in the target's unit.
    moved: float
    code: str | None = None  # these two are from the reason text, if there is any
    text: str | None = None


class NearMiss(NamedTuple):
    """Of the rules with another outcome, the one that a row fails in the fewest ways."""

    rule: int
    outcome: Label
    unmet: tuple[str, ...]


@dataclass(frozen=True, repr=False)
class Explanation:
    model: Model
    row: int | None  # counted from 1; None for a lone case
    prediction: Label
    probability: float | None  # of the predicted label
    rule: int | None  # None for a forest or a booster
    conditions: tuple[str, ...]
    # Each feature that moved the prediction, furthest first. With a class of interest, only those
    # that moved it towards that class.
    reasons: tuple[Reason, ...]
    near_miss: NearMiss | None = None  # only where a rule list fell through to its default
    confidence: float | None = None  # the share of the rule's training rows that have its label
    risk: float | None = None  # the probability of the class of interest

    def text(self, top: int | None = None) -> str:
        """The explanation in words, with at most `top` features."""
        blocks = [self._headline(), self._rule()]
        if miss := self.near_miss:
            lead = f"The nearest rule for {phrasing.as_typed(miss.outcome)} is {miss.rule}"
            blocks.append(f"{lead}, which also needs\n  " + "\n  and ".join(miss.unmet))
        if self.reasons:
            blocks.append(self._reasons(self.reasons[:top]))
        elif self.risk is not None:
            blocks.append(f"No column moved it towards {label_of_interest(self.model)}.")
        return "\n\n".join(blocks)

    def __repr__(self) -> str:
        return self.text()

    def _headline(self) -> str:
        model = self.model
        start = "" if self.row is None else f"Row {self.row}: "
        start += f"{phrasing.as_typed(model.target.name)} is "
        if self.probability is None:
            return start + predicted(float(self.prediction))
        answer = phrasing.as_typed(self.prediction)
        if self.risk is not None:
            measure, threshold = certainty(model).lower(), model.decision.threshold
            bar = "" if threshold is None else f", threshold {100 * threshold:.10g}%"
            word = "for" if measure == "share of votes" else "of"
            risk = f"{measure} {word} {label_of_interest(model)} {percent(self.risk)}"
            return f"{start}{answer} ({risk}{bar})"
        return f"{start}{answer} ({certainty(model).lower()} {percent(self.probability)})"

    def _rule(self) -> str:
        model = self.model
        if self.rule is None:
            trees = counted(len(model.trees), "tree")
            return f"No single rule decides: the answer comes from {trees}."
        rule = f"Rule {self.rule}{self._evidence(self.rule)}"
        if not model.used:
            return f"{rule} decides every row: the model tests nothing."
        if not self.conditions:
            return f"{rule} decides, because no other rule fits."
        how = "is the first that fits" if model.rules else "decides"
        return f"{rule} {how}, because\n  " + "\n  and ".join(self.conditions)

    def _evidence(self, rule: int) -> str:
        """Such as ` (16 training rows)`, with the rule's confidence if the headline lacks it."""
        tree = self.model.trees[0]
        rows = int(tree.rows[tree.leaves[rule - 1]])
        if not rows:
            return ""
        size = counted(rows, "training row")
        if self.risk is not None:
            return f" ({size}, {rate_and_lift(self.model, tree, tree.leaves[rule - 1])})"
        if self.confidence is None or math.isclose(self.confidence, self.probability or 0):
            return f" ({size})"
        return f" ({size}, {percent(self.confidence)} of them {phrasing.as_typed(self.prediction)})"

    def _reasons(self, reasons: Sequence[Reason]) -> str:
        model, goal = self.model, phrasing.as_typed(self.prediction)
        if self.risk is not None:
            goal = label_of_interest(model)
        scale, heading = 1, "Moved the prediction"
        if is_boosted(model) and model.ensemble and model.ensemble.link != "identity":
            heading = f"Moved the score for {goal}" if model.classes else "Moved the logarithm"
        elif model.classes:
            scale, heading = 100, f"Moved the chance of {goal}"
        rows = [["Column", "Value", heading]]
        for name, value, moved, *_ in reasons:
            size = f"{abs(moved) * scale:.1f} points" if scale > 1 else amount(abs(moved))
            rows.append([phrasing.as_typed(name), value, f"{'+' if moved > 0 else '-'}{size}"])
        table, rest = columns(rows, left=2), len(self.reasons) - len(reasons)
        table += f"\nand {rest:,} more" if rest else ""
        worded = [
            "  " + printable(f"{reason.code}: {reason.text}" if reason.code else reason.text)
            for reason in reasons
            if reason.text and (reason.moved > 0 or not model.classes)
        ]
        return "\n".join([table, "", "Reasons", *worded]) if worded else table


def explain(
    model: Model,
    data: Any = None,
    row: int | Iterable[int] | None = None,
    set: Mapping[str, Any] | None = None,
    **options: Any,
) -> Explanation | list[Explanation]:
    """The rule that decides each row, and the features ranked by how far they moved it.

    `data` is a table, or one case as a dict. `row` picks rows, counted from 1. `set` replaces the
    values of some columns, to ask "what if". `reason_text` words the reasons.
    One case or one row number gives one `Explanation`.
    """
    require_model(model)
    if row is not None and not isinstance(row, Iterable):
        return next(explanations(model, data, [row], set or {}, options))
    found = list(explanations(model, data, row, set or {}, options))
    is_lone_case = bool(found) and found[0].row is None
    return found[0] if is_lone_case else found


def explanations(
    model: Model,
    data: Any,
    rows: Iterable[int] | None,
    changes: Mapping[str, Any],
    options: dict[str, Any],
) -> Iterator[Explanation]:
    wording, reading = share_out(options, WordingOptions, ReadOptions)
    model = with_reason_text(model, wording.reason_text)
    typed_in = data is None and reading.db is None
    values = _changed_rows(model, data, changes, reading, typed_in)
    chosen = range(1, len(values) + 1) if rows is None else list(rows)
    for number in () if rows is None else chosen:
        if not isinstance(number, Integral) or not 1 <= number <= len(values):
            count = counted(len(values), "row")
            raise OptionError(f"There is no row {number}. The table has {count}, counted from 1.")
    numbers, lone = np.array(chosen, int), typed_in or _is_one_case(data)
    for start in range(0, len(numbers), BATCH):
        batch = numbers[start : start + BATCH]
        yield from _explained(
            model, values[batch - 1], [None] * len(batch) if lone else batch.tolist()
        )


def _is_one_case(data: Any) -> bool:
    if isinstance(data, Mapping):
        return not any(map(is_column, data.values()))
    return hasattr(data, "iloc") and data.ndim == 1  # a row of a pandas frame


def _changed_rows(
    model: Model, data: Any, changes: Mapping[str, Any], reading: ReadOptions, typed_in: bool
) -> Floats:
    """The table's rows with the `changes` made to each, or one row of the changes alone."""
    if not isinstance(changes, Mapping):
        raise OptionError(f"set is {changes!r}. Give a dict such as {{'age': 30}}.")
    names = [feature.name for feature in model.features]
    for name in changes:
        if name not in names:
            raise OptionError(f"The model has no column {name!r}. {suggest(name, names)}")
    if not typed_in:
        (values,) = read_encoded([model], data, reading, changes)
    elif not changes:
        raise OptionError("There is nothing to explain. Give a table, or set each column's value.")
    elif unset := [names[place] for place in model.used if names[place] not in changes]:
        raise OptionError(
            f"The model also tests {', '.join(map(repr, unset))}. "
            "Set a value for each, even an empty one, or give a table."
        )
    else:
        values = np.full((1, len(names)), np.nan)
    values = values.copy() if changes else values  # it may be the caller's own array
    for name, value in changes.items():
        place = names.index(name)
        values[:, place] = read_typed(model.features[place], value, reading)
    return values


def _explained(model: Model, values: Floats, numbers: list[Any]) -> Iterator[Explanation]:
    scored, moved, features = model.score(values), contributions(model, values), model.features
    rules = [None] * len(values) if scored.rules is None else scored.rules.tolist()
    leaves = [] if scored.rules is None else model.trees[0].leaves[scored.rules - 1].tolist()
    regions: dict[int, Region] = regions_of(model.outline(), leaves) if leaves else {}
    probabilities: list[Any] = [None] * len(values)
    confidences: list[Any] = [None] * len(values)
    if scored.classes is not None:
        probabilities = scored.outputs[np.arange(len(values)), scored.classes].tolist()
        if scored.rules is not None:
            rates = training_figures(model).mean[scored.rules - 1].tolist()
            confidences = [None if math.isnan(rate) else rate for rate in rates]
    risks: list[Any] = [None] * len(values)
    if model.decision.positive is not None:
        risks, moved = scored.outputs[:, model.decision.positive].tolist(), np.maximum(moved, 0)
    ranks = np.argsort(-np.abs(moved), axis=1, kind="stable")
    for place, answer in enumerate(model.answers(scored).tolist()):
        held, shifts = values[place].tolist(), moved[place].tolist()
        tests = regions[leaves[place]].values() if leaves else ()
        yield Explanation(
            model=model,
            row=numbers[place],
            prediction=answer,
            probability=probabilities[place],
            rule=rules[place],
            conditions=tuple(in_words(t, features, np.isnan(held[t.feature])) for t in tests),
            reasons=tuple(
                _reason(model, features[f], held[f], shifts[f])
                for f in ranks[place, : np.count_nonzero(shifts)].tolist()
            ),
            near_miss=None if tests else _near_miss(model, values[place : place + 1], answer),
            confidence=confidences[place],
            risk=risks[place],
        )


def _reason(model: Model, feature: Feature, held: float, moved: float) -> Reason:
    wording = model.wording(feature.name) if model.reason_text else (None, None)
    return Reason(feature.name, held_in_words(held, feature), moved, *wording)


def _near_miss(model: Model, row: Floats, answer: Label) -> NearMiss | None:
    if model.rules is None:
        return None
    misses, labels = [], model.node_labels()[model.trees[0].leaves]
    for number, rule in enumerate(model.rules, 1):
        outcome = model.classes[labels[number - 1]]
        unmet = [test for test in rule.conditions if not test.holds(row[:, test.feature])[0]]
        if outcome != answer:
            words = tuple(in_words(test, model.features, False) for test in unmet)
            misses.append(NearMiss(number, outcome, words))
    return min(misses, key=lambda miss: len(miss.unmet), default=None)
