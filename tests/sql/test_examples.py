import runpy

from tests.paths import EXAMPLES
from tests.sql.engines import on
from treegen.roundtrip.runners.sql.local import local_spark


def test_sql_in_a_database(capsys):
    runpy.run_path(str(EXAMPLES / "sql_in_a_database.py"))["main"]()
    assert "The SQL agrees with the model" in capsys.readouterr().out


@on("spark")
def test_sql_on_spark(engine, capsys):
    local_spark()  # the session that the other tests share, with its memory
    runpy.run_path(str(EXAMPLES / "sql_on_spark.py"))["main"](20_000)
    assert "20,000 of 20,000 rows match" in capsys.readouterr().out
