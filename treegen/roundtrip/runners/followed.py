"""Running an export that people follow by eye: its text is read as a program, to the letter."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np

from treegen.dataset import Floats
from treegen.model.model import Model
from treegen.reading import GAP_WORDS, PLAIN
from treegen.roundtrip.answers import Answers
from treegen.roundtrip.batches import Batch
from treegen.roundtrip.exports import Export
from treegen.roundtrip.rows import spelt_out
from treegen.roundtrip.runners.program import Numbers, Program, Words
from treegen.roundtrip.runners.runner import Place, Runner, Unreadable
from treegen.rulebook.grammar import Garbled, Stated, text_of
from treegen.schema import UNSEEN, Feature
from treegen.tables.options import ReadOptions
from treegen.tables.scoring import encode_table
from treegen.tables.sources import open_table
from treegen.words.expectations import examples


class FollowedRunner(Runner):
    def __init__(self, export: Export, model: Model, place: Place) -> None:
        super().__init__(export, model, place)
        with _reading():
            self.program = self.read(export.text)

    def read(self, text: str) -> Program:
        raise NotImplementedError

    def known(self, program: Program, text: str) -> Mapping[str, tuple[Any, ...]]:
        """The categories that are not "unseen". Some files of treegen 0.1.0 do not list them."""
        if program.known or self.export.stamp or not re.search(r"(?:or|is|,|=) unseen\b", text):
            return program.known
        self.remark('with "unseen" as the model knows it')
        return {feature.name: feature.categories for feature in self.model.features}

    def require_target(self, word: str) -> None:
        if text_of(word) != self.model.target.name:
            raise Unreadable(f"it predicts {word}, which the model does not")

    def run(self, batch: Batch) -> Answers:
        table = _Columns(self.model, batch, self.program)
        with _reading():
            return self.program.run(table, len(batch))


class _Columns(dict[str, Numbers | Words]):
    """A batch's columns, each read when it is first tested, and as the export says to read it."""

    def __init__(self, model: Model, batch: Batch, program: Program) -> None:
        self._places = {feature.name: place for place, feature in enumerate(model.features)}
        self._model, self._batch, self._program = model, batch, program

    def __missing__(self, name: str) -> Numbers | Words:
        if name not in self._places:
            raise Unreadable(f"it tests {name!r}, which the model does not")
        place = self._places[name]
        feature, held = self._model.features[place], self._batch.values[:, place]
        stated = self._program.readings.get(name, Stated())
        is_plain = stated == Stated() and (feature.reading or PLAIN) == PLAIN
        if name in self._batch.cells and not (is_plain and place in self._model.used):
            held = self._as_stated(feature, stated)
        return self.setdefault(name, self._column(feature, held))

    def _as_stated(self, feature: Feature, stated: Stated) -> Floats:
        if stated.examples != examples(feature):
            raise Unreadable(
                f"it does not say how {feature.name!r} is written: {examples(feature)}"
            )
        reading, options = feature.reading or PLAIN, ReadOptions()
        if feature.holds_text:
            reading = replace(reading, missing=stated.missing, spellings=stated.spellings)
        else:
            words = tuple(mark for mark in reading.missing if mark.lower() in GAP_WORDS)
            reading = replace(reading, missing=words, missing_values=())
            options = ReadOptions(missing=stated.missing)
        cells = open_table({feature.name: self._batch.cells[feature.name]}, options)
        return encode_table(cells, [replace(feature, reading=reading)], [0])[:, 0]

    def _column(self, feature: Feature, held: Floats) -> Numbers | Words:
        if feature.kind == "boolean":
            return Words([False, True, None], np.nan_to_num(held, nan=2).astype(np.intp))
        if feature.ordered:
            return Numbers(held)
        if feature.name not in self._batch.cells:
            return Words(*spelt_out(feature, held))
        # An unseen value keeps its own text, which an edited rule may name.
        unseen = np.flatnonzero(held == UNSEEN)
        strangers = self._batch.cells[feature.name].gather(unseen).to_list()
        vocabulary = [*dict.fromkeys([*feature.categories, *strangers]), None]
        known = {value: place for place, value in enumerate(vocabulary)}
        places = np.nan_to_num(held, nan=len(vocabulary) - 1).astype(np.intp)
        places[unseen] = [known[stranger] for stranger in strangers]
        return Words(vocabulary, places)


@contextmanager
def _reading() -> Iterator[None]:
    """Text that was cut short or garbled trips a reader in all manner of ways."""
    try:
        yield
    except Garbled as fault:
        raise Unreadable(str(fault)) from None
    except (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RecursionError):
        raise Unreadable("it is damaged, or is not an export in this format") from None
