"""Tables read by a model's types."""

from datetime import date

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from tests.tables.reading import noted
from treegen import TreegenError
from treegen.schema import UNSEEN, Feature, Target
from treegen.tables import encode, read_labelled

NAN = np.nan
SIZE = Feature("bill_size", "number")
TOWN = Feature("town", "category", ("Lyon", "São Paulo", "US", "us"))


def encoded(data, *features):
    return encode(data, features, range(len(features)))


def test_columns_go_by_name(saved):
    assert encoded(saved("extra,town,bill_size\nx,Lyon,2.5\n"), SIZE, TOWN).tolist() == [[2.5, 0]]


def test_only_used_columns_are_needed():
    assert_array_equal(
        encode({"town": ["Lyon"], "bill_size": ["x"]}, [SIZE, TOWN], [1]), [[NAN, 0]]
    )
    with pytest.raises(TreegenError, match="needs column 'town'.*Rename 'twon'"):
        encoded({"twon": ["Lyon"], "bill_size": [1]}, SIZE, TOWN)


def test_a_file_matches_loosely_and_says_so(saved, capsys):
    path = saved("Bill Size,TOWN \n1, LYON\n2,sa\u0303o  paulo\n3,us\n4,Us\n5,?\n6,Oslo\n")
    assert_array_equal(encoded(path, SIZE, TOWN)[:, 1], [0, 1, 3, UNSEEN, NAN, UNSEEN])
    notes = capsys.readouterr().err
    assert "'Bill Size' as 'bill_size'" in notes
    assert "Unicode form: 'TOWN' (2 rows)" in notes and "never saw: 'TOWN' (2 rows)" in notes


def test_a_header_that_could_be_two_features_matches_neither(saved):
    with pytest.raises(TreegenError, match="needs column 'A'"):
        encoded(saved("a\n1\n"), Feature("a", "number"), Feature("A", "number"))


def test_a_frame_matches_exactly():
    assert_array_equal(encoded({"town": ["lyon", "Lyon ", "?", ""]}, TOWN).T, [[-1, -1, -1, NAN]])
    with pytest.raises(TreegenError, match="needs column 'town'"):
        encoded({"Town": ["Lyon"]}, TOWN)


@pytest.mark.parametrize(
    ("feature", "cells", "values"),
    [
        (Feature("x", "category", ("1.1", "1.10")), ["1.10", "1.1"], [1, 0]),
        (Feature("x", "category", ("?", "NA")), ["NA", "?"], [1, 0]),
        (Feature("x", "category", (1, 3)), ["3.0", "2", "many", "n/a"], [1, -1, -1, NAN]),
        (Feature("x", "number"), ["007", "n/a"], [7, NAN]),
        (Feature("x", "number"), ["True", "False"], [1, 0]),
        (Feature("x", "boolean"), ["TRUE", "0"], [1, 0]),
        (Feature("x", "date"), ["13 Jan 1970", ""], [12, NAN]),
    ],
)
def test_types_are_not_guessed_again(saved, feature, cells, values):
    path = saved("x,other\n" + "".join(f"{cell},z\n" for cell in cells))
    assert_array_equal(encoded(path, feature)[:, 0], values)


@pytest.mark.parametrize(
    ("kind", "value"), [("number", "big"), ("number", date.min), ("date", 45000), ("boolean", 2)]
)
def test_a_value_of_another_type_names_its_row(kind, value):
    with pytest.raises(TreegenError, match="Row 2 .*'x'"):
        encoded({"x": [None, value]}, Feature("x", kind))


@pytest.mark.parametrize("kind", ["number", "boolean", "date", "category"])
def test_a_column_of_gaps_suits_any_type(kind):
    for gaps in ([None], [NAN], [""], pd.Series([pd.NaT])):
        assert np.isnan(encoded({"x": gaps}, Feature("x", kind, ("a",) * (kind == "category"))))


def test_gaps_keep_their_rows(saved):
    assert_array_equal(encoded(saved('bill_size\n1\n\n2\n""\n\n'), SIZE).T, [[1, NAN, 2, NAN]])
    assert len(encoded(saved("bill_size,town\n,\n1,us\n\n,\n"), SIZE, TOWN)) == 3


def test_one_column_with_decimal_commas(saved):
    assert encoded(saved("bill_size\n1,5\n2,25\n"), SIZE).tolist() == [[1.5], [2.25]]


def test_an_array_goes_by_position():
    array = np.array([[1.0], [2.0]])
    assert encoded(array, SIZE) is array
    assert encoded(pd.DataFrame(array), Feature("x0", "number")).tolist() == [[1], [2]]
    assert encoded([[2.5, "us"]], SIZE, TOWN).tolist() == [[2.5, 3]]
    assert encoded(array, Feature("x", "category", (2, 5))).tolist() == [[UNSEEN], [0]]
    with pytest.raises(TreegenError, match="1 column, but the model has 2"):
        encoded(array, SIZE, TOWN)
    with pytest.raises(TreegenError, match="2 columns, but the model has 1"):
        encoded(np.eye(2), Feature("x0", "number"))


@given(
    st.none() | st.floats() | st.integers() | st.booleans() | st.just("1.5"),
    st.none() | st.sampled_from(["Lyon", "lyon", "us", "zz", "", NAN, 5]),
)
def test_one_row_reads_as_it_would_among_others(size, town):
    row = {"bill_size": size, "town": town}
    assert_array_equal(encoded(row, SIZE, TOWN), encoded([row], SIZE, TOWN))
    assert_array_equal(encoded(pd.Series(row, dtype=object), SIZE, TOWN), encoded(row, SIZE, TOWN))


def test_no_rows(saved):
    for data in ([], saved("bill_size,town\n"), pd.DataFrame(columns=["bill_size", "town"])):
        assert encoded(data, SIZE, TOWN).shape == (0, 2)


@pytest.mark.parametrize(
    ("classes", "cells"),
    [(("a", "b"), "B ? c a"), ((7, 30), "30.0 n/a 8 7"), ((False, True), "TRUE ? maybe false")],
)
def test_true_answers(saved, classes, cells):
    rows = "".join(f"{at},us,{cell}\n" for at, cell in enumerate(cells.split()))
    path = saved("bill_size,town,y\n" + rows)
    dataset = read_labelled(path, [SIZE, TOWN], [0], Target("y", classes))
    assert dataset.answers.tolist() == [1, -1, 0]
    assert dataset.values.tolist() == [[0, 3], [2, 3], [3, 3]]
    assert noted(dataset, "1 row without a label") and noted(dataset, "Labels that the model lacks")
