"""The registry of mixers: all that the rest of the toolkit knows about a kind of model. It imports no torch."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any

from automata.errors import InputError, unknown_name
from shortcuts.models.architecture import Architecture
from shortcuts.usercode import load_object

ALWAYS_READ = frozenset({"kind", "module", "init", "depth", "width", "dropout"})
BLOCK = frozenset({"norm", "mlp_width", "activation"})
ATTENTION = frozenset(
    {
        "heads",
        "counting_heads",
        "mask",
        "positions",
        "position_scale",
        "start_token",
        "shared_layers",
        "recency_bias",
        "rotary",
    }
)
EVERYTHING = BLOCK | ATTENTION | {"negative_eigenvalues", "options"}

# What the backbone does about a setting that the mixer does not read.
_SWITCHED_OFF = {
    "norm": "none",
    "mlp_width": 0,
    "mask": "causal",
    "positions": "none",
    "start_token": False,
    "shared_layers": False,
    "recency_bias": False,
    "rotary": False,
    "counting_heads": 0,
}


def _four_squares(shape: Architecture, layer: int) -> int:
    return 4 * shape.width**2


def _no_pairs(shape: Architecture, length: int) -> int:
    return 0


def _never(shape: Architecture) -> bool:
    return False


def _no_complaint(shape: Architecture) -> str | None:
    return None


@dataclass(frozen=True, kw_only=True)
class Mixer:
    """A kind of layer that moves information between positions.

    Parameters
    ----------
    build
        `build(shape, layer)` returns a module from (B, T, width) to (B, T, width). It may be given as
        `package.module:name`, to be imported on first use. A module with `attend(x)`, which returns its
        output and a (B, heads, T, T) pattern, has that pattern traced and probed.
    reads
        The `model` settings that have an effect, besides depth, width and dropout. The backbone adds norms,
        MLPs, positions, a start token and shared layers only if their settings are listed.
    weights
        `weights(shape, layer)`: how many weights a layer's mixer applies to a position, for cost estimates.
    pairwise
        Whether every position is compared with every other, so that time grows with the square of the length.
    held_pairs
        `held_pairs(shape, length)`: the numbers that such comparisons hold in memory while one word is scored.
    causal
        Whether no position sees a later one. A mixer that reads `mask` is causal under a causal mask alone.
    stackable
        Whether it works when each parameter has a leading axis of runs, as `shortcuts.models.layers` do.
    native
        Whether the native engine implements it.
    theory
        The family whose theorems and published results apply, if any.
    complaint
        `complaint(shape)`: why the mixer cannot be built with these settings, or None.
    cannot_count
        `cannot_count(shape)`: whether all positions of a word that repeats one symbol get the same logits.
    residual
        If false, the mixer's output replaces the stream instead of being added to it.
    mlp_gain
        The scale of each MLP's initial output; (2 depth)^-1/2 if None.
    attribute
        The mixer's name within a block, and so within the names of stored weights.
    """

    build: Callable[[Architecture, int], Any] | str | None
    reads: Collection[str] = BLOCK | {"options"}
    weights: Callable[[Architecture, int], int] = _four_squares
    pairwise: bool = False
    held_pairs: Callable[[Architecture, int], int] = _no_pairs
    causal: bool = True
    stackable: bool = False
    native: bool = False
    theory: str | None = None
    complaint: Callable[[Architecture], str | None] = _no_complaint
    cannot_count: Callable[[Architecture], bool] = _never
    residual: bool = True
    mlp_gain: float | None = None
    attribute: str = "mixer"

    @property
    def whole_model(self) -> bool:
        """Whether the user's code builds the whole model, so that there is no backbone."""
        return self.build is None

    def uses(self, setting: str) -> bool:
        return setting in ALWAYS_READ or setting in self.reads

    def effective(self, shape: Architecture) -> Architecture:
        """`shape` with every feature switched off whose setting this mixer does not read."""
        return shape.model_copy(update={key: off for key, off in _SWITCHED_OFF.items() if not self.uses(key)})

    def is_causal(self, shape: Architecture) -> bool:
        return self.causal and self.effective(shape).mask == "causal"

    def takes_offsets(self, shape: Architecture) -> bool:
        return not self.whole_model and self.effective(shape).positions in ("learned", "sinusoidal")


