"""A text file's bytes as blocks of whole lines in UTF-8."""

import codecs
import io
from collections.abc import Iterator
from itertools import chain

import chardet

from treegen.errors import DataError, LimitError, OptionError
from treegen.limits import MAX_ROW_BYTES
from treegen.tables.table import Source

BLOCK_BYTES = 8 << 20

# Those that spreadsheets and databases write. Among all that chardet knows, a table with a few
# accents is too often taken for a rare one.
_USUAL = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "cp1251", "gb18030", "big5hkscs", "cp932", "cp949"),
)


def as_utf8(raw: Iterator[bytes], source: Source) -> Iterator[bytes]:
    """Blocks that each end with a line feed, whatever the file's encoding and line ends."""
    first = next(raw, b"")
    encoding = source.options.encoding or _encoding_of(first, source)
    try:
        "".encode(encoding)  # refuses codecs that are not for text, too
    except LookupError:
        raise OptionError(f"Unknown encoding {encoding!r}. Try utf-8, cp1252 or gbk.") from None
    decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)(), translate=True)
    rest = b""
    for number, block in enumerate(chain([first], raw, [b""])):
        try:
            text = rest + decoder.decode(block, final=not block).encode()
        except UnicodeError:
            raise DataError(
                f"Part of {source.name} is not {encoding} text. Name its encoding with "
                "--encoding, such as cp1252 or gbk, or save it as UTF-8."
            ) from None
        text = text if number else text.removeprefix(codecs.BOM_UTF8)
        if not block and text[-1:] not in (b"", b"\n"):
            text += b"\n"
        end = text.rfind(b"\n") + 1
        rest = text[end:]
        check_row_size(len(rest), source)
        if end:
            yield text[:end]


def _encoding_of(start: bytes, source: Source) -> str:
    found = chardet.detect(
        start, max_bytes=BLOCK_BYTES + 4, include_encodings=_USUAL, compat_names=False
    )["encoding"]
    if found is None:
        raise DataError(
            f"{source.name} is not a table that treegen reads. "
            "Save it as CSV, Excel, Parquet or JSON Lines, or name its --encoding."
        )
    if not found.startswith(("ascii", "utf")):
        source.notes.say(f"Read the text as {found}; if it looks wrong, pass --encoding.")
    return "utf-8" if found == "ascii" else found  # later blocks may go beyond ASCII


def check_row_size(size: int, source: Source) -> None:
    if size > MAX_ROW_BYTES:
        raise LimitError(
            f"A row of {source.name} is over {MAX_ROW_BYTES >> 20} MB long, which is the limit. "
            "Check that the file is a table, and that no quote is left open."
        )
