"""The files to be checked, and whether each is still what treegen wrote for this model."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from treegen.base.errors import DataError, OptionError
from treegen.base.files import StrPath
from treegen.exporters.fingerprints import SYNTAXES, fingerprint
from treegen.exporters.formats import FORMATS, RUNNABLE, format_of, formats_for
from treegen.exporters.stamps import Stamp, read_stamp
from treegen.model.identity import model_hash
from treegen.model.model import Model

STALE, EDITED, UNSTAMPED = "stale", "edited", "unstamped"


class Export(NamedTuple):
    name: str
    format: str
    text: Any  # or bytes, in a binary format
    is_file: bool = False  # read from a file, which anyone may have changed

    @property
    def stamp(self) -> Stamp | None:
        syntax = FORMATS[self.format].syntax
        return read_stamp(SYNTAXES[syntax].stamp_text(self.text)) if syntax else None

    @property
    def legible(self) -> str:
        """Its text or, if it is binary, its names and numbers as text."""
        syntax = FORMATS[self.format].syntax
        return SYNTAXES[syntax].as_text(self.text) if syntax else str(self.text)

    @property
    def promises(self) -> dict[str, str]:
        """The options that it was written with, of those that decide its outputs."""
        return stamp.promises if (stamp := self.stamp) else {}


def change_in(export: Export, model: Model) -> str | None:
    """STALE, EDITED, UNSTAMPED if that cannot be told, or None if it is as treegen wrote it."""
    if not export.is_file:
        return None
    stamp, syntax = export.stamp, FORMATS[export.format].syntax
    if stamp is None or syntax is None:
        return UNSTAMPED
    if stamp.model != model_hash(model):
        return STALE
    return None if stamp.code == fingerprint(export.text, syntax) else EDITED


def read_exports(paths: Iterable[StrPath]) -> list[Export]:
    """Files, by their suffixes. A folder stands for the files that `build` writes in it."""
    exports: list[Export] = []
    for path in map(Path, paths):
        if path.is_dir():
            names = [name for to in RUNNABLE if (name := FORMATS[to].file)]
            if not (built := [path / name for name in names if (path / name).exists()]):
                raise DataError(f"{path} holds no file that build writes. Name the files.")
            exports += map(_read, built)
        else:
            exports.append(_read(path))
    return exports


def runnable_formats(path: Path) -> list[str]:
    return [to for to in formats_for(path.suffix) if to in RUNNABLE]


def _read(path: Path) -> Export:
    if not (possible := runnable_formats(path)):
        suffixes = dict.fromkeys(FORMATS[to].suffix for to in RUNNABLE)
        raise OptionError(f"Cannot run {path}. Give files that end in {', '.join(suffixes)}.")
    try:
        content = path.read_bytes()
        if FORMATS[possible[0]].binary:
            return Export(str(path), possible[0], content, is_file=True)
        text = content.decode("utf-8-sig")
    except OSError as error:
        raise DataError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except UnicodeDecodeError:
        raise DataError(f"{path} is not UTF-8 text. Export it again with -o.") from None
    stamp = read_stamp(text)
    to = stamp.format if stamp and stamp.format in possible else format_of(text, possible)
    return Export(str(path), to, text, is_file=True)