def _attention_weights(shape: Architecture, layer: int) -> int:
    heads, head_width, _ = shape.layer(layer)
    return 4 * shape.width * heads * head_width


def _attention_pairs(shape: Architecture, length: int) -> int:
    """The fused kernel holds no pattern. A bias or an unusual mask needs the scores, the bias and the weights."""
    fused = shape.positions != "alibi" and not shape.recency_bias and shape.mask in ("causal", "none")
    most_heads = max((shape.layer(layer)[0] for layer in range(shape.depth)), default=0)
    return 0 if fused else 3 * most_heads * length**2


def _attention_complaint(shape: Architecture) -> str | None:
    if not isinstance(shape.heads, int) or shape.head_width is not None:
        return None  # a compiled model, whose layers have sizes of their own
    if shape.width % shape.heads:
        return f"model.heads ({shape.heads}) must divide model.width ({shape.width})"
    if shape.counting_heads > shape.heads:
        return f"model.counting_heads ({shape.counting_heads}) must not pass model.heads ({shape.heads})"
    if shape.counting_heads and shape.mask != "causal":
        return f"counting heads need model.mask: causal, not {shape.mask}; set model.counting_heads: 0"
    if shape.turns_queries and shape.width // shape.heads % 2:
        return f"rotary positions need an even model.width / model.heads, not {shape.width} / {shape.heads}"
    return None


def _attention_cannot_count(shape: Architecture) -> bool:
    """Any average of equal rows is that row. Added positions, a start token, lost weight or a sum tell them apart."""
    if shape.positions in ("learned", "sinusoidal") or shape.mask == "zero_after" or shape.counting_heads:
        return False
    orderless = (
        shape.mask == "none" and shape.positions == "none" and not (shape.recency_bias or shape.rotary)
    )
    return orderless or not shape.start_token


MIXERS: dict[str, Mixer] = {
    "transformer": Mixer(
        build="shortcuts.models.mixers.attention:Attention",
        reads=BLOCK | ATTENTION,
        weights=_attention_weights,
        pairwise=True,
        held_pairs=_attention_pairs,
        stackable=True,
        native=True,
        theory="attention",
        complaint=_attention_complaint,
        cannot_count=_attention_cannot_count,
        attribute="attention",
    ),
    "lstm": Mixer(
        build="shortcuts.models.mixers.gated:LSTM",
        reads=(),
        weights=lambda shape, _: 8 * shape.width**2,
        theory="lstm",
        residual=False,
    ),
    "gru": Mixer(
        build="shortcuts.models.mixers.gated:GRU",
        reads=(),
        weights=lambda shape, _: 6 * shape.width**2,
        theory="gru",
        residual=False,
    ),
    "linear": Mixer(
        build="shortcuts.models.mixers.diagonal:Diagonal",
        reads=BLOCK | {"negative_eigenvalues"},
        weights=lambda shape, _: 3 * shape.width**2,
        theory="diagonal",
        mlp_gain=0.5,
    ),
    # Its function is given every setting. Its costs are taken for a transformer's, and causality is tested.
    "custom": Mixer(build=None, reads=EVERYTHING, pairwise=True, causal=False),
}
BUILT_IN = frozenset(MIXERS)
_AS_SHIPPED = dict(MIXERS)


def needs_code(kind: str) -> bool:
    """Whether a model of this kind can only be built with the code that `model.module` names."""
    return kind not in MIXERS or MIXERS[kind].whole_model


def find_mixer(kind: str, module: Any = None) -> Mixer:
    """The entry of a kind. For a kind that is not in `MIXERS`, `module` is the entry or names it."""
    if kind in BUILT_IN and MIXERS.get(kind) is not _AS_SHIPPED[kind]:
        raise InputError(f"MIXERS[{kind!r}] was replaced; restore it, and give your mixer a new name")
    if kind in MIXERS:
        return MIXERS[kind]
    if module is None:
        raise InputError(
            f"model.kind: {unknown_name('kind', kind, MIXERS)} (a mixer of your own also needs model.module)"
        )
    entry = load_object(module, "model.module")
    if not isinstance(entry, Mixer):
        raise InputError(
            f"model.kind is {kind!r}, so model.module should name a shortcuts.Mixer, not a "
            f"{type(entry).__name__}; for a function that builds a whole model, use model.kind: custom"
        )
    return entry
