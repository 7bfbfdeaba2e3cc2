"""A text file's bytes as blocks of whole lines in UTF-8."""

import codecs
import io
import re
from collections.abc import Iterator
from itertools import chain

import chardet

from treegen.base.errors import DataError, LimitError, OptionError
from treegen.base.limits import MAX_ROW_BYTES
from treegen.tables.notes import Advised, quoted
from treegen.tables.table import Source

BLOCK_BYTES = 8 << 20

# A table has too few words to tell one-byte encodings apart, so only the commonest is a candidate.
_USUAL = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "gb18030", "big5hkscs", "cp932", "cp949"),
)
_FOREIGN_WORD = re.compile(r"[A-Za-z]{0,12}[^\0-\x7f][^\0-@]{0,12}")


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
        word = _FOREIGN_WORD.search(start[: 1 << 20].decode(found, errors="ignore"))
        shown = f", which gives {quoted(word[0])}" if word else ""
        source.notes.say(
            Advised(f"Read the text as {found}{shown}.", "If that is wrong, pass --encoding.")
        )
        source.name += f" (read with --encoding {found})"
    return "utf-8" if found == "ascii" else found  # later blocks may go beyond ASCII


def check_row_size(size: int, source: Source) -> None:
    if size > MAX_ROW_BYTES:
        raise LimitError(
            f"A row of {source.name} is over {MAX_ROW_BYTES >> 20} MB long, which is the limit. "
            "Check that the file is a table, and that no quote is left open."
        )
