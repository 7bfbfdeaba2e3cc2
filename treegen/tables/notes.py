"""What the reader left out or changed, gathered over columns and over batches of rows."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import SupportsInt

from treegen.base.wording import counted

MOST_SHOWN = 8


def quoted(value: object) -> str:
    """A user's text in quotes, cut short enough for a one-line message."""
    text = str(value)
    return repr(text if len(text) <= 60 else f"{text[:57]}...")


def listed(items: Iterable[str]) -> str:
    items = list(items)
    rest = len(items) - MOST_SHOWN
    return ", ".join(items[:MOST_SHOWN]) + (f" and {rest:,} more" if rest > 0 else "")


class Advised(str):
    """A message that ends in advice for whoever runs treegen. A report's reader gets the `fact`."""

    fact: str

    def __new__(cls, fact: str, advice: str = "") -> "Advised":
        message = super().__new__(cls, f"{fact} {advice}".rstrip())
        message.fact = fact
        return message


def without_advice(message: str) -> str:
    return message.fact if isinstance(message, Advised) else message


class Notes:
    """Sentences, each said once. Items under one heading share a sentence."""

    def __init__(self) -> None:
        self._items: dict[str, Counter[str]] = {}

    def say(self, sentence: str) -> None:
        self._items.setdefault(sentence, Counter())

    def name(self, heading: str, item: str) -> None:
        self._items.setdefault(heading, Counter())[item] += 0

    def tally(self, heading: str, column: str, rows: SupportsInt) -> None:
        if rows:
            self._items.setdefault(heading, Counter())[quoted(column)] += int(rows)

    def forget(self, column: str) -> None:
        for heading, items in list(self._items.items()):
            for item in [item for item in items if item.startswith(quoted(column))]:
                del items[item]
                if not items:
                    del self._items[heading]

    def __iter__(self) -> Iterator[str]:
        for heading, items in self._items.items():
            shown = (f"{item} ({counted(n, 'row')})" if n else item for item, n in items.items())
            yield f"{heading}: {listed(shown)}." if items else heading
