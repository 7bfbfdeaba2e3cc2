"""Running the PMML export in pypmml, whose one Java process serves until this one ends."""

import json
import math
import shutil
from collections.abc import Sequence
from importlib.util import find_spec
from typing import Any

import polars as pl

from treegen.base.errors import UnsupportedError
from treegen.exporters.pmml.document import output_prefix
from treegen.roundtrip.answers import Answers
from treegen.roundtrip.batches import Batch
from treegen.roundtrip.runners.runner import Runner, Unreadable
from treegen.roundtrip.typed_cells import TYPED_ROWS, typed_cells
from treegen.words import phrasing

_CURES = {"pypmml": "Install treegen[pmml].", "java": "Install Java, and put it on the PATH."}


class PmmlRunner(Runner):
    @classmethod
    def lacking(cls) -> list[str]:
        found = {"pypmml": find_spec("pypmml"), "java": shutil.which("java")}
        return [tool for tool, place in found.items() if place is None]

    def prepare(self, batches: Sequence[Batch]) -> None:
        if absent := self.lacking():
            raise UnsupportedError(f"There is no {absent[0]}. {_CURES[absent[0]]}")
        import pypmml

        try:
            pypmml.PMMLContext.getOrCreate(java_path="java")
        except (OSError, ValueError):
            raise UnsupportedError(f"Java does not start. {_CURES['java']}") from None
        try:
            self._scorer = pypmml.Model.fromBytes(self.export.text.encode())
        except Exception as error:
            raise Unreadable(f"pypmml does not load it: {_reason(error)}") from None
        self.remark(f"by pypmml {pypmml.__version__}, {TYPED_ROWS}")

    def run(self, batch: Batch) -> Answers:
        model, prefix = self.model, output_prefix(self.model)
        try:
            rows = json.loads(self._scorer.predict(self._as_json(batch)))
        except Exception as error:
            raise Unreadable(f"it stops: {_reason(error)}") from None

        def output(name: str) -> list[Any]:
            return [row.get(prefix + name) for row in rows]

        spelt = {own: own if isinstance(own, str) else phrasing.value(own) for own in model.classes}
        return Answers(
            predictions=output("prediction"),
            probabilities={label: output(f"probability_{text}") for label, text in spelt.items()},
            rules=None if model.ensemble else output("rule"),
        )

    def _as_json(self, batch: Batch) -> str:
        """Text, as pypmml's way with a frame would round each number to 10 places."""
        booleans = {own.name for own in self.model.features if own.kind == "boolean"}
        columns = [
            [f"{json.dumps(name)}:{_literal(cell)}" for cell in cells]
            for name, column in typed_cells(self.model, batch).items()
            for cells in [column.fill_nan(None).cast(pl.Boolean) if name in booleans else column]
        ]
        rows = zip(*columns, strict=True) if columns else [()] * len(batch)
        return "[" + ",".join("{" + ",".join(row) + "}" for row in rows) + "]"


def _literal(cell: Any) -> str:
    if isinstance(cell, float) and not math.isfinite(cell):  # JSON has no word for these
        return "null" if math.isnan(cell) else "1e999" if cell > 0 else "-1e999"
    return json.dumps(cell)


def _reason(error: Exception) -> str:
    """A Java error's message, without its stack."""
    return " ".join(str(error).partition("\tat ")[0].split())
