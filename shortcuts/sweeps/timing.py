"""About how long a run takes, for forecasts and for ordering jobs. It imports no torch.

A CPU's times are a model's matrix products at this machine's own rate, times a factor for its mixer and engine.
`scripts/benchmark_step.py --factors` measures those. A GPU's times are guesses.
"""

import ctypes
import timeit
from contextlib import suppress
from functools import cache
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import numpy as np

from shortcuts.config.settings import Settings
from shortcuts.models.registry import layer_kinds
from shortcuts.models.sizing import Size, Work, rows
from shortcuts.native.library import NativeUnavailable, library_path


class _Cost(NamedTuple):
    native: float  # times that of the products
    torch: float
    dispatch: float  # on torch: the operations that would take as long as one layer's step of no size


_COSTS = {
    "block": _Cost(0.9, 2.4, 2e8),
    "complex": _Cost(1.1, 1.6, 2e8),
    "delta": _Cost(1.3, 2.0, 2e8),
    "gru": _Cost(1.1, 2.0, 1e8),
    "linear": _Cost(0.9, 1.4, 1e8),
    "lstm": _Cost(1.1, 0.8, 6e7),
    "mamba": _Cost(1.5, 3.2, 4e8),
    "mamba2": _Cost(1.5, 1.7, 2e8),
    "pd": _Cost(2.2, 7.3, 9e7),
    "rnn": _Cost(0.8, 2.2, 8e7),
    "rwkv7": _Cost(2.2, 2.1, 6e8),
    "transformer": _Cost(0.9, 1.3, 1e8),
}
_OF_A_USERS_MIXER = _Cost(1.0, 6.0, 4e8)
_PER_ACTIVATION = 12  # operations, for all that is no product
_LANES = 16  # words that a native recurrence takes at once
_NATIVE_STEP, _LIGHTNING_STEP, _VALIDATION, _RUN = 2e7, 1e8, 1.5e9, 2e10  # as operations
_BF16_GAIN = 1.35
_GPU_OPERATIONS, _GPU_ACTIVATIONS, _GPU_LAYER_SECONDS = 2e13, 5e10, 0.001


@cache
def product_rate() -> float:
    """Operations a second on one core. BLAS gives a product this small to one thread.

    It is a mean, since a shared machine's best moment is far quicker than a whole run.
    """
    x, out = np.ones((2, 64, 64), np.float32)
    return 2 * 64**3 * 5000 / timeit.timeit(lambda: np.dot(x, x, out=out), number=5000)


@cache
def native_product_rate() -> float:
    """The same for the engine's own product. It is compiled for this very CPU, and so can be twice as fast."""
    try:
        square = ctypes.CDLL(str(library_path("rate"))).square
    except NativeUnavailable:
        return product_rate()
    square.argtypes = [ctypes.c_long] * 2
    return 2 * 64**3 * 20_000 / timeit.timeit(lambda: square(64, 20_000), number=1)


def _rate(engine: str) -> float:
    return native_product_rate() if engine == "native" else product_rate()


@cache
def has_fast_bf16() -> bool:
    with suppress(OSError):
        return "avx512_bf16" in Path("/proc/cpuinfo").read_text()
    return False


def plain_operations(work: Work) -> float:
    return work.operations + _PER_ACTIVATION * work.activations


def _cost(size: Size) -> _Cost:
    costs = [_COSTS.get(kind, _OF_A_USERS_MIXER) for kind in layer_kinds(size.shape)[:8]] or [
        _OF_A_USERS_MIXER
    ]
    return _Cost(*map(fmean, zip(*costs, strict=True)))


def _seconds(work: Work, size: Size, engine: str) -> float:
    """`engine` is `native`, or torch's device: `cpu` or `cuda`."""
    if engine == "cuda":
        return work.operations / _GPU_OPERATIONS + work.activations / _GPU_ACTIVATIONS
    cost = _cost(size)
    return plain_operations(work) * (cost.native if engine == "native" else cost.torch) / _rate(engine)


def muon_operations(size: Size) -> float:
    """Its Newton-Schulz steps take about so many for each weight and unit of width."""
    return 12.0 * size.parameters * size.shape.width


def _step_seconds(settings: Settings, size: Size, engine: str, members: int) -> float:
    data, train, depth = settings.data, settings.train, size.shape.depth
    length = ((data.min_length or data.length) + data.length) // 2
    words = train.words_per_step(length)
    if engine == "native" and size.shape.kind != "transformer":
        words = -(-words // _LANES) * _LANES
    forward = size.forward(words, rows(settings, length))
    seconds = _seconds(Work(3 * forward.operations, 3 * forward.activations), size, engine)
    if engine == "cuda":
        return seconds + _GPU_LAYER_SECONDS * (2 + depth) / members
    if engine == "native" and train.precision == "bf16" and has_fast_bf16():
        seconds /= _BF16_GAIN
    fixed = _NATIVE_STEP if engine == "native" else (_LIGHTNING_STEP + depth * _cost(size).dispatch) / members
    muon = muon_operations(size) * (train.optimizer == "muon")
    return seconds + fixed / product_rate() + muon / _rate(engine)


def training_seconds(settings: Settings, size: Size, engine: str, members: int) -> float:
    """For each of a stack's `members`, if it takes all its steps at its full length."""
    tracked = [x.length for name, x in settings.eval.sets.items() if name in settings.eval.track]
    validation = _VALIDATION / product_rate() + sum(
        _seconds(
            size.scoring(settings, settings.eval.validation_words, x or settings.data.length), size, engine
        )
        for x in (None, *tracked)
    )
    step = _step_seconds(settings, size, engine, members)
    return _RUN / product_rate() + settings.train.steps * (step + validation / settings.eval.every)


def scoring_seconds(settings: Settings, size: Size, engine: str) -> float:
    lengths = [settings.data.length, *(x.length or settings.data.length for x in settings.eval.sets.values())]
    return sum(_seconds(size.scoring(settings, settings.eval.test_words, x), size, engine) for x in lengths)
