"""`shortcuts evaluate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import Parameter

if TYPE_CHECKING:
    from shortcuts.records import Scores


def _print_table(rows: "list[tuple[str, Scores]]") -> None:
    columns = ["token_accuracy", "chance", "last_accuracy", "last_chance", "sequence_accuracy", "loss"]
    columns += ["entropy", "source_loss"] * (rows[0][1].entropy is not None)
    columns += dict.fromkeys(name for _, scores in rows for name in scores.metrics)
    table = [["set", "length", "words", "input", *columns, "frontier"]]
    for name, scores in rows:
        numbers = dict(scores) | scores.metrics
        values = ["-" if numbers.get(key) is None else f"{numbers[key]:.4f}" for key in columns]
        table.append(
            [name, str(scores.length), str(scores.words), scores.input, *values, str(scores.frontier)]
        )
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    for row in table:
        print("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())


def evaluate(
    run: Path,
    /,
    *,
    length: Annotated[list[int] | None, Parameter(negative=(), consume_multiple=True)] = None,
    input: Literal["auto", "uniform", "weighted", "walk", "accepted", "balanced"] | None = None,
    weights: str | None = None,
    file: Path | None = None,
    words: int | None = None,
    module: str | None = None,
    step: int | None = None,
    device: str = "auto",
    metric: Annotated[list[str] | None, Parameter(negative=())] = None,
    json: Annotated[bool, Parameter(negative=())] = False,
) -> None:
    """Score a trained or compiled model on its own evaluation sets, or on new lengths and inputs.

    Parameters
    ----------
    run
        The model's folder.
    length
        One or more lengths.
    input
        The input distribution.
    weights
        One per symbol, such as 0.9,0.1.
    file
        A data set in the word-problem CSV layout, scored whole.
    words
        How many words to draw.
    module
        For a model or mixer of your own, its code: file.py:name or package.module:name.
    step
        Score the weights that eval.checkpoints kept at this step.
    device
        auto, cpu, cuda or mps. auto takes a GPU if one works.
    metric
        A metric to compute besides the run's stored ones, as file.py:function.
    json
        Print every score, those by position too, as JSON.
    """
    from json import dumps

    from shortcuts.data.pinning import own_set
    from shortcuts.runs import Run

    opened = Run(run)
    settings = opened.settings
    from shortcuts.training.evaluation import evaluate as score

    change: dict[str, Any] = {
        "input": input,
        "weights": weights and weights.strip("[]").split(","),
        "file": file and str(file),
    }
    if length:
        sets: dict[str, dict[str, Any]] = {f"length {each}": change | {"length": each} for each in length}
    elif any(change.values()):
        sets = {"new": change}
    else:
        sets = {"test": {}}
        for name in settings.eval.sets:
            sets["set test" if name == "test" else name] = own_set(opened, name).model_dump()
    options: dict[str, Any] = {
        "words": words,
        "module": module,
        "step": step,
        "device": device,
        "metrics": metric or (),
    }
    rows = [(name, score(run, **options, **each)) for name, each in sets.items()]
    if json:
        print(dumps({"seed": settings.seed, "sets": {name: scores.model_dump() for name, scores in rows}}))
    else:
        print(f"{settings.automaton}, seed {settings.seed}")
        _print_table(rows)
