"""ONNX: a graph that reads the columns, routes them with `TreeEnsemble`, adds up and decides."""

from importlib.util import find_spec

from treegen.base.errors import UnsupportedError

if find_spec("onnx") is None:
    raise UnsupportedError("ONNX files need the package onnx. Install treegen[onnx].")
