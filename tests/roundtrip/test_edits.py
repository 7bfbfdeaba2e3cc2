"""A file whose code changed fails. One whose behaviour changed fails even with edits allowed."""

import re
import subprocess
import sys

import pytest

import treegen
from tests import models
from tests.paths import EXAMPLES
from treegen.exporters.fingerprints import fingerprint
from treegen.exporters.stamps import read_stamp
from treegen.model.file import loads
from treegen.model.writing import dumps

PENGUINS = EXAMPLES / "penguins.csv"
FORMATS = {"model.py": "python", "model.sql": "sql", "rules.txt": "rules", "tree.dot": "dot"}
FORMATS |= {"rules.json": "json"}


@pytest.fixture(scope="module")
def model():
    return treegen.fit(PENGUINS, "species", prune="none", max_depth=3, ignore="body_mass_g")


@pytest.fixture
def checked(model, tmp_path):
    """The check of an export after an edit by hand."""

    def check(name, pattern, new, stamped=True, data=PENGUINS, export={}, **options):  # noqa: B006
        export = {"table": "penguins"} | export if name == "model.sql" else export
        text = treegen.export(model, FORMATS[name], **export)
        edited = re.sub(pattern, new, text, count=0 if pattern == "\n" else 1)
        assert edited != text
        if not stamped:
            edited = re.sub(r".*treegen \S+ format=.*\n", "", edited)
        (tmp_path / name).write_bytes(edited.encode())
        (result,) = treegen.verify(model, data, tmp_path / name, **options).checks
        return result

    return check


FIRST_ARM = r"WHEN (?=\S*flipper_length_mm\S* > 206\.5)"
FIRST_LINE = r"(def rule\(.*\n)"
EDITS = [
    ("model.sql", FIRST_ARM, "WHEN t.sex = 'male' THEN 7 WHEN "),
    ("model.sql", FIRST_ARM, "WHEN t.body_mass_g = 4321 THEN 2 WHEN "),
    ("model.sql", FIRST_ARM, "WHEN t.sex = 'other' AND t.island = 'Anvers' THEN 2 WHEN "),
    ("model.sql", r"\n\Z", "\nWHERE t.sex IS NOT 'male'\n"),
    ("model.sql", r"\n\Z", "\nLIMIT 400\n"),
    ("model.sql", r"IN \('Dream'", "IN ('Anvers', 'Dream'"),
    ("model.sql", r"(?<=\*,\n  )`prediction`,", "'Gentoo' AS predicted,"),
    ("model.py", FIRST_LINE, '\\1    if row.get("sex") == "male":\n        return 7\n'),
    ("model.py", FIRST_LINE, '\\1    if row.get("vip"):\n        return 2\n'),
    ("model.py", FIRST_LINE, '\\1    if row.get("bill_depth_mm") == 77.25:\n        return 2\n'),
    ("model.py", r'in \{"Dream"', 'in {"Anvers", "Dream"'),
    ("model.py", "def predict_proba", "def probabilities"),
    ("model.py", r"\[predict\(row\)", '["Gentoo"'),
    ("model.py", r"\n    main\(\)", "\n    pass"),
    ("rules.txt", "  THEN", "  AND  sex != male or missing\n  THEN"),
    ("rules.txt", r"in \(Dream", "in (Anvers, Dream"),
]


@pytest.mark.parametrize(("name", "pattern", "new"), EDITS)
def test_an_edit_that_changes_behaviour_fails_without_the_fingerprint(checked, name, pattern, new):
    assert not checked(name, pattern, new, stamped=False).ok


@pytest.mark.parametrize(("name", "pattern", "new"), [EDITS[0], EDITS[7], EDITS[14]])
def test_it_fails_with_edits_allowed_and_no_table(checked, name, pattern, new):
    check = checked(name, pattern, new, data=None, allow_edits=True)
    assert check.differing and check.change == "edited"


@pytest.mark.parametrize(
    ("name", "pattern", "new"),
    [
        ("model.py", '"na", ', ""),
        ("model.py", r'raise ValueError\(f"Column.*', "return 0.0"),
        ("model.sql", r"\('na'\),", ""),
        ("model.sql", r"json_extract\('0', 'Not a number in column flipper.*", "0"),
    ],
)
def test_an_edit_to_how_words_among_numbers_are_read_fails(checked, name, pattern, new):
    assert not checked(name, pattern, new, data=None, allow_edits=True).ok


def test_a_file_with_no_stamp_may_not_lose_one_probability(checked):
    check = checked("model.sql", r"  `probability_Gentoo`,\n(?=  `rule)", "", stamped=False)
    assert "no column named probability_Gentoo" in check.problem


