import numpy as np
import pandas as pd
import polars as pl
import pytest

import treegen
from tests.steering.loans import GRADES, loans
from tests.steering.test_monotone import FITS, steered, worst_move
from treegen.base.errors import TreegenError

ORDER = {"grade": GRADES}


def runs_of(model):
    """The ranks that each rule lets through, for the rules that test the grade."""
    ranks = np.array(model.features[2].ranks)
    tests = [region[2] for _, region in model.outline().rules() if 2 in region]
    return [sorted(ranks[test.holds(np.arange(len(ranks), dtype=float))]) for test in tests]


@pytest.mark.parametrize("algorithm", ["cart", "compact", "c45", "id3", "rules"])
def test_tests_are_runs_and_the_exports_agree(algorithm, tmp_path):
    built = treegen.build(loans(), "y", tmp_path / "out", algorithm=algorithm, order=ORDER)
    model = treegen.load(tmp_path / "out" / "model.json")
    assert built.ok
    assert model.features[2].order == tuple(GRADES)
    assert runs_of(model)
    assert all(run == list(range(run[0], run[-1] + 1)) for run in runs_of(model) if run)


@pytest.mark.parametrize(
    "levels", [["A", "B", "C", "D"], [9, 1.5, -3, 7], ["a..b", "x y", "7", "e."]]
)
@pytest.mark.parametrize("layout", ["flat", "nested"])
def test_rules_print_runs_and_read_back(levels, layout, tmp_path):
    table = {"grade": levels * 10, "y": ["good", "good", "good", "bad"] * 10}
    model = treegen.fit(table, "y", order={"grade": levels})
    path = tmp_path / "rules.txt"
    path.write_text(treegen.export(model, "rules", layout=layout))
    run = {"A": "A..C", 9: "9..-3", "a..b": '"a..b".."7"'}[levels[0]]
    assert f"grade in {run}" in path.read_text()
    assert treegen.verify(model, table, files=[path]).ok
    assert treegen.import_model(path, data=table, target="y").predict(table).tolist() == table["y"]


def test_frames_bring_their_own_order():
    table = loans()
    by_pandas = pd.DataFrame(
        table | {"grade": pd.Categorical(table["grade"], GRADES, ordered=True)}
    )
    by_polars = pl.DataFrame(table, schema_overrides={"grade": pl.Enum(GRADES)})
    wanted = runs_of(treegen.fit(table, "y", order=ORDER))
    assert runs_of(treegen.fit(by_pandas, "y")) == runs_of(treegen.fit(by_polars, "y")) == wanted


def test_a_category_without_rows_takes_its_place():
    table = {"grade": ["B", "C", "D"] * 20, "y": ["bad", "good", "good"] * 20}
    model = treegen.fit(table, "y", order={"grade": ["A", "B", "C", "D"]})
    assert model.predict({"grade": ["A", "D"]}).tolist() == ["bad", "good"]


@pytest.mark.parametrize("options", FITS[1::2])
def test_monotone_follows_the_order(options):
    model = steered(3, "bad", monotone={"grade": 1, "income": -1}, order=ORDER, **options)
    assert 2 in model.used
    assert worst_move(model, "grade", 1) == worst_move(model, "income", -1) == 0


@pytest.mark.parametrize(
    ("order", "said"),
    [
        ({"grade": GRADES[1:]}, "'top', which its order lacks"),
        ({"grade": [*GRADES, "top"]}, "'top' twice"),
        ({"grade": "top"}, "Give a dict"),
        ({"y": ["bad", "good"]}, "not learned from"),
    ],
)
def test_a_bad_order_is_refused(order, said):
    with pytest.raises(TreegenError, match=said):
        treegen.fit(loans(), "y", order=order)
