"""Each pruner on a case worked out by hand."""

from dataclasses import replace

import numpy as np
import pytest

import treegen
from tests.learners import oracle
from tests.learners.samples import leaf_values, mixed_table, model_of
from tests.paths import EXAMPLES
from treegen.base.errors import TreegenWarning
from treegen.learners.kernels.raising import estimated_errors
from treegen.model.file import loads
from treegen.model.parts import Provenance

TEXTBOOK = model_of(((([44, 1], [2, 3]), ([4, 0], [0, 6])), ([4, 1], [1, 14])))


def test_ccp_lists_the_textbook_sequence():
    steps = treegen.prune(TEXTBOOK, prune="ccp", alpha=0.03).provenance.subtrees
    assert [step.alpha for step in steps] == pytest.approx([0, 0.0125, 0.0375, 0.0375, 0.125])
    assert [step.leaves for step in steps] == [6, 5, 3, 2, 1]
    assert [step.error * 80 for step in steps] == pytest.approx([5, 6, 12, 15, 25])
    assert [step.chosen for step in steps] == [False, True, False, False, False]


@pytest.mark.parametrize(("alpha", "leaves"), [(0, 6), (0.0125, 5), (0.03, 5), (0.0375, 2), (1, 1)])
def test_ccp_at_a_given_alpha(alpha, leaves):
    assert treegen.prune(TEXTBOOK, prune="ccp", alpha=alpha).n_leaves == leaves


def test_ccp_finds_the_cheapest_subtree_at_any_alpha():
    model = treegen.fit(mixed_table(300), "y", prune="none")
    for alpha in np.geomspace(1e-4, 0.3, 25):
        pruned = treegen.prune(model, prune="ccp", alpha=alpha)
        assert pruned.n_leaves == oracle.least_cost(model.trees[0], alpha)[1]


def test_ccp_for_regression():
    # Merging 1 with 3 adds a squared error of 2, so 0.5 a row; 10 with 20 adds 12.5 a row.
    model = model_of((([1], [3]), ([10], [20])), regression=True)
    assert leaf_values(treegen.prune(model, prune="ccp", alpha=0.49)) == [[1], [3], [10], [20]]
    assert leaf_values(treegen.prune(model, prune="ccp", alpha=0.5)) == [[2], [10], [20]]
    assert leaf_values(treegen.prune(model, prune="ccp", alpha=12.5)) == [[2], [15]]


def test_ccp_for_a_regression_tree_that_records_no_variance():
    model = model_of((([1], [3]), ([10], [20])), regression=True)
    model.trees[0].variance[:] = 0
    assert leaf_values(treegen.prune(model, alpha=0.49)) == [[1], [3], [10], [20]]
    assert leaf_values(treegen.prune(model, alpha=0.5)) == [[2], [10], [20]]


def test_ccp_chooses_on_validation_rows():
    rows = {"x": [0, 1, 2, 3, 4, 5], "y": list("AAABAB")}  # only the cut in t4 does harm
    assert leaf_values(treegen.prune(TEXTBOOK, rows))[0] == [46, 4]
    assert treegen.prune(TEXTBOOK, rows).n_leaves == 5


def test_rep_keeps_only_what_helps_on_validation_rows():
    # t4 errs once where a leaf would not, t5 saves an error, and t3 makes no difference.
    rows = {"x": [0, 1, 2, 3, 5], "y": list("AAABB")}
    pruned = treegen.prune(TEXTBOOK, rows, prune="rep")
    assert leaf_values(pruned) == [[46, 4], [4, 0], [0, 6], [5, 15]]


def test_rep_for_regression():
    model = model_of((([1], [3]), ([10], [20])), regression=True)
    rows = {"x": [0, 1, 2, 3], "y": [2.5, 1.5, 11.0, 19.0]}
    assert leaf_values(treegen.prune(model, rows, prune="rep")) == [[2], [10], [20]]


def test_pep():
    # t4: 4.5 as a leaf, against 4 + 1.92, so it goes. t3: 5.5 against 3 + 1.60; t5: 4.5 against
    # 1 + 0.95; t2: 10.5 against 5 + 2.14; the root: 25.5 against 8 + 2.68. Those stay.
    pruned = treegen.prune(TEXTBOOK, prune="pep")
    assert leaf_values(pruned) == [[46, 4], [4, 0], [0, 6], [4, 1], [1, 14]]


