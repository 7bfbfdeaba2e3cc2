import numpy as np
import pytest

import treegen
from treegen.model.model import Model
from treegen.model.parts import Provenance
from treegen.model.tree import Node, Tree
from treegen.rulebook.counting import counted_tree
from treegen.tables import read_dataset

PURPOSES = ["new car", "repairs", "<none>", "education"]


@pytest.fixture(scope="session")
def loans(tmp_path_factory):
    """A table as a lender's system would write it. Only `income` has gaps."""
    rng = np.random.default_rng(1)
    lines = ["loan_id,age,Monthly Income,rate,purpose,owner,opened,months,status"]
    for number in range(600):
        age, income, rate = rng.integers(18, 70), rng.integers(5, 400) * 100, rng.integers(1, 20)
        purpose, owner, months = rng.choice(PURPOSES), rng.random() < 0.5, rng.integers(0, 61)
        is_bad = (months > 22 and purpose in PURPOSES[:2]) or (months <= 22 and age < 27)
        status = "bad" if is_bad != (rng.random() < 0.04) else "good"
        earned = "" if number % 25 == 0 else f'"${income:,}"'
        opened = f"{rng.integers(1, 29):02}/{rng.integers(1, 13):02}/2023"
        cells = [number + 1, age, earned, f"{rate}%", purpose, owner, opened, months, status]
        lines.append(",".join(map(str, cells)))
    path = tmp_path_factory.mktemp("loans") / "loans.csv"
    path.write_text("\n".join(lines))
    return path


@pytest.fixture(scope="session")
def learned(loans):
    """Built by hand, so that its wording does not change with the learner."""
    rows = read_dataset(loans, "status")
    at = {feature.name: place for place, feature in enumerate(rows.features)}
    risky = [rows.features[at["purpose"]].categories.index(name) for name in PURPOSES[:2]]
    nodes = [
        Node([0], feature=at["months"], keys=[22], children=[1], other=4, missing=4),
        Node([0], feature=at["age"], keys=[26], children=[2], other=3, missing=3),
        *[Node([0])] * 2,
        Node([0], feature=at["purpose"], keys=risky, children=[5, 5], other=6, missing=5),
        *[Node([0])] * 2,
    ]
    origin = Provenance("cart", {}, len(rows), rows.fingerprint())
    return Model(rows.features, rows.target, (counted_tree(Tree.from_nodes(nodes), rows),), origin)


@pytest.fixture
def imported(loans, tmp_path):
    def run(text, data=loans, **options):
        (path := tmp_path / "rules.txt").write_text(text, encoding="utf-8")
        return treegen.import_model(path, data=data, **options)

    return run
