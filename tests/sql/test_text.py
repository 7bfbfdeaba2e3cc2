"""Options, limits, and the dialects that can only be parsed here."""

import random
import re
import sqlite3
import struct
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import sqlglot
from sqlglot import exp

import treegen
from tests import models
from treegen.base.errors import OptionError, UnsupportedError
from treegen.exporters.sql.comments import renames_in
from treegen.exporters.sql.dialects import DIALECTS
from treegen.exporters.sql.quoting import sqlite_number
from treegen.exporters.sql_options import DIALECT_NAMES
from treegen.model.ensemble import Ensemble
from treegen.reading import Form, Reading
from treegen.roundtrip.comparison import compare
from treegen.roundtrip.probes import probe_rows
from treegen.roundtrip.runners import sql
from treegen.schema import Feature

NOT_RUN = ("tsql", "bigquery", "snowflake")


def export(model, **options):
    return treegen.export(model, "sql", **options)


def case_depth(tree):
    def depth(node):
        return sum(isinstance(n, exp.Case | exp.Nullif) for n in [node, *ancestors(node)])

    def ancestors(node):
        while node := node.parent:
            yield node

    return max(map(depth, tree.find_all(exp.Case, exp.Nullif)))


def test_the_options_offer_every_dialect():
    assert tuple(DIALECTS) == DIALECT_NAMES


@pytest.mark.parametrize("dialect", NOT_RUN)
@pytest.mark.parametrize("kind", models.KINDS)
def test_dialects_with_no_engine_here_parse(dialect, kind):
    model = models.random_model(kind, depth=3)
    used = {model.features[place].name for place in model.used}
    for options in {}, {"table": "a.b", "reasons": 2}, {"table": "b", "form": "view"}:
        text = export(model, dialect=dialect, **options)
        tree = sqlglot.parse_one(text if options else f"SELECT {text} FROM b", read=dialect)
        named = {column.name.lower() for column in tree.find_all(exp.Column)}
        assert named & used
        assert not options or named >= used


@pytest.mark.parametrize("dialect", ["bigquery", "snowflake"])
def test_odd_text_parses_back_to_itself(dialect):
    for text in models.ODD_TEXT:
        literal = sqlglot.parse_one(DIALECTS[dialect].text(text), read=dialect)
        assert literal.this == text or not text.isprintable()


@pytest.mark.parametrize("dialect", NOT_RUN)
def test_dialects_with_no_engine_here_agree_once_translated(dialect):
    model = models.wide_tree(300)
    rows = np.nan_to_num(probe_rows(model, 500))  # translation does not keep the meaning of NaN
    select = sqlglot.parse_one(export(model, dialect=dialect, table="t"), read=dialect)
    # Only the tree is translated, since the functions that read its inputs have no counterparts.
    tree = next(alias.this for alias in select.find_all(exp.Alias) if alias.alias == "_tg_rule")
    for column in tree.find_all(exp.Column):
        column.replace(exp.column(column.name.removeprefix("_tg_")))
    for kind in tree.find_all(exp.DataType):  # FLOAT is a double in SQL Server
        kind.set("this", exp.DataType.Type.DOUBLE)
    text = f"-- treegen dialect=duckdb output=rule\n{tree.sql('duckdb')}"
    assert compare(model, rows, sql.run(text, model, rows)).examples == []


def test_sql_server_never_nests_past_ten():
    big = models.wide_tree(1500, n_features=3)
    forest = replace(big, trees=big.trees * 2, ensemble=Ensemble("vote"))
    assert case_depth(sqlglot.parse_one(export(forest, dialect="tsql"), read="tsql")) <= 10


