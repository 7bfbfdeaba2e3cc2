"""A table as people write it gets one answer per row, on every path that users take."""

import csv
import datetime
import io
import runpy
import sqlite3
import subprocess
import sys
from contextlib import closing

import duckdb
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import treegen


def rows_of(path, separator=","):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter=separator))


def predictions_in(text):
    return [row["prediction"] for row in csv.DictReader(io.StringIO(text, newline=""))]


def on_sqlite(sql, rows):
    """As the shell's .import loads a file: every cell as text."""
    with closing(sqlite3.connect(":memory:")) as connection:
        names = ", ".join(f'"{name}" TEXT' for name in rows[0])
        connection.execute(f"CREATE TABLE t (_n INTEGER, {names})")
        marks = ", ".join("?" * (len(rows[0]) + 1))
        cells = [(n, *row.values()) for n, row in enumerate(rows)]
        connection.executemany(f"INSERT INTO t VALUES ({marks})", cells)
        return [row[0] for row in connection.execute(f"SELECT prediction FROM ({sql}) ORDER BY _n")]


def on_duckdb(sql, path, loading=""):
    with duckdb.connect() as connection:
        source = f"read_csv('{path}', header = true{loading})"
        connection.execute(f"CREATE TABLE t AS SELECT row_number() OVER () AS _n, * FROM {source}")
        found = connection.execute(f"SELECT prediction FROM ({sql}\n) ORDER BY _n").fetchall()
        return [row[0] for row in found]


def answers_everywhere(cli, path, separator=",", duckdb_loading="", **options):
    """Each path's predictions for the file, after a build that must pass."""
    built = treegen.build(path, "y", path.parent / "out", **options)
    assert built.ok, str(built.verification)
    folder, rows = built.folder, rows_of(path, separator)
    model = treegen.load(folder / "model.json")
    as_text = pd.read_csv(path, sep=separator, dtype=str, keep_default_na=False)
    module = runpy.run_path(str(folder / "model.py"))
    script = subprocess.run(
        [sys.executable, "-I", "-S", folder / "model.py", path], capture_output=True
    )
    for_duckdb = treegen.export(model, "sql", dialect="duckdb", table="t")
    return {
        "predict": predictions_in(cli("predict", folder / "model.json", path).out),
        "frame": model.predict(as_text).tolist(),
        "module": [module["predict"](row) for row in rows],
        "script": predictions_in(script.stdout.decode()),
        "sqlite": on_sqlite((folder / "model.sql").read_text(encoding="utf-8"), rows),
        "duckdb": on_duckdb(for_duckdb, path, duckdb_loading),
    }


def write_table(folder, columns, separator=","):
    with (folder / "t.csv").open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, delimiter=separator)
        writer.writerows([list(columns), *zip(*columns.values(), strict=True)])
    return folder / "t.csv"


@pytest.mark.parametrize(
    ("cells", "options"),
    [
        (("$90", "$10"), {}),
        (("50%", "5%"), {}),
        (("2,500", "900"), {}),
        (("39.5 mm", "4 mm"), {}),
        (("13/01/2024", "02/01/2024"), {}),
        (("Yes", "No"), {}),
        (("9:30", "17:45"), {}),
        (("WD ", "New"), {}),
        ((" a", " b"), {}),
        (("1", "0"), {"types": {"x": "text"}}),
        (("2", "-999", "3", "30"), {"missing": "-999"}),
        (("1.250", "900"), {"decimal": ","}),
    ],
    ids=str,
)
def test_the_file_itself_gets_its_labels(cli, tmp_path, cells, options):
    labels = ["hi", "lo"] * (5 * len(cells))
    path = write_table(tmp_path, {"x": cells * 10, "y": labels})
    loading = ", types = {'x': 'VARCHAR'}" if "decimal" in options else ""
    for way, answers in answers_everywhere(cli, path, ",", loading, **options).items():
        assert answers == labels, way


