"""Rows that a model did not learn from, with their answers if they have them."""

from dataclasses import replace
from typing import Any, NamedTuple

from treegen.base.errors import DataError, OptionError
from treegen.base.options import share_out
from treegen.dataset import Dataset, Floats
from treegen.model.model import Model
from treegen.schema import Target
from treegen.tables.labels import sampled
from treegen.tables.marks import present_values
from treegen.tables.notes import Advised, listed
from treegen.tables.options import ReadOptions
from treegen.tables.scoring import encode_table, read_labelled, source_for
from treegen.tables.sources import open_source
from treegen.tables.table import Table

NOT_FRESH = "These are the rows that the model learned from, so their figures flatter it."


class FreshRows(NamedTuple):
    values: Floats
    labelled: Dataset | None  # those of the rows that have an answer, if any has
    notes: tuple[str, ...]
    table: Table | None = None  # the cells that they were read from


def read_fresh(
    model: Model, data: Any, options: dict[str, Any], as_typed: bool = False
) -> FreshRows | None:
    """The rows of a table or a database, if either is given.

    `options` are those of reading, and `target` for answers that are not under the model's name.
    `as_typed` keeps a text file's cells as they were written, for exports to be run on.
    """
    if data is None and not options:
        return None
    answers = options.get("target")
    (reading,) = share_out({k: v for k, v in options.items() if k != "target"}, ReadOptions)
    if data is None and reading.db is None:
        raise OptionError(f"{next(iter(options))} is for reading a table. Give data too.")
    features, used, target = model.features, model.used, model.target
    if isinstance(data, Dataset):
        labelled = read_answered(model, data, reading, answers)
        return _some(FreshRows(labelled.values, labelled, labelled.notes))
    source = source_for(features, used, reading, target)
    source.as_typed = as_typed
    table = open_source(data, source)
    if answers is None and not _has_answers(table, target):
        values = encode_table(sampled(table), features, used, spare=True)
        unlabelled = Advised(
            f"No column {target.name!r} holds answers, so these rows show drift, not quality.",
            "Give target if the answers have another name.",
        )
        return _some(FreshRows(values, None, (*table.source.notes, unlabelled), table))
    labelled = read_answered(model, table, reading, answers)
    # Rows with an answer are seldom a fair sample: only loans that were granted get one.
    partly = len(labelled) < len(table) and reading.sample is None
    values = encode_table(table, features, used, spare=True) if partly else labelled.values
    return FreshRows(values, labelled, labelled.notes, table)


def read_answered(model: Model, data: Any, reading: ReadOptions, answers: Any) -> Dataset:
    """Labelled rows, with a note if they are not fresh at all."""
    rows = read_labelled(data, model.features, model.used, model.target, reading, answers)
    if model.classes and (rows.answers < 0).all():
        raise DataError(
            "None of the answers is a label of the model. Name the right column as target. "
            f"The model has {listed(map(repr, model.classes))}."
        )
    if len(rows) == model.provenance.rows and rows.fingerprint() == model.provenance.data_hash:
        return replace(rows, notes=(*rows.notes, NOT_FRESH))
    return rows


def _has_answers(table: Table, target: Target) -> bool:
    name = table.find(target.name)
    marks = target.reading.missing if target.reading else ()
    return name is not None and len(present_values(table, name, marks).coded().levels) > 0


def _some(fresh: FreshRows) -> FreshRows:
    if not len(fresh.values):
        raise DataError("The table has no rows to test the model on. Give one that has.")
    return fresh