def test_sqlite_reads_every_number_back_exactly():
    rng = random.Random(0)
    numbers = [0.005754, 5e-324, 1.7976931348623157e308, 2.0**53, 1e15, 1e22, -0.1]
    numbers += [round(rng.uniform(-1, 1), rng.randint(1, 16)) for _ in range(40_000)]
    numbers += [n for n in struct.unpack("5000d", rng.randbytes(40_000)) if abs(n) < float("inf")]
    with closing(sqlite3.connect(":memory:")) as connection:
        rows = ", ".join(f"({sqlite_number(number)})" for number in numbers)
        assert [read for (read,) in connection.execute(f"VALUES {rows}")] == numbers
    assert sqlite_number(2.45) == "2.45"


def test_without_a_table_it_is_one_case_expression():
    for model in models.stump(), models.random_model("vote"), models.random_model("rules"):
        text = export(model).strip().rpartition("/*")[0].strip()  # less the stamp
        assert (text[:4], text[-3:]) == ("CASE", "END")


def test_a_rule_list_is_one_flat_case():
    text = export(models.random_model("rules"), dialect="postgres", table="t")
    routed = next(
        c for c in sqlglot.parse_one(text, "postgres").find_all(exp.CTE) if c.alias == "routed"
    )
    rule = routed.this.expressions[1]
    assert [len(case.args["ifs"]) for case in rule.find_all(exp.Case)] == [7]


@pytest.mark.parametrize("dialect", DIALECT_NAMES)
def test_a_select_writes_the_tree_once(dialect):
    stump = models.stump(12.25)
    assert export(stump, dialect=dialect, table="t", reasons=1).count("12.25") == 1
    if dialect not in ("tsql", "snowflake"):
        forest = replace(stump, trees=stump.trees * 40, ensemble=Ensemble("vote"))
        assert export(forest, dialect=dialect, table="t").count("12.25") == 40


@pytest.mark.parametrize("leaves", [2, 7, 200, 201])
def test_sqlite_finds_a_rule_by_index(leaves):
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.execute("CREATE TABLE t (x0, x1, x2, x3, x4, x5)")
        query = export(models.wide_tree(leaves), table="t")
        plan = [step[3] for step in connection.execute(f"EXPLAIN QUERY PLAN {query}")]
    assert any("AUTOMATIC" in step for step in plan)


def test_outputs_step_aside_for_the_models_own_columns():
    model = models.stump(name="Rule")
    text = export(model, table="t")
    assert "`model_rule`" in text
    assert "Outputs start with model_" in text
    rows = probe_rows(model)
    assert set(sql.run(text, model, rows).rules) == {1, 2}


@pytest.mark.parametrize("rename", ["x=Age", ["x=Age"], {"x": "Age"}])
def test_a_rename_is_text_or_a_dict_and_is_recorded(rename):
    text = export(models.stump(), table="t", rename=rename)
    assert "t.`Age`" in text
    assert "`x`" not in text
    assert renames_in(text) == {"x": "Age"}


def test_the_command_renames_and_verify_follows(cli, tmp_path):
    model, path = tmp_path / "model.json", tmp_path / "model.sql"
    models.wide_tree(9, 3).save(model)
    renames = ("--rename", "x0=a,x1=b", "--rename", "x2=c, d")
    assert cli("export", model, "--to", "sql", "--table", "t", *renames, "-o", path).status == 0
    assert renames_in(path.read_text()) == {"x0": "a", "x1": "b", "x2": "c, d"}
    assert cli("verify", model, path).status == 0


@pytest.mark.parametrize("dialect", ["sqlite", "duckdb"])
@pytest.mark.parametrize("options", [{}, {"table": "t"}, {"table": "t", "form": "dbt"}])
def test_the_header_says_what_a_column_expects_and_stays_a_comment(dialect, options):
    awkward = "*/ /* {{ x }} {% {# ${x} \n --"
    reading = Reading(missing=(awkward,), largest_fraction=1.0, forms=(Form("", "%", False, True),))
    model = models.stump(classes=(awkward, "b"))
    model = replace(model, features=(Feature("rate", "number", reading=reading),))
    text = export(model, dialect=dialect, **options)
    assert "Expects rate: 50% or 0.5" in text
    rows = probe_rows(model)
    assert compare(model, rows, sql.run(text, model, rows)).examples == []


