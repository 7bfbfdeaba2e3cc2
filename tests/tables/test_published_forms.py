"""Tables as they are published: without a header, aligned by spaces, zipped, or from a package."""

import io
import shlex
import sqlite3
import sys
import zipfile
from datetime import date

import duckdb
import numpy as np
import pandas as pd
import pyreadstat
import pytest

import treegen
from tests.tables.reading import columns_of, content_of, labels_of, noted, read, write_workbook
from treegen import TreegenError

FLOWERS = "5.1,3.5,setosa\n4.9,3.0,setosa\n6.3,2.5,virginica\n6.5,2.8,virginica\n" * 10
LETTERS = "p,x,x,n\ne,b,s,n\ne,b,x,w\np,x,s,w\n" * 10
WORDS = "young\tmyope\tno lenses\nold\tmyope\tsoft\nyoung\thyper\tno lenses\nold\thyper\tsoft\n" * 3
CARS = '18.0   8   307.0  \t"ford torino"\n31.5   4   ?   \t"honda"\n' * 10
ARFF = """% A comment with "one quote, and a comma
@RELATION 'a test'

@attribute 'the size' numeric
@attribute\tgrade\t{1, 2}
@attribute seen DATE "yyyy-MM-dd"
@attribute y {'a, b', c}
@data
1.5,1,2024-01-31,'a, b'
% Another
?,2,2024-02-01,c
{0 3, 1 2, 2 2024-02-02, 3 c}
"""


def predictions(cli, model, path):
    run = cli("predict", model, path)
    assert run.status == 0, run.err
    return pd.read_csv(io.StringIO(run.out))["prediction"].tolist()


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return content.getvalue()


@pytest.mark.parametrize(
    ("text", "target"), [(FLOWERS, "x2"), (LETTERS, "x0"), (WORDS, "x2"), (CARS, "x3")]
)
def test_a_first_row_of_data_is_learnt_from_and_scored(cli, saved, tmp_path, text, target):
    path = saved(text)
    dataset = read(path, target)
    assert len(dataset.answers) == text.count("\n") and noted(dataset, "first row is data")
    assert content_of(dataset) == content_of(read(path, target, header_row=0))
    model = treegen.fit(path, target, prune="none")
    model.save(tmp_path / "m.json")
    assert predictions(cli, tmp_path / "m.json", path) == labels_of(dataset)
    assert list(model.predict(saved(text.partition("\n")[0]))) == labels_of(dataset)[:1]


def test_a_workbook_without_a_header(tmp_path):
    rows = [[5.1, "a"], [6.3, "b"]] * 5
    assert labels_of(read(write_workbook(tmp_path / "t.xlsx", {"s": rows}), "x1")) == ["a", "b"] * 5


@pytest.mark.parametrize("target", ["species", "setosa"])
def test_a_value_in_the_first_row_is_no_name(saved, target):
    with pytest.raises(TreegenError, match="Choose from 'x0', 'x1', 'x2'"):
        read(saved(FLOWERS), target)


def test_a_doubtful_first_row_names_the_option(saved):
    with pytest.raises(TreegenError, match="--header-row 0"):
        read(saved("a,a,b\nc,d,e\nf,g,h\n"), "b")


@pytest.mark.parametrize("header", ["0,1,2", "2019,2020,kind", "10,20,30", "size,3.5,kind"])
def test_names_that_are_numbers_stay_names(saved, header):
    dataset = read(saved(f"{header}\n{FLOWERS}"), ["a", "b"] * 20)
    assert list(columns_of(dataset)) == header.split(",")


def test_columns_without_names_must_keep_their_places(saved):
    model = treegen.fit(saved(LETTERS), "x0")
    with pytest.raises(TreegenError, match="no header and 3 columns"):
        model.predict(saved("x,x,n\nb,s,n\n"))
    with pytest.raises(TreegenError, match="taken for names.*--header-row 0"):
        model.predict(saved("kind,cap,skin,colour\n" + LETTERS))


def test_an_array_saved_by_pandas_keeps_its_header(saved):
    model = treegen.fit(np.array([[5.0, 1], [5, 9]] * 10), ["a", "b"] * 10)
    assert list(model.predict(saved("0,1\n5,2\n5,8\n"))) == ["a", "b"]


