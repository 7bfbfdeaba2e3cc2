"""Notes and progress, on standard error."""

import sys
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")

QUIET_SECONDS = 2.0  # work that ends sooner needs no progress line


def printable(text: str) -> str:
    """Text with control characters spelt out, so that data cannot drive a terminal."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def note(message: str) -> None:
    print(printable(message), file=sys.stderr, flush=True)


def track(steps: Iterable[T], doing: str, total: int | None = None) -> Iterator[T]:
    """Pass `steps` through, counting them off once the work has proved long."""
    live = sys.stderr is not None and sys.stderr.isatty()
    due = time.monotonic() + QUIET_SECONDS
    drawn = False
    try:
        for done, step in enumerate(steps, 1):
            yield step
            if time.monotonic() >= due and done != total:
                line = f"{doing}: {done:,}" + (f" of {total:,}" if total else "")
                print(f"\r{line}" if live else line, end="" if live else "\n", file=sys.stderr)
                due = time.monotonic() + (0.2 if live else 10.0)
                drawn = live
    finally:
        if drawn:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)
