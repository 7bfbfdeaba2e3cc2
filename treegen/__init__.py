"""Learn decision trees, and export them as rules, Python, SQL and DOT that are shown to agree."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from treegen.base import hooks as _hooks
from treegen.base.errors import TreegenError, TreegenWarning
from treegen.version import __version__

if TYPE_CHECKING:
    from treegen.audit.diff import diff as diff
    from treegen.audit.evaluation import evaluate as evaluate
    from treegen.audit.explanation import explain as explain
    from treegen.audit.reporting.page import report as report
    from treegen.building import build as build
    from treegen.estimators import ForestClassifier as ForestClassifier
    from treegen.estimators import ForestRegressor as ForestRegressor
    from treegen.estimators import TreeClassifier as TreeClassifier
    from treegen.estimators import TreeRegressor as TreeRegressor
    from treegen.exporters.exporting import export as export
    from treegen.importers import import_model as import_model
    from treegen.learners.deciding import decide as decide
    from treegen.learners.deciding import operating_points as operating_points
    from treegen.learners.fitting import fit as fit
    from treegen.learners.fitting import prune as prune
    from treegen.learners.worked_splits import splits as splits
    from treegen.measures.findings import findings as findings
    from treegen.model.file import load as load
    from treegen.model.model import Model as Model
    from treegen.roundtrip.verification import verify as verify

# Each name is imported on first use, so that `treegen --help` does not wait for NumPy.
_HOMES = {
    "Model": "model.model",
    "decide": "learners.deciding",
    "diff": "audit.diff",
    "evaluate": "audit.evaluation",
    "explain": "audit.explanation",
    "build": "building",
    "export": "exporters.exporting",
    "findings": "measures.findings",
    "fit": "learners.fitting",
    "import_model": "importers",
    "load": "model.file",
    "operating_points": "learners.deciding",
    "prune": "learners.fitting",
    "report": "audit.reporting.page",
    "splits": "learners.worked_splits",
    "verify": "roundtrip.verification",
}
# Left out of __all__, because they need the optional scikit-learn.
_ESTIMATORS = ("ForestClassifier", "ForestRegressor", "TreeClassifier", "TreeRegressor")

__all__ = ["TreegenError", "TreegenWarning", "__version__", *_HOMES]


def __getattr__(name: str) -> Any:
    home = "estimators" if name in _ESTIMATORS else _HOMES.get(name)
    if home is None:
        raise AttributeError(f"module 'treegen' has no attribute {name!r}")
    globals()[name] = found = getattr(import_module(f"treegen.{home}"), name)
    return found


def __dir__() -> list[str]:
    return sorted(__all__)


def _notebook_display(model: "Model") -> dict[str, str]:
    from treegen.exporters.picture.notebook import display

    return display(model)


_hooks.notebook_display = _notebook_display