def test_runs_of_spaces_with_a_tab(saved):
    dataset = read(saved("mpg  n  size\tname \n" + CARS), "name")
    assert labels_of(dataset)[:2] == ["ford torino", "honda"]
    assert [cells[:2] for cells in columns_of(dataset).values()] == [
        [18, 31.5],
        [8, 4],
        [307, None],
    ]


def test_an_unquoted_space_among_runs_of_spaces_is_named(saved):
    with pytest.raises(TreegenError, match="Row 3 .* quotes around any cell with ' '"):
        read(saved("18.0   8\thonda\n15.0   4\tfiat\n16.0   4\tford torino\n" * 5), "x2")


def test_spaces_within_the_cells_of_a_tabbed_file_part_nothing(saved):
    assert labels_of(read(saved("x\ty\n1\ta  b\n2\tc  d\n"))) == ["a  b", "c  d"]


def test_a_zip_of_one_table(saved):
    text = "a,b,y\n" + FLOWERS
    archive = saved(zipped({"data/": "", "data/t.csv": text, "__MACOSX/data/._t.csv": "\0"}), "z")
    assert content_of(read(archive)) == content_of(read(saved(text)))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (zipped({"a.csv": "x", "b.csv": "x"}), "holds 'a.csv', 'b.csv'. Unpack it"),
        (zipped({"a.zip": zipped({"a.csv": "x"})}), "not a workbook"),
        (zipped({"a.csv": FLOWERS})[:-30], "cut off"),
        (ARFF.replace("?,2", "?,7"), "not valid ARFF at line 11"),
        (b"$FL2@(#) cut off", "Cannot read"),
    ],
    ids=["several", "nested", "cut off", "arff", "spss"],
)
def test_files_that_hold_no_one_table(saved, content, message):
    with pytest.raises(TreegenError, match=message):
        read(saved(content))


def test_arff(saved):
    dataset = read(saved(ARFF))
    assert labels_of(dataset) == ["a, b", "c", "c"]
    assert columns_of(dataset) == {
        "the size": [1.5, None, 3],
        "grade": ["1", "2", "2"],
        "seen": [date(2024, 1, 31), date(2024, 2, 1), date(2024, 2, 2)],
    }


@pytest.mark.parametrize("writer", ["write_sav", "write_dta", "write_xport"])
def test_sas_spss_and_stata(cli, tmp_path, writer):
    frame = pd.DataFrame({"size": [1.5, None, 9.0] * 5, "y": ["a", "a", "b"] * 5})
    getattr(pyreadstat, writer)(frame, path := tmp_path / "table")
    assert content_of(read(path)) == content_of(read(frame))
    treegen.fit(path, "y").save(tmp_path / "m.json")
    assert predictions(cli, tmp_path / "m.json", path) == frame.y.tolist()


@pytest.mark.parametrize("writer", ["write_sav", "write_dta"])
def test_value_labels_name_categories_but_not_points_of_a_scale(tmp_path, writer):
    frame = pd.DataFrame({"score": [1, 4, 7] * 5, "y": [0, 1, 1] * 5})
    labels = {"score": {1: "worst", 7: "best"}, "y": {0: "bad", 1: "good"}}
    write = getattr(pyreadstat, writer)
    write(frame, path := tmp_path / "table", variable_value_labels=labels)
    assert columns_of(read(path)) == {"score": [1, 4, 7] * 5}
    model = treegen.fit(path, "y")
    write(frame[frame.score != 4].head(2), path, variable_value_labels=labels)
    assert list(model.predict(path)) == ["bad", "good"]


@pytest.mark.parametrize(
    ("content", "module", "extra"), [(ARFF, "arff", "arff"), ("<stata_dta>", "pyreadstat", "stats")]
)
def test_an_absent_extra_is_named(saved, monkeypatch, content, module, extra):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(TreegenError, match=rf"extra \[{extra}\]"):
        read(saved(content))


@pytest.mark.parametrize("engine", [sqlite3, duckdb])
def test_a_database_file_gets_options_that_work(cli, tmp_path, engine):
    connection = engine.connect(path := tmp_path / "my data.db")
    connection.execute("CREATE TABLE t AS SELECT 1 AS x, 'a' AS y UNION SELECT 2, 'b'")
    connection.close()
    run = cli("fit", path, "-t", "y", "-o", tmp_path / "m.json")
    assert run.status == 2
    advice = shlex.split(run.err.partition("give ")[2].replace("NAME.", "t"))
    assert cli("fit", *advice, "-t", "y", "-o", tmp_path / "m.json").status == 0
