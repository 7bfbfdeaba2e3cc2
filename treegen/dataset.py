"""Labelled rows, encoded and ready to learn from."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from treegen.schema import Feature, Target

Floats = NDArray[np.float64]
Ints = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class Dataset:
    features: tuple[Feature, ...]
    target: Target
    # Rows by features, encoded as `Feature` says, in C or Fortran order. It may be the caller's
    # own array, so nothing writes to it.
    values: Floats
    # Each row's place in `target.classes` (int32), or its finite number (float64).
    answers: NDArray[Any]
    # Finite and above zero; None when all rows weigh the same.
    weights: Floats | None = None
    # What the reader left out or changed, one sentence each.
    notes: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.answers)

    def take(self, rows: Ints | Flags) -> Self:
        weights = None if self.weights is None else self.weights[rows]
        return replace(self, values=self.values[rows], answers=self.answers[rows], weights=weights)

    def folds(self, count: int, seed: int) -> Ints:
        """A fold number for each row, with every class or range of the target spread evenly."""
        shuffled = np.random.default_rng(seed).permutation(len(self))
        folds = np.empty(len(self), np.int32)
        order = shuffled[np.argsort(self.answers[shuffled], kind="stable")]
        folds[order] = np.arange(len(self)) % count
        return folds

    def held_out(self, share: float, seed: int) -> Flags:
        """Flags for about `share` of the rows, spread like a fold: at least one, and never all."""
        rank = self.folds(len(self), seed)
        share = min(max(share, 1 / len(self)), 1 - 1 / len(self))
        return np.floor((rank + 1) * share + 0.5) > np.floor(rank * share + 0.5)
