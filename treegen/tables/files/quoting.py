"""Rows of delimited text. Polars needs quotes to be regular, and typed files' often are not."""

import csv
import io
from collections.abc import Iterator
from itertools import chain

import numpy as np

from treegen.base.errors import DataError
from treegen.dataset import Ints
from treegen.tables.files.text import BLOCK_BYTES, check_row_size
from treegen.tables.table import Source

QUOTE, LINE_FEED = b'"\n'


def split_rows(lines: Iterator[str], separator: str) -> Iterator[list[str]]:
    """Rows as a spreadsheet would split them: a quote within a cell, as in 5", is just a quote."""
    if separator == " ":
        lines = map(_with_spaces, lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _with_spaces(line: str) -> str:
    """Where spaces part the cells, a tab does too, and those that end a line part nothing."""
    return line.replace("\t", " ").rstrip(" \n") + "\n"


def whole_rows(blocks: Iterator[bytes], separator: str, source: Source) -> Iterator[bytes]:
    """Blocks of whole rows, with regular quotes, and with `plain(separator)` between cells."""
    rest, rows_before = b"", 0
    for block in blocks:
        block = rest + block
        cells = np.frombuffer(block, np.uint8)
        quotes = np.flatnonzero(cells == QUOTE) if b'"' in block else np.empty(0, np.intp)
        if plain(separator) != separator or not _are_regular(cells, quotes, ord(separator)):
            yield from _requoted(chain([block], blocks), separator, rows_before, source)
            return
        end = len(block)
        if len(quotes) % 2:  # the block ends within a cell
            end = int(row_ends(unquoted(block)).max(initial=-1)) + 1
        rest = block[end:]
        check_row_size(len(rest), source)
        if end:
            rows_before += int(np.count_nonzero(cells[:end] == LINE_FEED))
            yield block[:end]
    if rest:
        raise _open_quote(rows_before + 1, source)


def plain(separator: str) -> str:
    """The separator that Polars is given."""
    return separator if separator.isascii() and separator != " " else ","


def unquoted(block: bytes) -> Ints:
    """The bytes, with zero for those within quotes."""
    cells = np.frombuffer(block, np.uint8)
    return cells * ~np.logical_xor.accumulate(cells == QUOTE) if b'"' in block else cells


def row_ends(bare: Ints) -> Ints:
    """Where each row ends, in `unquoted` bytes."""
    return np.flatnonzero(bare == LINE_FEED)


def _are_regular(cells: Ints, quotes: Ints, separator: int) -> bool:
    """Whether each quote opens a cell, closes one, or is doubled."""
    # Before the block's first byte comes its last, which is a line feed.
    beside = np.concatenate([cells[quotes[0::2] - 1], cells[quotes[1::2] + 1]])
    return bool(((beside == separator) | (beside == LINE_FEED) | (beside == QUOTE)).all())


def _requoted(
    blocks: Iterator[bytes], separator: str, rows_before: int, source: Source
) -> Iterator[bytes]:
    taken: list[str] = []  # the lines of the current row

    def lines() -> Iterator[str]:
        for block in blocks:
            for line in io.StringIO(block.decode()):
                taken.append(line)
                yield line

    text = io.StringIO()
    writer = csv.writer(text, delimiter=plain(separator), lineterminator="\n")
    number = rows_before
    try:
        for number, row in enumerate(split_rows(lines(), separator), rows_before + 1):
            if any("\n" in cell for cell in row) and not _is_well_quoted(taken, separator):
                raise _open_quote(number, source)
            taken.clear()
            writer.writerow(row)
            if text.tell() >= BLOCK_BYTES:
                yield text.getvalue().encode()
                text.seek(text.truncate(0))
    except csv.Error:
        raise _open_quote(number + 1, source) from None
    if text.tell():
        yield text.getvalue().encode()


def _is_well_quoted(lines: list[str], separator: str) -> bool:
    """Whether a row of several lines is meant so, and not rows that an open quote ran together."""
    try:
        return bool(
            list(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True))
        )
    except csv.Error:
        return False


def _open_quote(row: int, source: Source) -> DataError:
    return DataError(f"{source.row(row)} opens a quote that is not closed. Correct it.")
