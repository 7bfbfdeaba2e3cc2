"""Opening a file, and telling its format from its first bytes."""

import gzip
import io
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from typing import BinaryIO

import polars as pl

from treegen.base.errors import DataError, suggest
from treegen.base.limits import MAX_UNPACKING_RATIO
from treegen.tables.files import delimited, typed_files
from treegen.tables.files.text import BLOCK_BYTES, as_utf8
from treegen.tables.table import Source, Table

_FAILURES = (OSError, EOFError, zlib.error, pl.exceptions.PolarsError, pl.exceptions.PanicException)
_GZIP = b"\x1f\x8b"
# How the files of treegen, LightGBM (two kinds) and XGBoost start, spaces aside.
_MODELS = (
    b'{"format":"treegen","format_version"',
    b"treeversion=v",
    b'{"name":"tree","version":"v',
    b'{"learner":{"attributes"',
)
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read_file(path: str, source: Source) -> Iterator[Table]:
    """The file as one table, or in batches if the source is streaming."""
    source.name = "standard input" if path == "-" else path
    source.is_file = True
    try:
        with ExitStack() as stack:
            file = sys.stdin.buffer if path == "-" else stack.enter_context(_open(path))
            yield from _read(file, source)
    except _FAILURES as error:
        reason = getattr(error, "strerror", None) or str(error).strip().partition("\n")[0]
        raise DataError(
            f"Cannot read {source.name}: {reason[:200].rstrip('.')}. "
            "Check the path, and that the file is a whole table."
        ) from None


def _open(path: str) -> BinaryIO:
    try:
        return Path(path).expanduser().open("rb")
    except FileNotFoundError:
        beside = [str(other) for other in Path(path).parent.glob("*.*")]
        hint = suggest(path, beside)
        hint = hint if hint.startswith("Did") else "Check the path."
        raise DataError(f"There is no file {path}. {hint}") from None
    except (ValueError, RuntimeError):  # a NUL in the path, or the home of an unknown user
        raise DataError(f"There is no file {path!r}. Check the path.") from None


def _read(file: BinaryIO, source: Source) -> Iterator[Table]:
    start = file.read(4)
    if start == b"PAR1":
        yield from typed_files.read_parquet(_rewound(file, start), source)
        return
    source.is_typed = True
    source.has_header = source.options.header_row != 0
    if start in _WORKBOOKS:
        from treegen.tables.files.workbook import read_workbook

        yield read_workbook(start + file.read(), source)
        return
    if start.startswith(_GZIP):
        raw = _unpacked(_Resumed(start, file), source)
    else:
        raw = chain([start + file.read(BLOCK_BYTES)], iter(lambda: file.read(BLOCK_BYTES), b""))
    blocks = as_utf8(raw, source)
    first = next(blocks, b"")
    if not first.strip():
        raise DataError(f"There is nothing in {source.name}. Give a table with a header and rows.")
    opening, blocks = b"".join(first[:200].split()), chain([first], blocks)
    if opening.startswith(_MODELS):
        raise DataError(
            f"{source.name} is a model, not a table. Give a table in its place. "
            "In Python, treegen.load and treegen.import_model open models."
        )
    if opening.startswith((b'{"', b'[{"', b"{}")):
        source.has_header = False
        yield from typed_files.read_json(blocks, source)
    else:
        yield from delimited.read(blocks, source)


def _rewound(file: BinaryIO, start: bytes) -> BinaryIO:
    if not file.seekable():
        return io.BytesIO(start + file.read())
    file.seek(0)
    return file


class _Resumed(io.RawIOBase):
    """A stream whose first bytes were already taken, with a count of the bytes read."""

    def __init__(self, start: bytes, file: BinaryIO) -> None:
        self._start, self._file, self.count = start, file, 0

    def read(self, size: int = -1) -> bytes:
        size = len(self._start) + BLOCK_BYTES if size < 0 else size
        taken, self._start = self._start[:size], self._start[size:]
        taken += self._file.read(size - len(taken))
        self.count += len(taken)
        return taken


def _unpacked(packed: _Resumed, source: Source) -> Iterator[bytes]:
    size, held = 0, []
    with gzip.GzipFile(fileobj=packed, mode="rb") as file:
        while block := file.read(BLOCK_BYTES):
            size += len(block)
            held.append(block)
            if not source.streaming:  # a stream holds one block at a time, however many follow
                source.check_unpacking(packed.count, size)
            # Blocks that may yet be refused wait, because parsed they take far more room.
            if source.streaming or size <= MAX_UNPACKING_RATIO * packed.count:
                yield from held
                held.clear()
    yield from held
