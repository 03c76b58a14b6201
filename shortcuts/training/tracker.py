"""The Lightning module. A sweep trains this same class."""

import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from typing import Any, Self

import lightning.pytorch as pl
import torch
import torch.distributed as dist
from torch import Tensor, nn
from torch.optim.lr_scheduler import LambdaLR

from automata.errors import InputError
from shortcuts.data.batches import as_words
from shortcuts.data.task import stream
from shortcuts.data.words import Words, join_words
from shortcuts.models.building import UserCode, backbone_of
from shortcuts.models.calling import as_logits, as_symbols
from shortcuts.models.matching import Names
from shortcuts.models.sizing import rows
from shortcuts.records import Point
from shortcuts.training import assembling, model_checks
from shortcuts.training.callbacks import Curriculum, EarlyStop
from shortcuts.training.datamodule import WordDataModule
from shortcuts.training.dataset import WordDataset
from shortcuts.training.losses import Loss, unpacked
from shortcuts.training.optimizer import MuonAdamW
from shortcuts.training.roles import find_roles
from shortcuts.training.schedule import length_factor, rate_factor
from shortcuts.training.scoring import Forward
from shortcuts.training.validation import Validator, logged_values

_NO_EPOCH_LIMIT = (None, -1, 1000)  # Lightning puts 1000 where the user sets no limit


