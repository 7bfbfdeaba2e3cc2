"""treegen evaluate"""

import json
from typing import Annotated, Any

import typer

from treegen.algorithms import ALGORITHMS
from treegen.audit.options import TrialOptions, parse_floors
from treegen.base.errors import OptionError
from treegen.base.progress import note, printable
from treegen.cli.options import with_options
from treegen.cli.verify import DISAGREEMENT
from treegen.learners.options import FIT_OPTIONS
from treegen.tables.options import ReadOptions


@with_options(TrialOptions, *FIT_OPTIONS, ReadOptions, without=("algorithm",))
def command(
    files: Annotated[
        list[str] | None,
        typer.Argument(help="Models and a table, or a table alone.", metavar="[MODEL]... DATA"),
    ] = None,
    data: Annotated[str | None, typer.Option(help="The table, if not an argument.")] = None,
    target: Annotated[
        str | None, typer.Option("--target", "-t", help="The column of true answers.")
    ] = None,
    algorithm: Annotated[
        list[str] | None,
        typer.Option(help=f"One, or several to compare: {','.join(ALGORITHMS)}. Default: cart."),
    ] = None,
    by: Annotated[
        str | None, typer.Option(help="Compare the groups of this column.", metavar="COL")
    ] = None,
    to_json: Annotated[bool, typer.Option("--json", help="Print the figures as JSON.")] = False,
    fail_under: Annotated[
        list[str] | None,
        typer.Option(
            help="Exit with status 1 if accuracy (R² for amounts) is under this, or a score that "
            "you name, as in auc=0.75.",
            metavar="[SCORE=]LEAST",
        ),
    ] = None,
    **options: Any,
) -> None:
    """Test saved models on a table, or test algorithms on rows held out from them."""
    from treegen.audit.evaluation import evaluate
    from treegen.audit.results import Comparison, as_json, shortfalls
    from treegen.model.file import load, model_file

    floors = parse_floors(fail_under or [])
    paths: list[Any] = list(files or [])
    if data:
        paths.append(data)
    if "db" in options:
        paths.append(None)  # the database stands in for a table's file
    if not paths or (len(paths) == 1 and target is None):
        raise OptionError("Give a model and a table, or a table and its --target.")
    if algorithm:
        names = [name.strip() for text in algorithm for name in text.split(",")]
        options["algorithm"] = names if len(names) > 1 else names[0]
    *saved, table = paths
    models = {path: load(model_file(path)) for path in saved}
    if len(saved) > 1:
        result = evaluate(models, table, target, by=by, **options)
    elif saved:
        result = evaluate(models[saved[0]], table, target, by=by, **options)
    else:
        result = evaluate(table, target, by=by, **options)
    qualities = result.values() if isinstance(result, Comparison) else [result]
    for sentence in dict.fromkeys(s for quality in qualities for s in quality.notes):
        note(sentence)
    failures = shortfalls(result, floors)
    print(json.dumps(as_json(result), indent=2) if to_json else result)
    for sentence in failures:
        typer.echo(f"Failed: {printable(sentence)}", err=True)
    if failures:
        raise typer.Exit(DISAGREEMENT)
