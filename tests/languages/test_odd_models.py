"""Users' names and values stay data, in every language."""

import os
from dataclasses import replace
from unittest.mock import patch

from hypothesis import Phase, example, given, settings
from hypothesis import strategies as st

from tests import models
from tests.languages.targets import assert_agrees, with_marks
from treegen.exporters.code.typed import scorer
from treegen.schema import Feature, Target

# Each example is a run of a compiler. Ask for more after a change to names or literals.
EXAMPLES = int(os.environ.get("TREEGEN_LANGUAGE_EXAMPLES", 2))
NAMES = (
    *("__proto__", "constructor", "class", "Row", "Values", "ToString", "row", "1", "a_1", "a1"),
    *(
        "A 1",
        "天气",
        "x天气",
        "ǰ",
        "𠀀",
        "NaN",
        "type",
        "linux",
        "\\u000a",
        "*/",
        "a\u2028b",
        "ß",
        "SS",
    ),
)
TEXTS = (
    *("__proto__", "constructor", "\\u0022", "*/", "a\u2028b", "\u202e", "\ufeff", "\x00", "é"),
    *("e\u0301", "`", "??/", "a\\", "\\é", "|", "a && b", " {", "\U000e0001", "\x85", "math."),
)
# Mono misreads the first three, as Python writes them.
CUTS = (0.1498155458754621, 0.955803319500588, 3.295926589294438e-285, 5e-324, -0.0, 1e23)

texts = st.sampled_from(TEXTS + models.ODD_TEXT) | st.text(
    st.characters(codec="utf-8"), min_size=1, max_size=6
)
numbers = st.sampled_from(CUTS) | st.floats(-1e308, 1e308)


def distinct(values, least, most):
    return st.lists(values, min_size=least, max_size=most, unique=True).map(sorted).map(tuple)


def without_nul(values):
    spelt = (own.replace("\0", "\2nul") if isinstance(own, str) else own for own in values)
    return tuple(sorted(spelt))


def features_of(names, categories, codes):
    kinds = [
        ("category", categories),
        ("number", ()),
        ("category", codes),
        ("boolean", ()),
        ("date", ()),
    ]
    return tuple(Feature(name, *kinds[at % len(kinds)]) for at, name in enumerate(names))


ALL_AT_ONCE = {
    "names": NAMES,
    "categories": tuple(sorted(TEXTS)),
    "codes": (-1.0, 0.0, 5e-324, 2.0**53),
    "cuts": tuple(sorted(CUTS)),
    "kind": "vote",
}


@settings(max_examples=EXAMPLES, phases=[Phase.explicit, Phase.generate])
@example(**ALL_AT_ONCE, classes=("*/ \\u000a", "__proto__", "é\u2028"), tabular=False)
@example(**ALL_AT_ONCE, classes=(-(2**53), 1, 2**31), tabular=True)
@given(
    names=distinct(st.sampled_from(NAMES) | texts, 5, 10),
    categories=distinct(texts, 3, 8),
    codes=distinct(numbers, 3, 5) | distinct(st.integers(-(2**53), 2**53), 3, 5),
    cuts=distinct(numbers, 3, 8),
    kind=st.sampled_from(["tree", "rules", "vote", "mean", "softmax"]),
    classes=distinct(texts, 3, 3) | distinct(numbers, 3, 3),
    tabular=st.booleans(),
)
def test_odd_names_and_values_agree(to, names, categories, codes, cuts, kind, classes, tabular):
    if to == "c":  # whose strings end at NUL, so that it refuses one
        names, categories, classes = map(without_nul, (names, categories, classes))
    features = features_of(names, categories, codes)
    with patch.multiple(models, ODD_FEATURES=features, ODD_CUTS=cuts):
        model = models.random_model(kind, odd=True, n_trees=8, depth=3)
    model = replace(with_marks(model), target=Target(names[-1], classes))
    with patch.object(scorer, "MOST_PARTS", 0 if tabular else 10**6):
        assert_agrees(model, to, most_probes=1500)
