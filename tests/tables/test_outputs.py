"""Nothing of the user's is overwritten, and a failed write leaves the earlier output whole."""

import json
import re
from contextlib import closing, contextmanager

import polars as pl
import pytest

from treegen import TreegenError
from treegen.base import outputs
from treegen.base.outputs import RECORD, check_output, write_folder
from treegen.tables.files.spreadsheet import FORMULA, HARMLESS, csv_bytes

FIRST = {"model.py": "one\n", "tree.svg": b"<svg/>"}
SECOND = {"model.py": "two\n", "model.sql": "select"}


def files_in(folder):
    return {path.name: path.read_text() for path in folder.iterdir() if path.name != RECORD}


def test_an_input_is_known_under_any_name(saved, tmp_path):
    data = saved("x")
    (tmp_path / "soft").symlink_to(data)
    (tmp_path / "hard").hardlink_to(data)
    for name in ("soft", "hard", f"../{tmp_path.name}/table.csv"):
        with pytest.raises(TreegenError, match="also an input"):
            check_output(tmp_path / name, None, {"x": [1]}, str(data))
    check_output(tmp_path / "new", data)


def test_a_second_build_replaces_the_first_and_nothing_else(saved, tmp_path):
    saved("mine", "notes.txt")
    write_folder(tmp_path, FIRST)
    write_folder(tmp_path, SECOND)
    assert files_in(tmp_path) == SECOND | {"notes.txt": "mine"}


@pytest.mark.parametrize("name", SECOND)
def test_an_edited_or_foreign_file_stops_the_whole_write(saved, tmp_path, name):
    write_folder(tmp_path, FIRST)
    saved("mine", name)
    before = files_in(tmp_path)
    with pytest.raises(TreegenError, match=f"{name} was edited, or"):
        write_folder(tmp_path, SECOND)
    assert files_in(tmp_path) == before


def test_an_edited_file_is_kept_when_no_longer_written(saved, tmp_path):
    write_folder(tmp_path, FIRST)
    saved("mine", "tree.svg")
    write_folder(tmp_path, SECOND)
    assert files_in(tmp_path)["tree.svg"] == "mine"


def test_a_generated_file_that_is_now_an_input_is_kept(tmp_path):
    write_folder(tmp_path, FIRST)
    with pytest.raises(TreegenError, match="also an input"):
        write_folder(tmp_path, SECOND, inputs=[tmp_path / "model.py"])


def test_links_and_records_do_not_lead_out_of_the_folder(saved, tmp_path):
    outside, folder = saved("one\n", "outside"), tmp_path / "out"
    write_folder(folder, FIRST)
    record = json.loads((folder / RECORD).read_text())
    record["written"]["../outside"] = record["written"]["model.py"]
    (folder / RECORD).write_text(json.dumps(record))
    write_folder(folder, FIRST)
    (folder / "model.py").unlink()
    (folder / "model.py").symlink_to(outside)
    with pytest.raises(TreegenError):
        write_folder(folder, SECOND)
    assert outside.read_text() == "one\n"


def test_a_file_is_not_a_folder(saved):
    with pytest.raises(TreegenError, match="is a file"):
        write_folder(saved("x"), FIRST)


def test_a_full_disk_changes_nothing(tmp_path):
    resource = pytest.importorskip("resource")
    write_folder(tmp_path, FIRST)
    before, limits = files_in(tmp_path), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
    try:
        with pytest.raises(TreegenError, match="Cannot write .*model.sql"):
            write_folder(tmp_path, SECOND | {"model.sql": "x" * 2000})
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert files_in(tmp_path) == before


def test_a_build_can_follow_one_interrupted_between_files(tmp_path, monkeypatch):
    write_folder(tmp_path, FIRST)
    replacing = outputs.replacing

    @contextmanager
    def interrupted(path):
        with replacing(path) as file:
            yield file
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(outputs, "replacing", interrupted)
        write_folder(tmp_path, SECOND)
    assert files_in(tmp_path) == {"model.py": "one\n", "tree.svg": "<svg/>", "model.sql": "select"}
    write_folder(tmp_path, {"model.py": "three"})
    assert files_in(tmp_path) == {"model.py": "three"}


@pytest.mark.parametrize("driver", ["sqlite3", "duckdb"])
def test_a_database_file_is_never_an_output(tmp_path, driver):
    path = tmp_path / "loans.db"
    with closing(pytest.importorskip(driver).connect(str(path))) as connection:
        connection.execute("CREATE TABLE loans (amount REAL)")
    with pytest.raises(TreegenError, match="loans.db is a database"):
        check_output(path)


@pytest.mark.parametrize(
    "cell",
    ["=1+1", " =1+1", "\x1c@a", "\u3000＝1", "\ta", "-5", "-€5", "+1e3%", "-", "-5\n", "-a", "a="],
)
def test_the_guard_means_the_same_to_re_and_to_polars(cell):
    escaped = b"'" in csv_bytes(pl.DataFrame({"x": [cell]}))
    assert escaped == bool(re.match(FORMULA, cell) and not re.fullmatch(HARMLESS, cell))
    assert escaped == (cell not in ("-5", "-€5", "+1e3%", "-", "a="))
