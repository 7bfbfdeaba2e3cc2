"""What smaller trees would score, for when a model is too large to read."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from treegen.dataset import Dataset
from treegen.learners.weighting import on_scale_of_rows
from treegen.measures.estimates import from_rows
from treegen.model.model import Model
from treegen.model.parts import Estimate

MOST_READABLE = 64  # leaves
SIZES = (32, 16, 8)
HELD_OUT = 0.25
# Few rows keep the ladder cheap. The trees of a real fit see more, and do a little better.
MOST_TRAINED, MOST_DRAWN = 3_000, 40_000


class Rung(NamedTuple):
    max_leaves: int
    leaves: int
    estimate: Estimate

    @property
    def option(self) -> str:
        return f"--algorithm compact --max-leaves {self.max_leaves}"


def _is_too_large(model: Model) -> bool:
    """Whether this is a single tree that is hard to read, and whose size nobody chose."""
    is_single = model.ensemble is None and model.rules is None
    options = model.provenance.options
    is_chosen = "max_leaves" in options or "max_depth" in options
    return is_single and not is_chosen and model.n_leaves > MOST_READABLE


def ladder(model: Model, dataset: Dataset) -> list[Rung]:
    """Compact trees for the table of `model`, largest first; none if it is readable as it is."""
    if not _is_too_large(model):
        return []
    from treegen.learners.compact.assembly import assembled
    from treegen.learners.compact.choice import chosen_tree
    from treegen.learners.compact.learner import FEWEST_REAL_ROWS
    from treegen.learners.compact.lesson import lesson_from

    seed = model.provenance.options.get("seed", 0)
    if len(dataset) > MOST_DRAWN:
        drawn = np.random.default_rng(seed).choice(dataset.settled_order(), MOST_DRAWN, False)
        dataset = dataset.take(drawn)
    held = dataset.held_out(HELD_OUT, seed)
    train, test = on_scale_of_rows(dataset.take(~held)), dataset.take(held)
    lesson = lesson_from(train, model.decision, FEWEST_REAL_ROWS, seed, MOST_TRAINED)
    rungs = {}
    for size in SIZES:
        tree = assembled(chosen_tree(lesson, size, None), lesson, train, model.decision)
        small = replace(model, features=dataset.features, trees=(tree,))
        outputs, classes, _ = small.score(test.values)
        estimate = from_rows(f"{len(test):,} rows held out", test, outputs, classes)
        rungs[small.n_leaves] = Rung(size, small.n_leaves, estimate)
    return list(rungs.values())
