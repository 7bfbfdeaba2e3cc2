"""CSV and its kin."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice, pairwise

import numpy as np
import polars as pl

from treegen.base.errors import DataError, LimitError
from treegen.base.wording import counted
from treegen.dataset import Ints
from treegen.tables.files import layout
from treegen.tables.files.header import HEAD_ROWS, Rows, named_columns, numbered_width, read_header
from treegen.tables.files.page import ROW, rows_equal
from treegen.tables.files.quoting import plain, row_ends, split_rows, unquoted, whole_rows
from treegen.tables.matching import fold_name
from treegen.tables.table import Source, Table

SEPARATORS = "\t;,|，"  # where two fit as well, the first is taken: commas also occur in numbers
HEAD_BYTES = 1 << 16
MOST_CELLS_PER_BYTE = 4
PAGE_ROWS = 1 << 18

_DECLARED = re.compile(r'"?sep=(.)"?[,;\t]*\n', re.IGNORECASE)
_FRACTION = re.compile(r"-?(?:0|[1-9]\d*)\.\d+(?:[eE][+-]?\d+)?")
_SPACED_NUMBERS = re.compile(r"(?:^|\s)[-+.\d]+  +[-+.\d]+(?:\s|$)")
_SPACED_CELLS = re.compile(r"\S  +\S")
_MAYBE_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}(?:\.\d{3})?")


def read(blocks: Iterator[bytes], source: Source) -> Iterator[Table]:
    first = next(blocks)
    source.separator = source.options.separator or _separator(_head(first), source)
    blocks = whole_rows(chain([first], blocks), source.separator, source)
    first, separator = next(blocks), plain(source.separator)
    rows, ends = _first_rows(first, separator, source)
    header, start = read_header(rows, source)
    body = rows[start:]
    if _has_unnamed_row_numbers(header, body):
        header = ["", *header]
    if start:
        first = first[ends[start - 1] + 1 :]
    types = _types(header, body, source)
    pages = _pages(chain([first], blocks), types, separator, start + 1, source)
    yield from layout.tables(pages, header, source)


def _has_unnamed_row_numbers(header: Sequence[str], body: Rows) -> bool:
    """R names every column but its row numbers."""
    numbered = (row[0] == str(n) and len(row) > len(header) for n, row in enumerate(body, 1))
    return bool(body) and all(numbered)


def _head(block: bytes) -> str:
    return block[: block.find(b"\n", HEAD_BYTES) + 1 or None].decode()


def _separator(head: str, source: Source) -> str:
    """The character that splits the most rows alike, and into the columns that are wanted."""
    if declared := _DECLARED.match(head):
        return declared[1]
    fits = {mark: _fit(head, mark, source) for mark in SEPARATORS if mark in head}
    best = max(fits, key=fits.__getitem__, default=",")
    named, alike = fits.get(best, (0, 0))
    if not named and named_columns([head.partition("\n")[0].strip('"')], source):
        # One column, in which a comma may be a decimal mark.
        return next((mark for mark in ",;\t|" if mark not in head), "\x1f")
    return " " if _is_spaced(head, best, named, alike, source) else best


def _is_spaced(head: str, rival: str, rival_named: int, rival_alike: float, source: Source) -> bool:
    """Whether spaces part the cells, rather than the best of the other separators."""
    if rival != "\t" and rival_alike > 0.5:
        return False
    lines = [line for line in head.splitlines()[:HEAD_ROWS] if line.strip()]
    has_runs = 2 * sum(bool(_SPACED_CELLS.search(line)) for line in lines) > len(lines)
    if rival_alike and not has_runs:
        return False
    named, alike = _fit(head, " ", source)
    if named < rival_named:
        return False
    if alike == 1:
        return bool(named) or has_runs or numbered_width(source) > 1
    if rival_named:
        return False
    # Numbers in aligned columns leave no doubt, so a row that splits otherwise is named as wrong.
    return 2 * sum(bool(_SPACED_NUMBERS.search(line)) for line in lines) > len(lines)


def _fit(head: str, mark: str, source: Source) -> tuple[int, float]:
    """How many wanted columns a separator finds, and the share of rows that it splits alike."""
    rows = []
    with suppress(csv.Error):  # a quote that this separator leaves open
        for row in islice(split_rows(io.StringIO(head), mark), HEAD_ROWS):
            if any(row):
                rows.append(row)
    widths = Counter(len(row) for row in rows if len(row) > 1)
    if not widths:
        return 0, 0
    source.check_width(min(widths))
    named = max(named_columns(row, source) for row in rows[:20] + [[]] if len(row) != 1)
    return named, widths.most_common(1)[0][1] / len(rows)


def _widths(bare: Ints, ends: Ints, separator: str) -> Ints:
    """How many cells each row has."""
    marks = np.flatnonzero(bare == ord(separator))
    return np.diff(np.searchsorted(marks, ends), prepend=0) + 1


def _first_rows(block: bytes, separator: str, source: Source) -> tuple[Rows, Ints]:
    """The rows among which the header is sought, and where each ends."""
    count = HEAD_ROWS + (source.options.header_row or 0)
    bare = unquoted(block[:HEAD_BYTES])
    if len(row_ends(bare)) < count:
        bare = unquoted(block)
    ends = row_ends(bare)[:count]
    widths = _widths(bare[: ends[-1]], ends, separator)
    source.check_width(int(widths.max()))
    page = _parse(block[: ends[-1] + 1], [pl.String] * int(widths.max()), separator)
    rows = zip(page.iter_rows(), widths.tolist(), strict=True)
    return [[cell or "" for cell in row[:width]] for row, width in rows], ends


def _types(header: Sequence[str], rows: Rows, source: Source) -> list[type[pl.DataType]]:
    """Float64 for the columns whose first rows show plain decimals, which saves reading twice."""
    options = source.options
    types: list[type[pl.DataType]] = [pl.String] * len(header)
    if source.streaming or source.as_typed:
        return types
    if options.types or options.missing or options.decimal == ",":
        return types
    for place, name in enumerate(header):
        cells = [row[place] for row in rows[:20] if place < len(row) and row[place]]
        fractions = [cell for cell in cells if not cell.lstrip("-").isdecimal()]
        plainly = (
            all(map(_FRACTION.fullmatch, fractions)) and fold_name(name) not in source.verbatim
        )
        if plainly and not all(map(_MAYBE_THOUSANDS.fullmatch, fractions)):
            types[place] = pl.Float64
    return types


def _parse(block: bytes, types: Sequence[type[pl.DataType]], separator: str) -> pl.DataFrame:
    schema = {f"c{place}": kind for place, kind in enumerate(types)}
    # A header of its own fixes the width, and keeps Polars from taking the text for a zlib stream.
    header = separator.join(f'"{name}"' for name in schema).encode() + b"\n"
    return pl.read_csv(
        header + block,
        schema=schema,
        separator=separator,
        truncate_ragged_lines=True,
    )


def _pages(
    blocks: Iterator[bytes],
    types: list[type[pl.DataType]],
    separator: str,
    first_row: int,
    source: Source,
) -> Iterator[pl.DataFrame]:
    width, mark = len(types), ord(separator)
    for block in blocks:
        bare = unquoted(block)
        ends = row_ends(bare)
        if len(ends) * width > MOST_CELLS_PER_BYTE * len(block) + (20 << 20):
            raise LimitError(
                f"Most rows of {source.name} have far fewer cells than its {width:,} columns. "
                "Check its header and its separator."
            )
        source.check_size(first_row + len(ends), width)
        if len(ends) > PAGE_ROWS:  # short rows take far more memory than their text does
            cuts = [0, *(ends[PAGE_ROWS - 1 : -1 : PAGE_ROWS] + 1), len(block)]
            pieces = (block[start:stop] for start, stop in pairwise(cuts))
            yield from _pages(pieces, types, separator, first_row, source)
            first_row += len(ends)
            continue
        try:
            page = _parse(block, types, separator)
        except pl.exceptions.ComputeError:  # not every cell is a plain number after all
            types = [pl.String] * width
            page = _parse(block, types, separator)
        page = page.with_columns(pl.Series(ROW, np.arange(first_row, first_row + len(ends))))
        # With the right number of separators in all, a row too long means another too short.
        even = np.count_nonzero(bare == mark) == len(ends) * (width - 1)
        if not even or page.to_series(width - 1).has_nulls():
            page = _evened(page, block, ends, _widths(bare, ends, separator), separator, source)
        first_row += len(ends)
        yield page


def _evened(
    page: pl.DataFrame, block: bytes, ends: Ints, widths: Ints, separator: str, source: Source
) -> pl.DataFrame:
    """Without empty lines. A row with too many cells is refused, and one with too few is noted."""
    width, numbers = page.width - 1, page[ROW].to_numpy()
    starts = np.append(0, ends[:-1] + 1)
    padding = f"{separator} ".encode()
    for at in np.flatnonzero(widths > width):
        row = block[starts[at] : ends[at]]
        if row[len(row.rstrip(padding)) :].count(padding[:1]) < widths[at] - width:
            raise DataError(
                f"{source.row(numbers[at])} has {widths[at]} cells, but there "
                f"{'is' if width == 1 else 'are'} {counted(width, 'column')}. Put quotes around "
                f"any cell with {source.separator!r} in it, or pass --separator or --header-row."
            )
    if width == 1:  # an empty line is a gap
        return page
    empty = rows_equal(page, [""] * width) & (widths == 1)
    heading = "Read the cells that short rows lack as missing"
    for number in numbers[(widths < width) & (widths > 1)][:1000]:
        source.notes.name(heading, f"row {number} of the file")
    return page.filter(~empty) if empty.any() else page
