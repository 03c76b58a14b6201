"""Doing one job: taking its runs, training them, and recording how each ended."""

import gc
import traceback
import warnings
from collections.abc import Callable
from contextlib import ExitStack
from functools import lru_cache
from pathlib import Path

import torch
from filelock import Timeout

from automata.loading import load
from shortcuts.config.options import Wandb
from shortcuts.config.settings import Data
from shortcuts.data.task import Task
from shortcuts.records import Point
from shortcuts.runs import Run
from shortcuts.sweeps.jobs import Job, Reply
from shortcuts.training.distributed import train_across_devices
from shortcuts.training.fitting import Hooks, train_stack
from shortcuts.training.tracking import WandbLog


@lru_cache(maxsize=4)
def _task(automaton: Path, data: str) -> Task:
    return Task(load(automaton), Data.model_validate_json(data))


@lru_cache(maxsize=1)
def _wandb_log(folder: Path, options: Wandb) -> WandbLog:
    return WandbLog(folder, options)  # one for the process, so that a silent server is waited for once


def _train(runs: list[Run], job: Job, hooks: Hooks) -> None:
    """An error in a stack, such as running out of memory, halves it until the run at fault stands alone."""
    try:
        task = _task(job.automaton, runs[0].settings.data.model_dump_json())
        for run in runs:
            run.begin(task.automaton)
        if runs[0].settings.train.devices > 1:
            train_across_devices(runs[0], job.options.compute, hooks)
        else:
            train_stack(runs, task, job.options.compute, hooks)
        return
    except Exception as error:
        left = (
            [run for run in runs if not run.done and not run.failure_file.exists()] if len(runs) > 1 else []
        )
        if len(runs) == 1:
            hooks.on_end(runs[0], error)
    gc.collect()
    torch.cuda.empty_cache()
    for half in (left[: len(left) // 2], left[len(left) // 2 :]):
        if half and not hooks.stop_requested():
            _train(half, job, hooks)


def do_job(job: Job, stop_requested: Callable[[], bool]) -> Reply:
    """Train those of the job's runs that are not done and that no other process holds."""
    reply = Reply()

    def on_point(run: Run, curve: list[Point]) -> None:
        run.note_progress(curve[-1].step)
        log.point(run, curve)

    def on_end(run: Run, error: Exception | None) -> None:
        if error is not None:
            reply.errors[run.id] = f"{type(error).__name__}: {error}".strip()[:500]
            run.fail(reply.errors[run.id], "".join(traceback.format_exception(error)))
        log.end(run)

    with warnings.catch_warnings(record=True) as notes, ExitStack() as held:
        log = _wandb_log(job.folder, job.options.wandb)
        held.callback(log.close)
        mine = []
        for run in job.runs():
            try:
                run.folder.mkdir(parents=True, exist_ok=True)
                held.enter_context(run.lock().acquire(timeout=0.2))  # `status` holds it for an instant
                run.failure_file.unlink(missing_ok=True)
            except Timeout:
                continue
            except OSError as error:
                on_end(run, error)
                continue
            if not run.done:
                mine.append(run)
        if mine:
            _train(mine, job, Hooks(stop_requested, on_point, on_end))
    reply.notes = [str(note.message) for note in notes if note.category is UserWarning]
    return reply