def test_mep():
    # Niblett and Bratko's example. Left: 3/8 as a leaf, against 5/6 * 3/7 + 1/6 * 1/3 = 0.413, so
    # it goes. Right: 3/6 against 3/4 * 2/5 + 1/4 * 1/3 = 0.383, once its own (1, 2) node has gone.
    model = model_of((([3, 2], [1, 0]), (([1, 1], [0, 1]), [1, 0])))
    assert leaf_values(treegen.prune(model, prune="mep")) == [[4, 2], [1, 2], [1, 0]]


@pytest.mark.parametrize(("threshold", "leaves"), [(0.16, 6), (0.17, 5), (0.4, 4), (1, 1)])
def test_merging_by_entropy(threshold, leaves):
    # Entropy rises by 0.167 bits at t4, 0.366 at t3 and 0.971 at t5, which t2 must wait for.
    assert treegen.prune(TEXTBOOK, prune="entropy", entropy_threshold=threshold).n_leaves == leaves


@pytest.mark.parametrize(
    ("rows", "errors", "limit"), [(6, 0, 1.2378), (9, 0, 1.2848), (1, 0, 0.75), (16, 1, 2.4757)]
)
def test_error_limits(rows, errors, limit):
    assert estimated_errors(rows, errors, 0.25, 0.67449) == pytest.approx(limit, abs=1e-4)


def test_ebp():
    # Quinlan's example: 1.24 + 1.28 + 0.75 errors are expected of the leaves, and 2.48 of one.
    votes = {"x": ["n"] * 6 + ["y"] * 9 + ["u"], "y": ["A"] * 15 + ["B"]}
    assert treegen.fit(votes, "y", "id3", prune="ebp").n_leaves == 1
    assert treegen.prune(treegen.fit(votes, "y", "id3")).n_leaves == 1
    assert treegen.prune(model_of(([15, 0], [0, 4]))).n_leaves == 2


def test_c45_at_an_alpha_of_zero_has_the_leaves_of_unpruned_j48():
    assert treegen.fit(EXAMPLES / "credit-g.csv", "class", "c45", alpha=0).n_leaves == 250


def test_ebp_raises_a_subtree_that_serves_all_its_parents_rows():
    # The root's test saves no error. Its heavier child's test does as well on all the rows.
    rows = {"x": [0] * 3 + [1] * 10 + [2] * 10, "y": ["A"] * 13 + ["B"] * 10}
    model = model_of(([3, 0], ([10, 0], [0, 10])))
    assert treegen.prune(model, prune="ebp").n_leaves == 3
    raised = treegen.prune(model, rows, prune="ebp")
    assert leaf_values(raised) == [[13, 0], [0, 10]]
    assert raised.trees[0].rows.tolist() == [23, 13, 10]


@pytest.mark.parametrize("algorithm", ["cart", "c45", "id3"])
@pytest.mark.parametrize("method", ["cv", "ccp", "ebp", "rep", "pep", "mep", "entropy"])
def test_every_pruner_shrinks_every_learner(algorithm, method):
    # One cut is worth keeping, and the rest of the tree can only fit every fourth label: noise.
    table = mixed_table(300, gaps=0.1)
    table["y"] = np.where(table["smooth"] > 0, 0, 1)
    table["y"][::4] = np.random.default_rng(0).integers(3, size=75)
    threshold = 0.3 if algorithm == "c45" else 0.9  # C4.5's leaves are less pure to begin with
    folds = {"cv_folds": 3}
    extra = {"cv": folds, "ccp": folds, "entropy": {"entropy_threshold": threshold}}
    pruned = treegen.fit(table, "y", algorithm, prune=method, **extra.get(method, {}))
    assert 1 < pruned.n_leaves < treegen.fit(table, "y", algorithm, prune="none").n_leaves
    assert treegen.verify(pruned, table).ok


@pytest.mark.parametrize("algorithm", ["cart", "id3"])
def test_pruning_a_saved_model_on_its_training_rows_cross_validates(algorithm):
    table = mixed_table(100)
    model = treegen.fit(table, "y", algorithm, prune="none")
    later = treegen.prune(model, {name: column[::-1] for name, column in table.items()})
    at_once = treegen.fit(table, "y", algorithm, prune="ccp")
    assert later.provenance.subtrees == at_once.provenance.subtrees
    assert later.provenance.estimate.method == "10-fold cross-validation"


@pytest.mark.parametrize("weights", [np.linspace(0.001, 0.002, 100), np.arange(100) % 3 + 1])
@pytest.mark.parametrize("method", ["ccp", "ebp"])
def test_pruning_later_weighs_rows_as_a_fit_does(method, weights):
    table = mixed_table(100)
    model = treegen.fit(table, "y", prune="none", weights=weights)
    later = treegen.prune(model, table, prune=method, weights=weights)
    at_once = treegen.fit(table, "y", prune=method, weights=weights)
    assert leaf_values(later) == leaf_values(at_once)


