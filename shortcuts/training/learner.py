"""The Lightning module: one optimiser step for a stack of one or more runs."""

from collections.abc import Sequence

import lightning.pytorch as pl
import torch
import torch.nn.functional as F
from torch import Tensor

from automata.errors import InputError
from shortcuts.config.options import Compute
from shortcuts.data.task import UNSCORED, stream
from shortcuts.models.building import stack_models
from shortcuts.models.layers import Dropout
from shortcuts.models.scratchpad import Scratchpad
from shortcuts.training.batches import Batch
from shortcuts.training.member import Member
from shortcuts.training.optimizer import StackOptimizer


class Learner(pl.LightningModule):
    """The members' weights, moments and loss sums become views of the stack's, so they are always current."""

    def __init__(self, members: Sequence[Member], compute: Compute) -> None:
        super().__init__()
        self.automatic_optimization = False
        self.members, self.lead = members, members[0]
        self.model = (
            self.lead.model if len(members) == 1 else stack_models([member.model for member in members])
        )
        self.moments = torch.stack([member.moments for member in members], dim=1)
        self.loss_sums = torch.stack([member.loss_sum.to(member.device) for member in members])
        for index, member in enumerate(members):
            member.moments, member.loss_sum = self.moments[:, index], self.loss_sums[index]
            if len(members) > 1:
                for own, stacked in zip(member.model.parameters(), self.model.parameters(), strict=True):
                    own.data = stacked.data[index]
        self.generators = self._generators()
        mode = "reduce-overhead" if compute.compile == "graphs" else "default"
        self.compiled_losses = (
            self.losses if compute.compile == "off" else torch.compile(self.losses, mode=mode)
        )

    def _generators(self) -> list[torch.Generator]:
        """One per member, where the model draws random numbers. A lone model draws on the device's own."""
        device, model = self.lead.device, self.lead.settings.model
        if not model.dropout and model.kind != "custom":
            return []
        own = (
            torch.cuda.default_generators[device.index] if device.type == "cuda" else torch.default_generator
        )
        generators = [own] if len(self.members) == 1 else [torch.Generator(device) for _ in self.members]
        for part in self.model.modules():
            if isinstance(part, Dropout):
                part.generators = [None] if len(self.members) == 1 else list(generators)
        return generators

    def configure_optimizers(self) -> StackOptimizer:
        trains = [member.settings.train for member in self.members]
        self.optimizer = StackOptimizer(self.model, self.lead.model, trains, self.moments, self.lead.step)
        return self.optimizer

    def losses(self, batch: Batch) -> Tensor:
        """(N,): each member's mean loss over its scored positions."""
        offsets = (
            [batch["offsets"]]
            if "offsets" in batch and self.lead.settings.model.kind == "transformer"
            else []
        )
        with torch.autocast(
            self.lead.device.type, torch.bfloat16, self.lead.settings.train.precision == "bf16"
        ):
            if isinstance(self.model, Scratchpad):
                logits = self.model.forced(batch["symbols"], batch["pad"], *offsets)
            else:
                logits = self.model(batch["symbols"], *offsets)
        wanted = (*batch["symbols"].shape, len(self.lead.task.names))
        if logits.shape != wanted:
            raise InputError(f"the model must return logits of shape {wanted}, not {tuple(logits.shape)}")
        targets = batch["targets"].view(len(self.members), -1)  # (N, B*T)
        each = F.cross_entropy(
            logits.float().flatten(0, 1), targets.flatten(), ignore_index=UNSCORED, reduction="none"
        )
        return each.view_as(targets).sum(1) / (targets != UNSCORED).sum(1).clamp_min(1)

    def training_step(self, batch: Batch) -> None:
        for generator, member in zip(self.generators, self.members, strict=False):
            generator.manual_seed(
                int(stream(member.settings.seed, "dropout", member.step, member.rank).integers(2**63))
            )
        losses = self.compiled_losses(batch)
        self.manual_backward(losses.sum())  # members share no weights, so each gets its own gradient
        self.loss_sums += losses.detach()
        self.optimizer.step()
        for member in self.members:
            member.step += 1
