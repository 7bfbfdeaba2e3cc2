"""A graph under construction, in which each value is known by its name."""

from collections.abc import Iterable
from itertools import count
from typing import Any

import numpy as np
from onnx import NodeProto, TensorProto, helper

ML = "ai.onnx.ml"
OPSETS = {"": 21, ML: 5}
IR_VERSION = 10  # the first that has these
DOUBLE, INT64, STRING = TensorProto.DOUBLE, TensorProto.INT64, TensorProto.STRING
_ML_OPERATORS = ("LabelEncoder", "TreeEnsemble")


def tensor(values: Any, kind: int = DOUBLE, name: str = "") -> TensorProto:
    if kind == STRING:  # NumPy's strings would lose trailing NULs
        texts = [text.encode() for text in values]
        return TensorProto(name=name, data_type=STRING, dims=[len(texts)], string_data=texts)
    array = np.asarray(values, helper.tensor_dtype_to_np_dtype(kind))
    return helper.make_tensor(name, kind, array.shape, array.ravel())


class Graph:
    def __init__(self, reserved: Iterable[str]) -> None:
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []
        names, taken = (f"v{number}" for number in count()), set(reserved)
        self._names = (name for name in names if name not in taken)

    def constant(self, values: Any, kind: int = DOUBLE) -> str:
        self.constants.append(tensor(values, kind, next(self._names)))
        return self.constants[-1].name

    def apply(self, operator: str, *inputs: str, output: str = "", **attributes: Any) -> str:
        output = output or next(self._names)
        domain = ML if operator in _ML_OPERATORS else None
        self.nodes.append(helper.make_node(operator, inputs, [output], domain=domain, **attributes))
        return output

    def split(self, table: str, parts: int) -> list[str]:
        """Runs of its columns, all of one width."""
        outputs = [next(self._names) for _ in range(parts)]
        self.nodes.append(helper.make_node("Split", [table], outputs, axis=1, num_outputs=parts))
        return outputs

    def joined(self, tables: list[str]) -> str:
        return self.apply("Concat", *tables, axis=1) if len(tables) > 1 else tables[0]

    def column(self, table: str, place: int) -> str:
        return self.apply("Gather", table, self.constant(place, INT64), axis=1)
