"""Finished runs per hour: whole sweeps, start-up included, against the best baseline. Use an idle machine.

usage: python scripts/benchmark_sweeps.py [small] [medium] [large] [data] [planning] [estimate] [recipe] [gpu]

`gpu` times the paper's model on a GPU. Run check_devices.py there first.
"""

import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import torch
from baselines import table_loop

import automata
from shortcuts.config.settings import Data
from shortcuts.data.batches import make_block, steps_per_block
from shortcuts.data.task import Task
from shortcuts.models.registry import BUILT_IN
from shortcuts.store.runs import Run
from shortcuts.store.sweep_folder import read_sweep
from shortcuts.sweeps.sweep import Sweep
from shortcuts.sweeps.workers.machine import cores

os.environ.pop("OMP_NUM_THREADS", None)  # the baselines get every core
os.environ |= {
    "WANDB_MODE": "offline",
    "WANDB_ERROR_REPORTING": "false",
    "WANDB_BASE_URL": "http://127.0.0.1:18099",
    "WANDB_X_DISABLE_STATS": "true",
    "WANDB_X_DISABLE_META": "true",
    "WANDB_X_DISABLE_MACHINE_INFO": "true",
    "WANDB_X_STATS_COREWEAVE_METADATA_BASE_URL": "http://127.0.0.1:18099",
}

COMMON = {"automaton": "A5", "heads": 4, "lr": 0.001, "gpt2_activation": "relu"}
JOBS = {
    "small": COMMON
    | {"width": 32, "mlp_width": 128, "depth": 2, "length": 16, "batch": 64, "seeds": 8, "steps": 2000},
    "medium": COMMON
    | {"width": 64, "mlp_width": 256, "depth": 4, "length": 64, "batch": 16, "seeds": 4, "steps": 1000},
    "large": COMMON
    | {"width": 128, "mlp_width": 512, "depth": 4, "length": 100, "batch": 16, "seeds": 2, "steps": 600},
    "paper": COMMON
    | {
        "width": 512,
        "mlp_width": 512,
        "depth": 4,
        "length": 100,
        "batch": 16,
        "seeds": 20,
        "steps": 2000,
        "heads": 8,
    },
}


def timed(*arguments: object) -> float:
    began = time.perf_counter()
    done = subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stdout + done.stderr)
    return time.perf_counter() - began


def sweep(config: dict[str, Any], home: Path, *flags: str) -> tuple[float, Path]:
    folder = Path(tempfile.mkdtemp(dir=home))
    (folder / "sweep.yaml").write_text(json.dumps(config))
    return timed("-m", "shortcuts", "sweep", folder / "sweep.yaml", "--out", folder, *flags), folder


def config_of(job: dict[str, Any]) -> dict[str, Any]:
    return {
        "automaton": job["automaton"],
        "data": {"length": job["length"]},
        "model": {key: job[key] for key in ("width", "mlp_width", "depth", "heads")},
        "train": {
            "optimizer": "adamw",
            "lr": job["lr"],
            "steps": job["steps"],
            "batch_size": job["batch"],
            "stop_at": None,
        },
        "grid": {"seed": list(range(job["seeds"]))},
    }


def baseline(kind: str, job: dict[str, Any], processes: int, patience: float = math.inf) -> float:
    """One process takes every core. Several take one core each, and share out the seeds. Past `patience`, infinity."""
    script = Path(__file__).with_name("baseline_jax.py" if kind == "jax" else "baselines.py")
    command = [sys.executable, str(script), kind, json.dumps(job)]
    environment = os.environ | ({"OMP_NUM_THREADS": "1"} if processes > 1 else {})
    shares = [list(map(str, range(first, job["seeds"], processes))) for first in range(processes)]
    with tempfile.TemporaryFile("w+") as log:
        began = time.perf_counter()
        started = [
            subprocess.Popen(command + x, env=environment, stdout=log, stderr=log) for x in shares if x
        ]
        while None in (statuses := [process.poll() for process in started]):
            time.sleep(0.02)
            if time.perf_counter() - began > patience:
                for process in started:
                    process.kill()
                return math.inf
        if any(statuses):
            log.seek(0)
            sys.exit(log.read())
        return time.perf_counter() - began


