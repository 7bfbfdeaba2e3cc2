"""The options of `fit`. Importing this stays cheap, because `--help` needs it."""

from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

from treegen.algorithms import ALGORITHMS, LEARNERS
from treegen.base.errors import OptionError
from treegen.base.limits import MAX_DEPTH, MAX_TREES
from treegen.base.options import check, option, shown
from treegen.learners.decision_options import DecisionOptions, checked_by_class, parse_by_class
from treegen.learners.steering.options import SteerOptions, rows_or_share
from treegen.tables.options import LEARNING_ONLY

CRITERIA = ("gini", "entropy", "gain_ratio", "squared_error")
PRUNERS = ("none", "cv", "ccp", "ebp", "rep", "pep", "mep", "entropy")
NOT_FOR_SAVED_MODELS = (*LEARNING_ONLY, "validation_share")


def _parse_max_features(text: str) -> str | float:
    try:
        return int(text) if text.isdecimal() else float(text)
    except ValueError:
        return text


@dataclass(frozen=True)
class GrowthOptions:
    """Growing"""

    algorithm: str = option("cart", "What to learn.", choices=tuple(ALGORITHMS))
    criterion: str | None = option(
        None, "How splits are scored. Default: the algorithm's own.", choices=CRITERIA
    )
    splitter: str = option(
        "best", "Search all cuts, or try one at random per column.", choices=("best", "random")
    )
    max_depth: int | None = option(None, "Most tests on a path.", least=0, most=MAX_DEPTH)
    max_leaves: int | None = option(
        None, "Most leaves. For compact, 16 unless max_depth is given.", least=1
    )
    min_samples_leaf: Any = option(
        None,
        "Fewest rows in a leaf, or a share such as 5%. Default: the algorithm's own.",
        parse=rows_or_share,
        metavar="ROWS",
    )
    min_samples_split: int = option(2, "Fewest rows in a node that is split.", least=2)
    min_gain: float = option(0.0, "Least fall in a node's impurity worth a split.", least=0.0)
    min_entropy: float = option(0.0, "A node with less entropy, in bits, is a leaf.", least=0.0)
    intervals: int = option(4, "How many intervals ID3 cuts a number into.", least=2, most=255)
    class_weight: Any = option(
        None,
        "'balanced', or weights such as 'bad=5,good=1'.",
        parse=partial(parse_by_class, "class_weight"),
    )
    teacher: Any = option(
        None, "compact: a model for the tree to stand in for.", parse=str, metavar="MODEL"
    )
    seed: int = option(0, "Seed of every random choice.", least=0, most=2**63 - 1)

    def __post_init__(self) -> None:
        check(self)
        weights = checked_by_class("class_weight", self.class_weight)
        object.__setattr__(self, "class_weight", weights)
        if self.min_samples_leaf is not None:
            object.__setattr__(self, "min_samples_leaf", rows_or_share(self.min_samples_leaf))


class Pruner(NamedTuple):
    """`PruneOptions` with the defaults filled in."""

    prune: str
    alpha: float | None = None
    cv_folds: int = 10
    confidence: float = 0.25
    validation_share: float = 0.25
    entropy_threshold: float = 0.1

    @property
    def finds_alpha(self) -> bool:
        return self.prune in ("cv", "ccp") and self.alpha is None

    @property
    def trees_grown(self) -> int:
        """For each tree that is kept."""
        return 1 + self.cv_folds if self.finds_alpha else 1


_USUAL = Pruner("none")


# Every default is None, because giving an option picks its pruner, even at the usual value.
@dataclass(frozen=True)
class PruneOptions:
    """Pruning"""

    prune: str | None = option(
        None, "How to prune. In a fit: cv for CART, ebp for C4.5, else none.", choices=PRUNERS
    )
    alpha: float | None = option(
        None, "cv, ccp: the price of a leaf. Default: found by cross-validation.", least=0.0
    )
    cv_folds: int | None = option(
        None, f"cv, ccp: folds of the cross-validation. Default: {_USUAL.cv_folds}.", least=2
    )
    confidence: float | None = option(
        None, f"ebp: lower prunes more. Default: {_USUAL.confidence}.", least=1e-6, most=0.5
    )
    validation: Any = option(None, "rep, cv, ccp: a table to prune on.", parse=str, metavar="FILE")
    validation_share: float | None = option(
        None,
        f"rep: the share of rows held out instead. Default: {_USUAL.validation_share}.",
        least=0.01,
        most=0.9,
    )
    entropy_threshold: float | None = option(
        None,
        f"entropy: merge leaves if it rises by fewer bits. Default: {_USUAL.entropy_threshold}.",
        least=0.0,
    )

    def __post_init__(self) -> None:
        check(self)


@dataclass(frozen=True)
class ForestOptions:
    """Forests"""

    n_trees: int = option(100, "Number of trees.", least=1, most=MAX_TREES)
    learner: str = option("cart", "What grows each tree.", choices=LEARNERS)
    max_features: Any = option(
        None,
        "Columns tried per split: a count, a share, sqrt, log2 or all. "
        "Default: sqrt, or a third for regression.",
        parse=_parse_max_features,
    )
    voting: str = option(
        "majority", "Count votes, or average probabilities.", choices=("majority", "average")
    )
    bootstrap: bool = option(True, "Give each tree its own resample of the rows.")

    def __post_init__(self) -> None:
        check(self)
        wanted = self.max_features
        if not (
            (type(wanted) is int and wanted >= 1)
            or (type(wanted) is float and 0 < wanted <= 1)
            or (isinstance(wanted, str | None) and wanted in (None, "sqrt", "log2", "all"))
        ):
            raise OptionError(
                f"max_features is {shown(wanted)}. "
                "Give a count, a share up to 1.0, 'sqrt', 'log2' or 'all'."
            )


FIT_OPTIONS = (GrowthOptions, PruneOptions, ForestOptions, DecisionOptions, SteerOptions)
