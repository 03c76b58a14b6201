"""One run while it trains: everything that a checkpoint must hold, and how the run ends."""

import io
import warnings
from functools import cached_property
from importlib.metadata import version

import torch

from automata.errors import InputError
from automata.files import write_bytes
from shortcuts.config.settings import EvalSet
from shortcuts.data.task import Task, Words
from shortcuts.models.building import build_model
from shortcuts.models.sizing import architecture_for
from shortcuts.models.storage import load_model, save_model
from shortcuts.records import FORMAT, Point, Result
from shortcuts.runs import Run
from shortcuts.training.evaluation import score_set
from shortcuts.training.optimizer import arrange
from shortcuts.training.scoring import Accuracy, predict

_VERSIONS = {package: version(package) for package in ("automata-shortcuts", "torch", "lightning", "numpy")}


class Member:
    """Under DDP every rank holds one, and only rank 0 writes."""

    def __init__(self, run: Run, task: Task, device: torch.device, *, rank: int = 0) -> None:
        self.run, self.settings, self.task, self.device, self.rank = run, run.settings, task, device, rank
        self.shared = self.settings.train.devices > 1
        self.moments: torch.Tensor
        self.seconds: float
        self._start()
        if run.checkpoint_file.exists():
            try:
                self._resume()
            except Exception as error:  # torch.load fails in many ways, and the remedy is the same
                warnings.warn(
                    f"{run.checkpoint_file} is unusable, so the run starts again: {error}", stacklevel=1
                )
                self._start()
        self.model.to(device).train()
        self.moments = self.moments.to(device)
        self.saved_seconds = self.seconds

    def _start(self) -> None:
        settings = self.settings
        shape = architecture_for(settings, self.task)
        self.model = build_model(shape, seed=settings.seed, module=settings.model.module)
        if settings.model.init:
            self.model.load_state_dict(
                load_model(settings.model.init, module=settings.model.module).state_dict()
            )
        names, _ = arrange(self.model, settings.train.optimizer)
        self.moments = torch.zeros(2, sum(self.model.get_parameter(name).numel() for name in names))
        self.step, self.seconds = 0, 0.0
        self.loss_sum = torch.zeros(())  # since the last validation
        self.length = min(settings.data.curriculum or settings.data.length, settings.data.length)
        self.curve: list[Point] = []

    def _resume(self) -> None:
        saved = torch.load(self.run.checkpoint_file, map_location="cpu", weights_only=True)
        if saved["format"] > FORMAT:
            raise InputError(f"its format, {saved['format']}, is from a later release")
        self.model.load_state_dict(saved["state_dict"])
        self.moments.copy_(saved["moments"])
        self.step, self.seconds, self.length = saved["global_step"], saved["seconds"], saved["length"]
        self.loss_sum, self.curve = saved["loss_sum"], [Point(**point) for point in saved["curve"]]

    def save_checkpoint(self) -> None:
        if self.rank:
            return
        saved = {  # a clone holds this member's slice of the stack alone
            "format": FORMAT,
            "state_dict": {name: value.clone() for name, value in self.model.state_dict().items()},
            "moments": self.moments.clone(),
            "loss_sum": self.loss_sum.clone(),
            "global_step": self.step,
            "seconds": self.seconds,
            "length": self.length,
            "curve": [point.model_dump() for point in self.curve],
        }
        torch.save(saved, content := io.BytesIO())
        write_bytes(self.run.checkpoint_file, content.getvalue())
        self.saved_seconds = self.seconds

    @cached_property
    def _validation(self) -> Words:
        count = self.settings.eval.validation_words
        return self.task.held_out(seed=self.settings.seed, split="validation", count=count)

    def validate(self) -> None:
        """Add a point to the curve, and advance the curriculum on mastery."""
        before = self.curve[-1].step if self.curve else 0
        if self.shared:
            torch.distributed.all_reduce(self.loss_sum)
        train_loss = self.loss_sum.item() / (self.step - before) / self.settings.train.devices
        self.loss_sum.zero_()
        words = self._validation.prefix(self.length)
        predictions, loss = predict(self.model, words, shared=self.shared)
        if not abs(train_loss + loss) < float("inf"):
            raise FloatingPointError(
                f"the loss became NaN or infinite between steps {before} and {self.step}; try a lower train.lr"
            )
        figures = Accuracy(predictions, words.targets).figures
        point = Point.model_validate(
            figures | {"step": self.step, "length": self.length, "train_loss": train_loss, "loss": loss}
        )
        self.curve.append(point)
        if self._reached(self.settings.data.mastery):
            self.length = min(2 * self.length, self.settings.data.length)

    def _reached(self, goal: float | None) -> bool:
        value = getattr(self.curve[-1], self.settings.stop_metric) if self.curve else None
        return goal is not None and value is not None and value >= goal

    @property
    def solved(self) -> bool:
        """A corpus is never solved: a model can guess the next symbol right and still have its odds wrong."""
        reached = self._reached(self.settings.train.stop_at) and not self.task.corpus
        return reached and self.curve[-1].length == self.settings.data.length

    @property
    def ended(self) -> bool:
        return self.solved or self.step >= self.settings.train.steps

    def finish(self) -> None:
        """Score the model on fresh words and write the result, which marks the run as done."""
        settings = self.settings
        test, *sets = (
            score_set(self.model, settings, self.task.automaton, change, shared=self.shared)
            for change in (EvalSet(), *settings.eval.sets.values())
        )
        if self.rank:
            return
        save_model(self.model, self.run.folder)
        Result(
            steps=self.step,
            stopped_early=self.step < settings.train.steps,
            trained_length=self.curve[-1].length,
            seconds=self.seconds,
            parameters=sum(weight.numel() for weight in self.model.parameters()),
            device=torch.cuda.get_device_name(self.device) if self.device.type == "cuda" else "cpu",
            versions=_VERSIONS,
            test=test,
            sets=dict(zip(settings.eval.sets, sets, strict=True)),
            curve=self.curve,
        ).write(self.run.result_file)
        self.run.tidy()
