"""Export, import and export again gives an equivalent model."""

import datetime
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import treegen
from tests.models import deep_tree, lone_leaf, random_model
from treegen.roundtrip.probes import probe_rows
from treegen.schema import UNSEEN

LAYOUTS = ("flat", "nested")
RULES_OF_FIRST_RELEASE = Path(__file__).parents[1] / "model/saved/exports-0.1.0/rules.txt"
WAYS = {
    "cart": {},
    "unpruned": {"prune": "none"},
    "c45": {"algorithm": "c45"},
    "id3": {"algorithm": "id3", "max_depth": 3},
    "rules": {"algorithm": "rules"},
    "weighted": {"class_weight": "balanced"},
    "threshold": {"positive": "low", "threshold": 0.2},
    "costs": {"positive": "low", "cost": {"low": 5}},
    "amounts": {"max_leaves": 20},
}


def table_for(seed, amounts=False, size=250):
    rng = np.random.default_rng(seed)
    number, count = rng.normal(size=size).round(seed % 5 + 1), rng.integers(0, 5, size)
    words = rng.choice(["a b", "or", "<0", "it's", "between", "learn", "#1", "7"], size)
    days, flag = rng.integers(0, 400, size), rng.random(size) < 0.4
    score = (
        number + 0.5 * (count % 3) + (words < "c") + flag - days / 300 + rng.normal(0, 0.4, size)
    )

    def gapped(values):
        share = rng.choice([0, 0.1])
        return [None if rng.random() < share else value for value in values]

    first = datetime.date(2020, 1, 1)
    labels = np.array(["low", "mid", "very high"])[np.digitize(score, [0.3, 1.5])]
    return pl.DataFrame(
        {
            "net worth": gapped(number.tolist()),
            "when": gapped(count.tolist()),
            "Model": gapped(words.tolist()),
            "day": gapped([first + datetime.timedelta(int(n)) for n in days]),
            "default": gapped(flag.tolist()),
            "rule": score if amounts else labels,
        }
    )


def back(model, layout, table, path, **options):
    path.write_text(treegen.export(model, "rules", layout=layout), encoding="utf-8")
    return treegen.import_model(path, data=table, **options)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("way", WAYS)
def test_a_learned_model_comes_back(way, seed, tmp_path, recwarn):
    table = table_for(seed, amounts=way == "amounts")
    model = treegen.fit(table, "rule", **WAYS[way])
    for layout in LAYOUTS:
        recwarn.clear()
        again = back(model, layout, table, tmp_path / "rules.txt")
        assert not [str(warning.message) for warning in recwarn]
        assert treegen.diff(model, again, table).equivalent
        assert (again.rules is None) == (model.rules is None)
        assert again.decision.positive == model.decision.positive
        numbers = (own.score(own.encode(table)).rules for own in (model, again))
        assert np.array_equal(*numbers)
        third = back(again, layout, table, tmp_path / "rules.txt")
        assert treegen.diff(model, third).equivalent


def probes_as_table(model):
    values = probe_rows(model)
    columns = {}
    for feature, held in zip(model.features, values.T, strict=True):
        if feature.kind == "category":
            held = np.where(held == UNSEEN, np.nan, held)
        columns[feature.name] = list(map(feature.decode, held.tolist()))
    return columns | {model.target.name: model.answers(model.score(values)).tolist()}


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("odd", [False, True])
@pytest.mark.parametrize("kind", ["tree", "regression", "rules"])
def test_a_model_with_every_shape_of_test_comes_back(kind, odd, seed, tmp_path):
    model = random_model(kind, seed, odd)
    table = probes_as_table(model)
    for layout in LAYOUTS:
        again = back(model, layout, table, tmp_path / "rules.txt")
        assert treegen.diff(model, again).equivalent


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_deepest_and_the_shallowest_come_back(layout, tmp_path):
    deep = deep_tree(300)
    table = {"x0": [1.5, 900.5], "x1": [2.5, None], "y": ["no", "yes"]}
    assert treegen.diff(deep, back(deep, layout, table, tmp_path / "rules.txt")).equivalent
    table = {"age": [30, 50], "y": ["only", "only"]}
    assert back(lone_leaf(), layout, table, tmp_path / "rules.txt").n_leaves == 1


def test_the_rules_of_the_first_release_come_back():
    model = treegen.load(RULES_OF_FIRST_RELEASE.parents[1] / "version-1-tree.json")
    again = treegen.import_model(RULES_OF_FIRST_RELEASE, data=probes_as_table(model))
    assert treegen.diff(model, again).equivalent


def test_columns_are_read_as_the_heading_says(tmp_path):
    rng = np.random.default_rng(0)
    lines = ["income;rate;since;zip;y"]
    for _ in range(200):
        income, rate, day = rng.choice([-999, *range(1000, 9000, 250)]), *rng.integers(1, 12, 2)
        code = rng.choice(["1000", "2000", "3000"])
        score = int(income > 4000) + int(rate > 5) + int(day > 6) + int(code == "2000")
        lines.append(f"{income};{rate},5%;{day:02}/03/2021;{code};{'ab'[score > 1]}")
    (table := tmp_path / "loans.csv").write_text("\n".join(lines))
    told = {"missing": ["-999"], "date_order": "mdy", "types": {"zip": "text"}}
    model = treegen.fit(table, "y", prune="none", **told)
    again = back(model, "flat", table, tmp_path / "rules.txt")
    assert len(model.used) == 4
    assert treegen.diff(model, again, table).equivalent
    assert np.array_equal(again.encode(table), model.encode(table), equal_nan=True)
