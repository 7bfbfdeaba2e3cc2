"""treegen's own rules, after a person has edited them."""

import itertools
import json
import re

import numpy as np
import pytest

import treegen
from tests.models import wide_tree
from treegen.base.errors import ModelFileError, TreegenError, UnsupportedError
from treegen.measures.stale_counts import stale_counts
from treegen.model.file import loads
from treegen.model.writing import dumps
from treegen.tables import read_dataset, read_labelled

ROW = {"age": 40, "months": 10, "purpose": "repairs", "rate": 0.1}
KNOCK_OUT = "Rule 1\n  IF   months >= 58\n  THEN status = bad\n"
FIGURES = "       9 rows, 100.0% confidence (bad: 9)\n"


@pytest.fixture
def flat(learned):
    return treegen.export(learned, "rules")


def says(model, **cells):
    return model.predict(ROW | cells)[0]


def renumbered(text):
    numbers = itertools.count(1)
    return re.sub(r"Rule \d+", lambda _: f"Rule {next(numbers)}", text)


@pytest.mark.parametrize("layout", ["flat", "nested"])
def test_a_cut_is_moved_and_counted_afresh(layout, learned, imported, loans):
    text = re.sub(r"(months \S+) 22", r"\1 24", treegen.export(learned, "rules", layout=layout))
    model = imported(text)
    assert (says(learned, months=24), says(model, months=24)) == ("bad", "good")
    rules = model.score(model.encode(loans)).rules
    assert model.trees[0].rows[model.trees[0].leaves].tolist() == np.bincount(rules)[1:].tolist()
    assert len(treegen.diff(learned, model, loans).rules.changed) == 4


@pytest.mark.parametrize(("cut", "fault"), [("20", "gap"), ("25", "overlaps")])
def test_a_cut_moved_in_only_some_rules_is_named(cut, fault, flat, imported):
    line = flat[: flat.index("months <= 22")].count("\n") + 1
    with pytest.raises(TreegenError, match=f"{fault}.*'months' is cut .*at {cut} on line {line}"):
        imported(re.sub(r"months <= 22", f"months <= {cut}", flat, count=1))


def test_an_added_default_does_not_hide_that(flat, imported):
    with pytest.warns(treegen.TreegenWarning, match="only OTHERWISE .* is cut at 20"):
        imported(re.sub(r"months <= 22", "months <= 20", flat, count=1) + "OTHERWISE good")


@pytest.mark.parametrize("renumber", [str, renumbered])
@pytest.mark.parametrize("figures", ["", FIGURES])
def test_a_knock_out_goes_first(figures, renumber, flat, learned, imported, loans, recwarn):
    model = imported(renumber(flat.replace("Rule 1\n", f"{KNOCK_OUT}{figures}\nRule 1\n")))
    assert not recwarn
    assert says(model, months=58, purpose="education") == "bad"
    for gaps in itertools.product([None, 5], [None, 20, 50], [None, "boat", "education"]):
        row = dict(zip(("months", "age", "purpose"), gaps, strict=True))
        assert says(model, **row) == says(learned, **row)
    changes = treegen.diff(learned, model, loans).rules
    assert (changes.kept, len(changes.came), changes.went) == (4, 1, [])


def test_a_knock_out_goes_first_in_the_nested_layout(learned, imported):
    nested = treegen.export(learned, "rules", layout="nested")
    by_line = imported(nested.replace("\nif ", "\nIF rate > 18% THEN bad\nif ", 1))
    by_branch = imported(nested.replace("\nif ", "\nif rate > 18%:\n    status = bad\nelif ", 1))
    assert says(by_line, rate=0.19) == "bad" and treegen.diff(by_line, by_branch).equivalent


def test_a_knock_out_goes_above_a_large_tree(imported):
    text = treegen.export(wide_tree(600), "rules").replace(
        "Rule 1\n", "IF x0 > 999 THEN no\nRule 1\n"
    )
    table = {f"x{place}": [1.5, 999.5] for place in range(6)} | {"y": ["yes", "no"]}
    assert imported(text, data=table).rules[0].rows == 1


def test_a_rule_added_at_the_end_can_never_fire(flat, learned, imported):
    with pytest.warns(treegen.TreegenWarning, match="can never fire.* Move it up"):
        assert treegen.diff(learned, imported(flat + KNOCK_OUT)).equivalent


def test_a_trees_rules_may_be_reordered_but_not_removed(flat, learned, imported):
    blocks = re.findall(r"Rule \d+\n.*?\n\n", flat, re.DOTALL)
    shuffled = flat.replace("".join(blocks), "".join(blocks[i] for i in (2, 0, 3, 1)))
    model = imported(shuffled)
    assert model.rules is None and treegen.diff(learned, model).equivalent
    with pytest.raises(TreegenError, match="gap: no rule covers a row where"):
        imported(flat.replace(blocks[0], ""))


