import ast
import csv
import datetime
import io
import math
import random
import re
import sqlite3
import subprocess
import sys
from contextlib import closing
from dataclasses import replace
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest

import treegen
from tests import models
from tests.exports.running import assert_agree, decided, fit_fully, module_of
from tests.paths import EXAMPLES
from treegen.roundtrip.probes import probe_rows
from treegen.roundtrip.rows import raw_columns
from treegen.tables.files.spreadsheet import csv_bytes

ROW = {"age": 31, "income": 2.5, "colour": "red", "grade": 5, "member": True, "dose": 0.5}
ROW["joined"] = datetime.date(2020, 1, 2)


@pytest.mark.parametrize("kind", models.KINDS)
def test_only_the_standard_library_is_imported(kind):
    source = treegen.export(models.random_model(kind, odd=True, n_trees=2), "python", reasons=2)
    nodes = list(ast.walk(ast.parse(source, feature_version=(3, 9))))
    imported = {n.module for n in nodes if isinstance(n, ast.ImportFrom)}
    imported |= {n.names[0].name for n in nodes if isinstance(n, ast.Import)}
    assert {name.split(".")[0] for name in imported} <= sys.stdlib_module_names


@pytest.mark.parametrize("kind", ["tree", "rules", "vote"])
def test_any_tested_column_is_required_on_every_path(kind):
    module = module_of(models.random_model(kind))
    for column in module.COLUMNS:
        with pytest.raises(KeyError, match=f"no column '{column}'"):
            module.predict({name: value for name, value in ROW.items() if name != column})


@pytest.mark.parametrize("kind", ["tree", "rules", "mean"])
def test_values_as_pandas_and_numpy_hold_them(kind):
    model = models.random_model(kind, depth=5)
    module, columns = module_of(model), raw_columns(model, probe_rows(model, limit=300))
    expected = model.predict_proba(columns).tolist()
    plain = pd.DataFrame(columns).assign(joined=lambda frame: pd.to_datetime(frame["joined"]))
    for frame in plain, plain.convert_dtypes():
        rows = (row for _, row in frame.iterrows())
        assert [[*module.predict_proba(row).values()] for row in rows] == expected


def test_numbers_are_compared_as_doubles():
    module = module_of(models.stump(0.1))
    assert module.predict({"x": np.float32(0.1)}) == "B"
    assert module.predict({"x": Decimal("0.100000000000000006")}) == "A"
    assert module_of(models.stump(2.0**53)).predict({"x": 2**53 + 1}) == "A"


@pytest.mark.parametrize("gap", [None, math.nan, "", pd.NA, pd.NaT])
def test_every_spelling_of_missing(gap):
    module = module_of(models.random_model("mean", depth=5))
    for column in ROW:
        assert module.predict_proba(ROW | {column: gap}) == module.predict_proba(
            ROW | {column: None}
        )


@pytest.mark.parametrize("kind", ["tree", "mean"])
@pytest.mark.parametrize(
    ("column", "values"),
    [
        ("age", ["NA", " ", "?", "True", "false", pd.Timedelta(seconds=45)]),
        ("grade", ["NA", " ", "null", "nan", " 5", Decimal("5.00")]),
        ("member", ["n/a", " ", " true", "Y", "n", Decimal("1.00"), Decimal("0.00"), np.False_]),
        ("joined", ["NULL", " ", " 2020-01-02", "2020-01-02T23:30:00-08:00"]),
        ("colour", [b"red", b"", "NA"]),
    ],
)
def test_values_from_files_and_databases_are_read_as_the_model_reads_them(kind, column, values):
    model = models.random_model(kind, depth=6)
    module, rows = module_of(model), raw_columns(model, probe_rows(model, limit=40))
    assert column in module.COLUMNS
    for value in values:
        given = rows | {column: [value] * len(rows[column])}
        each = (dict(zip(given, cells, strict=True)) for cells in zip(*given.values(), strict=True))
        shares = [[*module.predict_proba(row).values()] for row in each]
        assert shares == model.predict_proba(given).tolist()


def test_a_decimal_matches_the_text_of_its_number():
    module = module_of(fit_fully({"code": ["1", "1.5", "x", "x"], "y": [*"abcc"]}))
    assert [module.predict({"code": Decimal(text)}) for text in ("1.00", "1.50")] == ["a", "b"]


@pytest.mark.parametrize("kind", ["tree", "vote"])
def test_a_row_that_is_no_full_mapping_is_told_so(kind):
    module = module_of(models.random_model(kind))
    with pytest.raises(TypeError, match="as a dict"):
        module.predict(tuple(ROW.values()))
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.row_factory = sqlite3.Row
        with pytest.raises(KeyError, match="no column"):
            module.predict(connection.execute("SELECT 1 AS other").fetchone())


