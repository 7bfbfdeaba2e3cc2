"""The per-class view, and the SymPy and LaTeX exports, tested by substitution."""

import itertools
import random
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pytest

import treegen
from tests.audit.building import above, at_most, rule_list
from tests.audit.rows import every_cell, probes
from tests.exports.readings import with_readings
from tests.models import KINDS, deep_tree, lone_leaf, random_model, stump, wide_tree
from tests.paths import EXAMPLES
from treegen.base.errors import LimitError, UnsupportedError
from treegen.logic.formulas import class_formulas
from treegen.logic.witnesses import stand_ins
from treegen.model.decision import Decision
from treegen.roundtrip.probes import probe_rows
from treegen.schema import Feature


def assert_exact(model, values):
    classes = model.score(values).classes
    for place, formula in enumerate(class_formulas(model)):
        holds = np.zeros(len(values), bool)
        for term in formula.terms:
            holds |= np.all([test.holds(values[:, f]) for f, test in term.items()], axis=0)
        assert np.array_equal(holds, classes == place)


@pytest.mark.parametrize("kind", ["tree", "rules"])
@pytest.mark.parametrize("seed", range(12))
def test_a_formula_holds_exactly_where_its_class_is_predicted(kind, seed):
    model = random_model(kind, seed, odd=seed % 2, depth=3)
    assert_exact(model, every_cell(model))


@pytest.mark.parametrize("make", [lone_leaf, stump, deep_tree, lambda: wide_tree(400)])
def test_formulas_of_odd_shapes_stay_exact(make, monkeypatch):
    monkeypatch.setattr("treegen.logic.formulas.MERGING_STEPS", 100_000)  # runs out midway
    monkeypatch.setattr("treegen.logic.formulas.PROVING_STEPS", 100_000)
    assert_exact(make(), probe_rows(make(), limit=2000))


@pytest.mark.parametrize("seed", range(25))
def test_no_formula_has_fewer_terms(seed):
    """Against trying every set of terms, for a random function of four yes-or-no tests."""
    rng = random.Random(seed)
    corners = list(itertools.product((0, 1), repeat=4))
    chosen = frozenset(rng.sample(corners, rng.randint(3, 12)))
    tests = [(at_most(f, 0.5, missing=True), above(f, 0.5)) for f in range(4)]
    rules = [("yes", *(tests[f][side] for f, side in enumerate(c))) for c in sorted(chosen)]
    model = rule_list(*rules, ("no",), features=tuple(Feature(n, "number") for n in "abcd"))
    sides = itertools.product([(0,), (1,), (0, 1)], repeat=4)
    terms = [term for s in sides if (term := frozenset(itertools.product(*s))) <= chosen]
    terms = [term for term in terms if not any(term < other for other in terms)]
    fewest = next(
        count
        for count in itertools.count(1)
        if any(frozenset().union(*some) == chosen for some in itertools.combinations(terms, count))
    )
    formula = class_formulas(model)[1]
    assert (len(formula.terms), formula.minimal) == (fewest, True)


def test_the_view_merges_neighbouring_intervals():
    model = rule_list(
        ("yes", at_most(0, 1)),
        ("yes", at_most(0, 2), above(1, 5)),
        ("yes", at_most(0, 2)),
        ("no",),
        classes=("maybe", "no", "yes"),
    )
    assert treegen.export(model, "classes").splitlines()[2:] == [
        *("", "ok = maybe", "  never"),
        *("", "# Rule 4, as 1 case, the fewest possible.", "ok = no", "  if x > 2"),
        *("", "# Rules 1-3, as 1 case, the fewest possible.", "ok = yes", "  if x <= 2"),
        *("", "If x is missing, read it as 3"),
    ]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seed", range(4))
def test_a_stand_in_is_routed_as_a_missing_value_is(kind, seed):
    model = random_model(kind, seed, n_trees=2, depth=3)
    values = probe_rows(model)
    filled = values.copy()
    for place, held in stand_ins(model).items():
        filled[np.isnan(values[:, place]), place] = held
    assert np.array_equal(model.router.leaves(filled), model.router.leaves(values))


@pytest.mark.parametrize("kind", ["regression", "vote", "logistic"])
def test_the_view_is_refused_where_it_has_no_meaning(kind):
    with pytest.raises(UnsupportedError, match="no rules per class"):
        treegen.export(random_model(kind), "classes")


def test_a_list_that_cannot_lose_its_order_is_refused(monkeypatch):
    monkeypatch.setattr("treegen.logic.formulas.MERGING_STEPS", 100_000)
    features = tuple(Feature(f"x{i}", "number") for i in range(40))
    rules = [("yes", above(i, 0), above(i + 1, 0)) for i in range(0, 40, 2)]
    model = rule_list(*rules, ("no",), features=features)  # "no" takes 2**20 terms
    with pytest.raises(LimitError, match="overlap too much"):
        treegen.export(model, "classes")
    assert "formulas" not in run_sympy(model)


def test_the_outcome_whose_rules_would_multiply_is_left_as_otherwise():
    model = rule_list(("yes", above(0, 1), above(1, 1)), ("no",))
    assert (
        "ok = yes\n  if x > 1\n      and y > 1\n\n# Rule 2.\nok = no\n  otherwise"
        in treegen.export(model, "classes")
    )


def run_sympy(model):
    module = {}
    exec(treegen.export(model, "sympy"), module)
    return module


@pytest.mark.parametrize(
    "model",
    [
        random_model("tree", 0, True, depth=3),
        random_model("rules", 3),
        stump(0.1 + 0.2),
        lone_leaf(),
    ],
)
def test_substituting_into_the_piecewise_and_the_formulas(model):
    module, (values, rows) = run_sympy(model), probes(model, 25)
    for row, label in zip(rows, model.answers(model.score(values)), strict=True):
        point = module["point"](row)
        assert module["prediction"].xreplace(point).name == label
        assert [c for c, formula in module["formulas"].items() if formula.xreplace(point)] == [
            label
        ]


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_latex_compiles(tmp_path):
    models = [random_model(kind, n_trees=2, depth=2) for kind in KINDS]
    models += [stump(1e-300, ("\\input{x} $%", "a_b^c~#&"), "<|>--"), lone_leaf()]
    models += [treegen.fit(EXAMPLES / "credit-g.csv", "class", max_depth=3, prune="none")]
    models += [with_readings(random_model("rules")), random_model("exp", n_trees=30, depth=1)]
    for decision in Decision(costs=(1.0, 2.0, 3.0)), Decision(1, 0.2):
        models.append(replace(random_model("vote", n_trees=2, depth=2), decision=decision))
    body = "".join(treegen.export(model, "latex") for model in models)
    start = r"\documentclass{article}\usepackage{amsmath}\begin{document}"
    (tmp_path / "model.tex").write_text(f"{start}\n{body}\\end{{document}}\n")
    command = ["pdflatex", "-halt-on-error", "-no-shell-escape", "model.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, stdin=subprocess.DEVNULL)
    assert done.returncode == 0, done.stdout.decode()[-500:]
