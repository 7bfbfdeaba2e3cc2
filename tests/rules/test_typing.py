"""Rules written from scratch."""

import math
from importlib.util import find_spec

import numpy as np
import pytest

import treegen
from treegen.base import limits
from treegen.base.errors import LimitError, OptionError, TreegenError, UnsupportedError

ROW = {
    **{"loan_id": 1, "age": 40, "Monthly Income": 5000, "rate": 0.1, "purpose": "repairs"},
    **{"owner": False, "opened": "2023-01-01", "months": 10},
}
BELOW_30, ABOVE_30 = math.nextafter(30, 0), math.nextafter(30, 99)


def answers(model, column, values):
    return [model.predict(ROW | {column: value})[0] for value in values]


@pytest.mark.parametrize(
    ("test", "column", "passing", "failing"),
    [
        ("age < 30", "age", [BELOW_30], [30, None]),
        ("age<=30", "age", [30], [ABOVE_30, None]),
        ("AGE >= 30", "age", [30], [BELOW_30, None]),
        ("30 < age", "age", [ABOVE_30], [30]),
        ("age == 30", "age", [30], [BELOW_30, ABOVE_30, None]),
        ("age <> 30", "age", [BELOW_30, ABOVE_30], [30, None]),
        ("age Between 20 And 30", "age", [20, 30], [19.9, ABOVE_30]),
        ("age between 20\n and 30", "age", [20, 30], [19.9, ABOVE_30]),
        ("age is not between 20 and 30", "age", [19.9, ABOVE_30], [20, 30, None]),
        ("30 > age >= 20", "age", [20, BELOW_30], [30, 19.9]),
        ("age in (20,30)", "age", [20, 30], [25, 20030]),
        ("age is at least 30", "age", [30], [BELOW_30]),
        ("age < 20 or age > 60 or missing", "age", [19, 61, None], [20, 60]),
        ("age < 20\n OR months > 50", "months", [51], [50]),
        ("(age < 20 or months > 50) and\n rate > 1%", "months", [51], [50]),
        ("not age > 30", "age", [30], [31, None]),
        ("not (age < 20 or age > 30)", "age", [20, 30], [31, None]),
        ("monthly_income < $20,000", "Monthly Income", [19999.99], [20000]),
        ("Monthly Income IS NULL", "Monthly Income", [None], [0]),
        ("not `Monthly Income` is not null", "Monthly Income", [None], [0]),
        ("months < 1,000", "months", [999], [1000]),
        ("rate >= 5%", "rate", [0.05], [0.0499]),
        ("rate > 0.05", "rate", [0.0501], [0.05]),
        ("opened < 03/04/2023", "opened", ["2023-04-02"], ["2023-04-03"]),
        ("opened >= '2023-04-03'", "opened", ["2023-04-03"], ["2023-04-02"]),
        ("purpose = New Car", "purpose", ["new car"], ["repairs", "boat", None]),
        ("purpose == <none>", "purpose", ["<none>"], ["repairs"]),
        ("purpose != “new car”", "purpose", ["repairs", "boat"], ["new car", None]),
        ("purpose not in ['new car',\n repairs]", "purpose", ["education"], ["repairs", None]),
        ("purpose in (education, missing)", "purpose", ["education", None], ["repairs"]),
        ("purpose != repairs or is missing", "purpose", ["boat", None], ["repairs"]),
        ("purpose != repairs or missing", "purpose", ["boat", None], ["repairs"]),
        ("purpose is not repairs or is missing and rate > 1%", "purpose", [None], ["repairs"]),
        ("purpose is unseen", "purpose", ["boat"], ["repairs", None]),
        ("owner", "owner", [True], [False, None]),
        ("owner = no", "owner", [False], [True, None]),
        ("loan_id = 17", "loan_id", [17], [18]),
    ],
)
def test_a_test_means_just_what_it_says(test, column, passing, failing, imported):
    model = imported(f"If {test} Then status = bad\nOtherwise status = good")
    assert answers(model, column, passing) == ["bad"] * len(passing)
    assert answers(model, column, failing) == ["good"] * len(failing)
    assert treegen.diff(model, imported(treegen.export(model, "rules"))).equivalent


