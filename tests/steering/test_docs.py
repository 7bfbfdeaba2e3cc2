import re
import shlex

import treegen
from tests.paths import ROOT


def test_the_opening_example_runs(tmp_path, monkeypatch, cli):
    page = (ROOT / "docs" / "steering.md").read_text()
    policy, command = (re.search(f"```{kind}\n(.*?)```", page, re.S)[1] for kind in ("text", "sh"))
    (tmp_path / "policy.txt").write_text(policy)
    monkeypatch.chdir(tmp_path)
    words = shlex.split(command.replace("\\\n", ""))[1:]
    words[1] = str(ROOT / words[1])
    assert cli(*words).status == 0
    options = treegen.load(tmp_path / "credit-g-model" / "model.json").provenance.options
    assert options["monotone"] == {"duration": 1, "age": -1}
    assert (options["start"], options["min_samples_leaf"]) == ("policy.txt", 20)