@pytest.mark.parametrize("kind", ["tree", "rules", "vote"])
def test_a_malformed_value_names_its_column_on_every_path(kind):
    module = module_of(models.random_model(kind, depth=6))
    for column in set(module.COLUMNS) - {"colour"}:
        with pytest.raises(ValueError, match=f"Column '{column}'.*40 mm"):
            module.predict(ROW | {column: "40 mm"})


def test_unseen_names_the_first_column_with_a_new_category():
    module = module_of(models.random_model("vote"))
    changes = [{}, {"colour": None}, {"grade": 5.0}, {"grade": 6}, {"colour": "RED", "grade": 6}]
    assert [module.unseen(ROW | change) for change in changes] == [*[None] * 3, "grade", "colour"]


def test_reasons_rank_what_moved_the_prediction():
    table = {"debt": [1, 1, 1, 9, 9, 9, 9], "age": [2, 3, 9, 2, 3, 2, 9], "y": [*"aaabbba"]}
    module = module_of(fit_fully(table), reasons=3)
    assert module.reasons({"debt": 9, "age": 2}) == ["debt", "age"]
    assert module.reasons({"debt": 9, "age": 9}) == ["age"]  # debt pushed the other way


@pytest.mark.parametrize("kind", ["tree", "regression", "rules"])
def test_the_model_comes_first_and_in_rule_order(kind):
    source = treegen.export(models.random_model(kind), "python")
    assert re.findall(r"^def (\w+)", source, re.MULTILINE)[0] == "_rule"
    rules = list(map(int, re.findall(r"return (\d+)\b", source)))
    assert len(rules) > 7 and rules == sorted(rules)


def test_evidence_is_what_training_saw_not_what_the_leaf_gives():
    model = models.stump()
    tree = replace(model.trees[0], value=model.trees[0].value + 0.3, counts=model.trees[0].value)
    model = replace(model, trees=(tree,))
    assert "return 1  # A: 3 of 3 rows\n" in treegen.export(model, "python")
    assert_agree(model, ["python"])


@pytest.mark.parametrize("kind", [kind for kind, (_, labels) in models.KINDS.items() if labels])
def test_the_decision_is_followed(kind):
    plain = models.random_model(kind)
    values = probe_rows(plain, limit=150)
    labels = set()
    for model in decided(plain):
        assert_agree(model, ["python", "python with reasons"], most_probes=150)
        labels.add(tuple(model.score(values).classes))
    assert labels - {tuple(plain.score(values).classes)}


@pytest.mark.parametrize("tabular", [False, True])
@pytest.mark.parametrize("kind", models.KINDS)
def test_score_takes_ready_values_in_the_order_of_columns(kind, tabular, monkeypatch):
    if tabular:
        monkeypatch.setattr("treegen.exporters.code.python.tables.MOST_LEAVES_AS_CODE", 0)
    model = models.random_model(kind, odd=True)
    module, values = module_of(model, script=False), probe_rows(model, limit=200)
    columns = raw_columns(model, values)
    for feature in model.features:
        if feature.name in columns and not (feature.holds_text or feature.kind == "date"):
            columns[feature.name] = [math.nan if x is None else x for x in columns[feature.name]]
    answers = list(map(module.score, *(columns[name] for name in module.COLUMNS)))
    expected = model.answers(model.score(values)).tolist()
    assert answers == (pytest.approx(expected, rel=1e-14) if kind == "exp" else expected)
    assert not hasattr(module, "main")


@pytest.fixture(scope="module")
def penguins():
    return treegen.fit(EXAMPLES / "penguins.csv", "species", prune="none", max_depth=3)


@pytest.fixture
def score(penguins, tmp_path):
    def run(text, model=penguins, encoding="utf-8"):
        (tmp_path / "model.py").write_bytes(treegen.export(model, "python", reasons=2).encode())
        # Isolated and without site packages, so nothing but the standard library is at hand.
        command = [sys.executable, "-I", "-S", tmp_path / "model.py"]
        done = subprocess.run(command, input=text.encode(encoding), capture_output=True)
        rows = list(csv.DictReader(io.StringIO(done.stdout.decode())))
        return done.returncode, rows, done.stderr.decode()

    return run


