"""Learn from a table in a database, add a view that scores it there, and check that view's SQL.

    python examples/sql_in_a_database.py

The database is a temporary SQLite file. For PostgreSQL or MySQL, only the URL and the dialect
change. Needs treegen's db extra.
"""

import csv
import sqlite3
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import treegen

NUMBERS = ("bill_length_mm", "bill_depth_mm", "flipper_length_mm", "body_mass_g", "year")


def load_penguins(database: sqlite3.Connection) -> None:
    with Path(__file__).with_name("penguins.csv").open(encoding="utf-8") as file:
        names, *rows = csv.reader(file)
    columns = ", ".join(f"{name} {'REAL' if name in NUMBERS else 'TEXT'}" for name in names)
    database.execute(f"CREATE TABLE penguins ({columns})")
    database.executemany(
        f"INSERT INTO penguins VALUES ({', '.join('?' * len(names))})",
        [[None if cell in ("", "NA") else cell for cell in row] for row in rows],
    )
    database.commit()


def main() -> None:
    with TemporaryDirectory() as folder, closing(sqlite3.connect(f"{folder}/zoo.db")) as database:
        load_penguins(database)
        url = f"sqlite:///{folder}/zoo.db"
        model = treegen.fit(None, "species", db=url, table="penguins", max_depth=3)

        view = treegen.export(model, "sql", dialect="sqlite", table="penguins", form="view")
        print(view)
        database.execute(view)
        counts = "SELECT species, prediction, COUNT(*) FROM penguins_scored GROUP BY 1, 2"
        for species, prediction, count in database.execute(counts):
            print(f"{count:4} {species} predicted as {prediction}")

        if not treegen.verify(model, db=url, table="penguins").ok:
            raise SystemExit("The SQL and the model differ.")
        print("The SQL agrees with the model on the table's rows and on the probe rows.")


if __name__ == "__main__":
    main()
