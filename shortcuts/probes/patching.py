"""Prefix patching, after Li, Guo and Andreas (arXiv 2503.02854).

Change one early symbol. After some layer, put back the clean run's rows from that symbol up to some position,
and see how much of the change in the answers is undone. The shortest prefix that undoes nearly all of it is
the layer's *reach*: how far the symbol's influence has travelled by then.
"""

from collections.abc import Callable
from itertools import islice, pairwise

import numpy as np
import torch
from torch import Tensor

from automata.automaton import Indices
from shortcuts.data.task import Task
from shortcuts.models.backbone import Backbone
from shortcuts.probes.findings import Patching, Reading
from shortcuts.probes.pairs import Pairs, draw_pairs
from shortcuts.probes.stream import chunk_size, final, onward, word_rows

RESTORED = 0.95
LEAST_SPAN = 8
_TOLERATED = 0.25  # of the true change, at a position that the model is said to follow
_NOTICEABLE = 0.1  # of the largest true change at any position
_PAIRS, _LEAST_PAIRS, _ROWS = 256, 16, 3000


def read_reach(reach: list[int], *, whole: bool = True) -> tuple[Reading, str]:
    """Name the algorithm from the reach after the embedding and after each layer.

    `whole` says that the model follows the change for as long as it matters.

    >>> [read_reach(reach)[0] for reach in ([1, 2, 4, 8, 16], [1, 1, 30, 31], [1, 3, 5, 7, 9], [1, 3, 9])]
    ['scan', 'constant-depth', 'sequential', 'unclear']
    """
    done = next(layer for layer, value in enumerate(reach) if value >= 0.9 * reach[-1])
    steps = [(a, b) for a, b in pairwise(reach[: done + 1]) if b > 1]  # from the first layer that spreads it
    if any(b >= max(4 * a, reach[-1] / 2, LEAST_SPAN - 1) for a, b in steps):
        if whole:
            return "constant-depth", "one layer spreads the change over most of the span"
        return (
            "unclear",
            "one layer spreads the change, but only over the part of the word that the model solves",
        )
    # The end of the span cuts the last step short, so it is only bounded from above.
    factors, gains = [b / a for a, b in steps], [b - a for a, b in steps]
    scan = len(steps) >= 3 and min(factors[:-1]) >= 1.5 and max(factors) <= 3
    stride = float(np.mean(gains[:-1])) if len(steps) >= 3 else 0.0
    slack = max(1.0, 0.35 * stride)
    sequential = stride > 0 and min(gains[:-1]) >= max(1, stride - slack) and max(gains) <= stride + slack
    if scan and not sequential:
        return "scan", "the reach about doubles with each layer"
    if sequential and not scan:
        return "sequential", f"the reach grows by about {stride:.0f} with each layer"
    if len(steps) < 3 or scan:
        return "unclear", "too few layers extend the reach to tell doubling from steady growth"
    return "unclear", "the reach neither doubles, nor grows steadily, nor jumps"


def _answers(model: Backbone, task: Task, x: Tensor, index: int = 0) -> Tensor:
    """(B, T) labels, or for a corpus (B, T, symbols) probabilities, from the stream after sublayer `index`."""
    parts = final(model, x, index).split(chunk_size(model, x.shape[1]))
    logits = (model.read_out(word_rows(model, part)) for part in parts)
    return torch.cat([part.softmax(-1) if task.corpus else part.argmax(-1) for part in logits])


def _truth(task: Task, words: Indices) -> Tensor:
    if task.corpus:
        return torch.from_numpy(task.sources[0][1].probabilities[task.automaton.run(words)]).float()
    return torch.from_numpy(task.automaton.outputs(words, label=task.data.label))


def _distance(one: Tensor, two: Tensor) -> Tensor:
    """(B, T): whether labels differ, or the total variation between probabilities."""
    return (one != two).float() if one.ndim == 2 else (one - two).abs().sum(-1) / 2