def test_a_lists_rules_may_be_removed(loans, imported):
    listed = treegen.fit(loans, "status", algorithm="rules")
    text = re.sub(r"Rule 1\n.*?\n\n", "", treegen.export(listed, "rules"), flags=re.DOTALL)
    assert [r.conditions for r in imported(text).rules] == [r.conditions for r in listed.rules[1:]]


def test_gaps_go_the_other_way_though_the_note_stays(flat, learned, imported):
    assert says(learned, months=None) == "bad"
    model = imported(re.sub(r"(months <= 22)", r"\1 or missing", flat))
    assert model.rules is None and says(model, months=None) == "good"


@pytest.mark.parametrize("top", ["", "IF rate > 18% THEN good\n"])
def test_an_outcome_stands_against_the_rows(top, flat, learned, imported, loans, tmp_path):
    text = flat.replace("status = bad", "status = good").replace("Rule 1\n", f"{top}Rule 1\n")
    model = loads(dumps(imported(text)))
    assert set(model.predict(loans)) == {"good"}
    assert model.predict_proba(ROW | {"months": 50})[0, 0] > 0.8
    assert treegen.diff(imported(flat), model).equivalent is False
    files = {"rules": "r.txt", "python": "m.py", "sql": "m.sql", "dot": "t.dot", "json": "r.json"}
    files |= {"markdown": "r.md", "csv": "r.csv", "classes": "classes.txt", "latex": "m.tex"}
    for to, name in files.items():
        (tmp_path / name).write_text(treegen.export(model, to), encoding="utf-8")
    assert treegen.verify(model, loans, files=[tmp_path / name for name in files.values()])
    assert set(treegen.decide(model, positive="bad", threshold=0.7).predict(loans)) == {"good"}
    with pytest.raises(UnsupportedError):
        treegen.prune(model)
    with pytest.raises(ModelFileError, match="label is not a class"):
        loads(dumps(model).replace(b'"label":1', b'"label":2'))


def test_the_command(flat, loans, cli, tmp_path):
    (rules := tmp_path / "rules.txt").write_text(flat.replace("Rule 1\n", KNOCK_OUT + "Rule 1\n"))
    done = cli("import", rules, "--data", loans, "-o", tmp_path / "policy.json")
    assert done.status == 0 and "counted on 600 rows" in done.out and "overlaps" in done.err
    assert says(treegen.load(tmp_path / "policy.json"), months=60, purpose="education") == "bad"
    assert cli("import", rules).status == 2


@pytest.mark.parametrize(
    "options",
    [{}, {"algorithm": "c45"}, {"algorithm": "id3"}, {"algorithm": "rules"}, {"prune": "rep"}]
    + [{"algorithm": "compact", "max_leaves": 4}, {"class_weight": "balanced"}, {"weights": "age"}],
)
def test_counts_as_learned_are_not_stale(options, loans):
    model = treegen.fit(loans, "status", **options)
    assert (
        stale_counts(model, read_labelled(loans, model.features, model.used, model.target)) is None
    )


def test_an_edited_model_file_has_stale_counts(learned, loans):
    rows = read_dataset(loans, "status")
    document = json.loads(dumps(learned))
    document["nodes"][0]["cuts"] = [30]
    edited = loads(json.dumps(document).encode())
    assert "stale in rules 1-4" in stale_counts(edited, rows)
    with pytest.warns(treegen.TreegenWarning, match="counts are stale"):
        treegen.verify(edited, loans)
    assert "counts are stale" in treegen.report(edited, loans)
    assert "counts are stale" not in treegen.report(learned, loans)
    assert stale_counts(edited, rows.take(np.arange(500))) is None
    document = json.loads(dumps(learned))
    document["nodes"][-1]["value"].reverse()
    assert "other classes" in stale_counts(loads(json.dumps(document).encode()), rows)


@pytest.mark.parametrize("layout", ["flat", "nested"])
def test_a_knock_out_still_stands_after_a_second_edit(layout, flat, imported, loans, tmp_path):
    first = imported(flat.replace("Rule 1\n", KNOCK_OUT + "\nRule 1\n", 1))
    first = treegen.decide(first, positive="bad", threshold=0.1)  # which the rule's rate meets
    (path := tmp_path / "first.txt").write_text(
        text := treegen.export(first, "rules", layout=layout)
    )
    assert treegen.verify(first, loans, files=[path]).ok
    assert says(treegen.decide(imported(text), threshold=0.999), months=59) == "bad"
    freed = imported(text.replace("; set by hand", ""))
    assert says(treegen.decide(freed, threshold=0.999), months=59) == "good"
