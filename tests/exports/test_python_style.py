"""Generated Python is code that a reviewer would merge."""

import ast
import os
import re
import shutil
import subprocess
import sys
from dataclasses import replace
from importlib.util import find_spec

import pytest

import treegen
from tests import models
from tests.exports.readings import WRITTEN, telling, with_readings
from tests.exports.running import assert_agree, decided, fit_fully, module_of
from tests.paths import EXAMPLES
from tests.policy.loans import worded_model
from treegen.exporters.code.names import identifiers
from treegen.exporters.code.python import tables
from treegen.exporters.code.python.syntax import PYTHON
from treegen.schema import Target

AWKWARD_NAMES = [
    *("class", "math", "date", "number", "l", "I", "row", "score", "None", "1st", "%", "a b"),
    *("a_b", "A_B", "a_b_2", "ﬁ", "fi", "天气", "x²", "_number", "type: ignore", "long name " * 15),
]


def named_awkwardly():
    model = models.wide_tree(120, len(AWKWARD_NAMES))
    pairs = zip(model.features, AWKWARD_NAMES, strict=True)
    features = tuple(replace(feature, name=name) for feature, name in pairs)
    return replace(model, features=features, target=Target("é " * 60, ("# noqa", "no " * 40)))


def each_model():
    for place, kind in enumerate(models.KINDS):
        for seed in range(4):
            yield models.random_model(kind, seed, odd=(seed + place) % 2, n_trees=3, depth=3)
        model = with_readings(models.random_model(kind, n_trees=2))
        yield from decided(model)[:2] if model.classes else [model]
    for feature in WRITTEN.values():
        yield telling(feature, [0.5] if feature.kind == "boolean" else [0])
    yield from (models.lone_leaf(), models.stump(), models.stump(classes=(1, 2)))
    yield from (models.deep_tree(60), models.many_categories(200), named_awkwardly())
    yield models.random_model("mean", n_trees=2, depth=0)
    yield from (models.stump(classes=("noqa", "type")), models.wide_tree(100))
    yield fit_fully({"x": [*range(12)], "y": [*"abcdefghijkl"]})


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Modules of every kind, under every option."""
    folder = tmp_path_factory.mktemp("modules")
    sources = []
    for place, model in enumerate(each_model()):
        sources.append(treegen.export(model, "python", reasons=place % 2))
        sources.append(treegen.export(model, "python", reasons=1 - place % 2, script=False))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tables, "MOST_LEAVES_AS_CODE", 0)
        for place, kind in enumerate(models.KINDS):
            model = models.random_model(kind, place, odd=place % 2, n_trees=2, depth=3)
            sources.append(treegen.export(model, "python", reasons=place % 3, script=place < 5))
    for place, kind in enumerate(("tree", "rules", "rules", "vote", "logistic", "softmax")):
        model = worded_model(kind, place, odd=place % 2)
        sources.append(treegen.export(model, "python", reasons=2, script=place != 2))
    for place, source in enumerate(sources):
        (folder / f"model_{place}.py").write_text(source, "utf-8")
    return folder


@pytest.mark.parametrize(
    "command",
    [
        ["ruff", "check", "--isolated"],
        ["ruff", "check", "--isolated", "--target-version", "py39"],
        ["ruff", "check", "--config", str(EXAMPLES.parent / "pyproject.toml")],
        ["ruff", "format", "--isolated", "--diff"],
        ["mypy", "--strict"],
    ],
    ids=["ruff", "ruff for 3.9", "our ruff", "formatter", "mypy"],
)
def test_checkers_find_nothing(folder, command):
    if not find_spec(command[0]):
        pytest.skip(f"needs {command[0]}")
    command = [sys.executable, "-m", *command, "."]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_syntax_is_that_of_python_3_9(folder):
    for path in folder.glob("*.py"):
        assert ast.parse(path.read_bytes(), feature_version=(3, 9)).body


def test_python_3_9_imports_every_module(folder):
    python = shutil.which("python3.9")
    if not python or subprocess.run([python, "-V"], capture_output=True).returncode:
        pytest.skip("needs python3.9")
    modules = ", ".join(path.stem for path in folder.glob("*.py"))
    subprocess.run([python, "-B", "-c", f"import {modules}"], cwd=folder, check=True)


def test_any_names_become_distinct_arguments():
    names = ["Bill length (mm)", "bill_length_mm", "class", "2nd", "天气", "?"]
    expected = ["bill_length_mm", "bill_length_mm_2", "class_", "column_2nd", "天气", "column"]
    assert identifiers(names, PYTHON) == expected
    assert_agree(named_awkwardly(), ["python"])


def test_the_penguins_module_is_short():
    model = treegen.fit(EXAMPLES / "penguins.csv", "species")
    assert len(treegen.export(model, "python", script=False).splitlines()) <= 80


@pytest.mark.parametrize("algorithm", ["cart", "rules", "forest"])
@pytest.mark.parametrize(("table", "target"), [("penguins", "species"), ("credit-g", "class")])
def test_a_usual_model_switches_no_checker_off(table, target, algorithm):
    options = {"n_trees": 2, "max_depth": 6} if algorithm == "forest" else {}
    model = treegen.fit(EXAMPLES / f"{table}.csv", target, algorithm, **options)
    assert not re.search("# (fmt|noqa|ruff|type):", treegen.export(model, "python"))


def test_the_docs_show_real_output():
    """After a change to learning or to the module, set TREEGEN_UPDATE_GUIDE=1 to write it in."""
    model = treegen.fit(EXAMPLES / "penguins.csv", "species")
    source = treegen.export(model, "python", script=False)
    sample = source[source.index("def _rule") : source.index("\n\nCLASSES")]
    page = EXAMPLES.parent / "docs" / "python.md"
    above, opening, rest = page.read_text("utf-8").partition("<!-- sample -->\n```python\n")
    text = above + opening + sample + rest[rest.index("```") :]
    if os.environ.get("TREEGEN_UPDATE_GUIDE"):
        page.write_text(text, "utf-8")
    assert text == page.read_text("utf-8"), "Run this test with TREEGEN_UPDATE_GUIDE=1."
    bird = ast.literal_eval(text.partition("\nbird = ")[2].partition("\n")[0])
    assert module_of(model).predict(bird) == "Gentoo"
