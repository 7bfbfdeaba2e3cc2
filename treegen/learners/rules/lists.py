"""Short rule lists: rules taken from trees, kept only if they earn their place, and ordered."""

import math
from dataclasses import replace
from functools import cache, reduce
from operator import and_

import numpy as np

from treegen.dataset import Dataset, Flags, Floats, Ints
from treegen.learners.options import GrowthOptions
from treegen.learners.rules.candidates import Candidate, candidates
from treegen.learners.rules.search import MOST_RULES, Search
from treegen.learners.smoothing import short_values
from treegen.learners.weighting import Tilt, are_counts
from treegen.model.conditions import Among, Condition
from treegen.model.decision import Choice, Decision
from treegen.model.rule_list import Rule

SEARCH_ROWS = 30_000  # rules are chosen on a sample of this size, and then counted on all rows
MOST_CANDIDATES = 3_000
STRIP = 64
# Many different conditions say nearly the same, so one is charged this share of its full length.
REDUNDANCY = 1 / 3
SHORT_LIST = math.log(1000)  # nats to name a set of values, up to which that holds
FEWEST_ROWS = 2
SMOOTHING = 2.0  # rows of the overall class mix added to a rule, so that a small one is less sure


def learn_rules(
    dataset: Dataset, options: GrowthOptions, decision: Decision, tilt: Tilt
) -> tuple[Rule, ...]:
    tilted = tilt.rows(dataset)
    rows = _even_sample(tilted, options.seed)
    sample = replace(dataset.take(rows), weights=None)
    if tilted.weights is None or are_counts(tilted.weights):
        offered, repeats = candidates(sample, options, MOST_CANDIDATES), 1.0
    else:  # a row repeated for its weight is no new evidence
        distinct, times = np.unique(rows, return_counts=True)
        once_each = replace(dataset.take(distinct), weights=times.astype(float))
        offered = candidates(once_each, options, MOST_CANDIDATES)
        repeats = np.average(times, weights=times)
    columns = np.ascontiguousarray(sample.values.T)
    choices = [len(np.unique(column)) for column in columns]
    costs = repeats * np.array([sum(_nats(c, choices) for c in rule) for rule in offered])
    chosen = []
    if offered:
        search = Search(
            _covers(offered, columns), sample.answers, len(sample.target.classes), costs
        )
        chosen = [offered[place] for place in search.run((options.max_leaves or MOST_RULES) - 1)]
    choice = decision.choice(len(dataset.target.classes))
    return _smoothed(_counted(dataset, _with_enough_rows(dataset, chosen), choice), decision)


def _covers(offered: list[Candidate], columns: Floats) -> Flags:
    """Rows by candidates. It is filled in strips, as turning it round whole misses the cache."""
    passes = cache(lambda condition: condition.holds(columns[condition.feature]))
    covers = np.empty((columns.shape[1], len(offered)), bool)
    for start in range(0, len(offered), STRIP):
        strip = [reduce(and_, map(passes, rule)) for rule in offered[start : start + STRIP]]
        covers[:, start : start + STRIP] = np.transpose(strip)
    return covers


def _even_sample(dataset: Dataset, seed: int) -> Ints:
    """At most SEARCH_ROWS rows, each as often as its weight says."""
    if dataset.weights is None and len(dataset) <= SEARCH_ROWS:
        return np.arange(len(dataset))
    order = np.random.default_rng(seed).permutation(dataset.settled_order())
    passed = np.cumsum(np.ones(len(dataset)) if dataset.weights is None else dataset.weights[order])
    count = min(round(passed[-1]), SEARCH_ROWS)
    return order[np.searchsorted(passed, (np.arange(count) + 0.5) * passed[-1] / count)]


def _nats(condition: Condition, choices: list[int]) -> float:
    """What it takes to name a column and a side, and then a cut or a set of values."""
    values = choices[condition.feature]
    column = math.log(2 * len(choices))
    if not isinstance(condition, Among):
        return REDUNDANCY * condition.size * (column + math.log(values))
    which = math.log(math.comb(max(values, len(condition.codes)), len(condition.codes)))
    # Long lists of values have no such likeness, and the luckiest would pay its way on noise.
    return REDUNDANCY * (column + which) + (1 - REDUNDANCY) * max(which - SHORT_LIST, 0.0)


def _with_enough_rows(dataset: Dataset, chosen: list[Candidate]) -> list[Candidate]:
    """The list less any rule that would decide a single row, or leave one to the default."""
    sizes = np.ones(len(dataset))
    if dataset.weights is not None and are_counts(dataset.weights):
        sizes = dataset.weights
    left, kept = np.ones(len(dataset), bool), []
    for rule in chosen:
        passing = [c.holds(dataset.values[:, c.feature]) for c in rule]
        decided = np.logical_and.reduce([left, *passing])
        if min(sizes @ decided, sizes @ (left & ~decided)) >= FEWEST_ROWS:
            kept.append(rule)
            left &= ~decided
    return kept


def _smoothed(rules: tuple[Rule, ...], decision: Decision) -> tuple[Rule, ...]:
    """The rules with their probabilities drawn toward the overall mix of classes."""
    if len(rules) == 1:
        return rules
    counts = np.array([rule.counts for rule in rules])
    shares = counts + SMOOTHING * counts.sum(axis=0) / counts.sum()
    values = short_values(shares / shares.sum(axis=1, keepdims=True), counts, decision).tolist()
    return tuple(replace(rule, value=tuple(own)) for rule, own in zip(rules, values, strict=True))


def _counted(dataset: Dataset, chosen: list[Candidate], choice: Choice) -> tuple[Rule, ...]:
    """The rules with the rows that each decides, and the default."""
    counts = dataset.class_weights
    left = np.ones(len(dataset), bool)
    prior, rules = counts(left), []
    for conditions in [*chosen, ()]:
        passing = {c: c.holds(dataset.values[:, c.feature]) for c in conditions}
        decided = np.logical_and.reduce([left, *passing.values()])
        own = counts(decided)
        label, rows, shifts = choice(own[None] / own.sum())[0], left, {}
        share = prior[label] / prior.sum()
        while passing:  # the condition that says most comes first
            narrowed = {c: counts(rows & flags) for c, flags in passing.items()}
            shares = {c: weights[label] / (weights.sum() or 1) for c, weights in narrowed.items()}
            best = max(shares, key=shares.__getitem__)
            shifts[best], share = float(shares[best] - share), shares[best]
            rows = rows & passing.pop(best)
        rules.append(Rule((*shifts,), (*own.tolist(),), int(decided.sum()), (*shifts.values(),)))
        left = left & ~decided
    return tuple(rules)
