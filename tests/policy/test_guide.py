"""The guide from a table to a policy is run, and must print what it shows."""

import re
import shutil

import treegen
from tests.pages import replayed
from tests.paths import EXAMPLES, ROOT


def test_the_guide_ends_with_an_edited_policy_and_a_refusal(cli, tmp_path, monkeypatch):
    shutil.copytree(EXAMPLES, tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    guide = replayed(ROOT / "docs" / "policy-guide.md", cli)
    assert re.search(r"Row \d+: class is (\w+)", guide)[1] == "bad", "Pick a row that is refused."
    rules = treegen.export(treegen.load("final.json"), "rules")
    assert "credit_amount > 9000" in rules, "Round a cut that the model has."
    assert "Rule 1\n  IF   duration > 48\n  THEN class = bad" in rules
