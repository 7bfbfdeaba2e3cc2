"""The files of statistics packages: Weka's ARFF, SAS, SPSS and Stata."""

import re
from collections.abc import Iterator
from typing import Any, BinaryIO

import polars as pl

from treegen.base.errors import DataError
from treegen.tables.files.extras import reader_for
from treegen.tables.files.typed_files import as_tables
from treegen.tables.table import Source, Table

# How each format starts, by the name of pyreadstat's function for it.
_STARTS = {
    "read_sas7bdat": rb"\0{12}\xc2\xea\x81\x60",
    "read_xport": rb"HEADER RECORD\*{7}LIB",
    "read_sav": rb"\$FL[23]@\(#\)",
    "read_dta": rb"<stata_dta>|[\x66-\x73][\x01\x02]\x01\0",
}
_ARFF = re.compile(rb"(?:[ \t]*(?:%[^\n]*)?\n)*+[ \t]*@relation\s", re.IGNORECASE)
# Weka's reader takes a tab after a keyword, and knows dates. This one must be given neither.
_KEYWORD = re.compile(r"^[ \t]*(@\w+)\t", re.MULTILINE)
_DATE = re.compile(r"""^( *@attribute +(?:'.*?'|".*?"|\S+)\s+)date\b.*""", re.I | re.M)


def package_of(start: bytes) -> str | None:
    return next((name for name, pattern in _STARTS.items() if re.match(pattern, start)), None)


def read_package(file: BinaryIO, package: str, source: Source) -> Iterator[Table]:
    readstat = reader_for(source, "a SAS, SPSS or Stata file", "pyreadstat", "stats")
    try:
        frame, about = getattr(readstat, package)(file, output_format="polars")
    except (readstat.ReadstatError, readstat.PyreadstatError, ValueError, OverflowError) as error:
        reason = str(error).partition("\n")[0].rstrip(".")
        raise DataError(f"Cannot read {source.name}: {reason}. Save it again, or as CSV.") from None
    source.check_size(*frame.shape)
    for name, labels in about.variable_value_labels.items():
        if _is_labelled(frame[name], labels, source):
            frame = frame.with_columns(_in_words(frame[name], labels))
            source.notes.name("Read codes as their labels", repr(name))
    return as_tables([frame], source)


def _is_labelled(column: pl.Series, labels: dict[Any, str], source: Source) -> bool:
    """Whether the labels name categories, and not just some points of a scale."""
    for feature in source.features:
        if feature.name == column.name:
            return feature.holds_text
    return set(column.drop_nulls().unique()) <= labels.keys()


def _in_words(column: pl.Series, labels: dict[Any, str]) -> pl.Series:
    words = [None if code is None else labels.get(code, str(code)) for code in column]
    return pl.Series(column.name, words, pl.Categorical)


def is_arff(start: bytes) -> bool:
    return bool(_ARFF.match(start))


def read_arff(blocks: Iterator[bytes], source: Source) -> Iterator[Table]:
    arff = reader_for(source, "an ARFF file", "arff", "arff")
    text = _KEYWORD.sub(r"\1 ", b"".join(blocks).decode())
    try:
        found = arff.loads(_DATE.sub(r"\1string", text))
    except (arff.ArffException, ValueError, OverflowError) as error:
        line = getattr(error, "line", 0)
        where = f" at line {line}" if line > 0 else ""
        raise DataError(
            f"{source.name} is not valid ARFF{where}. Correct it, or save it as CSV."
        ) from None
    rows, attributes = found["data"], found["attributes"]
    source.check_size(len(rows), len(attributes))
    schema = {name: _type_of(kind) for name, kind in attributes}
    return as_tables([pl.DataFrame(rows, schema, orient="row")], source)


def _type_of(attribute: str | list[str]) -> type[pl.DataType]:
    if isinstance(attribute, list):
        return pl.Categorical
    return pl.String if attribute == "STRING" else pl.Float64
