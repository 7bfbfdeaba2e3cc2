"""Write a scoring file, check it, and use it as any other module.

python examples/scoring_file.py
"""

import importlib
import sys
import tempfile
from pathlib import Path

import treegen

PENGUINS = Path(__file__).with_name("penguins.csv")

with tempfile.TemporaryDirectory() as folder:
    # Once, where treegen is installed.
    model = treegen.fit(PENGUINS, "species")
    path = Path(folder, "penguin_model.py")
    path.write_text(treegen.export(model, "python", reasons=2), encoding="utf-8")
    assert treegen.verify(model, PENGUINS, files=path).ok

    # From here on, only that file is needed.
    sys.path.insert(0, folder)
    penguin_model = importlib.import_module("penguin_model")

bird = {
    "island": "Biscoe",
    "bill_length_mm": 47.5,
    "bill_depth_mm": 15.0,
    "flipper_length_mm": 218,
    "body_mass_g": 4950,
    "sex": "female",
}
for row in bird, bird | {"flipper_length_mm": None}, bird | {"island": "BISCOE"}:
    species = penguin_model.predict(row)
    line = f"{species} ({penguin_model.predict_proba(row)[species]:.0%})"
    line += (
        f" by rule {penguin_model.rule(row)}, for its {' and '.join(penguin_model.reasons(row))}"
    )
    if column := penguin_model.unseen(row):
        line += f"; but the model never saw the {column} {row[column]!r}"
    print(line)
