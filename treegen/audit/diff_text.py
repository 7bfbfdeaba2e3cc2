"""The changes between two models, in words."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np

from treegen.audit.changes import Changes, Flips, Shift
from treegen.base.wording import columns, counted
from treegen.logic.rule_changes import Rule, RuleChanges
from treegen.model.conditions import Condition
from treegen.schema import Feature, Raw
from treegen.words import phrasing
from treegen.words.figure_text import amount, percent, predicted
from treegen.words.phrasing import as_typed
from treegen.words.plain import in_words

Features = tuple[Feature, ...]


def describe(found: Changes, limit: int | None) -> str:
    blocks = [_verdict(found)]
    if found.shift:
        blocks.append(_shift(found.shift, with_row=bool(found.equivalent)))
    if found.rules:
        blocks += _rules(found.rules, found.features, limit)
    if found.flips:
        blocks += _flips(found.flips, found.regression, limit)
        blocks += _moves(found.flips, found.tolerance)
    return "\n\n".join(blocks)


def _verdict(found: Changes) -> str:
    if found.equivalent is None:
        return f"The models are not the same, and may or may not be equivalent: {found.doubt}."
    if found.equivalent:
        same, allowed = "every possible row gets the same prediction", _points(found.tolerance)
        if found.ok:
            aside = f" No probability moves by more than {allowed}." if found.shift else ""
            return f"The models are equivalent: {same}.{aside}"
        if found.shift and found.shift.size > found.tolerance:
            return f"The models differ: {same}, but a probability moves by more than {allowed}."
        return f"The models may differ: {same}, but not all their probabilities could be compared."
    if found.example is None:
        return "The models differ."
    row, old, new, free = found.example
    cells = [[f"  {as_typed(n)}", phrasing.value(v)] for n, v in row.items() if n not in free]
    scope = "a row like this, whatever its other columns hold" if free else "this row"
    heading = f"The old says {as_typed(old)} and the new says {as_typed(new)} for "
    shown = f"{scope}:\n{columns(cells, left=2)}" if cells else "any row."
    return f"The models differ. {heading}{shown}"


def _points(change: float) -> str:
    return f"{100 * change:.3g} point{'' if change == 0.01 else 's'}"


def _shift(shift: Shift, with_row: bool) -> str:
    text = (
        f"The largest change in probability {'is' if shift.exact else 'that was found is'} "
        f"{_points(shift.size)}: {as_typed(shift.label)} goes from {percent(shift.old)} to "
        f"{percent(shift.new)}"
    )
    if not (with_row and shift.row):
        return f"{text}."
    cells = [[f"  {as_typed(name)}", phrasing.value(value)] for name, value in shift.row.items()]
    return f"{text} for a row like this:\n{columns(cells, left=2)}"


def _moves(flips: Flips, tolerance: float) -> Iterator[str]:
    if flips.moves is not None and flips.moves.any():
        over = np.count_nonzero(flips.moves > tolerance)
        yield (
            f"Over all these rows, probabilities move by {_points(flips.moves.mean())} on average "
            f"and {_points(flips.moves.max())} at most.\n"
            f"Rows that move by more than {_points(tolerance)}: {over:,}."
        )


def _outcomes(actual: list[Raw], limit: int | None) -> str:
    """How some rows really turned out."""
    counts = Counter(label for label in actual if label is not None)
    if not counts:
        return "none has an answer"
    rates = [
        f"{phrasing.value(label)} {percent(count / counts.total())} ({count:,})"
        for label, count in counts.most_common(limit)
    ]
    return f"really {', '.join(rates)}{_more(len(counts), limit, ' ')}"


def _errors(flips: Flips) -> Iterator[str]:
    actual = np.array(flips.actual or [], float)
    if (known := np.isfinite(actual)).any():
        old, new = (amount(np.abs(said - actual)[known].mean()) for said in (flips.old, flips.new))
        yield f"Their mean absolute error goes from {old} to {new}."


def _rules(changes: RuleChanges, features: Features, limit: int | None) -> Iterator[str]:
    def words(condition: Condition, gaps: bool = False) -> str:
        had_gaps = features[condition.feature].n_missing != 0
        return in_words(condition, features, gaps or had_gaps)

    def whole(rule: Rule) -> str:
        tests = [words(condition) for condition in rule.region.values()]
        when = "if " + phrasing.joined(tests, "\n      and ") if tests else "by default"
        return f"  Rule {rule.number}: {as_typed(rule.outcome)}\n      {when}"

    def renumbered(pair: tuple[Rule, Rule]) -> str:
        before, after = pair
        now = "" if before.number == after.number else f", now {after.number}"
        return f"  Rule {before.number}{now}"

    def altered(pair: tuple[Rule, Rule]) -> str:
        before, after = pair
        outcome = as_typed(after.outcome)
        if before.outcome != after.outcome:
            outcome = f"was {as_typed(before.outcome)}, now {outcome}"
        lines = [f"{renumbered(pair)}: {outcome}"]
        for place, was in before.region.items():
            now = after.region[place]
            gaps = was.missing != now.missing
            if was == now:
                lines.append(f"      {words(was)}")
            else:
                lines += [f"    - {words(was, gaps)}", f"    + {words(now, gaps)}"]
        return "\n".join(lines)

    lists: list[tuple[str, list[Any], Any]] = [
        ("changed", changes.changed, altered),
        ("moved", changes.moved, renumbered),
        ("went", changes.went, whole),
        ("came", changes.came, whole),
    ]
    counts = [f"{len(entries):,} {what}" for what, entries, _ in lists if entries]
    yield f"Rules: {', '.join([f'{changes.kept:,} unchanged', *counts])}."
    for what, entries, write in lists:
        if entries:
            lines = [f"Rules that {what}", *map(write, entries[:limit])]
            yield "\n".join(lines) + _more(len(entries), limit, "\n  ")


def _flips(flips: Flips, regression: bool, limit: int | None) -> Iterator[str]:
    count = len(flips.rows)
    share = f" ({percent(count / flips.total)})" if count else ""
    yield f"Rows that get another prediction: {count:,} of {flips.total:,}{share}."
    if not count:
        return
    if regression:
        yield from _errors(flips)
        moves = np.abs(flips.new - flips.old)
        yield f"They move by {amount(moves.mean())} on average. The largest moves:"
        largest = np.argsort(-moves, kind="stable")[:limit].tolist()
        rows = [
            [f"{flips.rows[i]}", predicted(flips.old[i]), predicted(flips.new[i])] for i in largest
        ]
        yield columns([["Row", "Old", "New"], *rows], left=0) + _more(count, limit, "\n")
        return
    groups: dict[tuple[Any, Any], list[int]] = {}
    for row, *pair in zip(flips.rows.tolist(), flips.old.tolist(), flips.new.tolist(), strict=True):
        groups.setdefault((pair[0], pair[1]), []).append(row)
    commonest_first = sorted(groups.items(), key=lambda group: -len(group[1]))
    actual = dict(zip(flips.rows.tolist(), flips.actual or [], strict=False))
    lines = []
    for (old, new), numbers in commonest_first[:limit]:
        change = f"{phrasing.value(old)} -> {phrasing.value(new)}"
        shown = ", ".join(map(str, numbers[:limit])) + _more(len(numbers), limit, " ")
        lines.append(f"  {change}, {counted(len(numbers), 'row')}: {shown}")
        if actual:
            lines.append(f"    {_outcomes([actual[row] for row in numbers], limit)}")
    yield "\n".join(lines) + _more(len(groups), limit, "\n  ")


def _more(count: int, limit: int | None, lead: str) -> str:
    return f"{lead}and {count - limit:,} more" if limit is not None and count > limit else ""
