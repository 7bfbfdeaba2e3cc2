import numpy as np
import pytest

import treegen
from tests.steering.loans import loans
from treegen.base.errors import OptionError
from treegen.learners.steering.pooling import in_order

SIGNS = {"income": -1, "debt": 1}
FITS = [
    {},
    {"prune": "none", "min_samples_leaf": 4},
    {"prune": "rep", "splitter": "random"},
    {"algorithm": "compact", "max_leaves": 12},
    {"algorithm": "forest", "n_trees": 4},
]


def worst_move(model, name, sign):
    """The furthest that the answer goes the wrong way, as a column passes each of its cuts."""
    random = np.random.default_rng(0)
    choices = []
    for place, feature in enumerate(model.features):
        cuts = np.concatenate(
            [tree.keys[tree.feature[tree.key_owner] == place] for tree in model.trees]
        )
        if feature.ordered:
            choices.append(np.unique([0.0, *cuts, *np.nextafter(cuts, np.inf)]))
        else:
            choices.append(
                np.array(
                    [*map(feature.categories.index, feature.order or feature.categories)], float
                )
            )
    odd = [[np.nan] if feature.ordered else [np.nan, -1] for feature in model.features]
    rows = np.column_stack(
        [random.choice([*own, *more], 400) for own, more in zip(choices, odd, strict=True)]
    )
    place = [feature.name for feature in model.features].index(name)
    probes = rows.repeat(len(choices[place]), axis=0)
    probes[:, place] = np.tile(choices[place], len(rows))
    answers = model.score(probes).outputs[:, model.classes.index("bad") if model.classes else 0]
    return (-sign * np.diff(answers.reshape(len(rows), -1), axis=1)).max(initial=0)


def steered(seed, target, **options):
    positive = {} if target == "loss" else {"positive": "bad"}
    return treegen.fit(loans(seed, target=target), "y", **{"monotone": SIGNS} | positive | options)


@pytest.mark.parametrize("target", ["bad", "band", "loss"])
@pytest.mark.parametrize(("seed", "options"), list(enumerate(FITS)))
def test_monotone_models_are_monotone_on_all_probes(seed, options, target, tmp_path):
    steered(seed, target, **options).save(tmp_path / "model.json")
    model = treegen.load(tmp_path / "model.json")
    assert {0, 1} & set(model.used)
    assert [worst_move(model, *pair) for pair in SIGNS.items()] == [0, 0]


def test_a_free_model_of_the_same_table_is_not():
    assert worst_move(treegen.fit(loans(), "y"), "income", -1) > 0.1


def test_pruning_later_keeps_the_directions_for_the_class_that_was_meant():
    model = treegen.decide(steered(1, "bad", prune="none"), positive="good")
    pruned = treegen.prune(model, alpha=0.002)
    assert 2 < pruned.n_leaves < model.n_leaves
    assert [worst_move(pruned, *pair) for pair in SIGNS.items()] == [0, 0]


def test_the_counts_stay_real_and_the_exports_agree(tmp_path):
    table = loans(2)
    options = {"monotone": SIGNS, "positive": "bad", "threshold": 0.3, "prune": "none"}
    built = treegen.build(table, "y", tmp_path / "out", min_samples_leaf=10, **options)
    tree, rules = built.model.trees[0], built.model.score(built.model.encode(table)).rules
    assert built.ok
    assert (
        tree.counts[tree.leaves, 0].tolist() == np.bincount(rules - 1, table["y"] == "bad").tolist()
    )


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"algorithm": "c45"}, "does not work with algorithm 'c45'"),
        ({"algorithm": "rules"}, "does not work with algorithm 'rules'"),
        ({"algorithm": "forest", "learner": "id3"}, "does not work with learner 'id3'"),
        ({"positive": None}, "monotone needs positive"),
        ({"monotone": {"incme": 1}}, "'incme'.*'income'"),
        ({"monotone": {"home": 1}}, "no order"),
        ({"monotone": {"debt": 2}}, "is 2 for 'debt'"),
        ({"monotone": [1, 0]}, "Give a dict"),
    ],
)
def test_what_cannot_be_done_is_refused(options, said):
    with pytest.raises(OptionError, match=said):
        steered(0, "bad", **options)


def test_pooling_makes_the_least_change():
    lesser, greater = np.array([0, 0, 1]), np.array([2, 3, 2])
    figures = in_order(np.array([8.0, 7.0, 0.0, 6.0]), np.ones(4), lesser, greater)
    assert figures.tolist() == [5, 5, 5, 6]
