"""Models fitted by scikit-learn, LightGBM and XGBoost, made into treegen's own."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from treegen.model.model import Model


def import_model(fitted: Any, **options: Any) -> "Model":
    """The model that predicts just what `fitted` does, from the same raw columns.

    `fitted` is an estimator, a pipeline, a booster or the path of a saved one. The options are
    those of `ImportOptions`. Where the source library is installed, the result is checked against
    its predictions, and MismatchError is raised if they differ.
    """
    from treegen.base.options import share_out
    from treegen.importers.assembly import assemble
    from treegen.importers.options import ImportOptions
    from treegen.importers.reading import read

    (chosen,) = share_out(options, ImportOptions)
    return assemble(read(fitted, chosen.allow_pickle), chosen)