class StateTracker(pl.LightningModule):
    """A model that names the label after each symbol, with its optimiser and its metrics.

    Parameters
    ----------
    data
        A `WordDataModule` or a `WordDataset`, which says what the task is.
    model
        The `model` settings, or any module from (B, T) symbols to (B, T, labels) logits or to an object with
        `.logits`.
    train, eval
        Those settings. Without `train.steps`, the rate's schedule spans the `Trainer`'s steps. There is no
        early stop unless `train.stop_at` is given.
    seed
        Of the initial weights and the dropout; the data's by default.
    module
        The code of your own model or mixer, which `load_from_checkpoint` never runs unasked.

    It logs `train/loss`, and `validation/loss`, `validation/token_accuracy` and the other metrics.
    """

    def __init__(
        self,
        data: WordDataModule | WordDataset | None = None,
        model: Mapping[str, Any] | nn.Module | None = None,
        *,
        train: Mapping[str, Any] | None = None,
        eval: Mapping[str, Any] | None = None,
        seed: int | None = None,
        module: UserCode | None = None,
        stored: Mapping[str, Any] | None = None,  # a checkpoint's description of its tracker
    ) -> None:
        super().__init__()
        if stored is not None:
            settings, automaton, self.model = assembling.rebuild(stored, model, module)
            self.settings = assembling.merged_settings(settings, {"train": train, "eval": eval})
            self.data, self.task_hash = WordDataModule.of(self.settings, automaton), stored["task"]
        elif isinstance(data, WordDataModule | WordDataset):
            given = {"model": None if isinstance(model, nn.Module) else model, "train": train, "eval": eval}
            self.settings = assembling.merged_settings(data.settings, given)
            if isinstance(data, WordDataset):
                data = WordDataModule.of(data.settings, data.automaton, data.task)
            self.data, self.task_hash = data, data.task.fingerprint
            module = module or self.settings.model.module
            self.model = self._model(model, self.settings.seed if seed is None else seed, module)
        else:
            raise InputError(f"data should be a WordDataModule or a WordDataset, not {type(data).__name__}")
        self.seed = self.settings.seed if seed is None else seed
        self.names = Names.of(self.data.automaton, self.settings.data)
        self.validator = Validator(self.settings, self.data.automaton, module)
        self._given, self._held_out = set(train or ()), list[Words]()
        self.continues = False  # whether a new `Trainer` goes on from the present step
        self.optimizer: MuonAdamW | None = None
        self._restart()
        sections = self.settings.model_dump(mode="json", include={"data", "model", "train"})
        if isinstance(model, nn.Module):
            sections["model"] = {"class": type(model).__name__}
        flat = {f"{section}.{name}": x for section, values in sections.items() for name, x in values.items()}
        self._set_hparams({"automaton": self.settings.automaton, "seed": self.seed} | flat)

    def _model(self, given: Any, seed: int, module: UserCode | None) -> nn.Module:
        settings, task = self.settings, self.data.task
        if isinstance(given, nn.Module):
            model = assembling.fitted_model(given, settings, task, module).train()
        else:
            model = assembling.new_model(settings, task, seed, module)
        if not (self.data.continues and assembling.is_built_in(model)):  # a sweep's planning knows those
            assembling.check_model(model, settings, task)
        return model

    def _restart(self) -> None:
        self.optimizer, self.curve = None, list[Point]()
        self._schedule: LambdaLR | None = None
        self.mastered = 0  # the prefix that the latest validation found at `data.mastery`
        self.loss_sum, self.summed_batches = torch.zeros(()), 0  # since the last validation

    @property
    def members(self) -> list[Self]:
        """The trackers that this module trains. An engine has this property too, and callbacks use it."""
        return [self]

    @property
    def step(self) -> int:
        return self.optimizer.steps if self.optimizer else 0

    def forward(self, symbols: Any) -> Tensor:
        """(B, T) symbol indices -> (B, T, labels) logits."""
        return as_logits(
            self.model(as_symbols(symbols, len(self.names.symbols), self)), len(self.names.labels)
        )

    # Training

    @cached_property
    def loss(self) -> Any:
        task, backbone = self.data.task, backbone_of(self.model)
        length = rows(self.settings, task.length)
        return Loss(
            labels=len(self.names.labels),
            takes_offsets=backbone is not None,
            ignores_padding=not (task.mixed_lengths and model_checks.looks_ahead(self.model, task, length)),
            bf16=self.settings.train.precision == "bf16",
        )

    def dropout_seed(self) -> int:
        """Dropout depends on the seed, the batch and the rank alone, so a resumed run draws the same masks."""
        batch = self.step if self.continues else self.trainer.fit_loop.epoch_loop.total_batch_idx
        return int(stream(self.seed, "dropout", batch, self.global_rank).integers(2**63))

    @contextmanager
    def _own_randomness(self) -> Iterator[None]:
        backbone = backbone_of(self.model)
        if backbone and assembling.is_built_in(self.model) and not backbone.architecture.dropout:
            yield
            return
        on_cpu = self.device.type == "cpu"
        with torch.random.fork_rng([] if on_cpu else [self.device], device_type=self.device.type):
            generator = torch.default_generator if on_cpu else torch.get_device_module(self.device)
            generator.manual_seed(self.dropout_seed())
            yield

    def training_step(self, batch: Any, batch_idx: int = 0) -> Tensor:
        tensors = unpacked(batch)
        with self._own_randomness():
            loss = self.loss(self.model, tensors)[0]
        self.loss_sum = self.loss_sum + loss.detach()
        self.summed_batches += 1
        if not self.trainer.barebones:
            self.log("train/loss", loss, prog_bar=True, batch_size=len(tensors["symbols"]))
        return loss

    def on_train_batch_end(self, *_: Any, **__: Any) -> None:
        if self.step >= self._steps:
            self.trainer.should_stop = True  # which, unlike `max_steps`, also asks for a last validation

    def make_optimizer(self) -> MuonAdamW:
        if self.optimizer is None:
            task, train = self.data.task, self.settings.train
            length = 1 if assembling.is_built_in(self.model) else rows(self.settings, self.data.length)
            roles = find_roles(
                self.model, train.optimizer, vocabulary=model_checks.vocabulary(task), rows=length
            )
            self.optimizer = MuonAdamW(self.model, roles, train)
        return self.optimizer

    def _scheduled_steps(self) -> int:
        trainer, own = self.trainer, self.settings.train.steps
        if self.continues or (trainer.max_steps == -1 and trainer.max_epochs in _NO_EPOCH_LIMIT):
            return own
        limit = trainer.estimated_stepping_batches
        if "steps" in self._given and limit > own:
            warnings.warn(
                f"train.steps is {own}, so the schedule is stretched to the Trainer's {limit}", stacklevel=1
            )
        return int(max(own, limit) if "steps" in self._given else limit)

    def configure_optimizers(self) -> Any:
        optimizer, steps = self.make_optimizer(), max(1, self._scheduled_steps())
        train = self.settings.train.model_copy(update={"steps": steps})
        self._steps = steps if self.trainer.max_steps == -1 else min(steps, self.trainer.max_steps)
        self._schedule = LambdaLR(
            optimizer, lambda _: rate_factor(train, optimizer.steps) * length_factor(train, self.data.length)
        )
        return {"optimizer": optimizer, "lr_scheduler": {"scheduler": self._schedule, "interval": "step"}}

    def on_train_batch_start(self, *_: Any, **__: Any) -> None:
        """The rate was set after the last step. A validation or a resumed fit may have changed it since."""
        if schedule := self._schedule:
            (group,), (factor,) = schedule.optimizer.param_groups, schedule.lr_lambdas
            group["lr"] = schedule.base_lrs[0] * factor(self.step)

    def configure_callbacks(self) -> list[pl.Callback]:
        wanted = {Curriculum: self.settings.data.curriculum, EarlyStop: "stop_at" in self._given}
        present = {type(callback) for callback in self.trainer.callbacks}  # type: ignore[attr-defined]
        return [kind() for kind, asked in wanted.items() if asked and kind not in present]

    def setup(self, stage: str) -> None:
        data = self.trainer.datamodule  # type: ignore[attr-defined]
        if isinstance(data, WordDataModule) and data is not self.data:
            if Names.of(data.automaton, data.settings.data) != self.names:
                raise InputError(
                    f"this module has the symbols and labels of {self.data.automaton.name}, and the data's differ "
                    "in name or order; make a StateTracker for that data, or use shortcuts.evaluate"
                )
            self.settings = self.settings.changed({"data": data.settings.data, "seed": data.settings.seed})
            self.data, self.task_hash = data, data.task.fingerprint
            assembling.check_model(self.model, self.settings, data.task)
            vars(self).pop("loss", None)
        if stage == "fit" and self.trainer.global_step == 0 and not self.continues:
            self._restart()

    # Validation

    def pool_loss(self) -> None:
        """Under DDP, give every rank the mean of their sums. All ranks must call it."""
        if dist.is_available() and dist.is_initialized():
            self.loss_sum = self.loss_sum.to(self.device)
            dist.all_reduce(self.loss_sum)
            self.loss_sum /= dist.get_world_size()

    def _measure(self, words: Words, forward: Forward | None = None) -> Point:
        shared = dist.is_available() and dist.is_initialized()
        self.pool_loss()
        scores = self.validator.measure(self.model, self.data.task, words, shared=shared, forward=forward)
        self.mastered = scores.pop("mastered")
        return Point(step=self.step, train_loss=self.loss_sum.item() / max(1, self.summed_batches), **scores)

    def validate(self, words: Words | None = None, *, forward: Forward | None = None) -> Point:
        """Add a point to the learning curve, on the data's validation words unless others are given."""
        self.curve.append(self._measure(words or self.data.validation_words(), forward))
        self.loss_sum.zero_()
        self.summed_batches = 0
        return self.curve[-1]

    def validate_at_full_length(self) -> Point:
        """What a curriculum that ended short has reached. It is no point of the learning curve."""
        count = self.settings.eval.validation_words
        return self._measure(
            self.data.task.held_out(seed=self.settings.seed, split="validation", count=count)
        )

    def validation_step(self, batch: Any, batch_idx: int = 0, dataloader_idx: int = 0) -> None:
        """Metrics such as the worst position's need all the words, so they are scored at the end."""
        if dataloader_idx:
            raise InputError("a StateTracker takes one validation loader; list further sets under eval.sets")
        self._held_out.append(as_words({name: x.cpu().numpy() for name, x in unpacked(batch).items()}))

    test_step = validation_step

    def _gathered(self) -> Words:
        parts, self._held_out = [self._held_out], []
        if self.trainer.world_size > 1:
            own, parts = parts[0], [[] for _ in range(self.trainer.world_size)]
            dist.all_gather_object(parts, own)
        return join_words([words for part in parts for words in part])

    def on_validation_epoch_end(self) -> None:
        in_a_fit = self.trainer.state.fn == "fit" and not self.trainer.sanity_checking
        point = self.validate(self._gathered()) if in_a_fit else self._measure(self._gathered())
        self.log_dict(logged_values(point), sync_dist=self.trainer.world_size > 1)

    def on_test_epoch_end(self) -> None:
        self.log_dict(
            logged_values(self._measure(self._gathered()), "test"), sync_dist=self.trainer.world_size > 1
        )

    def predict_step(self, batch: Any, *_: Any, **__: Any) -> Tensor:
        return self(batch if isinstance(batch, Tensor) else batch[0])

    # Checkpoints

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        stored = assembling.describe(self.settings, self.data.automaton, self.model, self.task_hash)
        checkpoint["hyper_parameters"] = {**checkpoint.get("hyper_parameters", {}), "stored": stored}
        checkpoint["curve"] = [point.model_dump() for point in self.curve]

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        self.curve = [Point(**point) for point in checkpoint.get("curve", [])]
