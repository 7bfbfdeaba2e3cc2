"""What the report says of the columns in which a model is monotone."""

from typing import NamedTuple

from treegen.logic.witnesses import held_in_words
from treegen.measures.directions import Direction, Example, class_followed, directions
from treegen.model.model import Model
from treegen.words.phrasing import as_typed, rounded

MOST_EXAMPLES = 25  # columns that have theirs shown


class Monotony(NamedTuple):
    answer: str  # what it is that rises or falls
    columns: list[tuple[str, str, list[str]]]  # each name, its verdict and its examples


def monotony(model: Model) -> Monotony:
    answer = f"the predicted {as_typed(model.target.name)}"
    if model.classes:
        answer = f"the probability of {as_typed(model.classes[class_followed(model)])}"
    columns = []
    for count, found in enumerate(directions(model)):
        is_shown = count < MOST_EXAMPLES and not (found.never_rises or found.never_falls)
        examples = filter(None, (found.rise, found.fall)) if is_shown else ()
        sentences = [_in_words(model, found.feature, example) for example in examples]
        columns.append((as_typed(model.features[found.feature].name), _verdict(found), sentences))
    return Monotony(answer, columns)


def _verdict(found: Direction) -> str:
    if found.never_rises and found.never_falls:
        return "Monotone: never changes"
    if found.never_rises or found.never_falls:
        return f"Monotone: never {'rises' if found.never_rises else 'falls'}"
    return "Not monotone" if found.rise and found.fall else "Could not be shown either way"


def _in_words(model: Model, place: int, example: Example) -> str:
    features, (before, after) = model.features, example.answers
    low, high = (held_in_words(held, features[place]) for held in example.rows[:, place].tolist())
    row = example.rows[0].tolist()
    others = ", ".join(
        f"{as_typed(features[at].name)} is {held_in_words(row[at], features[at])}"
        for at in example.matter
    )
    scale, unit = (100, "%") if model.classes else (1, "")
    first, second = (f"{rounded(scale * answer)}{unit}" for answer in (before, after))
    for digits in range(5, 18):  # as few as tell the two apart
        if first != second:
            break
        first, second = (f"{scale * answer:,.{digits}g}{unit}" for answer in (before, after))
    move = (
        f"From {low} to {high} it {'rises' if after > before else 'falls'} from {first} to {second}"
    )
    return f"{move}, where {others}." if others else f"{move}."
