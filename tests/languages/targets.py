"""The formats that take typed rows, and how the tests run them."""

import os
from dataclasses import replace

import pytest

import treegen
from treegen.exporters.formats import FORMATS, imported
from treegen.reading import Form, Reading
from treegen.roundtrip.exports import Export
from treegen.roundtrip.verification import run_exports

# A format joins these tests by having a runner and the syntax of braces.
TARGETS = [name for name, own in FORMATS.items() if own.runner and own.syntax == "braces"]


def runner_of(to):
    return imported("treegen.roundtrip.runners", FORMATS[to].runner)


def require(to):
    if absent := runner_of(to).lacking():
        stop = pytest.fail if os.environ.get("TREEGEN_REQUIRE_ENGINES") == "1" else pytest.skip
        stop(f"{to} needs {' and '.join(absent)}")


def checked(model, to, text=None, most_probes=3000):
    """The round trip of one export, on probe rows."""
    export = Export(to, to, text or treegen.export(model, to))
    return run_exports(model, [export], None, most_probes=most_probes)


def assert_agrees(model, to, text=None, most_probes=3000):
    verification = checked(model, to, text, most_probes)
    assert verification.ok, str(verification)
    assert verification.checks[0].rows == verification.probe_rows > 0


def with_marks(model):
    """One of the random models, as if its table had had marks, percentages and odd spellings."""
    percent = Reading(largest_fraction=1.0, forms=(Form(after="%", percent=True),))
    features = []
    for place, feature in enumerate(model.features):
        if feature.holds_text:
            first = feature.categories[0]
            reading = Reading(("?", "-999"), spellings=((f" {first}  ", first),))
        elif feature.kind == "date":
            reading = Reading(("1900-01-01",), (-25567.0,))
        elif feature.kind == "boolean":
            reading = Reading(("unknown",))
        else:
            reading = percent if place == 1 else Reading(("-999", "99"), (-999.0, 99.0))
        features.append(replace(feature, reading=reading))
    return replace(model, features=tuple(features))
