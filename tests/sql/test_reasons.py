"""Reasons toward a class of interest, with their wording, on every engine."""

import pytest

from tests.policy.loans import worded_model
from tests.sql.engines import on


@on("sqlite", "duckdb", "postgres", "mysql", "clickhouse")
@pytest.mark.parametrize("kind", ["tree", "rules", "vote", "logistic"])
def test_worded_reasons(engine, kind):
    answers = engine.check(worded_model(kind, 1, odd=False), 300, table="t", reasons=2)
    assert len(answers.reason_codes) == len(answers.reason_texts) == 2
    assert any(answers.reason_texts[0])


@on("spark")
def test_a_rule_list_on_the_slowest_engine(engine):
    answers = engine.check(worded_model("rules", 1, odd=False), 300, table="t", reasons=2)
    assert any(answers.reason_texts[0])
