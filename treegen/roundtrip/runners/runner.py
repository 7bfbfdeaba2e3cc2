"""What the round trip asks of the runner of any format."""

from collections.abc import Iterator, Sequence
from typing import Any, ClassVar, NamedTuple

from treegen.model.model import Model
from treegen.roundtrip.answers import Answers
from treegen.roundtrip.batches import Batch
from treegen.roundtrip.exports import Export
from treegen.tables.options import DEFAULTS, ReadOptions


class Unreadable(Exception):
    """The export cannot be run, or lacks an output. The message is a clause that says why."""


class Place(NamedTuple):
    """Where SQL runs, if not on this machine."""

    db: str | None = None
    table: str | None = None  # whose own rows it runs on too
    most_rows: int | None = None  # of that table
    reading: ReadOptions = DEFAULTS


class Runner:
    """It raises Unreadable if the fault is the export's, and UnsupportedError if a tool is absent.

    The model serves only to name columns, outputs and labels.
    """

    # Whether the export could use a column that a row need not have, and so fail no query.
    takes_any_column: ClassVar[bool] = False
    # Whether it reads numbers and dates from text itself, and so must tell gaps from other words.
    reads_text: ClassVar[bool] = False

    def __init__(self, export: Export, model: Model, place: Place) -> None:
        self.export, self.model, self.place = export, model, place
        self.remarks: list[str] = []  # what was run and how, to stand beside the tick

    @staticmethod
    def written_with(export: Export) -> dict[str, Any]:
        """The options that give a fresh export most like this one."""
        return {}

    def affordable(self, batches: Sequence[Batch]) -> Sequence[Batch]:
        """The rows to run. A slow runner takes fewer, and remarks on it."""
        return batches

    def prepare(self, batches: Sequence[Batch]) -> None:
        """Learn of all the rows to come, to start any work that can go on meanwhile."""

    def run(self, batch: Batch) -> Answers:
        raise NotImplementedError

    def answers_wrongly(self, unreadable: Batch) -> bool:
        """Whether it answers for rows that it should refuse. Only asked if it `reads_text`."""
        raise NotImplementedError

    def run_otherwise(self) -> Iterator[tuple[Batch, Answers]]:
        """Other ways in which users run the export: as a script, or on a table where it lies."""
        yield from ()

    def close(self) -> None:
        """Release whatever it holds."""

    def remark(self, words: str) -> None:
        if words not in self.remarks:
            self.remarks.append(words)
