"""From a sweep file to complete, validated runs. All of it is checked before anything starts."""

import hashlib
import json
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from automata.automaton import Automaton
from automata.errors import AutomatonNote, InputError, LimitError
from automata.loading import load
from shortcuts.config.grid import Sweep
from shortcuts.config.reading import validate
from shortcuts.config.settings import Model, Settings
from shortcuts.data.checks import check_task
from shortcuts.data.fixed import file_length
from shortcuts.data.task import Task, check_symbols, resolve_set, vary
from shortcuts.models.architecture import Architecture, read_architecture
from shortcuts.models.sizing import architecture_for, rough_parameters, step_cost
from shortcuts.records import Record

MAX_PARAMETERS = 2 * 10**9
MAX_ACTIVATIONS = 5 * 10**10

_POINTERS: Any = {
    "automaton": True,
    "data": {"file"},
    "model": {"init", "module"},
    "eval": {"sets": {"__all__": {"file"}}},
}


@dataclass(frozen=True)
class Planned:
    record: Record
    automaton: Automaton
    shape: Architecture


def _sha(*parts: str | bytes) -> str:
    return hashlib.sha256(b"\0".join(x.encode() if isinstance(x, str) else x for x in parts)).hexdigest()


def run_id(settings: Settings, task: str) -> str:
    """A hash of the settings that differ from their defaults, with `task` in place of every path."""
    changed = settings.model_dump(mode="json", exclude_defaults=True, exclude=_POINTERS)
    return _sha(task, json.dumps({k: v for k, v in changed.items() if v != {}}, sort_keys=True))[:12]


class _Planner:
    """Remembers what runs share, so that a large grid checks each automaton and task once."""

    def __init__(self, folders: Sequence[Path]) -> None:
        self.folders = folders
        self.automaton, self.file_length = cache(self._automaton), cache(file_length)
        self.content = cache(lambda path: _sha(Path(path).read_bytes()))
        self.architecture = cache(read_architecture)
        self.tasks: dict[str, tuple[Task, list[str], tuple[str, ...]]] = {}

    def _automaton(self, source: str) -> Automaton:
        errors = []
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", AutomatonNote)  # they go into each record
            for folder in self.folders:
                try:
                    return load(source, relative_to=folder)
                except FileNotFoundError as error:
                    errors.append(error)
        raise errors[0]

    def _path(self, key: str, text: str) -> Path:
        for folder in self.folders:
            if (path := folder / Path(text).expanduser()).exists():
                return path.resolve()
        raise InputError(f"{key}: there is no {text} in {self.folders[0]}")

    def _module(self, text: str) -> str:
        place, _, name = text.rpartition(":")
        if not place or not name:
            raise InputError(
                f"model.module is {text!r}, but it should be file.py:name or package.module:name"
            )
        if place.endswith(".py"):
            return f"{self._path('model.module', place)}:{name}"
        if not place.replace(".", "_").isidentifier() or find_spec(place.partition(".")[0]) is None:
            raise InputError(
                f"model.module: no package {place!r} is installed; for a file, write file.py:name"
            )
        return text

    def _inherited(self, model: Model) -> dict[str, Any]:
        """The settings of the model that a run starts from, so that its record shows what it trains."""
        folder = self._path("model.init", str(model.init))
        shape = self.architecture(folder).model_dump(
            include=Model.model_fields.keys() - {"dropout", "module"}
        )
        shape = {
            key: max(value, default=1) or 1 if isinstance(value, tuple) else value
            for key, value in shape.items()
        }
        for key in model.model_fields_set & shape.keys():
            if getattr(model, key) != shape[key]:
                raise InputError(
                    f"model.{key} is {shape[key]} in {folder}, which model.init names; leave it unset"
                )
        return shape | {"init": str(folder)}

    def _resolve(self, values: dict[str, Any]) -> tuple[Settings, Automaton]:
        """Make paths absolute, and take from the files what they decide."""
        settings = validate(Settings, values)
        automaton = self.automaton(settings.automaton)
        data, model = settings.data, settings.model
        if not (data.file or model.init or model.module or any(x.file for x in settings.eval.sets.values())):
            return settings, automaton
        values = settings.model_dump()
        if data.file:
            values["data"]["file"] = str(path := self._path("data.file", data.file))
            if "length" not in data.model_fields_set:
                values["data"]["length"] = self.file_length(path, automaton)
        for name, change in settings.eval.sets.items():
            if change.file:
                located = change.model_copy(
                    update={"file": str(self._path(f"eval.sets.{name}.file", change.file))}
                )
                values["eval"]["sets"][name] = resolve_set(located, automaton).model_dump()
        if model.module:
            values["model"]["module"] = self._module(model.module)
        if model.init:
            values["model"] |= self._inherited(model)
        return validate(Settings, values), automaton

    def _task(self, settings: Settings, automaton: Automaton) -> tuple[Task, list[str], tuple[str, ...]]:
        """The task, the fingerprints of it and its evaluation sets, and the warnings about them."""
        count = settings.train.steps * settings.train.batch_size * settings.train.devices
        key = repr((settings.automaton, settings.data, settings.eval.sets, count))
        if key not in self.tasks:
            task = Task(automaton, settings.data)
            prints, notes = (
                [task.fingerprint],
                [*automaton.notes, *check_task(task, trained=task, training_words=count)],
            )
            for name, change in sorted(settings.eval.sets.items()):
                try:
                    varied = Task(automaton, vary(settings.data, change))
                    found = check_task(varied, trained=task, training_words=count, split=change.split)
                    notes += [f"set {name}: {note}" for note in found]
                except InputError as error:
                    raise InputError(f"eval.sets.{name}: {error}") from None
                prints.append(varied.fingerprint)
            self.tasks[key] = task, prints, tuple(notes)
        return self.tasks[key]

    def plan(self, values: dict[str, Any]) -> Planned:
        settings, automaton = self._resolve(values)
        _check_words(settings)
        task, prints, notes = self._task(settings, automaton)
        shape = architecture_for(settings, task)
        _check_model(settings, shape)
        model = settings.model
        if model.init:
            prints = [*prints, self.content(Path(model.init) / "model.safetensors")]
        if model.module:
            place, _, name = model.module.rpartition(":")
            prints = [*prints, self.content(place) if place.endswith(".py") else place, name]
        fingerprint = _sha(*prints)
        record = Record(
            id=run_id(settings, fingerprint),
            automaton=automaton.name,
            digest=automaton.digest,
            task=fingerprint,
            settings=settings,
            notes=notes,
        )
        return Planned(record, automaton, shape)


