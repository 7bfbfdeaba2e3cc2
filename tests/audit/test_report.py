"""The report, run in a real browser."""

import hashlib
import math
import re
from dataclasses import replace
from types import SimpleNamespace

import pytest

import treegen
from tests.audit.rows import probes
from tests.models import (
    KINDS,
    deep_tree,
    lone_leaf,
    many_categories,
    random_model,
    stump,
    wide_tree,
)
from treegen.model.parts import Provenance
from treegen.roundtrip.rows import raw_columns
from treegen.schema import Feature, Target

# Types each row into the form as a reader would, and reads the answer off the page.
FILL_IN = """rows => rows.map(row => {
  for (const [id, text] of Object.entries(row)) document.getElementById(id).value = text;
  document.querySelector("form").dispatchEvent(new Event("input"));
  return {...document.getElementById("answer").dataset};
})"""


def typed(feature, held):
    if math.isnan(held):
        return ""
    if feature.kind == "number":
        return repr(held).replace("inf", "Infinity")
    return str(feature.decode(held) if feature.kind == "date" else int(held))


@pytest.mark.parametrize(
    "model",
    [
        *(random_model(kind, seed, odd=True, n_trees=28) for seed, kind in enumerate(KINDS)),
        *(stump(0.1 + 0.2), deep_tree(), many_categories(), wide_tree(1000), lone_leaf()),
    ],
)
def test_the_form_agrees_with_the_model(show, model):
    values, _ = probes(model, 100)
    rows = [
        {f"field-{i}": typed(model.features[i], r[i]) for i in model.used} for r in values.tolist()
    ]
    answers, scored = show(treegen.report(model)).evaluate(FILL_IN, rows), model.score(values)
    figures = [float(answer["figure"]) for answer in answers]
    assert figures == pytest.approx(scored.outputs.max(axis=1).tolist(), rel=1e-12)
    for name, expected in ("label", scored.classes), ("rule", scored.rules):
        if expected is not None:
            assert [int(answer[name]) for answer in answers] == expected.tolist()


def test_typing_a_case_shows_the_rule_and_lights_its_path(show):
    page = show(treegen.report(stump()))
    page.get_by_label("x", exact=True).fill("20")
    assert page.inner_text("#answer") == "B"
    assert "Rule 2 decides:\n\nx > 15" in page.inner_text("#verdict")
    assert page.locator("#leaf-2.lit, #rule-2.lit").count() == 2
    for unreadable in ("1,5", "0x10", "twelve"):
        page.get_by_label("x", exact=True).fill(unreadable)
        assert "x needs a plain number" in page.inner_text("#verdict")
        assert page.locator("#answer").count() == 0


def test_names_stay_text(show):
    names = [
        "<script>alert(1)</script>",
        "</script><!--",
        '"><img src=x onerror=alert(1)>',
        "R&amp;D",
    ]
    model = replace(
        many_categories(3),
        features=(Feature(names[0], "category", tuple(sorted(names[1:]))),),
        target=Target(names[1], (names[0], names[3])),
        provenance=Provenance(names[2], {names[0]: names[1]}),
    )
    page = show(treegen.report(model, {names[0]: names[1:], names[1]: [names[0]] * 3}))
    assert page.inner_text("h1") == f"Predicting {names[1]}"
    assert page.locator("script").count() == 3
    assert page.locator("img").count() == 0
    page.get_by_label(names[0]).select_option(label=names[1])
    assert page.inner_text("#answer") == model.predict({names[0]: [names[1]]})[0]


def test_the_tree_folds_and_is_linked_to_the_sortable_table(show, credit):
    model = treegen.fit(credit[0], "class", prune="none", max_leaves=60)
    page, lines = show(treegen.report(model, credit[1])), len(model.trees[0])
    visible = page.locator("#branches li:visible")
    assert visible.count() <= 40
    page.click("text=Open all")
    assert visible.count() == lines
    page.click("text=Close all")
    assert visible.count() == 3
    page.click("#rule-50 a")
    assert page.is_visible("#leaf-50:target")
    page.click("#leaf-50 a")
    assert page.is_visible("#rule-50:target")
    for button, key, falling in (
        ("Rows", "sort", False),
        ("Rows", "sort", True),
        ("fresh", "fresh", False),
    ):
        page.locator("#rule-table th").nth(3).get_by_text(button).click()
        cells = page.locator("#rule-table tbody td:nth-child(4)")
        rows = cells.evaluate_all(f"cells => cells.map(cell => Number(cell.dataset.{key}))")
        assert rows == sorted(rows, reverse=falling)
        assert sum(rows) == (700 if key == "sort" else 300)


