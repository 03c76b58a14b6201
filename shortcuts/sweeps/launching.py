"""A sweep from its file to its finished run folders."""

import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from automata.errors import InputError
from shortcuts.config.grid import read_sweep_file
from shortcuts.config.options import SweepOptions
from shortcuts.models.sizing import step_cost
from shortcuts.records import Plan
from shortcuts.runs import Run
from shortcuts.sweeps import slurm
from shortcuts.sweeps.jobs import Job, make_jobs, save_automata
from shortcuts.sweeps.local import run_jobs
from shortcuts.sweeps.machine import Slots, cores, local_slots
from shortcuts.sweeps.planning import plan_runs
from shortcuts.sweeps.pool import Pool, sigterm_unwinds
from shortcuts.sweeps.progress import Display
from shortcuts.training.tracking import WandbLog, reachable, under_agent

Launcher = Literal["local", "slurm"]

_WORTH_THREADS = 5e9  # operations per step


@dataclass(frozen=True)
class Outcome:
    folder: Path
    runs: list[Run]
    errors: dict[str, str]  # the cause of each failure, by run id


class Launch:
    """A sweep that is checked in full. Nothing is written until `start`."""

    def __init__(
        self,
        config: str | Path | Mapping[str, Any],
        *,
        out: str | Path | None = None,
        overrides: Mapping[str, Any] | None = None,
        workers: int | None = None,
        launcher: Launcher = "local",
    ) -> None:
        if workers is not None and not 1 <= workers <= 1024:
            raise InputError(f"--workers is {workers}, but it should lie between 1 and 1024")
        sweep = read_sweep_file(config, overrides or {})
        self.name, self.launcher, self.planned = sweep.name, launcher, plan_runs(sweep)
        self.folder = (Path("sweeps", sweep.name) if out is None else Path(out)).resolve()
        if self.folder.exists() and not self.folder.is_dir():
            raise InputError(f"--out {out} is a file; name a folder")
        self.runs = [Run(self.folder / "runs" / run.record.id, run.record) for run in self.planned]
        self.missing = [planned for planned, run in zip(self.planned, self.runs, strict=True) if not run.done]
        self.options, self.slots = sweep.options, self._slots(sweep.options, workers)
        self.wandb_log = WandbLog(self.folder, self.options.wandb)

    def _slots(self, options: SweepOptions, workers: int | None) -> Slots:
        devices = max(run.settings.train.devices for run in self.runs)
        if self.launcher == "local":
            return local_slots(options.compute, workers=workers, devices=devices)
        return slurm.planned_slots(options, devices)

    def jobs(self) -> list[Job]:
        compute, workers = self.options.compute, len(self.slots.environments)
        large = all(step_cost(run.record.settings, run.shape)[0] > _WORTH_THREADS for run in self.planned)
        if compute.threads is None and large and self.launcher == "local":
            # Threads change the rounding, so their number follows the whole grid, not what is left of it.
            processes = min(workers, len(self.runs)) * max(run.settings.train.devices for run in self.runs)
            compute = compute.model_copy(update={"threads": max(1, cores() // processes)})
        options = self.options.model_copy(update={"compute": compute})
        device = "cpu" if self.slots.device == "cpu" else "cuda"  # MPS is planned as any GPU
        return make_jobs(self.missing, self.folder, options, device=device, workers=workers)

    def start(self) -> Outcome:
        """Train what is missing. Under `slurm.wait: false`, return once it is queued."""
        if self.launcher == "slurm":
            slurm.require_slurm()
        self.options = self.options.model_copy(update={"wandb": reachable(self.options.wandb)})
        self.wandb_log = log = WandbLog(self.folder, self.options.wandb)
        records = [run.record for run in self.runs]
        Plan(name=self.name, report=self.options.report, runs=records).write(self.folder / "sweep.json")
        save_automata(self.missing, self.folder)
        jobs, errors = self.jobs(), {}
        if jobs and self.launcher == "slurm":
            print(
                f"Submitted {slurm.submit(jobs, self.folder, self.options.slurm)} Slurm tasks.",
                file=sys.stderr,
            )
            if not self.options.slurm.wait:
                return Outcome(self.folder, self.runs, {})
            with Display(jobs) as display:
                errors = slurm.follow(jobs, self.folder, display)
        elif jobs:
            pool = Pool(self.slots.environments, self.folder / "workers.log")
            with sigterm_unwinds(), Display(jobs) as display:
                errors = run_jobs(jobs, self.slots, pool, log, display.update)
        trained = {run.record.id for run in self.missing}
        for run in self.runs:
            if under_agent() and run.id not in trained:  # the agent waits for this trial's figures
                log.end(run)
            elif run.done:
                log.catch_up(run)
        log.flush()
        return Outcome(self.folder, self.runs, errors)