def best_baseline(job: dict[str, Any], *, on_gpu: bool) -> float:
    """On a CPU, each is stopped once it has lost."""
    several, fastest = min(4 if on_gpu else cores(), job["seeds"]), math.inf
    entrants = [
        ("jax", several),
        ("jax", 1),
        ("autocast", several),
        ("plain", several),
        ("plain", 1),
        ("gpt2", several),
    ]
    for kind, processes in entrants + [("gpt2", 1)] * on_gpu:
        name = f"{kind}, {'one process' if processes == 1 else 'side by side'}"
        if kind == "jax" and not find_spec("jax"):
            print(f"  {name}: not run, so the ratios may be too high; pip install jax")
            continue
        seconds = baseline(kind, job, processes, math.inf if on_gpu else fastest)
        print(f"  {name}: {'slower' if math.isinf(seconds) else f'{seconds:.1f} s'}", flush=True)
        fastest = min(fastest, seconds)
    return fastest


def model_operations(job: dict[str, Any]) -> float:
    """The floating-point operations of a job's matrix products. Causal attention counts its lower half."""
    layer = job["width"] * (4 * job["width"] + 2 * job["mlp_width"] + job["length"] + 1)
    return (
        6
        * (job["depth"] * layer + 60 * job["width"])
        * job["batch"]
        * job["length"]
        * job["steps"]
        * job["seeds"]
    )


def race(name: str, home: Path, variants: dict[str, dict[str, Any]], *, on_gpu: bool = False) -> None:
    job = JOBS[name]
    print(f"{name}: {job}", flush=True)
    fastest = best_baseline(job, on_gpu=on_gpu)
    rate = None if on_gpu else max(product_rates().values())
    for variant, extra in variants.items():
        seconds, folder = sweep(config_of(job) | extra, home)
        results = [run.result() for run in read_sweep(folder).runs]
        training = sum(result.seconds for result in results)
        achieved = model_operations(job) / seconds / 1e9
        print(
            f"  {variant} ({results[0].engine}): {seconds:.1f} s, {3600 * job['seeds'] / seconds:.0f} runs per hour; "
            f"{fastest / seconds:.2f} x the best baseline; "
            f"{training:.1f} s of training over all workers; {achieved:.0f} GFLOP/s"
            + (f", {achieved / rate:.0%} of {rate:.0f}" if rate else ""),
            flush=True,
        )


def best(work: Callable[[], object], number: int) -> float:
    return min(timeit.repeat(work, number=number, repeat=7)) / number


def product_rates() -> dict[str, float]:
    """The machine's GFLOP/s on a large matrix product, on all cores."""
    x = torch.randn(2048, 2048)
    products = {"torch.mm": lambda: x @ x}
    torch.set_num_threads(cores())
    return {name: 2 * 2048**3 / best(product, 2) / 1e9 for name, product in products.items()}


def data(home: Path) -> None:
    automaton, rng = automata.load("A5"), np.random.default_rng(0)
    for length in (16, 100):
        task = Task(automaton, Data(length=length))
        ours = best(lambda task=task: make_block(task, 64, seed=0, index=0), 20) / steps_per_block(task, 64)
        loop = best(lambda length=length: table_loop(automaton.table, rng, 64, length), 500)
        print(
            f"data, length {length}, batch 64: {1e6 * ours:.1f} us a batch, {loop / ours:.1f} x the table loop"
        )
    for name, rate in product_rates().items():
        print(f"matrix products, {cores()} threads, {name}: {rate:.0f} GFLOP/s")


def planning(home: Path) -> None:
    """10,000 runs: the plan, and `status` once all of them are done."""
    _, folder = sweep({"automaton": "A5", "train": {"steps": 2}, "data": {"length": 100}}, home)
    (finished,) = read_sweep(folder).runs
    grid = {
        "automaton": ["A5", "S4", "Q8", "dyck", "gridworld"],
        "model.depth": "1..10",
        "data.length": [25, 50, 100, 200],
        "seed": "0..49",
    }
    print(f"planning 10,000 runs: {sweep({'grid': grid}, home, '--dry-run')[0]:.1f} s")
    for index in range(10_000):
        (copy := folder / "runs" / f"{index:012}").mkdir()
        for path in (
            finished.settings_file,
            finished.result_file,
            finished.weights_file,
            finished.folder / "model.json",
        ):
            os.link(path, copy / path.name)
    print(f"status of 10,000 finished runs: {timed('-m', 'shortcuts', 'status', folder):.1f} s")


