"""The round trip catches faults planted in each format."""

import math
import re
from dataclasses import replace

import pytest

import treegen
from tests import models
from tests.exports.running import WITH_SQL, exported
from tests.paths import EXAMPLES
from treegen.roundtrip.verification import run_exports


@pytest.fixture(scope="module")
def penguins():
    return treegen.fit(EXAMPLES / "penguins.csv", "species", prune="none", max_depth=3)


def check_of(model, export, text):
    assert text != export.text
    return run_exports(model, [export._replace(text=text)], None, thorough=True).checks[0]


def each_change(text, pattern, change):
    """The text with one match changed, for each match."""
    found = list(re.finditer(pattern, text))
    assert found
    return [text[: m.start()] + change(m[0]) + text[m.end() :] for m in found]


@pytest.mark.parametrize(
    ("form", "comparison"),
    [
        ("flat rules", r"(<=|>)(?= \d)"),
        ("nested rules", r"(<=|>)(?= \d)"),
        ("python", r"(?<=_mm )(<=|>)"),
        ("sql", r"(?<=` )(<=|>)(?= \d)"),
        ("dot", r"(≤|>)(?= \d)"),
    ],
)
def test_every_comparison_is_guarded_at_its_cut(penguins, form, comparison):
    export = exported(penguins, form)
    for text in each_change(export.text, comparison, lambda sign: ">=" if sign == ">" else "<"):
        assert check_of(penguins, export, text).differing


@pytest.mark.parametrize("direction", [-math.inf, math.inf])
@pytest.mark.parametrize("form", ["flat rules", "nested rules", "flat json", "nested json", "dot"])
def test_every_cut_is_guarded_to_the_last_bit(penguins, form, direction):
    export = exported(penguins, form)
    cut = r'(?:(?<=<= )|(?<=[>≤] )|(?<=above": )|(?<=at_most": ))\d[\d.]*'
    nudged = each_change(export.text, cut, lambda x: repr(math.nextafter(float(x), direction)))
    for text in nudged:
        check = check_of(penguins, export, text)
        # In nested JSON an earlier branch hides an overlap with the next.
        assert check.differing or (form == "nested json" and direction < 0)


@pytest.mark.parametrize("form", WITH_SQL)
def test_a_rounded_cut(form):
    model, rounded = models.stump(1234567.2), models.stump(1234570.0)
    assert check_of(model, exported(model, form), exported(rounded, form).text).differing


@pytest.mark.parametrize("form", WITH_SQL)
def test_a_swapped_missing_route_at_any_node(penguins, form):
    export, tree = exported(penguins, form), penguins.trees[0]
    takes_missing = {
        node
        for node, region in penguins.outline().regions()
        if (feature := tree.feature[node]) >= 0
        and (feature not in region or region[feature].missing)
    }
    for node in takes_missing:
        missing = tree.missing.copy()
        missing[node] = tree.children[tree.key_start[node]] + tree.other[node] - missing[node]
        faulty = replace(penguins, trees=(replace(tree, missing=missing),))
        check = check_of(penguins, export, exported(faulty, form).text)
        column = penguins.features[tree.feature[node]].name
        assert check.differing
        assert all(example.inputs[column] is None for example in check.examples)


@pytest.mark.parametrize("kind", models.KINDS)
def test_the_export_of_another_model(kind):
    model, other = (models.random_model(kind, seed, n_trees=3, depth=3) for seed in (0, 4))
    checks = run_exports(model, [exported(other, form) for form in WITH_SQL], None).checks
    assert not any(check.ok for check in checks)


@pytest.mark.parametrize(
    ("form", "old", "new", "output"),
    [
        ("flat rules", "Rule 2", "Rule 3", "rule"),
        ("flat rules", "y = B", "y = A", "prediction"),
        ("flat rules", "(B: 2)", "(A: 1, B: 1)", "P(A)"),
        ("flat rules", "100.0% confidence (B", "99.9% confidence (B", "confidence"),
        ("flat rules", "x: rule 1", "x: rule 2", "prediction"),
        ("python", '"B", 0.0', '"B", 1e-17', "P(A)"),
        ("python with reasons", '2: ("x",)', "2: ()", "reason 1"),
        ("dot", 'label="B', 'label="A', "prediction"),
    ],
)
def test_each_output_is_compared(form, old, new, output):
    export = exported(model := models.stump(), form)
    check = check_of(model, export, export.text.replace(old, new))
    assert output in check.examples[0].outputs


def test_rules_that_overlap_give_no_answer():
    export = exported(model := models.stump(), "flat rules")
    (example, *_) = check_of(model, export, export.text.replace("x > 15", "x >= 15")).examples
    assert (example.inputs, example.outputs["prediction"]) == ({"x": 15.0}, ("A", None))


