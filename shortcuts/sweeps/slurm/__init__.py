"""Sweeps as Slurm job arrays, through submitit."""

from shortcuts.sweeps.slurm.cluster import require_slurm
from shortcuts.sweeps.slurm.following import follow
from shortcuts.sweeps.slurm.ledger import Submitted, queued
from shortcuts.sweeps.slurm.submitting import pack, submit
from shortcuts.sweeps.slurm.task import ArrayTask, planned_slots

__all__ = ["ArrayTask", "Submitted", "follow", "pack", "planned_slots", "queued", "require_slurm", "submit"]
