"""Doing jobs in the calling process, for a notebook or a debugger."""

import signal
import threading
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import torch

from automata.errors import InputError
from shortcuts.sweeps.execution import do_job
from shortcuts.sweeps.jobs import Job
from shortcuts.sweeps.progress import Display

_REFRESH_SECONDS = 0.5


@contextmanager
def _deferred_interrupt() -> Iterator[Callable[[], bool]]:
    """Ctrl-C takes effect once the step has ended and the run is saved. A second one does so at once."""
    pressed = threading.Event()
    if threading.current_thread() is not threading.main_thread():
        yield pressed.is_set
        return

    def defer(*_: object) -> None:
        pressed.set()
        signal.signal(signal.SIGINT, previous)

    previous = signal.signal(signal.SIGINT, defer)
    try:
        yield pressed.is_set
    finally:
        signal.signal(signal.SIGINT, previous)
    if pressed.is_set():
        raise KeyboardInterrupt


def _do(job: Job, display: Display) -> None:
    shown = time.monotonic()

    def stop_requested() -> bool:
        nonlocal shown
        if time.monotonic() - shown > _REFRESH_SECONDS:
            shown = time.monotonic()
            display.update(job.runs(), {})
        return interrupted()

    with _deferred_interrupt() as interrupted:
        reply = do_job(job, stop_requested, raising=True)
    for note in reply.notes:
        warnings.warn(note, stacklevel=1)
    for run in job.runs():
        if not run.done:
            raise InputError(f"another process is training {run.folder}; wait for it, or stop it")
    display.update(job.runs(), {})


def run_here(jobs: Sequence[Job], display: Display) -> None:
    """A run's exception reaches the caller. The threads are a worker's, so the result is a worker's too."""
    threads = torch.get_num_threads()
    try:
        for job in jobs:
            torch.set_num_threads(job.options.compute.threads or 1)
            _do(job, display)
    finally:
        torch.set_num_threads(threads)
