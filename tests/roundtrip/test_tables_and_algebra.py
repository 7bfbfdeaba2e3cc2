"""The rule tables, the view by class, SymPy and LaTeX: each is followed from its text."""

import csv
import io
import re
from dataclasses import replace

import pytest

import treegen
from tests import models
from tests.exports.readings import WRITTEN, telling
from tests.models import KINDS, random_model
from tests.paths import EXAMPLES
from treegen.exporters.formats import FORMATS
from treegen.model.decision import Decision
from treegen.roundtrip.exports import Export
from treegen.roundtrip.runners.calling import each_result
from treegen.roundtrip.verification import read_cells, run_exports

ALL = ("markdown", "csv", "latex", "sympy", "classes")
pytestmark = pytest.mark.filterwarnings("ignore:The model splits on a raw date")
CLASSIFIERS = [kind for kind, (_, classifies) in KINDS.items() if classifies]


@pytest.fixture(autouse=True)
def few_rows_for_sympy(monkeypatch):
    monkeypatch.setattr("treegen.roundtrip.runners.symbolic.MOST_ROWS", 25)


@pytest.fixture(scope="module")
def penguins():
    return treegen.fit(EXAMPLES / "penguins.csv", "species", prune="none", max_depth=3)


def assert_all_agree(model, real=None):
    formats = ALL if model.classes and not model.ensemble else ALL[:-1]
    exports = [Export(to, to, treegen.export(model, to)) for to in formats]
    verification = run_exports(model, exports, real)
    assert verification.ok, str(verification)


def check_of(model, to, text):
    return run_exports(model, [Export(to, to, text)], None, thorough=True).checks[0]


def written(folder, to, text):
    path = folder / FORMATS[to].file
    path.write_bytes(text.encode())
    return path


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_agrees(kind, seed):
    assert_all_agree(random_model(kind, seed, odd=seed in (0, 2), n_trees=3, depth=3))


@pytest.mark.parametrize("kind", CLASSIFIERS)
@pytest.mark.parametrize(("how", "seed"), [("costs", 1), ("first", 2), ("second", 1)])
def test_every_decision_is_followed(kind, seed, how):
    model = random_model(kind, seed, n_trees=3, depth=2)
    if how == "costs" or kind == "softmax":
        decision = Decision(costs=(1.0, 7.0, 0.3)[: len(model.classes)])
    else:
        decision = Decision(positive=int(how == "second"), threshold=0.2)
    assert_all_agree(replace(model, decision=decision))


@pytest.mark.parametrize(
    "model",
    [
        models.lone_leaf(),
        models.stump(1e-300, ("=1+1", "a  b|`c`"), "always"),
        models.stump(-2.0, ("<!-- #", "--> %"), "If  not"),
        models.many_categories(50),
        random_model("identity", n_trees=30, depth=1),
    ],
)
def test_odd_shapes_agree(model):
    assert_all_agree(model)


@pytest.fixture(scope="module")
def untidy(tmp_path_factory):
    """A model of a table in raw spellings, and that table."""
    folder = tmp_path_factory.mktemp("untidy")
    lines = ["rate,price,day,kind,paid"]
    for n in range(240):
        rate = "-999" if n % 11 == 0 else f"{n * 7 % 100}%"
        kind = ("WD", "New", "WD", "WD ", "Old", "Con", "Oth", "New", "Old")[n % 9]
        price, day = n * 37 % 200, n * 5 % 28 + 1
        points = (n % 11 and n * 7 % 100 > 50) + (price > 90) + (day > 14) + ("WD" in kind)
        lines.append(f"{rate},${price},{day:02}/03/2024,{kind},{'yes' if points > 2 else 'no'}")
    table = folder / "rows.csv"
    table.write_text("\n".join(lines))
    return treegen.fit(table, "paid", missing=["-999"], max_depth=4, prune="none"), table


def test_build_writes_and_checks_them(tmp_path):
    built = treegen.build(EXAMPLES / "penguins.csv", "species", tmp_path, also=",".join(ALL))
    assert built.ok, str(built.verification)
    assert {"rules.md", "rules.csv", "classes.txt", "formulas.py", "model.tex"} < set(built.files)
    again = treegen.verify(built.model, files=tmp_path)
    assert again.ok, str(again)
    assert {check.format for check in again.checks} > set(ALL)
    assert "as SymPy is slow" in str(again)


@pytest.mark.parametrize(
    "options", [{}, {"algorithm": "rules"}, {"algorithm": "forest", "n_trees": 3}]
)
def test_raw_cells_are_read_as_in_training(untidy, options):
    model = treegen.fit(untidy[1], "paid", missing=["-999"], max_depth=3, **options)
    assert_all_agree(model, read_cells(model, untidy[1]))


@pytest.mark.parametrize("to", ALL)
def test_each_states_what_a_column_expects(untidy, to):
    text = treegen.export(untidy[0], to).replace("\\", "").replace("{-}", "-")
    assert "rate: 50% or 0.5; -999 is missing" in text