@pytest.mark.parametrize(
    "text",
    [
        "if age < 30 and months > 9 then bad else good",
        "# Young\n1. IF age < 30  # years\n   AND months > 9\n   THEN BAD\n2. ELSE GOOD\n",
        "Rule 7: when age < 30 && months > 9 -> 'bad';\r\nRule 7: otherwise, good\r\n",
        "if age < 30:\n\tif months > 9:\n\t\tstatus = bad\n\telse:\n\t\tgood\nelse: good",
        "if age >= 30: good\nelse if age < 30 and months > 9: bad\nelse: good",
        "\ufeffIF\n age < 30 AND\n months > 9\nTHEN\n status is bad\nOTHERWISE\nTHEN good",
    ],
)
def test_layouts_of_one_policy_agree(text, imported):
    plain = imported("IF age < 30 AND months > 9 THEN bad\nOTHERWISE good", target="status")
    assert treegen.diff(plain, imported(text, target="status")).equivalent


def test_strict_cuts_print_as_written_and_run_exactly(imported, loans, tmp_path):
    model = imported(
        "IF age < 30 AND months >= 0 THEN bad\nIF 40 <= age < 50 OR months = 7 THEN bad\n"
        "IF age >= 65 or missing THEN bad\nIF months < 0 THEN bad\nELSE good",
        target="status",
    )
    assert "IF   40 <= age < 50" in treegen.export(model, "rules")
    assert "IF   months = 7" in treegen.export(model, "rules")
    for to in ("rules", "python", "sql", "javascript", "java", "dot", "latex", "sympy"):
        assert not any(ugly in treegen.export(model, to) for ugly in ("99999999999", "e-324"))
    assert treegen.verify(model, loans)
    files = {"latex": "m.tex", "sympy": "formulas.py", "classes": "classes.txt", "csv": "r.csv"}
    for to, name in files.items():
        (tmp_path / name).write_text(treegen.export(model, to), encoding="utf-8")
    assert treegen.verify(model, files=[tmp_path / name for name in files.values()])
    assert treegen.export(model, "xlsx").startswith(b"PK")  # though it has no -5e-324
    if find_spec("duckdb"):
        (tmp_path / "m.sql").write_text(treegen.export(model, "sql", dialect="duckdb"))
        assert treegen.verify(model, files=[tmp_path / "m.sql"])


@pytest.mark.parametrize(
    ("rule", "said"),
    [
        ("IF agee < 30 THEN bad", "no column 'agee'. Did you mean 'age'"),
        ("IF purpose = repair THEN bad", "'repair' in 'purpose'. Did you mean 'repairs'"),
        ("IF age < 30 THEN badd", "'badd' is not a class .* Did you mean 'bad'"),
        ("IF age < 30 THEN statu = bad", "not the target. Did you mean 'status'"),
        ("FI age < 30 THEN bad", "Did you mean IF"),
        ("IF age < thirty THEN bad", "'thirty' is not a number"),
        ("IF age < 5% THEN bad", "'5%' is not a number"),
        ("IF rate > 5 THEN bad", "Write 5% or 0.05"),
        ("IF Monthly Income > €500 THEN bad", r"such as \$1,250"),
        ("IF purpose > repairs THEN bad", "holds categories"),
        ("IF status = bad THEN bad", "is the target"),
        ("IF age < 30 AND owner OR months > 9 THEN bad", "mixes AND with OR"),
        ("IF (age < 30 THEN bad", "brackets"),
        ('IF purpose = "new THEN bad', "quote"),
        ("IF age < THEN bad", "lacks a name or a value"),
        ("IF age < 30", "has no outcome"),
        ("THEN bad", "no IF before it"),
        ("IF age < 30 THEN ?", "left open"),
    ],
)
def test_a_mistake_gets_its_line_and_cause(rule, said, imported):
    with pytest.raises(TreegenError, match=f"^Line 3 of .*rules.txt: .*{said}"):
        imported(f"# Policy\nIF age > 60 THEN good\n{rule}\nOTHERWISE good", target="status")