@pytest.mark.parametrize("word", ["NA", "None"])
@pytest.mark.parametrize("algorithm", ["cart", "c45", "id3", "rules", "compact", "forest"])
def test_a_category_that_pandas_loads_as_a_gap_keeps_its_answer(tmp_path, word, algorithm):
    labels = ["hi", "lo", "lo"] * 10
    path = write_table(tmp_path, {"x": [word, "a", "b"] * 10, "y": labels})
    options = {"n_trees": 5} if algorithm == "forest" else {}
    model, frame = treegen.fit(path, "y", algorithm, **options), pd.read_csv(path)
    assert model.predict(frame).tolist() == labels
    assert treegen.verify(model, frame).ok
    if algorithm == "c45":
        assert treegen.prune(model, path).predict(frame).tolist() == labels


def test_a_tick_says_how_duckdb_must_load_a_column_that_it_would_misread(tmp_path):
    path = write_table(tmp_path, {"x": ["1.250", "900"] * 10, "y": ["hi", "lo"] * 10})
    with pytest.warns(treegen.TreegenWarning, match="read_csv misreads"):
        built = treegen.build(path, "y", tmp_path / "out", decimal=",", dialect="duckdb")
    assert "read_csv with types={'x': 'VARCHAR'}" in str(built.verification)


def test_text_codes_are_scored_alike_from_doubles(tmp_path):
    path = write_table(tmp_path, {"x": ["1", "0"] * 10, "y": ["hi", "lo"] * 10})
    built = treegen.build(path, "y", tmp_path / "out", types={"x": "text"})
    assert treegen.verify(built.model, {"x": [1.0, 0.0, None]}, built.folder).ok
    assert built.model.predict({"x": [1.0, 0.0]}).tolist() == ["hi", "lo"]


@pytest.mark.parametrize(
    ("cells", "cell"),
    [(("90", "10"), "40 mm"), (("$90", "$10"), "¥90"), (("20%", "5%"), "20")],
    ids=str,
)
def test_text_that_cannot_be_read_gets_no_answer_anywhere(tmp_path, cells, cell):
    path = write_table(tmp_path, {"x": cells * 10, "y": ["hi", "lo"] * 10})
    built = treegen.build(path, "y", tmp_path / "out")
    with pytest.raises(treegen.TreegenError, match="column 'x'"):
        built.model.predict({"x": [cell]})
    with pytest.raises(ValueError, match="Column 'x'"):
        runpy.run_path(str(built.folder / "model.py"))["predict"]({"x": cell})
    with pytest.raises(sqlite3.Error):
        on_sqlite((built.folder / "model.sql").read_text(), [{"x": cell}])


def test_a_stream_whose_first_telling_date_comes_last(cli, tmp_path, monkeypatch):
    days = [f"{day:02}/03/2024" for day in range(1, 14) for _ in range(300)]
    labels = ["lo"] * 1500 + ["hi"] * 2400
    path = write_table(tmp_path, {"x": days, "y": labels})
    treegen.fit(path, "y").save(tmp_path / "model.json")
    monkeypatch.setattr("treegen.tables.files.delimited.PAGE_ROWS", 500)
    assert predictions_in(cli("predict", tmp_path / "model.json", path).out) == labels


def test_a_table_whose_values_are_mostly_unseen_fails_in_the_database(cli, tmp_path):
    path = write_table(tmp_path, {"x": ["Yes", "No"] * 10, "y": ["stay", "leave"] * 10})
    built = treegen.build(path, "y", tmp_path / "out", dialect="duckdb")
    with duckdb.connect(tmp_path / "d.duckdb") as connection:
        connection.execute(f"CREATE TABLE typed AS FROM '{path}'")
        connection.execute("CREATE TABLE loud AS SELECT IF(x, 'YES', 'NO') AS x FROM typed")
    check = ("verify", built.folder, "--db", f"duckdb:///{tmp_path}/d.duckdb", "--table")
    assert cli(*check, "typed").status == 0
    failed = cli(*check, "loud")
    assert failed.status == 1 and "100% of the values in 'x'" in failed.out
    assert "letter case" in failed.out