def test_ebp_never_counts_the_leaves_afresh_on_other_rows_or_weights():
    table = mixed_table(100)
    weighted = treegen.fit(table, "y", prune="none", weights=np.linspace(0.1, 9, 100))
    forest = treegen.fit(table, "y", "forest", n_trees=1)
    for model, rows in ((TEXTBOOK, {"x": [0], "y": ["B"]}), (weighted, table), (forest, table)):
        with pytest.warns(TreegenWarning, match="The table was not used"):
            pruned = treegen.prune(model, rows, prune="ebp")
        assert leaf_values(pruned) == leaf_values(treegen.prune(model, prune="ebp"))


def test_training_rows_never_pass_for_held_out_ones(capsys):
    table = mixed_table(100)
    tree = treegen.fit(table, "y", prune="none")
    imported = replace(tree, provenance=Provenance("scikit-learn"))
    for model in (
        imported,
        treegen.fit(table, "y", prune="rep"),
        treegen.fit(table, "y", "forest", n_trees=2),
    ):
        with pytest.warns(TreegenWarning, match="trained on these rows"):
            assert treegen.prune(model, table).provenance.estimate is None
    assert treegen.prune(imported, mixed_table(100, 1)).provenance.estimate.score < 0.9
    assert not capsys.readouterr().err


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"validation": {"x": [0], "y": ["A"]}}, "both give rows"),
        ({"validation_share": 0.5}, "for fitting"),
        ({"task": "regression"}, "for fitting"),
    ],
)
def test_pruning_later_refuses_what_it_would_ignore(options, cause):
    with pytest.raises(treegen.TreegenError, match=cause):
        treegen.prune(TEXTBOOK, {"x": [0], "y": ["A"]}, **options)


def test_an_array_to_prune_on_comes_with_its_answers():
    x, y = np.arange(4.0)[:, None], list("aaab")
    assert treegen.fit(x, y, validation=(x + 0.1, y)).n_leaves == 2
    assert treegen.prune(treegen.fit(x, y), (x[:3], y[:3]), prune="rep").n_leaves == 1


@pytest.mark.parametrize(
    ("option", "usual", "method"),
    [
        ("confidence", 0.25, "ebp"),
        ("validation-share", 0.25, "rep"),
        ("entropy-threshold", 0.1, "entropy"),
    ],
)
def test_an_option_picks_its_pruner_even_at_its_usual_value(cli, option, usual, method):
    run = cli("fit", EXAMPLES / "iris.csv", "-t", "class", f"--{option}", usual, "-o", "-")
    assert loads(run.out.encode()).provenance.options["prune"] == method
    assert "Classification of class" in run.err


@pytest.mark.parametrize("command", ["fit", "build"])
def test_a_validation_file_is_read_as_the_training_file_is(cli, tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "train.csv").write_text("x,y\n1.5,a\n2.5,a\n3.5,a\n-999,b\n-999,b\n")
    (tmp_path / "check.csv").write_text("x,y\n2.5,a\n-999,b\n")  # as a number, -999 would be an a
    options = ("--missing=-999", "--validation", "check.csv", "-o", "out")
    assert "2 leaves" in cli(command, "train.csv", "--target", "y", *options).out


def test_the_prune_command(cli, tmp_path):
    saved, result = tmp_path / "model.json", tmp_path / "small.json"
    TEXTBOOK.save(saved)
    run = cli("prune", saved, "--alpha", 0.03, "-o", result)
    assert "0.0125" in run.out and "<- chosen" in run.out
    assert treegen.load(result).n_leaves == 5
    assert cli("prune", saved, "-o", saved).status == 2
    assert "Give data" in cli("prune", saved, "--prune", "rep").err


def test_the_default_keeps_a_rare_class_in_view():
    random = np.random.default_rng(0)
    x = random.random((1500, 2))
    y = random.random(1500) < np.where(x[:, 0] > 0.85, 0.11, 0.004)
    model = treegen.fit(x, y)
    risky, safe = model.predict_proba(np.array([[0.95, 0.5], [0.3, 0.5]]))[:, 1]
    assert risky > 5 * safe


def test_the_default_prunes_noise_away():
    random = np.random.default_rng(0)
    assert treegen.fit(random.random((300, 3)), random.random(300) < 0.3).n_leaves <= 3


def test_the_estimate_of_a_single_leaf_ranks_as_chance_does():
    table = {"x": [1.0] * 47, "y": ["a"] * 4 + ["b"] * 13 + ["c"] * 30}
    assert treegen.fit(table, "y").provenance.estimate.auc == pytest.approx(0.5)
