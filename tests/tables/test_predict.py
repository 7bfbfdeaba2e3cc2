"""`treegen predict`."""

import csv
import io

import polars as pl
import pytest

import treegen
from tests.paths import EXAMPLES
from treegen.cli import scored_rows
from treegen.tables.files import delimited, formats, text, typed_files

PENGUINS = EXAMPLES / "penguins.csv"


@pytest.fixture
def fitted(tmp_path):
    def fit(data=None, target="y", **options):
        data = data or {"x": [1.0, 9.0], "y": ["low", "high"]}
        treegen.fit(data, target, **{"prune": "none"} | options).save(tmp_path / "model.json")
        return tmp_path / "model.json"

    return fit


def rows_of(output):
    return list(csv.reader(io.StringIO(output)))


def test_the_input_as_typed_and_then_the_answers(cli, fitted, saved):
    run = cli("predict", fitted(), saved("Title\nzip; X ;note\n00501;1,50;a, b\n7;9e0;\n"))
    assert rows_of(run.out) == [
        ["zip", " X ", "note", "prediction", "probability_high", "probability_low", "rule"],
        ["00501", "1,50", "a, b", "low", "0.0", "1.0", "1"],
        ["7", "9e0", "", "high", "1.0", "0.0", "2"],
    ]


def test_rows_that_are_not_data_are_not_scored(cli, fitted, saved):
    run = cli("predict", fitted(), saved("x,p,q,r\nmm,,,\n1,a,b,c\n\n9,a,b,c\n10,Total,,\n"))
    assert [row[0] for row in rows_of(run.out)] == ["x", "1", "9"]
    assert "row 2, which gives units" in run.err and "below the data: row 6" in run.err


def test_the_columns_of_a_regression_and_of_a_forest(cli, fitted, saved):
    model = fitted({"x": [1, 9], "y": [-0.1, 2.5]})
    assert cli("predict", model, saved("x\n1\n")).out == "x,prediction,rule\n1,-0.1,1\n"
    model = fitted({"x": [1, 9], "y": [30, 7]}, algorithm="forest", n_trees=3)
    assert cli("predict", model, saved("x\n")).out == "x,prediction,probability_7,probability_30\n"


def test_new_columns_never_take_an_old_name(cli, fitted, saved):
    model, path = fitted(), saved("x,Rule\n1,old\n")
    run = cli("predict", model, path)
    assert rows_of(run.out)[0][:3] == ["x", "Rule", "model_prediction"] and "'Rule'" in run.err
    assert rows_of(cli("predict", model, path, "--prefix", "new_").out)[0][-1] == "new_rule"


def test_no_cell_becomes_a_formula(cli, fitted, saved):
    risky = ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =1", "\t1", "-1+cmd|' /C calc'!A0"]
    safe = ["-5", "-1.5e-3", "+7", "-1,5", "-3%", "-", "a=b"]
    model = fitted({"x": [1.0, 9.0], "y": ["=low", "high"]})
    path = saved("x,=name\n" + "".join(f'-1,"{cell}"\n' for cell in risky + safe))
    rows = rows_of(cli("predict", model, path).out)
    assert [row[1] for row in rows] == [f"'{cell}" for cell in ["=name", *risky]] + safe
    assert rows[1][:3:2] == ["-1", "'=low"]


@pytest.mark.parametrize("method", ["write_csv", "write_parquet", "write_ndjson"])
def test_batches_give_what_the_model_gives(cli, fitted, tmp_path, monkeypatch, method):
    model, frame = fitted(PENGUINS, "species"), pl.read_csv(PENGUINS)
    frame = frame.with_columns(pl.col("island").replace("Dream", "Atlantis"))
    getattr(frame, method)(tmp_path / "data")
    for module in (formats, text):
        monkeypatch.setattr(module, "BLOCK_BYTES", 3000)
    monkeypatch.setattr(delimited, "PAGE_ROWS", 60)
    monkeypatch.setattr(typed_files, "BATCH_CELLS", 700)
    monkeypatch.setattr(scored_rows, "CELLS_AT_ONCE", 500)
    run = cli("predict", model, tmp_path / "data", "-o", tmp_path / "out.csv")
    scored = pl.read_csv(tmp_path / "out.csv")
    assert scored.select(frame.columns).equals(frame)
    assert scored["prediction"].to_list() == treegen.load(model).predict(frame).tolist()
    probabilities = scored.select("^probability_.*$").to_numpy()
    assert (probabilities == treegen.load(model).predict_proba(frame)).all()
    assert "never saw: 'island' (124 rows)" in run.err


def test_a_late_error_leaves_the_earlier_output(cli, fitted, saved, monkeypatch):
    for module in (formats, text):
        monkeypatch.setattr(module, "BLOCK_BYTES", 500)
    output = saved("earlier", "out.csv")
    run = cli("predict", fitted(), saved("x\n" + "1\n" * 2000 + "oops\n"), "-o", output)
    assert run.status == 2 and "Row 2002 " in run.err
    assert output.read_text() == "earlier"


def test_no_input_is_overwritten(cli, fitted, saved):
    path = saved("x\n1\n")
    run = cli("predict", fitted(), path, "-o", path)
    assert run.status == 2 and "also an input" in run.err and path.read_text() == "x\n1\n"


def test_the_output_is_not_given_a_misleading_name(cli, fitted, saved, tmp_path):
    run = cli("predict", fitted(), saved("x\n1\n"), "-o", tmp_path / "out.xlsx")
    assert run.status == 2 and "writes CSV" in run.err


def test_a_table_must_be_named(cli, fitted):
    run = cli("predict", fitted())
    assert run.status == 2 and "Name one after the model" in run.err
