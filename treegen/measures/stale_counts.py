"""Whether a model's counts are still those of its training table, as an edit by hand may undo."""

from contextlib import suppress

import numpy as np

from treegen.base.errors import DataError
from treegen.base.progress import warn
from treegen.base.wording import counted
from treegen.dataset import Dataset
from treegen.model.model import Model
from treegen.tables import read_labelled
from treegen.tables.notes import Advised
from treegen.tables.table import Table
from treegen.words import phrasing

MOST_NAMED = 20


def warn_of_stale_counts(model: Model, table: Table) -> None:
    """For a table that may lack the answers, or be any other than that of training."""
    if (
        model.ensemble
        or not model.provenance.data_hash
        or len(table) < (model.provenance.rows or 0)
    ):
        return
    with suppress(DataError):
        rows = read_labelled(table, model.features, model.used, model.target)
        if warning := stale_counts(model, rows):
            warn(warning)


def stale_counts(model: Model, rows: Dataset) -> str | None:
    """A warning, if these are the training rows and a lone tree's or list's counts are not theirs.

    `rows` must hold every feature, as the table is known by its hash.
    """
    origin, tree = model.provenance, model.trees[0]
    if model.ensemble or len(rows) != origin.rows or rows.fingerprint() != origin.data_hash:
        return None
    if origin.options.get("prune") == "rep" and tree.rows[0] < len(rows):
        return None  # some rows were held out, and the model does not say which
    leaves = tree.leaves
    rules = np.searchsorted(leaves, model.router.leaves(rows.values)[0])
    found, stated = np.bincount(rules, minlength=len(leaves)), tree.rows[leaves]
    is_stale = found != stated
    if model.classes and _counts_are_rows(model):
        width = len(model.classes)
        cells = np.bincount(rules * width + rows.answers, minlength=len(leaves) * width)
        differs = ~np.isclose(cells.reshape(-1, width), tree.evidence[leaves]).all(axis=1)
        is_stale |= differs & (stated > 0)
    if not is_stale.any():
        return None
    numbers = (np.flatnonzero(is_stale) + 1).tolist()
    more = f" and {len(numbers) - MOST_NAMED:,} more" if len(numbers) > MOST_NAMED else ""
    first = numbers[0] - 1
    sizes = f"it states {counted(int(stated[first]), 'row')}, and decides {found[first]:,}"
    fault = sizes if found[first] != stated[first] else "its rows have other classes than it states"
    return Advised(
        f"The model's counts are stale in {phrasing.rule_runs(numbers[:MOST_NAMED])}{more}. "
        f"Take rule {numbers[0]} on the training table: {fault}.",
        "If the model file was edited, export its rules and import them, which counts them afresh.",
    )


def _counts_are_rows(model: Model) -> bool:
    """Not so where rows had weights, or C4.5 shared a row with a gap between branches."""
    tree, origin = model.trees[0], model.provenance
    is_shared = origin.algorithm == "c45" and any(feature.n_missing for feature in model.features)
    return not (is_shared or model.holds_class_weights) and bool((tree.weight == tree.rows).all())
