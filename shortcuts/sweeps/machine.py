"""The cores and GPUs that local workers may use, found without importing torch here."""

import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass

from automata.errors import InputError
from shortcuts.config.options import Compute


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def gpus(compute: Compute) -> list[str]:
    """The visible GPUs, as CUDA_VISIBLE_DEVICES names them."""
    count = 0
    if compute.device == "cuda" or (
        compute.device == "auto" and any(map(shutil.which, ("nvidia-smi", "rocm-smi")))
    ):
        ask = [sys.executable, "-c", "import torch; print(torch.cuda.device_count())"]
        count = int(subprocess.run(ask, capture_output=True, text=True, check=True).stdout.split()[-1])
    if compute.device == "cuda" and not count:
        raise InputError("compute.device is cuda, but torch sees no GPU; use auto or cpu")
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    return (visible.split(",") if visible else [str(index) for index in range(count)])[:count]


@dataclass(frozen=True)
class Slots:
    device: str
    environments: Sequence[dict[str, str]]  # one per worker


def local_slots(compute: Compute, *, workers: int | None, devices: int) -> Slots:
    """By default a worker per GPU or core, or per group of `devices` of them where runs use DDP."""
    found = gpus(compute)
    if not found:
        return Slots("cpu", [{}] * (workers or max(1, cores() // (devices * (compute.threads or 1)))))
    if devices > len(found):
        raise InputError(f"train.devices is {devices}, but there are {len(found)} GPUs; lower it")
    groups = [
        ",".join(found[first : first + devices]) for first in range(0, len(found) - devices + 1, devices)
    ]
    return Slots(
        "cuda", [{"CUDA_VISIBLE_DEVICES": groups[i % len(groups)]} for i in range(workers or len(groups))]
    )
