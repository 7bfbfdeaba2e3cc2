"""The path under which `splits` works, written as people write it."""

import datetime

import pytest

import treegen

DAYS = [datetime.date(2024, 1, day) for day in range(1, 7)]
TABLE = {
    "age": [20.5, 30.5, 40.5, 50.5, None, None],
    "town": ["a, b", "a, b", "rock and roll", "c", "c", "c"],
    "member": [True, False] * 3,
    "day": DAYS,
    "y": [True, True, False, False, True, False],
}


@pytest.mark.parametrize(
    ("path", "rows"),
    [
        ("age ≤ 30.5", 2),
        ("age==30.5", 1),
        ("age > 25 AND member = yes", 1),
        ('town="a, b",age<25', 1),
        ("town=rock and roll and age>1", 1),
        ("age=", 2),
        ("age!=", 4),
        ({"age": None, "member": 1}, 1),
        ({"day": datetime.datetime(2024, 1, 2)}, 1),
    ],
)
def test_spellings_of_a_path(path, rows):
    assert treegen.splits(TABLE, "y", path).rows == rows


@pytest.mark.parametrize(
    ("path", "cause"), [("age>4,twon=c", "check that column's name"), ("age<", "missing values")]
)
def test_mistakes_in_a_path(path, cause):
    with pytest.raises(treegen.TreegenError, match=cause):
        treegen.splits(TABLE, "y", path)


def test_the_result_prints_as_the_command_does(cli, tmp_path):
    (tmp_path / "t.csv").write_text("年龄,day,y\n1.5,2024-01-01,a\n2.5,2024-01-03,b\n", "utf-8")
    text = repr(treegen.splits(tmp_path / "t.csv", "y"))
    assert text.splitlines()[3:] == [
        "Column  Split          Entropy after    Gain  Split info  Gain ratio  Gini after",
        "年龄    <= 2                  0.0000  1.0000      1.0000      1.0000      0.0000",
        "day     <= 2024-01-02         0.0000  1.0000      1.0000      1.0000      0.0000",
    ]
    assert cli("splits", tmp_path / "t.csv", "-t", "y").out == text + "\n"


def test_a_column_of_gaps_leaves_the_impurity_as_it_is():
    age = treegen.splits(TABLE, "y", "age=").columns["age"]
    assert (age.entropy, age.gini, age.gain) == (1, 0.5, 0)


def test_the_heading_says_when_counts_are_weights(cli, tmp_path):
    (tmp_path / "t.csv").write_text("x,w,y\n1.5,2,true\n2.5,5,false\n")
    run = cli("splits", tmp_path / "t.csv", "-t", "y", "--weights", "w")
    assert run.out.startswith("2 rows, by weight: false 5, true 2\n")
