"""A long-lived worker process: one job per line on standard input, one reply per line on standard output.

SIGTERM, or the end of its input, which is how it learns of its parent's death, makes it save and exit.
"""

import gc
import os
import queue
import signal
import threading

import torch

from shortcuts.sweeps.execution import do_job
from shortcuts.sweeps.jobs import Job
from shortcuts.training.tracking import end_service


def main() -> None:
    replies = os.fdopen(os.dup(1), "w", encoding="utf-8")
    os.dup2(2, 1)  # what a user's model prints goes to the log
    orders = os.fdopen(os.dup(0), encoding="utf-8")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    stop, lines = threading.Event(), queue.SimpleQueue[str]()

    def end(*_: object) -> None:
        stop.set()
        lines.put("")

    def listen() -> None:
        for line in orders:
            lines.put(line)
        end()

    for name in ("SIGTERM", "SIGINT", "SIGUSR2"):  # Slurm warns of the time limit with SIGUSR2
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), end)
    threading.Thread(target=listen, daemon=True).start()
    gc.freeze()  # the imports' millions of objects would slow every collection
    while not stop.is_set() and (line := lines.get()):
        job = Job.model_validate_json(line)
        torch.set_num_threads(job.options.compute.threads or 1)
        print(do_job(job, stop.is_set).model_dump_json(), file=replies, flush=True)
    end_service()
    os._exit(128 + signal.SIGTERM)  # tearing torch down takes a second and saves nothing


if __name__ == "__main__":
    main()