@pytest.mark.parametrize("to", ["markdown", "csv", "latex", "classes"])
@pytest.mark.parametrize("clause", [r"; \S+999 is missing", r'"+WD "+ is WD', r"50\\?% or 0.5; "])
def test_a_lost_reading_is_caught(untidy, to, clause):
    model = untidy[0]
    text, count = re.subn(clause, "", treegen.export(model, to))
    assert count
    assert not check_of(model, to, text).ok


def test_sympy_refuses_text_that_it_cannot_read(untidy):
    module = {}
    exec(treegen.export(untidy[0], "sympy"), module)
    row = {"rate": "80%", "price": "$150", "day": "20/03/2024", "kind": "WD "}
    assert module["predict"](row) == "yes"
    with pytest.raises(ValueError, match="'price'"):
        module["point"](row | {"price": "€150"})


@pytest.mark.parametrize("name", WRITTEN)
def test_sympy_has_every_reader_that_python_has(name):
    model, symbolic, plain = telling(WRITTEN[name], [0.0]), {}, {}
    exec(treegen.export(model, "sympy"), symbolic)
    exec(treegen.export(model, "python"), plain)
    cells = ["$1,250", "50 %", "1.250,5", "12 months", "-999", "31/01/24", "2024-01-31", "WD ", 1.0]
    rows = [{name: cell} for cell in [*cells, "Yes", "n/a", None]]
    assert each_result(symbolic["predict"], rows) == each_result(plain["predict"], rows)


def test_a_csv_has_notes_only_if_it_needs_them(untidy):
    assert "notes" not in treegen.export(models.stump(), "csv")
    text = treegen.export(untidy[0], "csv")
    first, *rest = csv.DictReader(io.StringIO(text))
    assert len(text.splitlines()) == len(rest) + 2
    assert first["notes"].startswith("Reading: ")
    assert not any(row["notes"] for row in rest)


@pytest.mark.parametrize("to", ALL)
@pytest.mark.parametrize("fault", [("206.5", "206.6"), ("Gentoo", "Adelie"), ("Dream", "Biscoe")])
def test_a_changed_cut_label_or_category_is_caught(penguins, to, fault, monkeypatch):
    monkeypatch.setattr("treegen.roundtrip.runners.symbolic.MOST_ROWS", 1000)
    text = treegen.export(penguins, to)
    place = text.index(fault[0], text.index("206.5"))  # in a rule, not in the header
    assert not check_of(penguins, to, text[:place] + text[place:].replace(*fault, 1)).ok


@pytest.mark.parametrize(("to", "start"), [("latex", r"\iff"), ("sympy", "formulas = ")])
def test_a_fault_in_a_formula_is_caught(to, start):
    pieces, formulas = treegen.export(models.stump(), to).split(start, 1)
    assert check_of(models.stump(), to, pieces + start + formulas.replace("15", "14", 1)).differing


@pytest.mark.parametrize("to", ["markdown", "csv", "latex", "sympy"])
def test_a_changed_cost_is_caught(to):
    model = replace(random_model("mean", n_trees=3), decision=Decision(costs=(1.0, 7.125, 1.0)))
    assert check_of(model, to, treegen.export(model, to).replace("7.125", "0.125")).differing


@pytest.mark.parametrize("to", ["markdown", "csv"])
def test_a_table_that_does_not_say_how_trees_combine_fails(to):
    model = random_model("vote", n_trees=2, depth=1)
    text = re.sub(r"(?s)Answer: .*?first class\.", "", treegen.export(model, to))
    assert "does not say how its trees combine" in check_of(model, to, text).problem


@pytest.mark.parametrize(
    ("to", "comment"),
    [
        ("markdown", "<!-- seen -->"),
        ("classes", "# seen"),
        ("sympy", "# seen"),
        ("latex", "% seen"),
    ],
)
def test_comments_and_layout_are_no_edit_but_a_cut_is(penguins, tmp_path, to, comment):
    text = treegen.export(penguins, to)
    relaid = f"{comment}\n\n{text}".replace("| `", "|   `").replace("\n", "  \r\n")
    (check,) = treegen.verify(penguins, files=written(tmp_path, to, relaid)).checks
    assert (check.ok, check.change, check.format) == (True, None, to)
    edited = written(tmp_path, to, text.replace("206.5", "206.50"))
    assert not treegen.verify(penguins, files=edited).ok
    assert treegen.verify(penguins, files=edited, allow_edits=True).ok


@pytest.mark.parametrize("to", [*ALL, "rules", "python"])
def test_a_file_with_no_stamp_is_known_by_its_text(penguins, tmp_path, to):
    text = re.sub(r".*format=.*\n", "", treegen.export(penguins, to)).replace("\n", "\r\n")
    (check,) = treegen.verify(penguins, files=written(tmp_path, to, text)).checks
    assert (check.ok, check.change, check.format) == (True, "unstamped", to)


@pytest.mark.parametrize("to", ALL)
@pytest.mark.parametrize("share", [0, 0.1, 0.3])
def test_a_file_that_was_cut_short_fails(penguins, to, share):
    text = treegen.export(penguins, to)
    assert not check_of(penguins, to, text[: int(share * len(text))]).ok


def test_a_table_of_rows_is_not_taken_for_rules(penguins):
    with pytest.raises(treegen.TreegenError, match="give it as --data"):
        treegen.verify(penguins, files=EXAMPLES / "penguins.csv")
