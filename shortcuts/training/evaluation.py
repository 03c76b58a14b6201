"""Scoring a model, on its own test words or on new lengths and inputs."""

import copy
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from os import fspath
from typing import Any

from shortcuts.config.reading import validate
from shortcuts.config.settings import Count, EvalSet, Seed
from shortcuts.config.values import Section
from shortcuts.data.task import check_symbols, resolve_set
from shortcuts.models.building import UserCode, backbone_of
from shortcuts.models.calling import device_of
from shortcuts.models.sizing import rows, scored_rows
from shortcuts.records import Scores
from shortcuts.training.devices import pick_device
from shortcuts.training.metrics import Metric, find_metrics
from shortcuts.training.model_checks import refuse_leak
from shortcuts.training.scoring import score
from shortcuts.training.subjects import ModelOrFolder, Subject, open_subject

_LABEL_SETTINGS = ("label", "ignore", "objective")


class _Drawing(Section):
    words: Count | None
    seed: Seed | None


def score_set(
    subject: Subject,
    change: EvalSet,
    metrics: Mapping[str, Metric],
    between_chunks: Callable[[], None] = lambda: None,
) -> Scores:
    """The scores on the subject's task as `change` varies it. The same change always gives the same words."""
    task, settings = subject.task(change), subject.settings
    words = task.held_out(seed=settings.seed, split=change.split, count=settings.eval.test_words)
    return score(subject.model_for(task.length), task, words, metrics, between_chunks)


def _warn_of_untrained_positions(subject: Subject, length: int) -> None:
    backbone, settings = backbone_of(subject.model), subject.settings
    if backbone is None or backbone.architecture.positions != "learned" or backbone.architecture.compiled:
        return
    if rows(settings, length) > max(backbone.architecture.max_length, scored_rows(settings)):
        warnings.warn(
            f"this model learnt a vector for each position that it was trained on; at length {length}, the "
            "later positions get untrained, random ones",
            stacklevel=3,
        )


def evaluate(
    run: ModelOrFolder,
    *,
    automaton: Any = None,
    words: int | None = None,
    module: UserCode | None = None,
    step: int | None = None,
    device: str | None = None,
    seed: int | None = None,
    metrics: Sequence[str] = (),
    **change: Any,
) -> Scores:
    """Score a model. With no options, on the words behind its reported scores.

    Parameters
    ----------
    run
        A trained or compiled model's folder, a `StateTracker`, or any module from symbols to logits.
    automaton
        What to score it on, if not its own. Symbols and labels are matched by name where the model has names.
    words, seed
        How many words to draw, and from which seed.
    module
        The code of your own model or mixer.
    step
        Score the weights that `eval.checkpoints` kept at this step.
    device
        `auto`, `cpu`, `cuda` or `mps`. By default a module stays where it is, and a folder's takes `auto`.
    metrics
        Further metrics, as in `eval.metrics`.
    **change
        The settings of an evaluation set (`length`, `input`, `weights`, `state_weights`, `free_share` and
        `file`), and `label`, `ignore` and `objective`.
    """
    labels = {key: change.pop(key) for key in _LABEL_SETTINGS if key in change}
    drawing = validate(_Drawing, {"words": words, "seed": seed})
    if change.get("file") is not None:
        change["file"] = fspath(change["file"])
    wanted = validate(EvalSet, change)
    subject = open_subject(run, automaton=automaton, module=module, step=step, data=labels, seed=drawing.seed)
    if words is not None:
        subject = replace(subject, settings=subject.settings.changed({"eval.test_words": drawing.words}))
    wanted = resolve_set(wanted, subject.automaton)
    length = wanted.length or subject.settings.data.length
    check_symbols(subject.settings.eval.test_words, length, "the number of words")
    in_memory = hasattr(run, "forward")
    place = device_of(subject.model) if in_memory and device is None else pick_device(device or "auto")
    if place != device_of(subject.model):  # a caller's module stays where it is
        subject = replace(
            subject, model=(copy.deepcopy(subject.model) if in_memory else subject.model).to(place)
        )
    _warn_of_untrained_positions(subject, length)
    if subject.settings.data.objective == "next_symbol":
        refuse_leak(
            subject.model_for(length), subject.task(wanted), min(length, subject.settings.data.length)
        )
    return score_set(subject, wanted, find_metrics([metrics] if isinstance(metrics, str) else metrics))
