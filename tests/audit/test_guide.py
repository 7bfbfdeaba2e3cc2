"""The guide's commands are run, and must print what it shows.

After a change to learning or wording, set TREEGEN_UPDATE_GUIDE=1 to write the new output in.
"""

import os
import re
import runpy
import shlex
import shutil
import subprocess

from tests.paths import EXAMPLES

GUIDE = EXAMPLES.parent / "docs" / "guide.md"
STEP = re.compile(r"^\$ (.*)\n((?:(?!\$ |```).*\n)*)", re.MULTILINE)


def test_the_guide_shows_what_its_commands_print(cli, tmp_path, monkeypatch):
    shutil.copytree(EXAMPLES, tmp_path / "examples")
    monkeypatch.chdir(tmp_path)

    def run(step):
        command, shown = step.groups()
        program, *arguments = shlex.split(command)
        if program != "treegen":
            subprocess.run(command, shell=True, check=True)
            return step[0]
        done = cli(*arguments)
        assert done.status == (arguments[0] == "diff"), done.err
        return f"$ {command}\n{done.out if shown else ''}"

    guide = STEP.sub(run, GUIDE.read_text("utf-8"))
    if os.environ.get("TREEGEN_UPDATE_GUIDE"):
        GUIDE.write_text(guide, "utf-8")
    assert guide == GUIDE.read_text("utf-8"), "Run this test with TREEGEN_UPDATE_GUIDE=1."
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
