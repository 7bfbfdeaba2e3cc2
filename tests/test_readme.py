"""The README shows what treegen really does."""

import re
import shutil

from tests.paths import EXAMPLES, ROOT

README = (ROOT / "README.md").read_text("utf-8")


def test_its_summary_and_its_python(cli, tmp_path, monkeypatch):
    shutil.copytree(EXAMPLES, tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    run = cli("build", "examples/penguins.csv", "--target", "species")
    # The last line names tree.svg only where Graphviz is installed.
    assert run.status == 0 and run.out.rpartition("Wrote ")[0] in README
    exec(re.search(r"```python\n(.*?)```", README, re.DOTALL)[1], {})
    assert (tmp_path / "model.json").exists()


def test_every_link_between_pages_leads_somewhere():
    for page in [ROOT / "README.md", EXAMPLES / "README.md", *(ROOT / "docs").glob("*.md")]:
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8")):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"
