"""JavaScript compares anything with anything. The export must not."""

import subprocess
from dataclasses import replace

import numpy as np
import orjson
import pytest

import treegen
from tests.exports.readings import telling
from tests.languages.targets import require
from tests.models import random_model

GOOD = '{age: 30, income: 1, colour: "red", grade: 2, member: true, joined: "2020-01-01", dose: 2}'
WRONG = {
    "age": ['"30"', '" "', "undefined", "true", "[30]", "30n", "new Number(30)", "new Date(0)"],
    "colour": ["1", "false", "undefined", '["red"]', "Object.create(null)", 'Symbol("red")'],
    "grade": ['"2"'],
    "member": ["1", "0", '"false"'],
    "joined": [
        *('"01/02/2020"', '"2021-02-29"', '"2020-13-01"', '"2020-01-011"', "18262"),
        *('new Date("nonsense")', "new Date(2020, 0, 2)"),  # the last is 1 January in UTC
    ],
}
SAME = {
    "a day": ['"2020-01-01T23:30:00-08:00"', '"2020-01-01 00:30"', 'new Date("2020-01-01")'],
    "a gap": ["NaN", '""'],
}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    """By column and expression, the prediction or the error, from one run of Node.js in Tokyo."""
    require("javascript")
    folder = tmp_path_factory.mktemp("javascript")
    model = random_model("identity")
    (by_day,) = telling(model.features[5], [18_261, 18_262]).trees  # 1 January has its own leaf
    by_day = replace(by_day, feature=np.where(by_day.feature == 0, 5, by_day.feature))
    model = replace(model, trees=(*model.trees, by_day))
    (folder / "model.mjs").write_text(treegen.export(model, "javascript"))
    cases = [(column, cell) for column, cells in WRONG.items() for cell in cells]
    cases += [("joined", cell) for cell in ('"2020-01-01"', "null", *SAME["a day"], *SAME["a gap"])]
    calls = ", ".join(f"tried({{...{GOOD}, {column}: {cell}}})" for column, cell in cases)
    (folder / "main.mjs").write_text(
        'import { predict } from "./model.mjs";\n'
        'process.env.TZ = "Asia/Tokyo";\n'
        "function tried(row) { try { return predict(row); } catch (e) { return String(e); } }\n"
        f"console.log(JSON.stringify([{calls}]));"
    )
    printed = subprocess.run(["node", "main.mjs"], cwd=folder, capture_output=True, check=True)
    return dict(zip(cases, orjson.loads(printed.stdout), strict=True))


@pytest.mark.parametrize("column", WRONG)
def test_a_value_of_the_wrong_type_is_an_error(column, results):
    for cell in WRONG[column]:
        assert str(results[column, cell]).startswith(f'TypeError: Column "{column}" '), cell


def test_an_error_names_the_cure(results):
    assert results["age", '"30"'] == (
        'TypeError: Column "age" holds the string "30". Give a number, or null if it is missing.'
    )
    assert "is not in the row" in results["age", "undefined"]


def test_a_date_is_the_day_that_is_written(results):
    day, gap = results["joined", '"2020-01-01"'], results["joined", "null"]
    assert isinstance(day, float) and day != gap
    assert {results["joined", cell] for cell in SAME["a day"]} == {day}
    assert {results["joined", cell] for cell in SAME["a gap"]} == {gap}
