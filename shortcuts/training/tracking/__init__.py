"""Weights & Biases, as a copy of the run folders. Nothing that goes wrong here costs a run.

`log` takes what there is to log, `writer` sends it, `rows` lays it out, and `link` remembers what was sent. W&B's
library is only imported by `service`, in a process that `client` starts. Nothing here imports torch or Lightning.
"""

from shortcuts.training.tracking.client import child_environment
from shortcuts.training.tracking.link import Link
from shortcuts.training.tracking.log import WandbLog, finish_logs, reachable, sync_command
from shortcuts.training.tracking.writer import under_agent

# The first release's names.
Mirror = WandbLog
end_service = finish_logs

__all__ = ["Link", "WandbLog", "child_environment", "finish_logs", "reachable", "sync_command", "under_agent"]
