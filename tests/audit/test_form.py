"""The report's form follows the model's decision and its missing marks."""

import pytest

import treegen
from tests.audit.rows import probes
from tests.audit.test_report import FILL_IN, typed
from tests.exports.readings import WRITTEN, telling
from tests.exports.running import decided
from tests.models import KINDS, random_model


@pytest.mark.parametrize("kind", [kind for kind, (_, classifies) in KINDS.items() if classifies])
def test_the_form_follows_the_decision(show, kind):
    for model in decided(random_model(kind, depth=3))[:3]:
        values, _ = probes(model, 30)
        rows = [
            {f"field-{i}": typed(model.features[i], r[i]) for i in model.used}
            for r in values.tolist()
        ]
        answers, scored = show(treegen.report(model)).evaluate(FILL_IN, rows), model.score(values)
        assert [int(answer["label"]) for answer in answers] == scored.classes.tolist()
        shown = scored.classes if model.decision.positive is None else model.decision.positive
        chances = scored.outputs[range(len(values)), shown].tolist()
        assert [float(answer["figure"]) for answer in answers] == pytest.approx(chances, rel=1e-12)


@pytest.mark.parametrize(
    ("column", "present", "marks"),
    [
        ("marked", "-998", ["-999", "-999.0", " refused", "N/A"]),
        ("day", "1969-12-31", ["9999-12-31"]),
    ],
)
def test_a_missing_mark_is_a_gap(show, column, present, marks):
    page = show(treegen.report(telling(WRITTEN[column], [0])))
    answers = page.evaluate(FILL_IN, [{"field-0": text} for text in [present, *marks]])
    assert [answer["rule"] for answer in answers] == ["1"] + ["3"] * len(marks)
    assert f"Treated as missing: {column}" in page.inner_text("#verdict")
