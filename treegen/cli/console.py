"""Standard output, whatever it can encode and whoever stops reading it."""

import codecs
import io
import os
import sys
from collections.abc import Callable
from functools import wraps
from typing import Any

import typer

PIPE_CLOSED = 141  # as a shell reports it; Typer's own 1 would claim a disagreement
_STAND_INS = {"≤": "<=", "✓": "+", "✗": "x", "…": "...", "±": "+/-", "²": "2"}
_STAND_INS |= dict(zip("├└│─█", "|`|-#", strict=True))


def tolerate_any_encoding() -> None:
    """Windows gives redirected output a code page that lacks most signs and scripts."""
    codecs.register_error("treegen", _stand_in)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="treegen")


def _stand_in(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    sign = error.object[error.start]
    return _STAND_INS.get(sign) or ascii(sign)[1:-1], error.start + 1


def ending_quietly(command: Callable[..., None]) -> Callable[..., None]:
    """The command, which stops without a word if its reader does, as `head` will."""

    @wraps(command)
    def run(**options: Any) -> None:
        try:
            try:
                command(**options)
            finally:
                sys.stdout.flush()
        except BrokenPipeError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            raise typer.Exit(PIPE_CLOSED) from None

    return run


def write_output(output: os.PathLike[str] | str | None, content: str | bytes) -> None:
    """Write a file or, for None or `-`, standard output: as UTF-8, whatever the locale."""
    from treegen.base.files import write_file

    if not is_standard(output):
        write_file(str(output), content)
        return
    text = content if isinstance(content, bytes) else content.removesuffix("\n").encode() + b"\n"
    sys.stdout.buffer.write(text)


def is_standard(output: os.PathLike[str] | str | None) -> bool:
    return output is None or str(output) == "-"
