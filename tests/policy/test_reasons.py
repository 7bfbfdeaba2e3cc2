"""Reasons toward the class of interest, and their wording."""

import io

import numpy as np
import polars as pl
import pytest

import treegen
from tests.models import PLAIN_FEATURES
from tests.policy.loans import declined, fitted, loans, worded_model
from treegen import TreegenError, TreegenWarning
from treegen.model.conditions import Range
from treegen.model.file import loads
from treegen.model.influence import contributions
from treegen.model.model import Model
from treegen.model.parts import Provenance
from treegen.model.rule_list import Rule, chain
from treegen.model.writing import dumps
from treegen.schema import Target

WORDING = 'column,code,text\nincome,007,"Income is low, for now"\nDebt,D,=Debt\nlate,,Paid late\n'


@pytest.fixture
def wording(tmp_path):
    (tmp_path / "reasons.csv").write_text(WORDING)
    return tmp_path / "reasons.csv"


def reasons_for(model, **case):
    return [reason.feature for reason in treegen.explain(model, case).reasons]


@pytest.mark.parametrize("algorithm", ["cart", "rules", "forest"])
def test_what_is_in_an_applicants_favour_is_no_reason(algorithm):
    model = fitted(algorithm, positive="bad", threshold=0.08, max_depth=3)
    assert reasons_for(model, income=65, debt=2, late="yes")[0] == "late"
    assert "late" not in reasons_for(model, income=30, debt=9, late="no")
    assert "late" not in reasons_for(model, income=65, debt=2, late="no")


@pytest.mark.parametrize("algorithm", ["cart", "rules"])
def test_every_refusal_has_a_reason_after_a_new_decision(algorithm):
    model = treegen.decide(fitted(algorithm), positive="bad", threshold=0.08)
    moved = contributions(model, model.encode(loans()))
    assert (moved.max(axis=1) > 0)[declined(model)].all()
    rise = model.predict_proba(loans())[:, 0] - (loans()["status"] == "bad").mean()
    assert moved.sum(axis=1) == pytest.approx(rise, abs=0.03)  # but for smoothing


def test_a_row_that_falls_through_a_list_is_told_what_it_lacked():
    tests = Range(0, ((30, np.inf),), False), Range(1, ((50, np.inf),), False)
    rules = Rule(tests, (1.0, 79.0), 80, (0.05, 0.0475)), Rule((), (10.0, 10.0), 20, ())
    target = Target("status", ("bad", "good"))
    model = Model(PLAIN_FEATURES, target, (chain(rules),), Provenance("rules"), rules=rules)
    model = treegen.decide(model, positive="bad", threshold=0.2)
    assert reasons_for(model, age=20, income=90) == ["age"]
    assert reasons_for(model, age=60, income=10) == ["income"]
    assert reasons_for(model, age=60, income=90) == []


def test_a_knock_out_is_a_reason_whatever_its_rows_say():
    young = Rule((Range(0, ((-np.inf, 21),), False),), (0.0, 9.0), 9, (-0.1,), label=0)
    rules, target = (young, Rule((), (10.0, 81.0), 91, ())), Target("status", ("bad", "good"))
    model = Model(PLAIN_FEATURES, target, (chain(rules),), Provenance("rules"), rules=rules)
    assert reasons_for(treegen.decide(model, positive="bad", threshold=0.5), age=19) == ["age"]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kind", ["tree", "rules", "vote", "mean", "logistic", "softmax"])
def test_exports_give_the_models_reasons_and_words(kind, seed):
    checked = treegen.verify(loads(dumps(worded_model(kind, seed))), reasons=3)
    assert checked.ok, checked
    assert str(checked).count("reasons, reason text") == 2


@pytest.mark.parametrize("algorithm", ["cart", "rules", "forest"])
def test_predict_and_explain_agree_with_the_module(algorithm, wording, cli, tmp_path):
    model, table = fitted(algorithm, positive="bad", threshold=0.08, max_depth=3), loans()[:60]
    model.save(tmp_path / "model.json")
    table.write_csv(tmp_path / "rows.csv")
    files, options = (tmp_path / "model.json", tmp_path / "rows.csv"), ("--reason-text", wording)
    run = cli("predict", *files, "--reasons", 2, *options)
    scored = pl.read_csv(io.StringIO(run.out), infer_schema=False)
    module = {}
    exec(treegen.export(model, "python", reasons=2, reason_text=wording), module)
    explained = treegen.explain(model, table, reason_text=wording)
    for row, cells, why in zip(table.to_dicts(), scored.to_dicts(), explained, strict=True):
        ranks = [rank for rank in ("reason_1", "reason_2") if cells[rank]]
        given = [(cells[f"{r}_code"], cells[f"{r}_text"].removeprefix("'")) for r in ranks]
        assert given == module["reason_text"](row) == [(r.code, r.text) for r in why.reasons[:2]]
        assert [cells[rank] for rank in ranks] == module["reasons"](row)
    assert "Paid late" in set(scored["reason_1_text"])
    assert ",=Debt" not in run.out
    assert "  007: Income is low, for now" in cli("explain", *files, *options).out


def test_build_keeps_the_wording_and_verify_catches_a_change(wording, tmp_path):
    folder, options = tmp_path / "out", {"positive": "bad", "threshold": 0.08, "reasons": 2}
    assert treegen.build(loans()[:800], "status", folder, reason_text=wording, **options)
    model = treegen.load(folder / "model.json")
    for file in (folder / "model.py", folder / "model.sql"):
        file.write_text(file.read_text().replace("Paid late", "Paid early"))
        checked = treegen.verify(model, files=file, allow_edits=True)
        assert "text of reason" in str(checked)
        assert not checked.ok


def test_verify_says_when_it_cannot_check_the_wording(wording, tmp_path):
    model, file = fitted(positive="bad", threshold=0.08), tmp_path / "model.sql"
    file.write_text(treegen.export(model, "sql", table="t", reasons=1, reason_text=wording))
    assert "wording of reasons was not checked" in str(treegen.verify(model, files=file))
    assert "rule, reasons, reason text" in str(
        treegen.verify(model, None, file, reason_text=wording)
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("column,code,text\nlate,A,x\nincom,B,y\n", "Row 3 .*Did you mean 'income'"),
        ("column,code,text\nlate,A,x\nlate,B,y\n", "Row 3 .*has a reason already"),
        ("column,code,text\nlate,A,x\ndebt,B,\n", "Row 3 .*has no text"),
        ("late,A,x\ndebt,B,y\n", "Give it the header"),
        ("column,code\nlate,A\n", "Give it the header"),
        ("column,code,text\n", "no reasons|no rows"),
    ],
)
def test_mistakes_in_the_file(text, message, wording):
    wording.write_text(text)
    with pytest.raises(TreegenError, match=message):
        treegen.decide(fitted(), reason_text=wording)


def test_other_layouts_and_a_column_left_out(wording):
    wording.write_text("Feature;Reason code;Sentence\nlate;1.50;NA\n")
    with pytest.warns(TreegenWarning, match="leaves out 'income'"):
        model = treegen.decide(fitted(), reason_text=wording)
    assert (model.wording("late"), model.wording("income")) == (("1.50", "NA"), (None, "income"))
    with pytest.raises(TreegenError, match="Give reasons"):
        treegen.export(model, "python", reason_text=wording)
