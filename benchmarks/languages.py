"""Check that a tree, a rule list and a forest of every table in a folder agree in some formats.

    python -m benchmarks.languages FOLDER FORMAT [FORMAT ...]

The target of each CSV file is its last column. Each export is written to a file, and verified as a
user would: on the table's own cells, and on rows that probe the model. Give any format that
`treegen verify` can run.
"""

import csv
import sys
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import treegen
from treegen.base.errors import UnsupportedError
from treegen.base.files import write_file
from treegen.exporters.formats import format_named

NOT_TABLES = {"reference"}  # results of other learners
KINDS = {
    "tree": {"prune": "none"},
    "rules": {"algorithm": "rules"},
    "forest": {"algorithm": "forest", "n_trees": 30},
}


def cases(folder: Path) -> Iterator[tuple[str, Path, treegen.Model]]:
    for path in sorted(folder.glob("*.csv")):
        if path.stem in NOT_TABLES:
            continue
        with path.open(encoding="utf-8") as file:
            target = next(csv.reader(file))[-1]
        task = None
        for kind, options in KINDS.items():
            if kind == "rules" and task == "regression":  # a rule list only classifies
                continue
            model = treegen.fit(path, target, **options)
            task = model.task
            yield f"{path.stem} {kind}", path, model


def check(model: treegen.Model, table: Path, to: str, tally: Counter[str]) -> str:
    """The verdict in words. Raises UnsupportedError if the toolchain is absent."""
    try:
        export = treegen.export(model, to)
    except UnsupportedError as error:
        tally["refused"] += 1
        return f"refused: {error}"
    with TemporaryDirectory() as folder:
        path = Path(folder, f"Model{format_named(to).suffix}")
        write_file(path, export)
        (result,) = treegen.verify(model, table, [path]).checks
    tally.update({"agree" if result.ok else "fail": 1, "rows": result.rows})
    return f"{result.rows:,} rows agree" if result.ok else f"FAILS: {result.verdict}"


def main(folder: str, *formats: str) -> int:
    tallies = {to: Counter[str]() for to in formats}
    print(f"{'model':24}{'leaves':>8}  {'format':12}{'seconds':>7}")
    for name, table, model in cases(Path(folder)):
        for to, tally in tallies.items():
            start = time.perf_counter()
            verdict = check(model, table, to, tally)
            seconds = time.perf_counter() - start
            print(f"{name:24}{model.n_leaves:8,}  {to:12}{seconds:7.1f}  {verdict}", flush=True)
    for to, own in tallies.items():
        others = f"{own['fail']} fail and {own['refused']} are refused"
        print(f"{to}: {own['agree']} models agree, {others}; {own['rows']:,} rows were run.")
    return int(any(own["fail"] for own in tallies.values()))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if sys.argv[2:] else __doc__)