def test_two_hundred_rules_fit_the_screen_and_all_print(show):
    page = show(treegen.report(wide_tree(200)))
    for width, media in (390, "screen"), (1280, "screen"), (690, "print"):
        page.set_viewport_size({"width": width, "height": 800})
        page.emulate_media(media=media)
        assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.locator("#branches li:visible").count() == 399
    assert page.locator("#rule-table tbody tr:visible").count() == 200
    assert not page.is_visible("#case")


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("answered", [False, True])
def test_every_kind_reports_on_fresh_rows(kind, answered):
    model = random_model(kind, 2)
    values, _ = probes(model)
    answers = {model.target.name: model.answers(model.score(values))} if answered else {}
    html = treegen.report(model, raw_columns(model, values) | answers)
    words = re.sub(r"<(script|style).*?</\1>|<[^>]*>", " ", html, flags=re.S)
    assert ("Fresh rows" in words) == answered
    assert ("No single rule decides" in words) == bool(model.ensemble)
    assert "Missing now" in words
    assert not re.search(r"\b(nan|inf)\b", words)


def test_a_large_model_is_cut_down_and_says_so(monkeypatch):
    html = treegen.report(wide_tree(5000))
    assert "lists 300 rules and leaves out 4700" in html
    assert html.count("<li id=") <= 300
    assert len(treegen.report(deep_tree())) < 400_000
    monkeypatch.setattr("treegen.audit.reporting.form.MOST_NUMBERS", 100)
    assert "too large to carry" in treegen.report(random_model("vote"))


def test_a_failed_round_trip_is_shown():
    check = SimpleNamespace(name="model.sql", rows=10, differing=3, ok=False, problem=None)
    html = treegen.report(
        stump(), verification=SimpleNamespace(ok=False, checks=[check], coverage="", not_run={})
    )
    assert "disagrees" in html
    assert "1 export did not match" in html


def test_the_command_verifies_and_names_the_model_file(cli, credit, tmp_path):
    file, page = tmp_path / "m.json", tmp_path / "report.html"
    model = treegen.fit(credit[0], "class", max_depth=2)
    model.save(file)
    assert cli("report", file, "--data", credit[1], "-o", page).status == 0
    html = page.read_text("utf-8")
    assert hashlib.sha256(file.read_bytes()).hexdigest() in html
    assert model.provenance.data_hash in html
    assert "<b>Agree</b>" in html
    assert cli("report", file, "--data", credit[1]).out == html
    assert "learned from, so" in cli("report", file, "--data", credit[0], "--no-verify").out
    renamed = tmp_path / "renamed.csv"
    renamed.write_text(credit[1].read_text().replace(",class\n", ",repaid\n", 1))
    assert cli("report", file, "--data", renamed, "--target", "repaid").out == html
    assert cli("report", file, "-o", file).status == 2


@pytest.mark.parametrize("answers", [["A"] * 30 + [None] * 20, [None] * 50])
def test_drift_counts_the_rows_that_have_no_answer_yet(answers):
    rows = {"x": [10] * 30 + [20] * 20, "y": answers}  # spread just as in training
    html = treegen.report(stump(), rows)
    assert "Do the 50 fresh rows" in html and "index is <strong>0.000<" in html
    assert ("on 30 fresh rows" in html) == any(answers)


def test_a_page_says_what_it_cannot_show():
    forest = random_model("vote")
    rows = raw_columns(forest, probes(forest)[0])
    assert "a shift would not show" in treegen.report(forest, rows)
    assert "would not show here" not in treegen.report(stump(), {"x": [1.0]})
    assert "asks nothing" in treegen.report(lone_leaf())
