"""treegen evaluate"""

from typing import Annotated, Any

import typer

from treegen.algorithms import ALGORITHMS
from treegen.audit.options import TrialOptions
from treegen.base.errors import OptionError
from treegen.base.progress import note
from treegen.cli.options import with_options
from treegen.learners.options import FIT_OPTIONS
from treegen.tables.options import ReadOptions


@with_options(TrialOptions, *FIT_OPTIONS, ReadOptions, without=("algorithm",))
def command(
    files: Annotated[
        list[str] | None,
        typer.Argument(help="A model and a table, or a table alone.", metavar="[MODEL] DATA"),
    ] = None,
    data: Annotated[str | None, typer.Option(help="The table, if not an argument.")] = None,
    target: Annotated[
        str | None, typer.Option("--target", "-t", help="The column of true answers.")
    ] = None,
    algorithm: Annotated[
        list[str] | None,
        typer.Option(help=f"One, or several to compare: {','.join(ALGORITHMS)}. Default: cart."),
    ] = None,
    **options: Any,
) -> None:
    """Test a saved model on a table, or test algorithms on rows held out from them."""
    from treegen.audit.evaluation import Comparison, evaluate
    from treegen.model.file import load

    paths: list[Any] = list(files or [])
    if data:
        paths.append(data)
    if "db" in options:
        paths.append(None)  # the database stands in for a table's file
    if len(paths) not in (1, 2) or (len(paths) == 1 and target is None):
        raise OptionError("Give a model and a table, or a table and its --target.")
    if algorithm:
        names = [name.strip() for text in algorithm for name in text.split(",")]
        options["algorithm"] = names if len(names) > 1 else names[0]
    if len(paths) == 2:
        result = evaluate(load(paths[0]), paths[1], target, **options)
    else:
        result = evaluate(paths[0], target, **options)
    first = result.first if isinstance(result, Comparison) else result
    for sentence in first.notes:
        note(sentence)
    print(result)
