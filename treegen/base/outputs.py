"""Guards on what a command writes: never its own input, and never a file that is the user's."""

import hashlib
import json
import os
from collections.abc import Iterable, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from treegen.base.errors import TreegenError
from treegen.base.files import StrPath, as_bytes, database_engine, replacing, write_file

# Lists what treegen wrote in a folder, by checksum, so that a later build can tell its own files.
RECORD = ".treegen.json"


def check_output(path: StrPath | None, *inputs: Any) -> None:
    """Refuse an output that is one of the inputs, under any name. Inputs need not be paths."""
    if path is None:
        return
    if _is_database(Path(path)):  # it may be the one that --db reads
        raise TreegenError(f"{path} is a database. Write to another file.")
    for given in inputs:
        try:
            if isinstance(given, str | os.PathLike) and Path(path).is_file():
                read = os.fstat(0) if given == "-" else Path(given).stat()
                if os.path.samestat(read, Path(path).stat()):
                    raise TreegenError(f"{path} is also an input. Write to another file.")
        except OSError:  # whatever reads or writes it will say what is wrong
            continue


def _is_database(path: Path) -> bool:
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return database_engine(file.read(16)) is not None
    return False


def write_folder(
    folder: StrPath, contents: Mapping[str, str | bytes], inputs: Iterable[Any] = ()
) -> None:
    """Make `contents` the folder's generated files, all of them or none.

    Files of an earlier call are replaced, or removed if they are no longer among the contents.
    A file that treegen did not write, or that was edited since, is never touched.
    """
    folder, inputs = Path(folder), list(inputs)
    files = {name: as_bytes(content) for name, content in contents.items()}
    check_folder(folder, (), inputs)
    recorded = _read_record(folder)
    fresh = {name: [_checksum(content)] for name, content in files.items()}
    # Until the last file is in place, either version of each is treegen's own.
    either = {name: recorded.get(name, []) + fresh.get(name, []) for name in recorded | fresh}
    _refuse_foreign(folder, files, either, inputs)
    with ExitStack() as drafts:
        for name, content in files.items():
            draft = drafts.enter_context(replacing(folder / name))
            draft.write(content)
            draft.flush()  # a full disk shows now, before any file is replaced
        _write_record(folder, either)
    for name in recorded.keys() - files.keys():
        if _is_own(folder / name, recorded[name]) and not _is_input(folder / name, inputs):
            (folder / name).unlink()
    _write_record(folder, fresh)


def check_folder(folder: StrPath, names: Iterable[str], inputs: Iterable[Any] = ()) -> None:
    """Refuse now what `write_folder` would refuse after the work is done."""
    if os.path.lexists(folder) and not Path(folder).is_dir():
        raise TreegenError(f"{folder} is a file. Name a folder to write to.")
    _refuse_foreign(Path(folder), names, _read_record(Path(folder)), list(inputs))


def _refuse_foreign(
    folder: Path, names: Iterable[str], own: dict[str, list[str]], inputs: list[Any]
) -> None:
    for name in names:
        path = folder / name
        check_output(path, *inputs)
        if os.path.lexists(path) and not _is_own(path, own.get(name, [])):
            raise TreegenError(
                f"{path} was edited, or was not written by treegen build, so it stays as it is. "
                "Move or delete it, or choose another folder with -o."
            )


def _is_input(path: Path, inputs: list[Any]) -> bool:
    try:
        check_output(path, *inputs)
    except TreegenError:
        return True
    return False


def _checksum(content: bytes) -> str:
    # Git may change line ends on checkout, which is not an edit.
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()


def _is_own(path: Path, checksums: list[str]) -> bool:
    try:
        return (
            path.is_file() and not path.is_symlink() and _checksum(path.read_bytes()) in checksums
        )
    except OSError:
        return False


def _read_record(folder: Path) -> dict[str, list[str]]:
    path = folder / RECORD
    if not os.path.lexists(path):
        return {}
    try:
        if path.is_file() and not path.is_symlink():
            written = json.loads(path.read_bytes())["written"]
            return {name: list(sums) for name, sums in written.items() if Path(name).name == name}
    except (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
        pass
    raise TreegenError(f"{path} is not treegen's list of its files. Delete it, or use another -o.")


def _write_record(folder: Path, checksums: dict[str, list[str]]) -> None:
    write_file(folder / RECORD, json.dumps({"written": checksums}, indent=1) + "\n")
