import numpy as np
import pytest

import treegen
from tests.steering.loans import GRADES, loans
from tests.steering.test_monotone import steered, worst_move
from treegen.measures.directions import directions


@pytest.mark.parametrize("algorithm", ["cart", "c45", "id3", "rules", "forest"])
def test_each_verdict_is_borne_out(algorithm):
    size = {"n_trees": 5} if algorithm == "forest" else {}
    model = treegen.fit(loans(), "y", algorithm, positive="bad", order={"grade": GRADES}, **size)
    assert any(found.rise and found.fall for found in directions(model))
    for found in directions(model):
        feature = model.features[found.feature]
        for sign, never, example in (
            (-1, found.never_rises, found.rise),
            (1, found.never_falls, found.fall),
        ):
            assert never == (example is None)
            if never:
                assert worst_move(model, feature.name, sign) == 0
                continue
            values = example.rows[:, found.feature]
            low, high = np.take(feature.ranks, values.astype(int)) if feature.order else values
            before, after = model.score(example.rows).outputs[:, 0]
            assert low < high and sign * (after - before) < 0
            np.testing.assert_array_equal(*np.delete(example.rows, found.feature, axis=1))


@pytest.mark.parametrize("options", [{}, {"algorithm": "forest", "n_trees": 5}])
def test_the_report_states_the_directions(options):
    page = treegen.report(steered(0, "bad", **options))
    assert "<td>income<td>Monotone: never rises" in page
    assert "<td>debt<td>Monotone: never falls" in page


def test_the_report_gives_a_pair_where_a_model_is_not_monotone():
    table = {"age": [20, 40, 60] * 20, "y": ["bad", "good", "bad"] * 20}
    page = treegen.report(treegen.fit(table, "y", positive="bad", prune="none"))
    assert "<td>age<td>Not monotone" in page
    assert "From 30 to 31 it falls from 100% to 0%." in page


def test_a_large_amount_is_written_in_full():
    table = {"age": [20, 40, 60] * 20, "price": [330_900.0, 615_400.0, 330_900.0] * 20}
    page = treegen.report(treegen.fit(table, "price", task="regression", prune="none"))
    assert "it rises from 330,900 to 615,400." in page