def test_the_script_scores_columns_in_any_order(penguins, score):
    table = pd.read_csv(EXAMPLES / "penguins.csv")
    status, rows, _ = score(table[table.columns[::-1]].assign(extra=1).to_csv(index=False))
    assert status == 0
    assert [row["prediction"] for row in rows] == penguins.predict(table).tolist()
    shares = [float(row["probability_Gentoo"]) for row in rows]
    assert shares == penguins.predict_proba(table)[:, 2].tolist()
    assert [*rows[0]][-4:] == ["rule", "reason_1", "reason_2", "unseen"]

    status, rows, error = score(table.drop(columns="bill_length_mm").to_csv(index=False))
    assert (status, rows) == (2, [])
    assert error == "Error: The file needs exactly one column named 'bill_length_mm'.\n"


def test_the_script_reads_gaps_and_writes_no_formulas(score):
    model = models.stump(classes=("=1+1", "晴"))
    _, rows, _ = score("\ufeffx,prediction\n n/a ,@cmd\n16,-2\n", model)
    assert [(row["prediction"], row["model_prediction"]) for row in rows] == [
        ("'@cmd", "'=1+1"),
        ("-2", "晴"),
    ]
    status, _, error = score("x\n1\nten\n", model)
    assert status == 2 and error.startswith("Error: Line 3: Column 'x'")


@pytest.mark.parametrize("separator", ",;\t|")
def test_the_script_finds_the_separator_and_writes_commas(score, separator):
    lines = ['"a, b; c"@ x ', '"d@e"@16', "@1"]
    _, rows, _ = score("\n".join(lines).replace("@", separator), models.stump())
    assert [[*row.values()][:3] for row in rows] == [[f"d{separator}e", "16", "B"], ["", "1", "A"]]


def test_the_script_keeps_a_cell_with_a_line_end_in_its_row(score):
    _, rows, _ = score('x,note\n1,"a\r=1"\n1,"b\n""c"""\n', models.stump())
    assert [row["note"] for row in rows] == ["a\r=1", 'b\n"c"']


def test_the_script_escapes_what_treegen_predict_escapes(score):
    notes = [" =1+1", "＝1", "\t1", "-2", "-$1,250.5", "+inf", "-", "- a", "-1+1", "+1_0", "a=b"]
    _, rows, _ = score("x|note\n" + "".join(f"1|{note}\n" for note in notes), models.stump())
    written = csv.DictReader(io.StringIO(csv_bytes(pl.DataFrame({"note": notes})).decode()))
    assert [row["note"] for row in rows] == [row["note"] for row in written]
    assert rows[0]["note"] == "' =1+1"


def test_the_script_says_how_to_save_a_file_that_it_cannot_read(score):
    model = models.stump()
    assert "Save it as CSV UTF-8" in score("x,note\n1,é\n", model, "cp1252")[2]


def test_the_script_takes_long_cells_and_stops_quietly_with_its_reader(tmp_path):
    (tmp_path / "model.py").write_text(treegen.export(models.stump(), "python"), "utf-8")
    (tmp_path / "rows.csv").write_text("x,note\n" + f"1,{'a' * 200_000}\n" * 9)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "cwd": tmp_path}
    with subprocess.Popen([sys.executable, "model.py", "rows.csv"], **pipes) as script:
        _, first = script.stdout.readline(), script.stdout.readline()
        script.stdout.close()
        assert (script.stderr.read(), script.wait()) == (b"", 141)
    assert b"aaa,A," in first


@pytest.mark.filterwarnings("ignore:The model splits on a raw date")
@pytest.mark.parametrize("algorithm", ["cart", "rules", "forest"])
def test_the_script_scores_the_training_file_as_it_was_written(algorithm, score, tmp_path):
    rng = random.Random(0)
    columns = {
        " price ": ["1.250,50 €", "90 €", "(3,5 €)", "-999", "n/a"],
        "rate": ["0,7%", "50 %", "12%", ""],
        "day": ["13/01/2024", "2/3/2023", "31/12/2022 08:00", "?"],
        "kind": ["WD ", " New", "Yes", "-999", "?"],
    }
    rows = [[rng.choice(cells) for cells in columns.values()] for _ in range(200)]
    lines = [[*columns, "y"], *([*row, "ab"[len("".join(row)) % 2]] for row in rows)]
    text = "".join(";".join(line) + "\n" for line in lines)
    (path := tmp_path / "rows.csv").write_text(text, "utf-8")
    options = {"cart": {"prune": "none"}, "rules": {}, "forest": {"n_trees": 3}}[algorithm]
    model = treegen.fit(path, "y", algorithm, missing=["-999"], **options)
    assert [feature.kind for feature in model.features] == ["number", "number", "date", "category"]
    status, scored, error = score(text, model)
    assert (status, error) == (0, "")
    shares = [float(row["probability_a"]) for row in scored]
    assert shares == model.predict_proba(path)[:, 0].tolist() and len(set(shares)) > 1
    assert not any(row.get("unseen") for row in scored)