def test_the_sample_in_the_docs_is_real_output():
    root = Path(__file__).parents[2]
    model = treegen.fit(root / "examples/penguins.csv", "species", max_depth=2)
    sample = re.findall("```sql\n(.*?)```", (root / "docs/sql.md").read_text("utf-8"), re.DOTALL)
    assert sample == [export(model, table="penguins").partition("\n")[2]]  # less the stamp


def test_classes_that_make_no_distinct_names_are_numbered():
    text = export(models.stump(classes=("A", "a")), table="t")
    assert "-- probability_no_2 is for the class 'a'." in text


@pytest.mark.parametrize(
    ("table", "expected"),
    [("a.b", '"a"."b"'), ('"a.b".c', '"a.b"."c"'), ("x; DROP y", '"x; DROP y"')],
)
def test_a_tables_name_stays_a_name(table, expected):
    assert f"FROM {expected} AS t" in export(models.stump(), dialect="postgres", table=table)


def test_dbt_refers_to_a_model_or_a_source():
    assert "FROM (SELECT * FROM {{ ref('b') }}) AS t" in export(
        models.stump(), table="b", form="dbt"
    )
    assert "{{ source('a', 'b') }}" in export(models.stump(), table="a.b", form="dbt")


@pytest.mark.parametrize(
    ("kind", "options", "message"),
    [
        ("tree", {"dialect": "postgress"}, "Did you mean 'postgres'"),
        ("tree", {"tabel": "t"}, "Did you mean 'table'"),
        ("tree", {"form": "view"}, "needs a table"),
        ("tree", {"table": "a..b"}, "not a table's name"),
        ("tree", {"reasons": 2}, "one output"),
        ("tree", {"outputs": "probabilities"}, "probability_of"),
        ("tree", {"outputs": "rules"}, "Did you mean 'rule'"),
        ("tree", {"probability_of": "hihg"}, "Did you mean 'high'"),
        ("tree", {"table": "t", "prefix": "a b"}, "letters, digits"),
        ("tree", {"rename": "age"}, "model_name=table_name"),
        ("tree", {"rename": "agee=years"}, "Did you mean 'age'"),
        ("vote", {"outputs": "rule"}, "no rule numbers"),
        ("regression", {"table": "t", "outputs": "probabilities"}, "no probabilities"),
    ],
)
def test_bad_options_name_the_cure(kind, options, message):
    with pytest.raises(OptionError, match=message):
        export(models.random_model(kind), **options)


@pytest.mark.parametrize(
    ("dialect", "model", "message"),
    [
        ("postgres", models.stump(name="晴" * 22), "longer than 63"),
        ("postgres", models.stump(classes=("a\0", "b")), "NUL"),
        ("mysql", models.stump(name="😀"), "not allowed"),
        ("bigquery", models.stump(name="a.b"), "not allowed"),
    ],
)
def test_what_an_engine_cannot_hold_is_refused(dialect, model, message):
    with pytest.raises(UnsupportedError, match=message):
        export(model, dialect=dialect)


def test_names_that_differ_only_in_case_are_refused_where_they_are_one_column():
    model = replace(models.deep_tree(4), features=(Feature("a", "number"), Feature("A", "number")))
    with pytest.raises(UnsupportedError, match="one column in SQLite"):
        export(model)
    assert '"A"' in export(model, dialect="postgres")


def test_size_limits_are_named():
    model = models.wide_tree(4000)
    assert "Run first: SET max_query_size" in export(model, dialect="clickhouse")
    with pytest.raises(UnsupportedError, match="limit for a view in BigQuery is 256,000"):
        export(model, dialect="bigquery", table="t", form="view")
    stump = models.stump()
    with pytest.raises(UnsupportedError, match="limit of 7,500 in Spark"):
        export(replace(stump, trees=stump.trees * 7501, ensemble=Ensemble("vote")), dialect="spark")