def estimate(home: Path) -> None:
    """The dry run's estimate of each run's training over its true time, for every kind at two sizes."""
    sizes = [(32, 24, 64, 2000), (96, 56, 16, 400)]
    config = {
        "automaton": "A5",
        "train": {"stop_at": None},
        "cases": [
            {"model.width": width, "data.length": length, "train.batch_size": batch, "train.steps": steps}
            for width, length, batch, steps in sizes
        ],
        "grid": {"model.kind": sorted(BUILT_IN - {"custom"})},
    }
    planned = Sweep(config, out=home / "planned")
    expected = {job.records[0].id: job.seconds - job.scoring_seconds for job in planned.jobs(planned.runs)}
    for run in read_sweep(sweep(config, home)[1]).runs:
        model, seconds = run.settings.model, run.result().seconds
        print(
            f"{model.kind}, width {model.width}: {seconds:.1f} s, estimate {expected[run.id] / seconds:.2f} x"
        )


RECIPE_TASKS = {"gridworld:n=9": 24, "S3:alphabet=minimal": 12, "A5:alphabet=minimal": 12}
PLAIN_ADAMW = {"optimizer": "adamw", "weight_decay": 0.01, "warmup": 0, "decay": "none", "clip": None}


def until_99(home: Path, train: dict[str, Any], cases: list[dict[str, Any]], seeds: str) -> list[Run]:
    config = {
        "model": {"width": 32},
        "train": train | {"stop_metric": "token_accuracy"},
        "eval": {"every": 50},
        "cases": cases,
        "grid": {"seed": seeds},
        "wandb": {"mode": "disabled"},
    }
    return read_sweep(sweep(config, home)[1]).runs


def steps_to_99(run: Run) -> float:
    result = run.result()
    return result.steps if result.curve[-1].token_accuracy >= 0.99 else np.inf


def tuned_cases(home: Path, train: dict[str, Any], tasks: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Each task with the rate that did best on validation words, for a seed that is not reported."""
    cases = [task | {"train.lr": rate} for task in tasks for rate in (1e-3, 3e-3, 1e-2, 3e-2)]
    runs, tuned = until_99(home, train, cases, "0..0"), []
    for task in tasks:
        own = [run for run in runs if run.settings.automaton == task["automaton"]]
        chosen = min(own, key=lambda run: (steps_to_99(run), -run.result().curve[-1].token_accuracy))
        tuned.append(task | {"train.lr": chosen.settings.train.lr})
    return tuned


def recipe(home: Path) -> None:
    """Steps to 99% token accuracy. The seeds are not those that any rate was tuned on."""
    tasks = [{"automaton": automaton, "data.length": length} for automaton, length in RECIPE_TASKS.items()]
    plain = PLAIN_ADAMW | {"steps": 8000}
    recipes = {
        "default": ({}, tasks),
        "AdamW, default rate and schedule": ({"optimizer": "adamw", "steps": 4000}, tasks),
        "plain AdamW, tuned rate": (plain, tuned_cases(home, plain, tasks)),
    }
    for name, (train, cases) in recipes.items():
        runs = until_99(home, train, cases, "10..13")
        for automaton in RECIPE_TASKS:
            own = [run for run in runs if run.settings.automaton == automaton]
            seconds = statistics.median(run.result().seconds for run in own)
            print(
                f"{name}, {automaton}, rate {own[0].settings.train.lr}: "
                f"steps to 99% {sorted(map(steps_to_99, own))}; median {seconds:.1f} s",
                flush=True,
            )


def gpu(home: Path) -> None:
    if not torch.cuda.is_available():
        sys.exit("torch sees no GPU")
    print(torch.cuda.get_device_name())
    bf16 = {"train.precision": "bf16"}
    variants = {
        "alone": {"compute.stack": 1},
        "stacked": {},
        "TF32": {"compute.tf32": True},
        "bf16": bf16,
        "bf16, 2 workers": bf16 | {"compute.workers_per_gpu": 2},
        "bf16, compiled": bf16 | {"compute.compile": "kernels"},
        "bf16, CUDA graphs": bf16 | {"compute.compile": "graphs"},
    }
    race("paper", home, variants, on_gpu=True)


VARIANTS = {"float32": {}, "bf16": {"train.precision": "bf16"}}
PARTS = {
    "small": lambda home: race("small", home, {"float32": {}, "on torch": {"compute.engine": "torch"}}),
    "medium": lambda home: race("medium", home, VARIANTS),
    "large": lambda home: race("large", home, VARIANTS),
    "data": data,
    "planning": planning,
    "estimate": estimate,
    "recipe": recipe,
    "gpu": gpu,
}

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for part in sys.argv[1:] or ["small", "medium", "large", "data", "planning"]:
            PARTS[part](Path(scratch))
