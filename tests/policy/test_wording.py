"""With a class of interest, what people read speaks of its rate and lift."""

import json
import re
from dataclasses import replace

import pytest

import treegen
from tests.models import stump
from tests.policy.loans import fitted, worded_model
from treegen.schema import Target

FILES = {"rules": "rules.txt", "dot": "tree.dot", "json": "rules.json"}


@pytest.fixture
def model():
    return treegen.decide(stump(), positive="B", threshold=0.25)


def test_rules_pictures_and_tables(model):
    for layout in ("flat", "nested"):
        text = treegen.export(model, "rules", layout=layout)
        assert "2 rows, B rate 100.0%, lift 2.5 (B: 2)" in text
        assert "Policy:  class of interest: B; threshold: 0.25" in text
    assert "B rate 0.0%, lift 0.00" in treegen.export(model, "dot")
    assert "| B rate |" in treegen.export(model, "markdown")
    assert ",rate,rate_low,rate_high,lift," in treegen.export(model, "csv")
    then = json.loads(treegen.export(model, "json"))["rules"][1]["then"]
    assert (then["rate"], then["lift"]) == (1, 2.5)
    assert "B rate 100.0%, lift 2.5" in treegen.report(model)
    assert "(probability of B 0.0%, threshold 25%)" in str(treegen.explain(model, {"x": 1}))


def test_without_a_class_of_interest_the_wording_is_of_confidence():
    model = treegen.decide(stump(), cost={"B": 2})
    for to in ("rules", "dot", "json", "markdown"):
        text = treegen.export(model, to)
        assert "confidence" in text.lower()
        assert not re.search(r"\brate\b|Policy", text)


def test_colour_follows_the_rate_where_every_label_is_the_same():
    text = treegen.export(treegen.decide(fitted(), positive="bad"), "dot")
    leaves = re.findall(r'label="good.*lift ([\d.]+).*fillcolor="#(\w+)"', text)
    is_red = {float(lift) > 1: int(rgb[:2], 16) > int(rgb[4:], 16) for lift, rgb in leaves}
    assert is_red == {True: True, False: False}


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("kind", ["tree", "rules"])
def test_the_round_trip_reads_the_words_for_any_label(kind, seed, tmp_path):
    model = treegen.decide(worded_model(kind, seed), threshold=0.3)
    for to, name in (FILES | {"markdown": "rules.md", "csv": "rules.csv"}).items():
        (tmp_path / name).write_text(treegen.export(model, to), encoding="utf-8", newline="")
    nested = treegen.export(model, "rules", layout="nested")
    (tmp_path / "nested.txt").write_text(nested, encoding="utf-8", newline="")
    checked = treegen.verify(model, files=sorted(tmp_path.iterdir()))
    assert checked.ok, checked


@pytest.mark.parametrize(
    ("to", "old", "new"),
    [
        ("rules", "rate 100.0%", "rate 90.0%"),
        ("rules", "lift 2.5", "lift 2.7"),
        ("rules", "B rate", "A rate"),
        ("rules", ", B rate 100.0%, lift 2.5 (B: 2)", ""),
        ("dot", "lift 2.5", "lift 2.7"),
        ("json", '"lift": 2.5', '"lift": 2.7'),
    ],
)
def test_the_round_trip_catches_a_wrong_figure(model, to, old, new, tmp_path):
    file = tmp_path / FILES[to]
    file.write_text(treegen.export(model, to).replace(old, new), encoding="utf-8")
    assert not treegen.verify(model, files=file, allow_edits=True).ok


def test_a_label_stays_text():
    label = "<b>|`x`"
    model = treegen.decide(replace(stump(), target=Target("y", (label, "B"))), positive=label)
    assert "<b>|" not in treegen.report(model)
    header, rule, *_ = re.findall(r"^\|.*", treegen.export(model, "markdown"), re.MULTILINE)
    assert header.count("|") == rule.count("|")
