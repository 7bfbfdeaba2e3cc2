import numpy as np
import pytest

import treegen
from tests.steering.loans import loans
from treegen.base.errors import OptionError


@pytest.mark.parametrize("share", [0.07, "7%", "0.07"])
def test_a_leaf_holds_a_share_of_the_rows(share):
    model = treegen.fit(loans(rows=300), "y", min_samples_leaf=share, prune="none")
    tree = model.trees[0]
    assert model.provenance.options["min_samples_leaf"] == 21
    assert 21 <= tree.rows[tree.leaves].min() < 42


@pytest.mark.parametrize("algorithm", ["cart", "compact", "c45", "id3", "rules"])
def test_cuts_lie_on_the_grid_and_part_the_rows_as_counted(algorithm):
    table = loans()
    model = treegen.fit(table, "y", algorithm, round_cuts={"income": 250, "debt": 0.1})
    tree = model.trees[0]
    incomes, debts = (set(tree.keys[tree.feature[tree.key_owner] == place]) for place in (0, 1))
    assert incomes and incomes <= set(range(0, 5001, 250))
    assert debts and debts <= {tenths / 10 for tenths in range(11)}
    reached = np.bincount(model.score(model.encode(table)).rules - 1, minlength=len(tree.leaves))
    assert reached.tolist() == tree.rows[tree.leaves].tolist()


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"min_samples_leaf": "150%"}, "a share such as"),
        ({"min_samples_leaf": "few"}, "a share such as"),
        ({"round_cuts": {"home": 1}}, "is for numbers"),
        ({"round_cuts": {"debt": 0}}, "step above 0"),
    ],
)
def test_bad_options_are_refused(options, said):
    with pytest.raises(OptionError, match=said):
        treegen.fit(loans(), "y", **options)
