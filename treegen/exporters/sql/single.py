"""The outputs of one tree or rule list."""

from collections.abc import Sequence

from treegen.exporters.sql import values
from treegen.exporters.sql.cases import Cases
from treegen.exporters.sql.dialects import Dialect
from treegen.exporters.sql.inputs import Inputs
from treegen.exporters.sql.outputs import Output
from treegen.exporters.sql.query import Query
from treegen.model.influence import leaf_reasons
from treegen.model.model import Model


class SingleTree:
    def __init__(self, model: Model, dialect: Dialect, inputs: Inputs) -> None:
        self._model, self._dialect = model, dialect
        self._cases = Cases(model.outline(), inputs, dialect.nesting)
        self._outputs = model.node_outputs()[self._cases.leaves]

    def expression(self, output: Output) -> str:
        return self._cases.write(self._by_leaf(output))

    def add_to(self, query: Query, outputs: Sequence[Output]) -> None:
        """Write the tree once, for the rule number, and look the other outputs up by that."""
        count = sum(output.kind == "reason" for output in outputs)
        ranked = list(leaf_reasons(self._model, count).values()) if count else []
        columns = {output.name: self._by_leaf(output, ranked) for output in outputs}
        if len(columns) == 1 or len(self._outputs) == 1:
            for name, results in columns.items():
                query.output(name, self._cases.write(results))
        else:
            query.look_up(
                self.expression(Output("rule", "")),
                {name: None if kind == "rule" else columns[name] for kind, name, _ in outputs},
            )

    def _by_leaf(self, output: Output, ranked: Sequence[Sequence[int]] = ()) -> list[str]:
        model, dialect, place = self._model, self._dialect, output.place
        if output.kind == "rule":
            return [str(number) for number in range(1, len(self._outputs) + 1)]
        if output.kind == "reason":
            if all(len(reasons) <= place for reasons in ranked):
                return [values.no_text(dialect)] * len(ranked)
            texts = {f: dialect.text(model.features[f].name) for f in model.used}
            return [texts[reasons[place]] if reasons[place:] else "NULL" for reasons in ranked]
        if output.kind == "prediction" and model.classes:
            labels = [values.label(dialect, label) for label in model.classes]
            return [labels[best] for best in model.node_labels()[self._cases.leaves].tolist()]
        counts = model.trees[0].value[self._cases.leaves]
        if model.classes and dialect.ratio and not (counts % 1).any() and counts.max() < 1e12:
            pairs = zip(counts[:, place].tolist(), counts.sum(axis=1).tolist(), strict=True)
            return [values.share(dialect, int(part), int(whole)) for part, whole in pairs]
        return values.doubles(dialect, self._outputs[:, place])
