"""What `build` and `fit` print beside the score."""

import treegen
from tests.paths import EXAMPLES
from treegen.cli.describe import verdict_lines
from treegen.cli.summary import of_build
from treegen.learners.compact.ladder import Rung
from treegen.model.parts import Estimate

PENGUINS = EXAMPLES / "penguins.csv"


def summary_of(model, ladder=()):
    return " ".join(of_build(model, 0, None, "", ladder).split())


def test_a_column_that_was_not_plain_says_how_it_was_read(tmp_path):
    plain = [f"n{place}" for place in range(30)]
    rows = [f"{f'{row},' * 30}{row}%,{'ab'[row % 2]}" for row in (1, 2, 4, 7)]
    (file := tmp_path / "t.csv").write_text("\n".join([",".join([*plain, "rate", "y"]), *rows]))
    assert "rate number 50% or 0.5 30 more columns number n0," in summary_of(treegen.fit(file, "y"))


def test_each_smaller_tree_comes_with_its_scores_and_its_option():
    rung = Rung(8, 7, Estimate("86 rows held out", "accuracy", 0.95, auc=0.98))
    text = summary_of(treegen.fit(PENGUINS, "species"), [rung])
    assert "Smaller trees, on 86 rows held out" in text
    assert "7 leaves accuracy 95.0% AUC 0.980 --algorithm compact --max-leaves 8" in text


def test_a_stand_in_says_how_often_it_agrees_with_its_teacher():
    teacher = treegen.fit(PENGUINS, "species", max_depth=2)
    model = treegen.fit(PENGUINS, "species", "compact", teacher=teacher, max_leaves=4)
    (sentence,) = (line for line in verdict_lines(model, None) if "Agrees with its teacher" in line)
    assert sentence in treegen.report(model)
