"""Running the ONNX export in onnxruntime."""

import json
from collections.abc import Sequence
from importlib.util import find_spec
from typing import Any

import numpy as np
import polars as pl

from treegen.base.errors import UnsupportedError
from treegen.roundtrip.answers import Answers
from treegen.roundtrip.batches import Batch
from treegen.roundtrip.runners.runner import Runner, Unreadable
from treegen.roundtrip.typed_cells import TYPED_ROWS, typed_cells

SILENT = 4  # its errors are raised too


class OnnxRunner(Runner):
    @classmethod
    def lacking(cls) -> list[str]:
        return [package for package in ("onnx", "onnxruntime") if find_spec(package) is None]

    def prepare(self, batches: Sequence[Batch]) -> None:
        if absent := self.lacking():
            raise UnsupportedError(f"There is no package {absent[0]}. Install treegen[onnx].")
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.log_severity_level = SILENT
        try:
            self._session = onnxruntime.InferenceSession(
                self.export.text, options, providers=["CPUExecutionProvider"]
            )
        except Exception as error:  # its errors have no base of their own
            raise Unreadable(f"onnxruntime does not load it: {_one_line(error)}") from None
        self.remark(f"by onnxruntime {onnxruntime.__version__}, {TYPED_ROWS}")

    def run(self, batch: Batch) -> Answers:
        wanted = ["prediction", "probabilities"] if self.model.classes else ["prediction"]
        try:
            predictions, *shares = self._session.run(wanted, self._feed(batch))
        except Exception as error:
            raise Unreadable(f"it stops: {_one_line(error)}") from None
        probabilities = self._by_class(shares[0]) if shares else None
        return Answers(predictions.tolist(), probabilities)

    def _feed(self, batch: Batch) -> dict[str, Any]:
        cells = typed_cells(self.model, batch)
        if not cells:  # it takes a column only to count the rows by
            first = self.model.features[0]
            kind = pl.String if first.holds_text else pl.Float64
            cells = {first.name: pl.Series([None] * len(batch), dtype=kind)}
        return {
            name: (column.fill_null("") if column.dtype == pl.String else column).to_numpy()
            for name, column in cells.items()
        }

    def _by_class(self, shares: Any) -> dict[Any, Any]:
        """The columns, under the classes that the file itself lists."""
        try:
            classes = json.loads(self._session.get_modelmeta().custom_metadata_map["classes"])
            given = dict(zip(classes, np.transpose(shares), strict=True))
        except (KeyError, TypeError, ValueError):
            raise Unreadable("its metadata does not list a class for each probability") from None
        return {label: [None] * len(shares) for label in self.model.classes} | given


def _one_line(error: Exception) -> str:
    return " ".join(str(error).split())
