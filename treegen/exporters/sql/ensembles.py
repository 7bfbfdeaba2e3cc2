"""The outputs of a forest or a booster."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from treegen.exporters.sql import names, values
from treegen.exporters.sql.cases import Cases
from treegen.exporters.sql.dialects import Dialect
from treegen.exporters.sql.inputs import Inputs, clean_text
from treegen.exporters.sql.outputs import Output
from treegen.exporters.sql.query import Query
from treegen.model.ensemble import Ensemble
from treegen.model.influence import leaf_shifts
from treegen.model.model import Model

# Some engines raise an error where exp overflows or underflows, a little past this.
LARGEST_POWER = 690
MOST_STAGED = 2_000  # trees with a column each
INTEGER_DIGITS = 15  # as many as a double holds exactly


class ManyTrees:
    def __init__(self, model: Model, ensemble: Ensemble, dialect: Dialect, inputs: Inputs) -> None:
        self._model, self._ensemble, self._dialect = model, ensemble, dialect
        trees = range(len(model.trees))
        self._cases = [Cases(model.outline(tree), inputs, dialect.nesting) for tree in trees]
        self._leaf_scores = [model.node_scores(t)[self._cases[t].leaves] for t in trees]
        self._boosted = ensemble.combine == "sum"
        self._scores: dict[int, str] = {}  # the SQL for each, or the column that holds it

    def expression(self, output: Output) -> str:
        if output.kind == "prediction" and self._model.classes:
            return self._label()
        link, dialect = self._ensemble.link, self._dialect
        score = self._score(output.place if link != "logistic" else 0)
        if not self._boosted:
            return f"{score} / {len(self._cases)}"
        if link == "logistic":
            return f"1 / (1 + {self._exp('-' * output.place + f'({score})')})"
        if link == "softmax":
            powers = [
                values.double(dialect, 1.0)
                if other == output.place
                else self._exp(f"{self._score(other)} - {score}")
                for other in range(self._model.n_scores)
            ]
            return f"1 / {values.total(dialect, powers)}"
        return f"EXP({score})" if link == "exp" else score

    def add_to(self, query: Query, outputs: Sequence[Output]) -> None:
        if len(outputs) > 1 or (query.hides_stages and self._model.classes) or self._ranks(outputs):
            self._stage_scores(query)
        for output in outputs:
            if output.kind != "reason":
                query.output(output.name, self.expression(output))
        if ranks := self._ranks(outputs):
            self._add_reasons(query, ranks)

    @staticmethod
    def _ranks(outputs: Sequence[Output]) -> list[str]:
        return [output.name for output in outputs if output.kind == "reason"]

    def _feeding(self, score: int) -> range:
        """The trees that add to a score."""
        count = len(self._cases)
        return range(score, count, self._model.n_scores) if self._boosted else range(count)

    def _score(self, place: int) -> str:
        if place not in self._scores:
            dialect, column = self._dialect, 0 if self._boosted else place
            terms = [
                self._cases[tree].write(values.doubles(dialect, self._leaf_scores[tree][:, column]))
                for tree in self._feeding(place)
            ]
            score = values.total(dialect, terms)
            if self._boosted:
                score = f"({values.double(dialect, self._ensemble.base[place])} + {score})"
            self._scores[place] = score
        return self._scores[place]

    def _stage_scores(self, query: Query) -> None:
        model, dialect = self._model, self._dialect
        if not model.classes:
            return  # its one score has one use
        if self._ensemble.combine == "vote" and not query.hides_stages:
            self._stage_votes(query)
            return
        room = min(dialect.columns // 2, MOST_STAGED)  # the rest is for the table's own columns
        if dialect.element and not self._boosted and len(self._cases) <= room:
            self._stage_trees(query)
        titles = names.one_each(dialect, query.prefix + "score", model.classes)
        titles = [query.prefix + "raw_score"] if self._ensemble.link == "logistic" else titles
        columns = {title: self._score(place) for place, title in enumerate(titles)}
        self._scores = dict(enumerate(query.stage("scores", columns)))

    def _stage_votes(self, query: Query) -> None:
        """Write each tree once, by counting each class's votes in its own digits of one integer."""
        dialect, count = self._dialect, self._model.n_scores
        digits = len(str(len(self._cases)))
        each = INTEGER_DIGITS // digits
        winners = [scores.argmax(axis=1).tolist() for scores in self._leaf_scores]
        columns = {}
        for part, first in enumerate(range(0, count, each), 1):
            units = {first + place: str(10 ** (digits * place)) for place in range(each)}
            terms = [
                cases.write([units.get(winner, "0") for winner in leaves])
                for cases, leaves in zip(self._cases, winners, strict=True)
            ]
            title = "votes" if count <= each else f"votes_{part}"
            columns[query.prefix + title] = values.total(dialect, terms)
        packed = query.stage("votes", columns)
        for place in range(count):
            votes, unit = packed[place // each], 10 ** (digits * (place % each))
            own = f"{votes} % {unit * 10**digits}" + f" - {votes} % {unit}" * (unit > 1)
            self._scores[place] = f"(({own}) / {values.double(dialect, float(unit))})"

    def _stage_trees(self, query: Query) -> None:
        """Write each tree once, to number its distinct outcomes, rather than once per class."""
        outcomes, columns = [], {}
        for number, (cases, scores) in enumerate(zip(self._cases, self._leaf_scores, strict=True)):
            distinct, places = np.unique(scores, axis=0, return_inverse=True)
            outcomes.append(distinct)
            columns[f"tree_{number + 1}"] = cases.write(
                [str(p + 1) for p in places.ravel().tolist()]
            )
        trees = query.stage("trees", columns)
        for place in range(self._model.n_scores):
            terms = [
                query.element(values.doubles(self._dialect, distinct[:, place]), tree)
                for distinct, tree in zip(outcomes, trees, strict=True)
            ]
            self._scores[place] = values.total(self._dialect, terms)

    def _label(self) -> str:
        labels = [values.label(self._dialect, label) for label in self._model.classes]
        if len(labels) <= 2 or not self._dialect.best_of:
            return self._by_winner(labels)
        whole, entry = self._dialect.best_of
        entries = [entry.format(self._score(k), len(labels) - k, x) for k, x in enumerate(labels)]
        return whole.format(values.listed(entries))

    def _by_winner(self, results: Sequence[str]) -> str:
        """The result for the class with the highest score, and the first of them in a tie."""
        if len(set(results)) == 1:
            return results[0]
        if self._ensemble.link == "logistic":
            return values.case([(f"{self._score(0)} > 0", results[1])], results[0])
        if self._ensemble.combine == "vote" and len(results) == 2:
            majority = f"{self._score(1)} > {len(self._cases) // 2}"
            return values.case([(majority, results[1])], results[0])
        scores = [self._score(place) for place in range(len(results))]
        if len(scores) == 2:
            return values.case([(f"{scores[1]} > {scores[0]}", results[1])], results[0])
        arms = list(zip(scores[:-1], results, strict=False))
        return values.case(arms, results[-1], values.greatest(self._dialect, scores))

    def _exp(self, power: str) -> str:
        if self._widest_power > LARGEST_POWER:
            least, greatest = self._dialect.least, self._dialect.greatest
            power = f"{least}({greatest}({power}, -{LARGEST_POWER}), {LARGEST_POWER})"
        return f"EXP({power})"

    @cached_property
    def _widest_power(self) -> float:
        leaves = sum(float(np.abs(scores).max()) for scores in self._leaf_scores)
        return leaves + sum(map(abs, self._ensemble.base))

    def _add_reasons(self, query: Query, ranks: Sequence[str]) -> None:
        """Each reason is the strongest contribution that an earlier reason has not taken."""
        model, dialect = self._model, self._dialect
        features = [model.features[place].name for place in model.used]
        titles = names.one_each(dialect, query.prefix + "contribution", features)
        moved = query.stage("contributions", dict(zip(titles, self._contributions(), strict=True)))
        strengths = moved if model.classes else [f"ABS({column})" for column in moved]
        texts, taken = [dialect.text(name) for name in features], list[str]()
        for name in ranks:
            earlier = ", ".join(clean_text(dialect, column) for column in taken)
            left = [
                f"CASE WHEN {dialect.key(feature)} IN ({earlier}) THEN 0 ELSE {strength} END"
                for feature, strength in zip(features, strengths, strict=True)
            ]
            left = left if taken else strengths
            arms = [("0", values.no_text(dialect)), *zip(left, texts, strict=True)]
            best = values.case(arms, None, values.greatest(dialect, ["0", *left]))
            taken += query.stage(f"rank_{len(taken) + 1}", {name: best})
            query.output(name, taken[-1])

    def _contributions(self) -> list[str]:
        """For each feature, what `influence.contributions` gives, added in the same order."""
        model, dialect = self._model, self._dialect
        shifts = [list(leaf_shifts(model, tree).values()) for tree in range(len(self._cases))]

        def towards(feature: int, place: int) -> str:
            column, terms = 0 if self._boosted else place, []
            for tree in self._feeding(place):
                moves = [leaf[feature][column] if feature in leaf else 0.0 for leaf in shifts[tree]]
                terms.append(self._cases[tree].write(values.doubles(dialect, np.array(moves))))
            total = values.total(dialect, terms)
            return total if self._boosted else f"{total} / {len(self._cases)}"

        if self._ensemble.link == "logistic":
            sign = f"CASE WHEN {self._score(0)} > 0 THEN 1 ELSE -1 END"
            return [f"{sign} * {towards(feature, 0)}" for feature in model.used]
        return [
            self._by_winner([towards(feature, place) for place in range(model.n_scores)])
            for feature in model.used
        ]