def test_a_module_that_raises_shows_the_row():
    export = exported(model := models.stump(), "python")
    check = check_of(model, export, export.text.replace("return 2 ", "return 1 / 0 "))
    assert "ZeroDivisionError" in str(check.examples[0])


@pytest.mark.parametrize("form", WITH_SQL)
def test_text_that_is_cut_short_fails_without_a_traceback(penguins, form):
    export = exported(penguins, form)
    for share in (0, 0.05, 0.2, 0.4):
        assert not check_of(penguins, export, export.text[: int(share * len(export.text))]).ok


def test_a_picture_must_draw_what_its_tooltip_says():
    export = exported(model := models.many_categories(300), "dot")
    check = check_of(model, export, export.text.replace('label=" c00000', 'label=" c00001'))
    assert "tooltip" in check.problem


def edited(form, kind, pattern, new):
    """The check of an export after one edit by hand."""
    model = models.stump() if kind == "stump" else models.random_model(kind, 0, n_trees=3, depth=3)
    export = exported(model, form)
    return check_of(model, export, re.sub(pattern, new, export.text, count=1))


@pytest.mark.parametrize("form", ["flat rules", "nested rules"])
@pytest.mark.parametrize(
    ("kind", "pattern", "new", "cause"),
    [
        ("stump", "y = A", "z = A", "rule 1 is for z"),
        ("stump", "2 rows", "20 rows", "its counts make 2"),
        ("stump", r", 100.0% confidence \(B: 2\)", "", "rule 2 does not state"),
        ("stump", r"100.0% confidence", "refer to a manager", "refer to a manager"),
        ("stump", "says so.", "says so.\nRefuse anyone over 60.", "Refuse anyone"),
        ("stump", "only where", "even where", "even where"),
        ("stump", "A gap passes", "A gap fails", "Missing values"),
        ("stump", r"\Z", "Refuse anyone over 60.\n", "Refuse anyone"),
        ("stump", "<= 15", "<= fifteen", "neither a number nor a date"),
        ("rules", "first", "last", "last"),
        ("vote", "the first class", "the last class", "the last class"),
        ("vote", "Tree 1\n", "Refuse anyone over 60.\nTree 1\n", "Refuse anyone"),
        ("logistic", "above 0,", "above 0.5,", "above 0.5"),
    ],
)
def test_rules_whose_words_were_changed(form, kind, pattern, new, cause):
    assert cause in edited(form, kind, pattern, new).problem


@pytest.mark.parametrize(
    ("form", "kind", "pattern", "new", "cause"),
    [
        ("flat rules", "stump", "  THEN", "  OTHERWISE refuse\n  THEN", "OTHERWISE refuse"),
        ("flat rules", "stump", "Rule 2", "Rule 9\n  IF x > 3\nRule 2", "out of place"),
        ("flat rules", "stump", "\nRule 2", "       unless over 60\nRule 2", "unless over 60"),
        ("dot", "stump", r"(test0 -> rule2.*)", r"/*\n\1\n*/", "how its trees combine"),
        ("dot", "stump", r"\}\n\Z", "test0 -> rule1;\n}", "test0 -> rule1"),
        ("dot", "stump", r"\}\n\Z", '"test0" -> "rule1" [label="x"];}', "do not make a tree"),
        ("dot", "stump", r"\}\n\Z", 'rule1 [label="refuse"];}', "without a rule number"),
        ("dot", "stump", r"\}\n\Z", "", "braces"),
        ("dot", "stump", r"(-> rule2.*)\]", r"\1, style=invis]", "hides"),
        ("dot", "stump", "rule 2, 2 rows", "rule 2, 20 rows", "its counts make 2"),
        ("dot", "stump", 'label="B', r'label="B\\nunless over 60', "rule 2 has words"),
        ("dot", "rules", r"\\nand ", r"\\nor ", "joined by 'and'"),
        ("flat json", "stump", '"missing": true', '"missing": "false"', "is not a test"),
        ("flat json", "stump", '"missing": true', '"missing": true, "unless": 3', "unless"),
        ("flat json", "rules", '"first"', '"last"', "its match is 'last'"),
        ("flat json", "vote", '"identity"', '"exp"', "its link is 'exp'"),
    ],
)
def test_an_edit_that_cannot_be_followed(form, kind, pattern, new, cause):
    assert cause in edited(form, kind, pattern, new).problem


@pytest.mark.parametrize(
    ("form", "pattern", "new"),
    [
        ("flat rules", "\n", "  \r\n"),
        ("nested rules", "<= 15", "<= 15.0"),
        ("dot", "fontsize=11", "fontsize=14"),
        ("dot", r"test0 -> rule1 \[", "// the usual case\ntest0->rule1 [color=red, "),
    ],
)
def test_an_edit_that_changes_only_the_look(form, pattern, new):
    assert edited(form, "stump", pattern, new).ok
