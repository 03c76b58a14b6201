"""A sweep from its file to its finished run folders."""

import sys
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, get_args

from automata.errors import InputError, unknown_name
from shortcuts.config.grid import read_sweep_file
from shortcuts.config.options import SweepOptions
from shortcuts.models.registry import BUILT_IN
from shortcuts.records import Plan
from shortcuts.runs import Run
from shortcuts.sweeps import slurm
from shortcuts.sweeps.jobs import Job, make_jobs
from shortcuts.sweeps.local import for_workers, run_jobs
from shortcuts.sweeps.machine import Slots, cores, local_slots
from shortcuts.sweeps.planning import Planned, plan_runs
from shortcuts.sweeps.pool import Pool, sigterm_unwinds
from shortcuts.sweeps.preparing import pin_inputs, refresh
from shortcuts.sweeps.progress import Display
from shortcuts.training.engines.choice import native_obstacle
from shortcuts.training.metrics import STANDARD
from shortcuts.training.native.building import NativeUnavailable, library_path
from shortcuts.training.tracking import WandbLog, reachable, under_agent

Launcher = Literal["local", "slurm", "here"]

_WORTH_THREADS = 5e9  # operations per step


@dataclass(frozen=True)
class Outcome:
    folder: Path
    runs: list[Run]
    errors: dict[str, str]  # the cause of each failure, by run id


def _refuse_unreachable_code(runs: Sequence[Planned]) -> None:
    """A worker is another process, whose registries hold the built-in entries alone."""
    for settings in (run.record.settings for run in runs):
        added = [name for name in settings.eval.metrics if ":" not in name and name not in STANDARD]
        if settings.model.kind not in BUILT_IN and settings.model.module is None:
            added.append(settings.model.kind)
        if added:
            raise InputError(
                f"{added[0]!r} is registered in this process alone, so workers cannot use it; name it as "
                'file.py:name, or pass launcher="here"'
            )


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
        if launcher not in get_args(Launcher):
            raise unknown_name("launcher", launcher, get_args(Launcher))
        sweep = read_sweep_file(config, overrides or {})
        self.folder = (Path("sweeps", sweep.name) if out is None else Path(out)).resolve()
        if self.folder.exists() and not self.folder.is_dir():
            raise InputError(f"--out {out} is a file; name a folder")
        planning = plan_runs(sweep, self.folder)
        self.name, self.launcher = sweep.name, launcher
        self.planned, self._upgraded = planning.runs, planning.upgraded
        self.runs = [Run(self.folder / "runs" / run.record.id, run.record) for run in self.planned]
        pairs = zip(self.planned, self.runs, strict=True)
        self.missing = [planned for planned, run in pairs if not run.done or run.lost_its_weights()]
        self.options, self.slots = sweep.options, self._slots(sweep.options, workers)
        self.wandb_log = WandbLog(self.folder, self.options.wandb)
        self._check_engine()
        if launcher != "here":
            _refuse_unreachable_code(self.planned)

    def _slots(self, options: SweepOptions, workers: int | None) -> Slots:
        devices = max(run.settings.train.devices for run in self.runs)
        if self.launcher == "slurm":
            return slurm.planned_slots(options, devices)
        return local_slots(
            options.compute, workers=1 if self.launcher == "here" else workers, devices=devices
        )

    def _check_engine(self) -> None:
        compute = self.options.compute
        for run in self.missing if compute.engine == "native" else ():
            if why := native_obstacle(run.record.settings, run.shape, run.mixer, compute, self.slots.device):
                raise InputError(f"compute.engine is native, but {why}; use auto or torch")

    def _build_engine(self) -> None:
        """Once, before the workers need it. A cluster's nodes build their own."""
        compute = self.options.compute
        if self.launcher == "slurm" or all(job.options.compute.engine == "torch" for job in self.jobs()):
            return
        try:
            library_path()
        except NativeUnavailable as error:
            if compute.engine == "native":
                raise InputError(f"compute.engine is native, but {error}") from None
            warnings.warn(f"torch trains in place of the native engine: {error}", stacklevel=1)
            compute = compute.model_copy(update={"engine": "torch"})
            self.options = self.options.model_copy(update={"compute": compute})

    def prepare(self) -> None:
        """Write what workers read."""
        self._build_engine()
        pin_inputs([*self.planned, *self._upgraded], self.folder)
        records = [run.record for run in self.runs]
        Plan(name=self.name, report=self.options.report, runs=records).write(self.folder / "sweep.json")
        for run in (*self.planned, *self._upgraded):
            refresh(run, self.folder)
        self.missing = [
            run for run in self.missing if not Run(self.folder / "runs" / run.record.id, run.record).done
        ]

    def jobs(self) -> list[Job]:
        compute, workers = self.options.compute, len(self.slots.environments)
        large = all(run.size.step(run.record.settings).operations > _WORTH_THREADS for run in self.planned)
        if compute.threads is None and large and self.launcher != "slurm":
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
        self.prepare()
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
        elif jobs and self.launcher == "here":
            from shortcuts.sweeps.here import run_here

            with Display(jobs) as display:
                run_here([for_workers(job, self.slots.device, offline=False) for job in jobs], display)
        elif jobs:
            pool = Pool(self.slots.environments, self.folder / "workers.log")
            with sigterm_unwinds(), Display(jobs) as display:
                errors = run_jobs(jobs, self.slots, pool, log, display.update)
        trained = {run.record.id for run in self.missing}
        for run in self.runs:
            if under_agent() and run.id not in trained:  # the agent waits for this trial's scores
                log.end(run)
            elif run.done:
                log.catch_up(run)
        log.flush()
        return Outcome(self.folder, self.runs, errors)
