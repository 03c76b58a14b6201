"""Training runs that differ only in seed or learning rate, as one stack, until each has ended."""

import logging
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import lightning.pytorch as pl
import torch
from lightning.pytorch.plugins.environments import LightningEnvironment
from lightning.pytorch.strategies import DDPStrategy
from lightning.pytorch.utilities.exceptions import SIGTERMException

from automata.errors import InputError
from shortcuts.config.options import Compute
from shortcuts.data.task import Task
from shortcuts.records import Point
from shortcuts.runs import Run
from shortcuts.training.batches import WordBatches
from shortcuts.training.learner import Learner
from shortcuts.training.member import Member
from shortcuts.training.monitor import Monitor

for _logger in ("lightning.pytorch", "lightning.fabric"):
    logging.getLogger(_logger).setLevel(logging.ERROR)


@dataclass(frozen=True)
class Hooks:
    """How the caller follows the training."""

    stop_requested: Callable[[], bool]
    on_point: Callable[[Run, list[Point]], None]  # with the curve so far
    on_end: Callable[[Run, Exception | None], None]


def pick_device(compute: Compute, index: int = 0) -> torch.device:
    if compute.device == "cuda" and not torch.cuda.is_available():
        raise InputError("compute.device is cuda, but torch sees no GPU; use auto or cpu")
    on_gpu = compute.device != "cpu" and torch.cuda.is_available()
    return torch.device("cuda", index) if on_gpu else torch.device("cpu")


def _fit(members: Sequence[Member], compute: Compute, hooks: Hooks, until: int | None) -> Monitor:
    lead, devices = members[0], members[0].settings.train.devices
    monitor = Monitor(
        members,
        until=until,
        checkpoint_seconds=compute.checkpoint_seconds,
        stop_requested=hooks.stop_requested,
        on_point=lambda member: hooks.on_point(member.run, member.curve),
    )
    with (
        warnings.catch_warnings(),
        torch.random.fork_rng([lead.device] if lead.device.type == "cuda" else []),
    ):
        warnings.filterwarnings("ignore", module="lightning")
        trainer = pl.Trainer(
            accelerator=lead.device.type,
            devices=devices,
            strategy=_Ranks(find_unused_parameters=True) if devices > 1 else _OneDevice(lead.device),
            plugins=[LightningEnvironment()],  # or Slurm's tasks would be taken for ranks
            callbacks=[monitor],
            default_root_dir=lead.run.folder,
            max_epochs=1,  # which is endless; the monitor ends it
            logger=False,
            enable_checkpointing=False,  # a checkpoint belongs to a member, not to its stack
            enable_progress_bar=False,
            enable_model_summary=False,
        )
        try:
            trainer.fit(Learner(members, compute), datamodule=WordBatches(members))
        except SIGTERMException:  # raised between batches, with exit code 0
            monitor.stopped = True
    return monitor


class _OneDevice(pl.strategies.SingleDeviceStrategy):
    def teardown(self) -> None:
        """Leave the weights on the device, where the members go on using them."""


class _Ranks(DDPStrategy):
    def teardown(self) -> None:
        """Leave the weights on the device, where the member goes on using them."""


def train_stack(runs: Sequence[Run], task: Task, compute: Compute, hooks: Hooks, *, rank: int = 0) -> None:
    """Train until every run has ended, or until a stop is requested, which saves those that have not.

    A member's own failure goes to `hooks.on_end`. One that cannot be laid on a member is raised.
    """
    device = pick_device(compute, rank)
    members = [Member(run, task, device, rank=rank) for run in runs]
    errors: dict[Member, Exception] = {}
    stopped = False
    while members:
        for member in [member for member in members if member.ended or member in errors]:
            members.remove(member)
            try:
                if member not in errors:
                    member.finish()
            except (FloatingPointError, OSError) as error:
                errors[member] = error
            hooks.on_end(member.run, errors.get(member))
        if stopped:
            for member in members:
                member.save_checkpoint()
            return
        if members:
            # A kill can leave checkpoints at different steps. Those behind catch up, and rejoin the stack.
            step, *ahead = sorted({member.step for member in members})
            behind = [member for member in members if member.step == step]
            monitor = _fit(behind, compute, hooks, until=min(ahead, default=None))
            errors, stopped = monitor.errors, monitor.stopped