def test_a_gap_is_an_error_with_a_row(imported):
    with pytest.raises(TreegenError, match=r"Line 1 .* gap: .* age = 30 \(\d+ such rows"):
        imported("IF age < 30 THEN bad\nIF age > 30 THEN good", target="status")
    with pytest.raises(TreegenError, match='"Monthly Income" is missing .24 such rows'):
        imported(
            "IF Monthly Income < 9 THEN bad\nIF Monthly Income >= 9 THEN good", target="status"
        )
    with pytest.raises(TreegenError, match="Line 1 .* gap"):
        imported("if age < 30 and owner:\n  if months > 9: bad\nelse: good", target="status")


def test_a_gap_of_values_that_the_table_never_has_goes_with_most_rows(imported):
    with pytest.warns(treegen.TreegenWarning, match="age is missing .* Such rows get good"):
        model = imported("IF age < 30 THEN bad\nIF age >= 30 THEN good", target="status")
    assert answers(model, "age", [None]) == ["good"]


def test_overlaps_and_dead_rules_are_reported(imported, caplog):
    text = "IF age < 30 THEN bad\nIF owner THEN good\nIF age < 25 THEN good\nELSE bad"
    with pytest.warns(
        treegen.TreegenWarning, match=r"Line 3 .* never fire.* lines 1, 2.* age = \d"
    ):
        model = imported(text, target="status")
    assert "this rule overlaps line 2" in caplog.text and "owner = true" in caplog.text
    assert model.n_leaves == 3


def test_values_that_the_table_lacks_may_be_declared(imported, loans):
    model = imported(
        "Known: purpose: crypto\nClasses: refer\nReading: months: 0 is missing\n"
        'Reading: purpose: "education" is repairs\n'
        "IF purpose = crypto THEN refer\nIF months is missing THEN refer\n"
        "IF purpose = repairs THEN bad\nELSE good",
        target="status",
    )
    assert answers(model, "purpose", ["crypto", "education"]) == ["refer", "bad"]
    assert answers(model, "months", [0]) == ["refer"]
    assert treegen.verify(model, loans) and "refer" in treegen.report(model, loans)


def test_amounts_in_order(imported, loans, tmp_path):
    model = imported("IF age < 30 THEN 12\nIF owner THEN 40.5\nELSE 30", target="months")
    model.save(tmp_path / "model.json")
    model = treegen.load(tmp_path / "model.json")
    assert answers(model, "age", [20, 40]) == [12, 30]
    assert treegen.verify(model, loans, reasons=2)
    rows = treegen.tables.read_dataset(loans, "months")
    young = rows.answers[rows.values[:, 0] < 30]
    assert model.rules[0].variance == pytest.approx(np.mean((young - 12) ** 2))


def test_what_cannot_be_imported_is_refused(imported, loans, tmp_path, monkeypatch):
    forest = treegen.fit(loans, "status", algorithm="forest", n_trees=2, max_depth=2)
    with pytest.raises(UnsupportedError, match="forest"):
        imported(treegen.export(forest, "rules"))
    rules = "IF age < 30 THEN bad\nIF owner THEN bad\nELSE good"
    with pytest.raises(OptionError, match="Give --data"):
        imported(rules, data=None)
    with pytest.raises(OptionError, match="Give that column as target"):
        imported(rules)
    for limit in ("MAX_ORDERED_RULES", "MAX_RULES", "MAX_RULES_BYTES"):
        monkeypatch.setattr(limits, limit, 2)
        with pytest.raises(LimitError):
            imported(rules, target="status")