def test_a_column_that_the_model_never_met_keeps_its_name(tmp_path):
    columns = {"x": ["1.5", "2.5"] * 10, "rule": ["a"] * 20, "y": ["hi", "lo"] * 10}
    built = treegen.build(write_table(tmp_path, columns), "y", tmp_path / "out", ignore="rule")
    assert built.ok and "model_rule" in (built.folder / "model.sql").read_text()


def test_a_column_that_only_resembles_an_output_renames_nothing(tmp_path):
    columns = {"x": ["1.5", "2.5"] * 10, "score_band": ["a"] * 20, "y": ["hi", "lo"] * 10}
    built = treegen.build(write_table(tmp_path, columns), "y", tmp_path / "out", columns="x")
    assert built.ok and "model_rule" not in (built.folder / "model.sql").read_text()


def grouped(number, comma):
    text = f"{number:,.2f}"
    return text.translate(str.maketrans(",.", ".,")) if comma else text


def decimal(number, comma):
    return f"{number:.1f}".replace(".", "," if comma else ".")


NUMBERS = [
    decimal,
    grouped,
    lambda x, comma: f"{'-' if x < 0 else ''}${grouped(abs(x), comma)}",
    lambda x, comma: f"(€{grouped(-x, comma)})" if x < 0 else f"€{grouped(x, comma)}",
    lambda x, comma: f"{grouped(x, comma)}\xa0€",
    lambda x, comma: f"{decimal(x, comma)}%",
    lambda x, comma: f" {decimal(x, comma)} m² ",
    lambda x, comma: decimal(x, comma).replace("-", "−"),
    lambda x, comma: decimal(abs(x), comma) + ("-" if x < 0 else ""),
]
DATES = [
    "%Y-%m-%d",
    "%d/%m/%Y",
    "%m/%d/%Y %H:%M",
    "%d.%m.%Y",
    "%d %b %Y",
    "%B %d, %Y",
    "%Y年%m月%d日",
]
WORDS = [("Yes", "No"), ("Y", "N"), ("TRUE", "false"), ("007", "010"), ("WD ", " New", "WD", "Oth")]


@st.composite
def raw_tables(draw):
    random = draw(st.randoms(use_true_random=True))
    separator, mark = draw(st.sampled_from(",;\t")), draw(st.sampled_from([None, "-999"]))
    comma, size = separator == ";", 40

    def with_gaps(cells, *gaps):
        gap = random.choice([None, "", "?", *gaps, *filter(None, [mark])])
        return [gap if gap is not None and random.random() < 0.1 else cell for cell in cells]

    amounts = [random.uniform(-2000, 5000) for _ in range(size)]
    start = datetime.datetime(2023, 11, 1, 9, 30)
    days = [start + datetime.timedelta(random.randrange(200)) for _ in range(size)]
    spell, layout, words = (draw(st.sampled_from(kinds)) for kinds in (NUMBERS, DATES, WORDS))
    columns = {
        "amount": with_gaps([spell(x, comma) for x in amounts], "n/a", "NULL"),
        "day": with_gaps([day.strftime(layout) for day in days], "NA"),
        "kind": with_gaps(random.choices(words, k=size)),
        "y": random.choices(["hi", "mid", "lo"], k=size),
    }
    algorithm = draw(st.sampled_from(["cart", "c45", "forest"]))
    options = {"n_trees": 3} if algorithm == "forest" else {"prune": "none"}
    return columns, separator, {"algorithm": algorithm, "missing": mark, **options}


@settings(max_examples=25)
@given(table=raw_tables())
def test_random_spellings_get_one_answer_per_row(cli, tmp_path_factory, table):
    columns, separator, options = table
    path = write_table(tmp_path_factory.mktemp("raw"), columns, separator)
    answers = answers_everywhere(cli, path, separator, **options)
    assert len(answers["predict"]) == len(columns["y"])
    for way, own in answers.items():
        assert own == answers["predict"], way
