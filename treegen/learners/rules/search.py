"""Choosing and ordering rules so that rules and labels together take the fewest bits to state."""

import numpy as np

from treegen.base.progress import track
from treegen.dataset import Flags, Floats, Ints

PRIOR = 0.5  # Jeffreys' pseudo-count for each class in each rule
GAIN = 1e-6  # nats that a change must save
MOST_RULES = 200


class Search:
    """A local search over lists of candidates, where the first rule that covers a row takes it.

    For each rule of the list, and the default, it keeps how many of that rule's rows of each class
    every candidate covers. All insertions can then be scored at once without touching the rows.
    """

    def __init__(self, covers: Flags, labels: Ints, n_classes: int, costs: Floats) -> None:
        """`covers` is rows by candidates, and `costs` what each candidate takes to state."""
        self._covers, self._labels, self._k, self._costs = covers, labels, n_classes, costs
        # Stating labels one by one, each by the counts so far, costs this many nats in all.
        seen = np.arange(len(labels))
        self._all = np.append(0, np.cumsum(np.log(seen + n_classes * PRIOR)))
        self._own = np.append(0, np.cumsum(np.log(seen + PRIOR)))
        self.rules: list[int] = []
        self._place = np.zeros(len(labels), np.intp)
        self._overlaps = [self._count(np.arange(len(labels)))]
        self._reliefs: list[Floats | None] = [None]  # of each, until its rows change

    def run(self, most_rules: int) -> list[int]:
        most_rules = min(most_rules, MOST_RULES)
        rounds = iter(lambda: self._improve(most_rules), False)
        for _ in track(rounds, "Choosing rules", most_rules, lambda: len(self.rules)):
            pass
        return self.rules

    def _improve(self, most_rules: int) -> bool:
        """Add rules while they pay, then take out each in turn and put the best in its stead."""
        before = self._length()
        while len(self.rules) < most_rules and self._insert_best():
            pass
        for rule in list(self.rules):
            if rule in self.rules:
                self._remove(self.rules.index(rule))
                self._insert_best()
        return self._length() < before - GAIN

    def _count(self, rows: Ints) -> Ints:
        """Classes by candidates: how many of these rows each covers. A last column counts all."""
        counts = np.zeros((self._k, self._covers.shape[1] + 1), np.intp)
        labels = self._labels[rows]
        for label in np.flatnonzero(np.bincount(labels)):
            own = rows[labels == label]
            counts[label, -1] = len(own)
            for start in range(0, len(own), 255):  # sums of bytes are the quickest
                block = self._covers.take(own[start : start + 255], axis=0).view(np.uint8)
                counts[label, :-1] += block.sum(axis=0, dtype=np.uint8)
        return counts

    def _nats(self, counts: Ints) -> Floats:
        return self._all.take(counts.sum(axis=0)) - self._own.take(counts).sum(axis=0)

    def _length(self) -> float:
        labels = self._nats(np.column_stack([counts[:, -1] for counts in self._overlaps]))
        return float(labels.sum() + self._costs[self.rules].sum())

    def _relief(self, place: int) -> Floats:
        """What stating a rule's labels would cost less, were each candidate to take its share."""
        if (relief := self._reliefs[place]) is None:
            counts = self._overlaps[place]
            held = counts[counts[:, -1] > 0]
            relief = self._nats(held[:, -1:]) - self._nats(held[:, -1:] - held)
            self._reliefs[place] = relief
        return relief

    def _insert_best(self) -> bool:
        taken, change = np.zeros_like(self._overlaps[0]), np.append(self._costs, np.inf)
        best, choice = -GAIN, None
        for place in reversed(range(len(self._overlaps))):
            taken += self._overlaps[place]
            change -= self._relief(place)
            total = change + self._nats(taken)
            if total.min() < best - GAIN:
                candidate = int(np.round(total, 8).argmin())
                best, choice = total[candidate], (place, candidate)
        if choice is None:
            return False
        place, candidate = choice
        self.rules.insert(place, candidate)
        self._overlaps.insert(place, np.zeros_like(taken))
        self._reliefs.insert(place, None)
        self._place[self._place >= place] += 1
        self._move(np.flatnonzero(self._covers[:, candidate] & (self._place > place)), place)
        return True

    def _remove(self, place: int) -> None:
        rows = np.flatnonzero(self._place == place)
        for later, rule in enumerate(self.rules[place + 1 :], place + 1):
            covered = self._covers[rows, rule]
            self._move(rows[covered], later)
            rows = rows[~covered]
        self._move(rows, len(self.rules))
        del self.rules[place], self._overlaps[place], self._reliefs[place]
        self._place[self._place > place] -= 1

    def _move(self, rows: Ints, to: int) -> None:
        sources = self._place[rows]
        for source in np.flatnonzero(np.bincount(sources)):
            counts = self._count(rows[sources == source])
            self._reliefs[source] = self._reliefs[to] = None
            self._overlaps[source] -= counts
            self._overlaps[to] += counts
        self._place[rows] = to
