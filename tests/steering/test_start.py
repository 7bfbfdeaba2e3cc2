import numpy as np
import pytest

import treegen
from tests.steering.loans import GRADES, loans
from tests.steering.test_monotone import worst_move
from treegen.base.errors import TreegenError

KNOCK_OUTS = {
    "tree": "IF debt > 0.9 THEN {0}\nOTHERWISE ?\n",
    "alone": "IF debt > 0.9 THEN {0}\n",
    "list": "IF debt > 0.9 AND home = own THEN {0}\nIF grade in poor..awful THEN ?\nOTHERWISE ?\n",
}


@pytest.fixture
def written(tmp_path):
    def write(text):
        (tmp_path / "policy.txt").write_text(text)
        return tmp_path / "policy.txt"

    return write


@pytest.mark.parametrize(("target", "outcome"), [("bad", "good"), ("loss", 9.5)])
@pytest.mark.parametrize("form", KNOCK_OUTS)
def test_a_knock_out_stands_and_the_rest_is_learned(form, target, outcome, written, tmp_path):
    table, start = loans(target=target), written(KNOCK_OUTS[form].format(outcome))
    options = {"start": start, "order": {"grade": GRADES}, "monotone": {"income": -1}}
    options |= {"positive": "bad"} if target == "bad" else {}
    built = treegen.build(table, "y", tmp_path / "out", **options)
    model = treegen.load(tmp_path / "out" / "model.json")
    knocked = (table["debt"] > 0.9) & (table["home"] == "own")
    assert built.ok
    assert set(model.predict(table)[knocked]) == {outcome}
    assert 0 in model.used and worst_move(model, "income", -1) == 0
    assert model.trees[0].rows[model.trees[0].leaves].sum() == 500


@pytest.mark.parametrize("algorithm", ["cart", "compact", "c45"])
def test_a_forced_split_comes_first_and_limits_count_it(algorithm, written):
    table, start = loans(), written("if home = other:\n    ?\nelse:\n    ?\n")
    model = treegen.fit(table, "y", algorithm, start=start, max_depth=3, max_leaves=7)
    assert model.trees[0].feature[0] == 3
    assert model.depth <= 3 and 2 < model.n_leaves <= 7
    assert np.mean(model.predict(table) == table["y"]) > 0.65


def test_a_knock_out_may_name_a_category_that_no_row_has(written):
    model = treegen.fit(loans(), "y", start=written("Known: home: boat\nIF home = boat THEN bad\n"))
    row = {"income": [4500.0] * 2, "debt": [0.0] * 2, "grade": ["top"] * 2, "home": ["boat", "own"]}
    assert model.predict(row).tolist() == ["bad", "good"]


def test_what_cannot_be_done_is_refused(written):
    with pytest.raises(TreegenError, match=r"Line 1.*'debt'"):
        treegen.fit(loans(), "y", start=written("IF dept > 1 THEN bad\n"))
    start = written("IF debt > 0.9 THEN bad\n")
    with pytest.raises(TreegenError, match="one tree"):
        treegen.fit(loans(), "y", "forest", start=start)
    with pytest.raises(TreegenError, match="Pruning would undo"):
        treegen.prune(treegen.fit(loans(), "y", start=start))
