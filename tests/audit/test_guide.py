"""The guide's commands are run, and must print what it shows."""

import re
import runpy
import shutil

from tests.pages import replayed
from tests.paths import EXAMPLES

GUIDE = EXAMPLES.parent / "docs" / "guide.md"


def test_the_guide_shows_what_its_commands_print(cli, tmp_path, monkeypatch):
    shutil.copytree(EXAMPLES, tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    guide = replayed(GUIDE, cli)
    assert re.search(r"Row \d+: class is (\w+)", guide)[1] == "bad", "Pick a row that is refused."
    assert "Model report" in (tmp_path / "v1" / "report.html").read_text("utf-8")
    assert "300 fresh rows" in (tmp_path / "review.html").read_text("utf-8")


def test_the_example_audit_runs(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    runpy.run_path(EXAMPLES / "audit_rules.py", run_name="__main__")
    printed = capsys.readouterr().out
    assert "class is bad" in printed
    assert "The models differ" in printed
    assert "<b>Agree</b>" in (tmp_path / "credit-report.html").read_text("utf-8")
