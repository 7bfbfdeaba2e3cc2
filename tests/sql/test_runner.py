"""Running SQL from a file that may be stale or edited."""

from dataclasses import replace

import pytest

import treegen
from tests import models
from treegen.base.errors import UnsupportedError
from treegen.roundtrip.comparison import compare
from treegen.roundtrip.probes import probe_rows
from treegen.roundtrip.runners import sql
from treegen.roundtrip.runners.sql import local
from treegen.roundtrip.runners.sql.script import read_script

FORMS = [{}, *({"table": "a.b", "form": form} for form in ("select", "view", "dbt"))]


def differing(text, model):
    rows = probe_rows(model)
    return int(compare(model, rows, sql.run(text, model, rows)).differs.sum())


@pytest.mark.parametrize("dialect", ["sqlite", "duckdb"])
@pytest.mark.parametrize("form", FORMS)
def test_planted_faults_are_found_in_every_form(dialect, form):
    model = models.deep_tree(6)
    text = treegen.export(model, "sql", dialect=dialect, **form)
    assert differing(text, model) == 0
    assert differing(text.replace("2.5", "2.4999999"), model)
    assert differing(text.replace(" <= ", " < "), model)
    assert differing(text.replace("'yes'", "'Yes'"), model)


def test_a_dropped_guard_is_found():
    model = models.wide_tree(30)
    text = treegen.export(model, "sql", dialect="duckdb", table="t")
    assert differing(text.replace("isnan(", "isinf("), model)


def test_harmless_edits_pass():
    model = models.stump()
    text = treegen.export(model, "sql", table="t")
    bare = "\n".join(line.partition("-- ")[0] for line in text.splitlines())
    for edited in (
        bare.replace("\n", " "),
        "\ufeff/* ours */\n" + text.replace("\n", "\r\n") + "; -- done\n",
        text.replace("`t` AS t", "warehouse.people t") + "ORDER BY x DESC",
        "CREATE VIEW IF NOT EXISTS v AS " + bare,
        "case when x > 15 and x <> '' then 'B' else 'A' end -- by hand",
    ):
        assert differing(edited, model) == 0


def test_dropped_rows_differ():
    model = models.stump()
    assert differing(treegen.export(model, "sql", table="t") + "WHERE x > 15", model)


def test_stale_sql_that_reads_another_column_fails(tmp_path):
    old = models.deep_tree(6)
    new = replace(old, trees=models.stump().trees)
    stale = tmp_path / "stale.sql"
    stale.write_text(treegen.export(old, "sql", table="t"))
    assert not treegen.verify(new, files=[stale], allow_edits=True).ok


def test_a_stale_class_differs():
    old = treegen.export(
        models.stump(classes=("A", "C")), "sql", table="t", outputs="probabilities"
    )
    with pytest.raises(sql.QueryError, match="no column named probability_B"):
        differing(old, models.stump())


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("-- nothing\n", "no SQL"),
        ("CASE WHEN `y` THEN 1 END", "no such column: y"),
        ("DROP TABLE t", "syntax error"),
        ("SELECT 1", "no table"),
        ("SELECT t.* FROM a AS t", "no column named prediction"),
        ("SELECT 1\nFROM {{ nonesuch() }} AS t", "does not render"),
    ],
)
def test_broken_sql_gets_one_line(text, message):
    with pytest.raises(sql.QueryError, match=message):
        differing(text, models.stump())


def test_an_engine_that_is_not_at_hand_is_named(monkeypatch):
    model = models.stump()
    with pytest.raises(UnsupportedError, match="PostgreSQL needs a server"):
        differing(treegen.export(model, "sql", dialect="postgres"), model)
    monkeypatch.setattr(local, "find_spec", lambda _: None)
    with pytest.raises(UnsupportedError, match="needs chdb"):
        differing(treegen.export(model, "sql", dialect="clickhouse"), model)


def test_only_an_exports_own_settings_are_applied():
    text = "-- Run first: SET role = admin;\n-- Run first: SET jit = off;\nCASE END"
    assert read_script(text).settings == ["SET jit = off"]


def test_rows_reach_any_other_server_as_literals(tmp_path, monkeypatch):
    import duckdb

    monkeypatch.setattr(sql, "FILE_ENGINES", ())
    duckdb.connect(tmp_path / "empty.duckdb").close()
    model = models.random_model(odd=True)
    rows = probe_rows(model, 100)
    text = treegen.export(model, "sql", dialect="duckdb", table="t")
    answers = sql.run(text, model, rows, f"duckdb:///{tmp_path}/empty.duckdb")
    assert compare(model, rows, answers).examples == []
