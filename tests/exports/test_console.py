"""Commands with other outputs than a terminal, and the slips that people make in calling them."""

import os
import subprocess
import sys

import pytest

import treegen
from tests.models import stump
from tests.paths import ROOT

TREEGEN = (sys.executable, "-m", "treegen")


@pytest.fixture
def model(tmp_path):
    stump(name="年龄").save(tmp_path / "m.json")
    return tmp_path / "m.json"


@pytest.mark.parametrize(
    ("command", "shown"),
    [(["explain", "--set", "年龄=3"], rb"\u5e74\u9f84 <= 15"), (["verify"], b"+ python")],
)
def test_output_in_a_narrow_code_page(model, command, shown):
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    run = subprocess.run(
        [*TREEGEN, *command, model], env=environment, cwd=ROOT, capture_output=True, check=True
    )
    assert shown in run.stdout


def test_a_closed_pipe_is_neither_success_nor_a_disagreement(model):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "wb") as pipe:
        command = [*TREEGEN, "diff", model, model]
        run = subprocess.run(command, cwd=ROOT, stdout=pipe, stderr=subprocess.PIPE, check=False)
    assert (run.returncode, run.stderr) == (141, b"")


def test_a_dash_is_standard_output(cli, model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "t.csv").write_text("年龄\n14.5\n", encoding="utf-8")
    stump(14.0, name="年龄").save("new.json")
    assert cli("export", model, "--to", "Rules", "-o", "-").out.startswith("Rules for y")
    assert cli("report", model, "-o", "-").out.startswith("<!DOCTYPE")
    flips = cli("diff", model, "new.json", "--data", "t.csv", "-o", "-")
    assert flips.out.splitlines()[1:] == ["1,A,B,1,2"]
    assert not (tmp_path / "-").exists()


def test_fresh_rows_are_read_alike_by_every_command(cli, model, tmp_path):
    (tmp_path / "t.csv").write_text("年龄,truth,w\n10,A,3\n11,B,1\nunknown,A,1\n", encoding="utf-8")
    reading = ("--data", tmp_path / "t.csv", "-t", "truth", "--weights", "w")
    for command in (["export", "--to", "markdown"], ["evaluate"], ["report"]):
        assert "80.0%" in cli(*command, model, *reading, "--missing", "unknown").out


def test_text_is_not_written_under_a_pictures_name(cli, model, tmp_path):
    run = cli("export", model, "--to", "dot", "-o", tmp_path / "tree.png")
    assert run.status == 2 and not (tmp_path / "tree.png").exists()


def test_help_has_a_short_form(cli):
    assert cli("explain", "-h").out == cli("explain", "--help").out != ""


@pytest.mark.parametrize(
    ("function", "rest"),
    [("export", ["rules"]), ("explain", [{"x": 1}]), ("report", []), ("diff", ["new.json"])],
)
def test_a_path_in_place_of_a_model(function, rest):
    with pytest.raises(treegen.TreegenError, match=r"treegen\.load"):
        getattr(treegen, function)("model.json", *rest)
