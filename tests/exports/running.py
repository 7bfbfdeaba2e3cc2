"""Exporting a model in every form that can be run, and running them."""

from dataclasses import replace
from types import SimpleNamespace

import treegen
from treegen.model.decision import Decision
from treegen.roundtrip.exports import Export
from treegen.roundtrip.verification import read_cells, run_exports

FORMS = {
    "flat rules": ("rules", {}),
    "nested rules": ("rules", {"layout": "nested"}),
    "flat json": ("json", {}),
    "nested json": ("json", {"layout": "nested"}),
    "python": ("python", {}),
    "python with reasons": ("python", {"reasons": 3}),
    "dot": ("dot", {}),
}
WITH_SQL = FORMS | {"sql": ("sql", {"table": "t"})}


def exported(model, form):
    to, options = WITH_SQL[form]
    return Export(form, to, treegen.export(model, to, **options))


def assert_agree(model, forms=FORMS, data=None, **limits):
    real = None if data is None else read_cells(model, data)
    verification = run_exports(model, [exported(model, form) for form in forms], real, **limits)
    assert verification.ok, str(verification)
    assert all(check.rows and "prediction" in check.outputs for check in verification.checks)
    return verification


def module_of(model, **options):
    names = {"__name__": "scoring"}
    exec(treegen.export(model, "python", **options), names)
    return SimpleNamespace(**names)


def fit_fully(columns, algorithm="cart", **options):
    """The last column is the target. Nothing is pruned, and a leaf may hold one row."""
    return treegen.fit(
        columns, [*columns][-1], algorithm, prune="none", min_samples_leaf=1, **options
    )


def decided(model):
    """The model under each kind of decision."""
    places = range(len(model.classes))
    decisions = [Decision(costs=(1.0, 7.5, 0.4)[: len(places)])]
    if model.ensemble is None or model.ensemble.link != "softmax":
        decisions += [Decision(place, threshold) for place in places for threshold in (0.2, 0.6)]
    return [replace(model, decision=decision) for decision in decisions]
