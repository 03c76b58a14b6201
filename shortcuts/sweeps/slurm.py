"""Sweeps as Slurm job arrays, through submitit."""

import re
import shutil
import subprocess
import time
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from filelock import FileLock

from automata.errors import InputError
from shortcuts.config.options import Slurm
from shortcuts.records import Stored
from shortcuts.sweeps.jobs import Job
from shortcuts.sweeps.machine import local_slots
from shortcuts.sweeps.pool import Pool, sigterm_unwinds
from shortcuts.sweeps.progress import Display

_REQUEUES = 100
_POLL_SECONDS = (1, 30)  # at first, and at most


class Submitted(Stored):
    """`slurm/submitted.json`: the run ids of each task."""

    tasks: dict[str, list[str]] = {}


class ArrayTask:
    """One task of an array: local workers on its own cores or GPUs, which save when Slurm ends it."""

    def __init__(self, jobs: Sequence[Job]) -> None:
        self.jobs = [job.model_dump_json() for job in jobs]

    def __call__(self) -> None:
        jobs = [Job.model_validate_json(job) for job in self.jobs]
        options, devices = jobs[0].options, max(job.records[0].settings.train.devices for job in jobs)
        workers = (
            None
            if options.slurm.gpus
            else max(1, options.slurm.cpus // (devices * (options.compute.threads or 1)))
        )
        slots = local_slots(options.compute, workers=workers, devices=devices)
        with sigterm_unwinds(), Pool(slots.environments, jobs[0].folder / "workers.log") as self.pool:
            errors = self.pool.run(jobs)
        if errors:
            raise RuntimeError(f"runs failed: {errors}")

    def checkpoint(self) -> Any:
        """submitit calls this on pre-emption or at the time limit, and queues what it returns."""
        from submitit.helpers import DelayedSubmission

        if hasattr(self, "pool"):
            self.pool.close()
        return DelayedSubmission(ArrayTask([Job.model_validate_json(job) for job in self.jobs]))


def require_slurm() -> None:
    if find_spec("submitit") is None:
        raise InputError('--launcher slurm needs submitit; install the extra with: pip install ".[slurm]"')
    if shutil.which("sbatch") is None:
        raise InputError("--launcher slurm needs sbatch on the PATH; run it on the cluster's login node")


def _ask(*command: str) -> str:
    answer = subprocess.run(command, capture_output=True, text=True)
    if answer.returncode:
        raise ConnectionError(f"{command[0]} failed: {answer.stderr.strip()}")
    return answer.stdout


def queued(folder: Path) -> dict[str, list[str]]:
    """The folder's tasks that Slurm still holds, waiting or running, with their run ids."""
    path = folder / "slurm" / "submitted.json"
    if not path.exists() or shutil.which("squeue") is None:
        return {}
    live = set(_ask("squeue", "--all", "--array", "--noheader", "--format=%i").split())
    return {task: runs for task, runs in Submitted.read(path).tasks.items() if task in live}


def pack(jobs: Sequence[Job], slurm: Slurm) -> list[list[Job]]:
    """Fill each task with about `pack_minutes` of work for each of its workers."""
    room = 60 * min(slurm.pack_minutes, slurm.minutes / 2) * (slurm.gpus or slurm.cpus)
    packs: list[list[Job]] = []
    used = float("inf")
    for job in jobs:
        if used + job.total_seconds > room:
            packs.append([])
            used = 0.0
        packs[-1].append(job)
        used += job.total_seconds
    return packs


def _array_limit(slurm: Slurm) -> int:
    if slurm.max_array_size:
        return slurm.max_array_size
    found = re.search(r"MaxArraySize\s*=\s*(\d+)", _ask("scontrol", "show", "config"))
    return max(1, int(found[1])) if found else 1000


def submit(jobs: Sequence[Job], folder: Path, slurm: Slurm) -> int:
    """Queue the runs that are not queued already. Returns the number of new tasks."""
    import submitit

    (folder / "slurm").mkdir(parents=True, exist_ok=True)
    with FileLock(folder / "slurm" / "lock"):
        tasks = queued(folder)
        taken = {run for runs in tasks.values() for run in runs}
        fresh = [
            job.only([run.record for run in job.runs() if run.id not in taken and not run.done])
            for job in jobs
        ]
        packs, limit = pack([job for job in fresh if job.records], slurm), _array_limit(slurm)
        after: dict[str, str] = {}
        for first in range(0, len(packs), limit):
            executor = submitit.SlurmExecutor(folder / "slurm", max_num_timeout=_REQUEUES)
            executor.update_parameters(
                job_name="shortcuts",
                partition=slurm.partition,
                account=slurm.account,
                time=slurm.minutes,
                gres=f"gpu:{slurm.gpus}" if slurm.gpus else None,
                cpus_per_task=slurm.cpus,
                mem=f"{slurm.memory_gb}G" if slurm.memory_gb else None,
                array_parallelism=slurm.concurrency,
                signal_delay_s=min(90, slurm.minutes * 15),
                additional_parameters={"requeue": True} | after | slurm.extra,
            )
            part = packs[first : first + limit]
            try:
                with executor.batch():
                    handles = [executor.submit(ArrayTask(packed)) for packed in part]
            except submitit.core.utils.FailedJobError as error:
                raise InputError(f"Slurm refused the jobs; check the slurm settings: {error}") from None
            for handle, packed in zip(handles, part, strict=True):
                tasks[handle.job_id] = [record.id for job in packed for record in job.records]
            Submitted(tasks=tasks).write(folder / "slurm" / "submitted.json")
            # Each array has its own limit on running tasks, so they take turns.
            after = {"dependency": f"afterany:{handles[0].job_id.partition('_')[0]}"}
    return len(packs)


def follow(jobs: Sequence[Job], folder: Path, display: Display) -> dict[str, str]:
    """Wait until Slurm holds none of the jobs. Returns the cause of each failure, by run id."""
    left = [run for job in jobs for run in job.runs()]
    errors: dict[str, str] = {}
    pause, unanswered = float(_POLL_SECONDS[0]), 0
    while left:
        time.sleep(pause)
        pause = min(pause * 1.05, _POLL_SECONDS[1])
        try:
            held = {run for runs in queued(folder).values() for run in runs}
        except ConnectionError:  # a busy controller drops some requests
            if (unanswered := unanswered + 1) == 10:
                raise
            continue
        unanswered = 0
        for run in left:
            if run.id not in held and not run.done:
                failure = run.failure()
                errors[run.id] = (
                    failure.cause if failure else f"its Slurm task ended first; see {folder / 'slurm'}"
                )
        display.update(left, errors)
        left = [run for run in left if run.id in held]
    return errors
