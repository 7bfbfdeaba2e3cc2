"""What the module holds for each leaf, in rule order."""

from typing import Any

from treegen.exporters.code.python.syntax import in_tuple, literal
from treegen.exporters.plan import Plan
from treegen.model.influence import leaf_shifts


def answers(plan: Plan, tree: int = 0) -> list[Any]:
    """A label, or else what the leaf adds to the totals: a number, or one for each class."""
    _, scores, labels = plan.leaves(tree)
    if labels is not None:
        return [plan.model.target.classes[label] for label in labels.tolist()]
    return scores.tolist() if adds_shares(plan) else scores[:, 0].tolist()


def adds_shares(plan: Plan) -> bool:
    return plan.link == "share" and plan.choice is not None and not plan.votes


def shares(plan: Plan, tree: int = 0) -> list[list[str]]:
    """Probabilities, as fractions of whole counts where they are; Python folds these."""
    nodes, scores, _ = plan.leaves(tree)
    counts = plan.model.trees[tree].value[nodes]
    if (counts % 1).any() or counts.max() > 1e12:
        return [in_tuple(map(repr, own)) for own in scores.tolist()]
    spelt = []
    for own in counts.astype(int).tolist():
        total = sum(own)
        spelt.append([f"{n} / {total}" if 0 < n < total else "1.0" if n else "0.0" for n in own])
    return spelt if scores.shape[1] > 1 else [in_tuple(own) for own in spelt]


def moves(plan: Plan, tree: int) -> list[dict[str, Any]]:
    """How far each column moved the result on the way to the leaf."""
    features, by_class = plan.model.features, plan.votes or adds_shares(plan)
    return [
        {
            features[place].name: tuple(shift.tolist()) if by_class else float(shift[0])
            for place, shift in own.items()
        }
        for own in leaf_shifts(plan.model, tree).values()
    ]


def terms(plan: Plan, tree: int, with_moves: bool) -> list[str]:
    """What a tree of an ensemble returns."""
    if adds_shares(plan):
        spelt = [f"({', '.join(own)})" for own in shares(plan, tree)]
    else:
        # Linters take `return True` and `return False` for a needless test. 1 counts as True.
        spelt = [literal(int(own) if isinstance(own, bool) else own) for own in answers(plan, tree)]
    if not with_moves:
        return spelt
    pairs = (
        ", ".join(f"{literal(name)}: {literal(move)}" for name, move in own.items())
        for own in moves(plan, tree)
    )
    return [f"{term}, {{{moved}}}" for term, moved in zip(spelt, pairs, strict=True)]