def _followed(model: Backbone, task: Task, pairs: Pairs) -> tuple[Tensor, int, int]:
    """Which (B, T) answers count, how far the model follows the change, and how far the change matters."""
    truths = [_truth(task, words) for words in (pairs.clean, pairs.changed)]
    answers = [
        _answers(model, task, model.embed(torch.from_numpy(words))) for words in (pairs.clean, pairs.changed)
    ]
    counted = torch.from_numpy(pairs.possible) & (_distance(*truths) > 1e-6)
    if task.ignored is not None:
        counted &= (truths[0] != task.ignored) & (truths[1] != task.ignored)
    if task.data.last_only:
        counted[:, :-1] = False
    effect = (_distance(*truths) * counted).sum(0)
    error = ((_distance(answers[0], truths[0]) + _distance(answers[1], truths[1])) / 2 * counted).sum(0)
    span = lasting = 0
    for place in ((effect > 0) & (effect >= _NOTICEABLE * effect.max())).nonzero().flatten().tolist():
        if span == lasting and error[place] <= _TOLERATED * effect[place]:
            span = place + 1 - pairs.position
        lasting = place + 1 - pairs.position
    return counted, span, lasting


def _prefixes(span: int) -> list[int]:
    if span <= 32:
        return list(range(1, span + 1))
    spread = np.r_[np.arange(1, 13), np.geomspace(12, span, 14), np.linspace(12, span, 8)]
    return np.unique(spread.round().astype(int)).tolist()


def patch_prefixes(
    model: Backbone, task: Task, length: int, rng: np.random.Generator, tick: Callable[[], None]
) -> Patching:
    pairs = draw_pairs(task, length, _PAIRS, rng)
    if pairs is None:
        return Patching(reason="no symbol has a legal alternative that leads to another state")
    counted, span, lasting = _followed(model, task, pairs)
    found = Patching(changed_position=pairs.position + 1, span=span, lasting=lasting, reason="")
    if lasting < LEAST_SPAN:
        found.reason = (
            f"the change affects the right answer for {lasting} positions, and a reading needs {LEAST_SPAN}"
        )
    elif span < LEAST_SPAN:
        found.reason = f"the model follows the change for {span} positions, and a reading needs {LEAST_SPAN}"

    # Where there will be no reading, the map shows whatever the model does with the whole word.
    end = length if span < 2 else pairs.position + span
    found.pairs = min(_PAIRS, max(_LEAST_PAIRS, _ROWS // end))
    chosen = counted[:, :end].sum(1).argsort(descending=True, stable=True)[: found.pairs]
    kept = end if model.causal else length
    counted = counted[chosen, :kept] & (torch.arange(kept) < end)
    clean, changed = (
        model.embed(torch.from_numpy(words)[chosen, :kept]) for words in (pairs.clean, pairs.changed)
    )
    wanted = _answers(model, task, clean)

    def astray(x: Tensor, index: int) -> float:
        return float((_distance(_answers(model, task, x, index), wanted) * counted).sum())

    if (whole_change := astray(changed, 0)) <= 1e-6:
        found.reason = found.reason or "the model's answers do not depend on the changed symbol"
        return found
    found.prefixes = _prefixes(end - pairs.position)
    first = pairs.position + int(model.architecture.start_token)
    streams = islice(zip(onward(model, clean), onward(model, changed), strict=True), 0, None, 2)
    for layer, (good, bad) in enumerate(streams):
        patched = (torch.cat([good[:, : first + t], bad[:, first + t :]], dim=1) for t in found.prefixes)
        shares = [1.0 if x.equal(good) else 1 - astray(x, 2 * layer) / whole_change for x in patched]
        found.restored.append(shares)
        enough = (t for t, share in zip(found.prefixes, shares, strict=True) if share >= RESTORED)
        found.reach.append(next(enough, found.prefixes[-1]))
        tick()
    if not found.reason:
        found.reading, found.reason = read_reach(found.reach, whole=span == lasting)
    return found