def _check_words(settings: Settings) -> None:
    longest = max([settings.data.length, *(change.length or 1 for change in settings.eval.sets.values())])
    counts = {
        "eval.test_words": settings.eval.test_words,
        "eval.validation_words": settings.eval.validation_words,
        "train.batch_size": settings.train.batch_size,
    }
    for key, count in counts.items():
        check_symbols(count, longest, key)


def _check_model(settings: Settings, shape: Architecture) -> None:
    if (parameters := rough_parameters(shape)) > MAX_PARAMETERS:
        raise LimitError(
            f"the model has about {parameters:,} parameters, past the limit of {MAX_PARAMETERS:,}; "
            "lower model.width or model.depth"
        )
    if step_cost(settings, shape)[1] > MAX_ACTIVATIONS:
        raise LimitError(
            f"one step would hold more than {MAX_ACTIVATIONS:,} activations, which is the limit; "
            "lower train.batch_size, data.length or the model's size"
        )


def plan_runs(sweep: Sweep) -> list[Planned]:
    """The sweep's runs in the grid's order, each once. Warnings about their tasks are issued here."""
    planner = _Planner(sweep.folders)
    planned: dict[str, Planned] = {}
    notes: dict[str, None] = {}
    for values in sweep.runs:
        run = planner.plan(values)
        first = planned.setdefault(run.record.id, run).record
        notes |= dict.fromkeys(f"{first.automaton}: {note}" for note in first.notes)
        if first.settings.automaton != run.record.settings.automaton:
            notes[
                f"{run.record.automaton} has the same table as {first.automaton}, so its runs are made once"
            ] = None
        if first.settings.data.last_only and sweep.options.report.metric != "last_accuracy":
            notes["data.last_only trains the last position alone; consider report.metric: last_accuracy"] = (
                None
            )
    for note in notes:
        warnings.warn(note, stacklevel=1)
    return list(planned.values())
