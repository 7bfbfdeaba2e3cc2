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
from treegen.learners.weighting import Tilt, are_counts
from treegen.model.conditions import Among, Condition
from treegen.model.decision import Choice, Decision
from treegen.model.rule_list import Rule

SEARCH_ROWS = 30_000  # rules are chosen on a sample of this size, and then counted on all rows
MOST_CANDIDATES = 3_000
STRIP = 64
# Many different conditions say nearly the same, so one is charged this share of its full length.
REDUNDANCY = 1 / 3


def learn_rules(dataset: Dataset, options: GrowthOptions, decision: Decision) -> tuple[Rule, ...]:
    tilted = Tilt.for_rows(decision, dataset).rows(dataset)
    rows = _even_sample(tilted, options.seed)
    sample = replace(dataset.take(rows), weights=None)
    offered = candidates(sample, options, MOST_CANDIDATES)
    columns = np.ascontiguousarray(sample.values.T)
    choices = [len(np.unique(column)) for column in columns]
    costs = REDUNDANCY * np.array([sum(_nats(c, choices) for c in rule) for rule in offered])
    if tilted.weights is not None and not are_counts(tilted.weights):
        costs *= np.bincount(rows)[rows].mean()  # a row repeated for its weight is no new evidence
    chosen = []
    if offered:
        search = Search(
            _covers(offered, columns), sample.answers, len(sample.target.classes), costs
        )
        chosen = [offered[place] for place in search.run((options.max_leaves or MOST_RULES) - 1)]
    return _counted(dataset, chosen, decision.choice(len(dataset.target.classes)))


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
    if isinstance(condition, Among):
        which = math.log(math.comb(max(values, len(condition.codes)), len(condition.codes)))
    else:
        which = math.log(values)
    return condition.size * (math.log(2 * len(choices)) + which)


def _counted(dataset: Dataset, chosen: list[Candidate], choice: Choice) -> tuple[Rule, ...]:
    """The rules with the rows that each decides, and the default."""
    counts = dataset.class_weights
    left = np.ones(len(dataset), bool)
    prior, rules = counts(left), []
    for conditions in [*chosen, ()]:
        passing = {c: c.holds(dataset.values[:, c.feature]) for c in conditions}
        decided = np.logical_and.reduce([left, *passing.values()])
        own = counts(decided) if decided.any() else prior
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
