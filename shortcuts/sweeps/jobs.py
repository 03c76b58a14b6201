"""Jobs: the runs that one worker trains together, and about how long they take."""

import hashlib
import math
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from pydantic import BaseModel

from automata.loading import save
from shortcuts.config.options import SweepOptions
from shortcuts.models.sizing import step_cost
from shortcuts.records import Record
from shortcuts.runs import Run
from shortcuts.sweeps.planning import Planned

# A stack shares the fixed cost of a step. On a CPU that pays only while the activations stay in cache.
_STACK_ACTIVATIONS = {"cpu": 8e6, "cuda": 2e9}
_STACK_MEMBERS = {"cpu": 16, "cuda": 32}
# For rough times: operations and activations per second, and a step's fixed seconds per layer. The GPU's are guesses.
_SPEEDS = {"cpu": (80e9, 250e6, 0.001), "cuda": (2e13, 5e10, 0.001)}


class Job(BaseModel):
    folder: Path  # the sweep's
    automaton: Path
    records: list[Record]
    options: SweepOptions
    seconds: float  # roughly, for each run that takes all its steps
    crashes: int = 0

    def runs(self) -> list[Run]:
        return [Run(self.folder / "runs" / record.id, record) for record in self.records]

    def only(self, records: list[Record]) -> "Job":
        return self.model_copy(update={"records": records})

    @property
    def total_seconds(self) -> float:
        return self.seconds * len(self.records)


class Reply(BaseModel):
    """A worker's answer to a job."""

    errors: dict[str, str] = {}  # the cause, by run id
    notes: list[str] = []
    device_fault: str | None = None  # what broke the worker's device. It then exits


def _stack_limit(run: Planned, options: SweepOptions, device: str) -> int:
    settings = run.record.settings
    # Under a curriculum or a range of lengths, the members' batches would differ in shape.
    if (
        settings.model.kind != "transformer"
        or settings.train.devices > 1
        or settings.data.curriculum
        or settings.data.min_length
    ):
        return 1
    if device == "cpu" and run.shape.width % 8:
        # Misaligned members round differently by their place in the stack, which a resumed sweep may change.
        return options.compute.stack or 1
    fitting = int(_STACK_ACTIVATIONS[device] / max(1.0, step_cost(settings, run.shape)[1]))
    return options.compute.stack or max(1, min(fitting, _STACK_MEMBERS[device]))


def _seconds(run: Planned, members: int, device: str) -> float:
    settings = run.record.settings
    operations, activations = step_cost(settings, run.shape)
    operation_rate, activation_rate, fixed = _SPEEDS[device]
    step = (
        operations / operation_rate + activations / activation_rate + fixed * (2 + run.shape.depth) / members
    )
    return settings.train.steps * step


def _automaton_file(folder: Path, run: Planned) -> Path:
    key = hashlib.sha256(f"{run.record.settings.automaton} {run.record.digest}".encode()).hexdigest()
    return folder / "automata" / f"{key[:16]}.json"


def make_jobs(
    runs: Sequence[Planned], folder: Path, options: SweepOptions, *, device: str, workers: int
) -> list[Job]:
    """Stack the runs that differ only in seed or learning rate, as far as it pays. The longest job comes first."""
    groups: dict[str, list[Planned]] = defaultdict(list)
    for run in runs:
        groups[
            run.record.task + run.record.settings.model_dump_json(exclude={"seed": True, "train": {"lr"}})
        ].append(run)
    jobs = []
    for group in groups.values():
        lead = group[0]
        count = math.ceil(len(group) / _stack_limit(lead, options, device))
        if options.compute.stack is None:  # leave no worker idle
            count = min(len(group), max(count, math.ceil(workers / len(groups))))
        for index in range(count):
            records = [run.record for run in group[index::count]]
            seconds = _seconds(lead, len(records), device)
            jobs.append(
                Job(
                    folder=folder,
                    automaton=_automaton_file(folder, lead),
                    records=records,
                    options=options,
                    seconds=seconds,
                )
            )
    return sorted(jobs, key=lambda job: -job.total_seconds)


def save_automata(runs: Sequence[Planned], folder: Path) -> None:
    """Workers read these copies, so a user's file may change or move while the sweep runs."""
    for path, automaton in {_automaton_file(folder, run): run.automaton for run in runs}.items():
        save(automaton, path)
