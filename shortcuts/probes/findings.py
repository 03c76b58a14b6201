"""`probe.json`: every number on the probe page. Accuracies lie in [0, 1], and lists go by sublayer."""

from typing import Literal

from pydantic import BaseModel

from shortcuts.records import Stored

TargetKind = Literal["state", "label", "quotient", "group", "reset", "compiled"]
Reading = Literal["scan", "constant-depth", "sequential", "unclear"]


class Performance(BaseModel):
    """The model's own answers on the test words."""

    accuracy: float
    loss: float


class Readability(BaseModel):
    """Linear probes for one target."""

    name: str
    kinds: list[TargetKind]  # targets that split the words alike are probed once, and share a name
    classes: int
    chance: float  # the best constant guess per position, averaged
    accuracy: list[float]
    untrained: list[float]
    shuffled: list[float]
    by_position: list[list[float]]  # sublayers by positions
    verdict: Literal["readable", "partly readable", "not read"]
    sublayer: int | None  # the first where it is readable; if only partly, the one with the largest gain
    untrained_too: bool  # readable in the untrained model by that sublayer
    compiled_at: int | None  # where the compiler put it
    after_removal: float | None = None  # a fresh probe at the last sublayer, with `sublayer` removed


class Head(BaseModel):
    """Each score is the share of the head's attention that agrees with a pattern."""

    layer: int
    head: int
    last_reset: float | None  # None if the words hold no reset
    fixed_offset: float
    offset: int
    uniform: float
    first_row: float
    pattern: Literal["last reset", "fixed offset", "uniform", "first row", "other"]


class Patching(BaseModel):
    """`restored[l][i]`: the share of the change that is undone by restoring `prefixes[i]` rows after layer l.

    Prefixes, reach and span count positions from the changed one, which is 1.
    """

    changed_position: int | None = None
    pairs: int = 0
    span: int = 0  # how far the model follows the change correctly
    lasting: int = 0  # how far the change affects the right answer
    prefixes: list[int] = []
    restored: list[list[float]] = []
    reach: list[int] = []
    reading: Reading = "unclear"
    reason: str


class Findings(Stored):
    run: str
    step: int | None = None  # of kept weights; None for the final ones
    automaton: str
    task: str
    input: str
    length: int
    depth: int
    seed: int
    fit_words: int
    test_words: int
    performance: Performance
    chance: float
    source_loss: float | None  # next-symbol runs: the source's own loss on the test words
    sublayers: list[str]
    probes: list[Readability]
    removal: list[
        Performance | None
    ]  # with each sublayer's output replaced by its mean; None for the embedding
    division: str  # on "attention does the resets, MLPs do the groups"
    heads: list[Head]
    patching: Patching
    notes: list[str]
