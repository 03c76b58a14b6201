"""From a sweep file to complete, validated runs. All of it is checked before anything starts."""

from shortcuts.sweeps.planning.grid import Planning, plan_runs
from shortcuts.sweeps.planning.planner import Planned

__all__ = ["Planned", "Planning", "plan_runs"]
