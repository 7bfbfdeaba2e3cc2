"""Where an ONNX file keeps its stamp, and what of it is code."""

import json

from google.protobuf.message import DecodeError
from onnx import ModelProto, StringStringEntryProto

STAMP = "treegen"  # its key in the metadata


def _parsed(content: bytes) -> ModelProto:
    try:
        return ModelProto.FromString(content)
    except DecodeError:  # the runner says what is wrong with it
        return ModelProto()


def _metadata(document: ModelProto, key: str) -> str:
    return next((entry.value for entry in document.metadata_props if entry.key == key), "")


def with_stamp(content: bytes, stamp: str) -> bytes:
    # Messages that follow one another are read as one.
    entry = StringStringEntryProto(key=STAMP, value=stamp)
    return content + ModelProto(metadata_props=[entry]).SerializeToString()


def stamp_text(content: bytes) -> str:
    return _metadata(_parsed(content), STAMP)


def code(content: bytes) -> str:
    """The graph less its descriptions, and the order of the classes."""
    document = _parsed(content)
    graph = document.graph
    for part in (graph, *graph.input, *graph.output, *graph.node):
        part.ClearField("doc_string")
    for field in "name", "value_info":  # tools add the shapes that they infer
        graph.ClearField(field)
    opsets = sorted((opset.domain, opset.version) for opset in document.opset_import)
    serialised = graph.SerializeToString(deterministic=True).decode("latin-1")
    return json.dumps([opsets, _metadata(document, "classes")]) + serialised


def as_text(content: bytes) -> str:
    return str(_parsed(content).graph)
