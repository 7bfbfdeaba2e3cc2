import re
import shutil

from tests.pages import replayed
from tests.paths import EXAMPLES, ROOT


def test_the_page_shows_what_its_commands_print(cli, tmp_path, monkeypatch):
    shutil.copytree(EXAMPLES, tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    page = replayed(ROOT / "docs" / "policy.md", cli)
    assert re.search(r"Row \d+: class is (\w+)", page)[1] == "bad", "Pick a row that is refused."
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], {})