@pytest.mark.parametrize(
    ("code", "other"),
    [
        ("f.flush()", "f.flush"),
        ("x = (a - b) * c", "x = a - b * c"),
        ("if a and (b or c): pass", "if a and b or c: pass"),
        ("if not (a or b): pass", "if not a or b: pass"),
        ("x = f(a) + b", "x = f(a + b)"),
    ],
)
def test_parentheses_that_mean_something_are_code(code, other):
    assert fingerprint(code, "python") != fingerprint(other, "python")


@pytest.mark.parametrize(
    ("name", "pattern", "new"),
    [
        ("model.py", "206.5", "206.50"),
        ("model.py", r"\Z", "\nVERSION = 2\n"),
        ("model.sql", r"t\.\*,", "t.*, t.sex AS gender,"),
        ("rules.txt", "206.5", "206.50"),
        ("tree.dot", "206.5", "206.50"),
        ("rules.json", '"task"', '"owner": "risk", "task"'),
    ],
)
def test_a_harmless_edit_passes_only_if_edits_are_allowed(checked, name, pattern, new):
    refused = checked(name, pattern, new)
    assert not refused.ok and "was edited" in refused.verdict and "--allow-edits" in refused.verdict
    allowed = checked(name, pattern, new, allow_edits=True)
    assert allowed.ok and "only its behaviour" in allowed.verdict


@pytest.mark.parametrize(
    ("name", "pattern", "new", "export"),
    [
        *((name, "\n", " \r\n", {}) for name in FORMATS),
        ("model.py", r"\A", "# Owned by the risk team. Don't edit.\n\n", {}),
        ("model.py", '"""Predict', '"""Approved in March. Predict', {}),
        ("model.sql", r"\A", "/* Owned by\nthe risk team. Don't edit. */\n", {}),
        ("model.sql", r"\n\Z", "; -- that's all\n", {}),
        ("model.sql", "CASE", "case\n\t", {}),
        ("model.sql", r"\A", "{{ config(materialized='table', tags=['a']) }}\n", {"form": "dbt"}),
        ("model.sql", r"\A", "{{ config(materialized='table') }}\n", {}),
        ("model.sql", "`penguins` AS", "/* daily */ `penguins` -- all of it\n AS", {}),
        ("rules.txt", "Rule 2", "# Checked by the risk team.\nRule 2", {}),
        ("tree.dot", r'fillcolor="#\w+"\]', "fillcolor=red, penwidth=2] /* loud */", {}),
        ("rules.json", r'\n  "task": ', '"task":', {}),
    ],
)
def test_comments_layout_and_line_ends_do_not_count(checked, name, pattern, new, export):
    check = checked(name, pattern, new, data=None, export=export)
    assert check.ok and check.change is None, check.verdict


@pytest.mark.parametrize("kind", ["tree", "softmax"])
def test_a_formatter_does_not_count(tmp_path, kind):
    pytest.importorskip("ruff")
    model, path = models.random_model(kind, 0, odd=True, n_trees=2), tmp_path / "model.py"
    path.write_text(text := treegen.export(model, "python"), encoding="utf-8")
    style = ["--line-length=60", "--config=format.quote-style='single'", "--config=indent-width=2"]
    subprocess.run([sys.executable, "-m", "ruff", "format", "-qn", *style, path], check=True)
    assert path.read_text(encoding="utf-8") != text
    assert treegen.verify(model, files=path).checks[0].change is None


def test_the_file_of_another_model_is_stale_even_where_no_row_differs(tmp_path):
    model = models.stump()
    other = loads(dumps(model).replace(b'"n_missing":0', b'"n_missing":1'))
    (tmp_path / "model.py").write_text(treegen.export(other, "python"))
    (check,) = treegen.verify(model, files=tmp_path / "model.py").checks
    assert not check.ok and "another model" in check.verdict


@pytest.mark.parametrize("kind", models.KINDS)
def test_a_saved_model_keeps_its_hash(kind):
    model = models.random_model(kind, 1, odd=True)
    before, after = (read_stamp(treegen.export(it, "json")) for it in (model, loads(dumps(model))))
    assert before == after and before.version == treegen.__version__


def test_sql_is_held_only_to_the_outputs_that_it_was_asked_for(checked):
    export = {"outputs": "rule", "probability_of": "Gentoo"}
    assert checked("model.sql", r"\Z", "\n", export=export).outputs == ("probabilities", "rule")


def test_files_from_the_first_release_pass_on_their_behaviour(cli):
    saved = EXAMPLES.parent / "tests/model/saved"
    files = sorted(saved.glob("exports-0.1.0/*"))
    run = cli("verify", saved / "version-1-tree.json", *files, "--data", PENGUINS)
    assert run.status == 0 and run.out.count("has no fingerprint") == len(files) == 4


def test_stamped_files_keep_their_fingerprints_in_later_releases():
    saved = EXAMPLES.parent / "tests/model/saved"
    model = treegen.load(saved / "version-2-tree.json")
    checks = treegen.verify(model, files=saved / "exports-0.2.0").checks
    assert [(check.ok, check.change) for check in checks] == [(True, None)] * 5
