"""Does the compiled scan for A5 survive noise in its weights, and further training?

    python scripts/scan_survival.py [--length 32] [--steps 200] [--seeds 3]

Every weight gets Gaussian noise of one size. The model is scored on test words, trained on with AdamW at each
rate, and scored again. The last rows start from random weights of the same shape, as the control.
"""

import argparse
import copy
import logging
import warnings

import lightning.pytorch as pl
import torch

import shortcuts
from shortcuts.models.building import build_model

AUTOMATON = "A5:alphabet=minimal"
NOISES = (0.0, 1e-3, 3e-3, 1e-2)
RATES = (1e-4, 1e-3)


def with_noise(model: torch.nn.Module, size: float, seed: int) -> torch.nn.Module:
    model, generator = copy.deepcopy(model), torch.Generator().manual_seed(seed)
    with torch.no_grad():
        for weight in model.parameters():
            weight += size * torch.randn(weight.shape, generator=generator)
    return model


def trained(model: torch.nn.Module, rate: float, *, length: int, steps: int, seed: int) -> torch.nn.Module:
    data = shortcuts.WordDataModule(AUTOMATON, length=length, batch_size=8, seed=seed)
    train = {"optimizer": "adamw", "lr": rate, "weight_decay": 0, "warmup": 10}
    tracker = shortcuts.StateTracker(data, copy.deepcopy(model), train=train)
    trainer = pl.Trainer(max_steps=steps, accelerator="cpu", limit_val_batches=0, barebones=True)
    trainer.fit(tracker, datamodule=data)
    return tracker.model


def accuracies(models: list[torch.nn.Module], length: int) -> str:
    scores = (
        shortcuts.evaluate(x, automaton=AUTOMATON, length=length, words=256, device="cpu") for x in models
    )
    return ", ".join(f"{each.token_accuracy:.2f}" for each in scores)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    for name, default in {"length": 32, "steps": 200, "seeds": 3}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    options = parser.parse_args()
    logging.disable(logging.INFO)
    warnings.filterwarnings("ignore", module="lightning")
    length, seeds = options.length, range(options.seeds)
    scan, _ = shortcuts.compile(AUTOMATON, length, method="scan")
    shape = scan.architecture
    print(f"depth {shape.depth}, width {shape.width}; token accuracy for each seed")
    print(f"| start | as it is | {' | '.join(f'trained at {rate:g}' for rate in RATES)} |")
    starts = {f"noise {size:g}": [with_noise(scan, size, seed) for seed in seeds] for size in NOISES}
    starts["random weights"] = [build_model(shape, seed=seed) for seed in seeds]
    for name, models in starts.items():
        cells = [accuracies(models, length)]
        for rate in RATES:
            after = [
                trained(models[seed], rate, length=length, steps=options.steps, seed=seed) for seed in seeds
            ]
            cells.append(accuracies(after, length))
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
