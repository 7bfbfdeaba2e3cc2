"""The default tree and the rule list against C5.0, with the rows dealt into folds in ten ways.

    python benchmarks/against_c50.py FOLDER

One dealing of small tables can favour either side by a point. FOLDER is as for reference.py. This
needs Rscript with the C50 package, such as conda-forge's r-c50. docs/learning.md has the results.
"""

import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl
from reference import LEAST_ROWS, fold_numbers, ours, read_tables

DEALINGS = 10
C50 = """
table <- read.csv(file("stdin"), stringsAsFactors = TRUE)
x <- table[startsWith(names(table), "x")]
for (fold in table[startsWith(names(table), "fold")]) for (rules in c(FALSE, TRUE)) {
  right <- sapply(unique(fold), function(k) {
    model <- C50::C5.0(x[fold != k, ], table$y[fold != k], rules = rules)
    mean(predict(model, x[fold == k, ]) == table$y[fold == k])
  })
  cat(mean(right), "")
}
"""


def theirs(data):
    """Dealings by (tree, rules). Names become codes, as C5.0 misreads some punctuation."""
    frame = pl.DataFrame(data.values, [f"x{n}" for n in range(len(data.features))], orient="row")
    coded = [f"x{place}" for place, feature in enumerate(data.features) if not feature.ordered]
    frame = frame.fill_nan(None).with_columns(y=data.answers)
    frame = frame.with_columns(
        *(pl.format("c{}", pl.col(name).cast(int)).alias(name) for name in [*coded, "y"]),
        **{f"fold{dealing}": fold_numbers(len(data), dealing) for dealing in range(DEALINGS)},
    )
    given = frame.write_csv(null_value="NA").encode()
    said = subprocess.check_output(["Rscript", "-e", C50], input=given)
    return np.array(said.split(), float).reshape(DEALINGS, 2)


def both(data):
    own = [[ours(data, name, dealing=n)[0] for name in ("cart", "rules")] for n in range(DEALINGS)]
    return own, theirs(data)


def main(folder):
    tables = [t for t in read_tables(folder).values() if t.target.classes and len(t) >= LEAST_ROWS]
    own, c50 = 100 * np.mean([both(data) for data in tables], axis=0)
    print("| Accuracy, % | treegen | C5.0 | Dealings that treegen wins |\n|---|--:|--:|--:|")
    for name, *sides in zip(("Tree", "Rules"), own.T, c50.T, strict=True):
        spreads = " | ".join(f"{s.mean():.1f} ({s.min():.1f} to {s.max():.1f})" for s in sides)
        print(f"| {name} | {spreads} | {np.count_nonzero(sides[0] > sides[1])} of {DEALINGS} |")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
