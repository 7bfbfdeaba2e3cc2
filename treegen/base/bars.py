"""Progress bars. Rich is slow to import, so this is loaded only once work has proved long."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn

# A terminal has room for one live display, so nested work and other threads share it.
_display = Progress(
    TextColumn("{task.description}", markup=False),
    BarColumn(),
    # Rich's own estimate needs two steps within 30 seconds, so it is blank when they are slow.
    TextColumn("{task.fields[how_far]}"),
    console=Console(stderr=True),
    transient=True,
    redirect_stdout=False,  # it holds the results
)
_lock = threading.Lock()


@contextmanager
def bar(doing: str, total: float | None) -> Iterator[Callable[[float, str], None]]:
    """Draw a bar for the length of the block, which gets the function that moves it."""
    with _lock:
        task = _display.add_task(doing, total=total, how_far="")
        _display.start()
    try:
        yield lambda amount, how_far: _display.update(task, completed=amount, how_far=how_far)
    finally:
        with _lock:
            _display.remove_task(task)
            if not _display.tasks:
                _display.stop()
