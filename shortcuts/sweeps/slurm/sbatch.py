"""Submitting one array. submitit calls sbatch with its process's environment and no time limit, so it gets a
process of its own. That runs `main`, which reads an `Array` and prints the ids of its tasks.
"""

import sys
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from shortcuts.config.options import Slurm
from shortcuts.sweeps.jobs import Job
from shortcuts.sweeps.slurm import cluster
from shortcuts.sweeps.slurm.task import ArrayTask

SUBMITTING_SECONDS = 240.0  # sbatch itself tries for two minutes if the queue is full
_REQUEUES = 100
_REFUSED = 2
# An SBATCH_ variable beats a line of the script. These would undo what every task relies on.
_NEVER = ("ARRAY_INX", "ERROR", "NO_REQUEUE", "OPEN_MODE", "OUTPUT", "SIGNAL", "WAIT")
# The variables of the options whose names differ from them.
_VARIABLES = {"time": ("TIMELIMIT",), "mem": ("MEM_PER_NODE", "MEM_PER_CPU", "MEM_PER_GPU")}


class Refused(Exception):
    """With what sbatch said."""


class Array(BaseModel):
    folder: Path  # the sweep's
    slurm: Slurm
    packs: list[list[Job]]  # the jobs of each task
    after: str | None = None  # the array that must end first

    def parameters(self) -> dict[str, Any]:
        slurm = self.slurm
        extra: dict[str, Any] = {"requeue": True} | slurm.extra
        if self.after:
            extra["dependency"] = ",".join(filter(None, [extra.get("dependency"), f"afterany:{self.after}"]))
        own = {
            "job_name": "shortcuts",
            "partition": slurm.partition,
            "account": slurm.account,
            "time": slurm.minutes,
            "gres": f"gpu:{slurm.gpus}" if slurm.gpus else None,
            "cpus_per_task": slurm.cpus,
            "mem": f"{slurm.memory_gb}G" if slurm.memory_gb else None,
        }
        return {name: value for name, value in (own | extra).items() if value not in (None, False)}

    def submit(self) -> list[str]:
        """Returns the ids of the tasks."""
        given = [name for key in self.parameters() for name in _VARIABLES.get(key, (key,))]
        overriding = {f"SBATCH_{name.upper().replace('-', '_')}" for name in (*_NEVER, *given)}
        status, output, errors = cluster.run(
            [sys.executable, "-P", "-c", f"from {__name__} import main; main()"],
            seconds=SUBMITTING_SECONDS,
            text=self.model_dump_json(),
            variables={key: value for key, value in cluster.environment().items() if key not in overriding},
        )
        if status == _REFUSED:
            raise Refused(output.strip())
        if status:
            raise RuntimeError(f"submitit failed:\n{errors}")
        return output.split()


def main() -> None:
    import submitit

    array = Array.model_validate_json(sys.stdin.buffer.read())
    minutes = array.slurm.minutes
    longest = max(sum(job.total_seconds for job in jobs) for jobs in array.packs)
    # A task may reach its time limit as often as its work needs, even at a tenth of the estimated speed.
    requeues = _REQUEUES + int(10 * longest / (60 * minutes))
    executor = submitit.SlurmExecutor(array.folder / "slurm", max_num_timeout=requeues)
    executor.update_parameters(
        time=minutes,
        array_parallelism=array.slurm.concurrency,
        signal_delay_s=min(90, minutes * 15),
        setup=['export SRUN_CPUS_PER_TASK="$SLURM_CPUS_PER_TASK"'],  # Slurm 22.05's srun does not inherit it
        additional_parameters=array.parameters(),
    )
    try:
        with executor.batch():
            handles = [executor.submit(ArrayTask(jobs)) for jobs in array.packs]
    except submitit.core.utils.FailedJobError as error:
        for unused in (array.folder / "slurm").glob("?" * 32 + ".pkl"):
            unused.unlink()
        print(error)
        sys.exit(_REFUSED)
    print(*(handle.job_id for handle in handles))
