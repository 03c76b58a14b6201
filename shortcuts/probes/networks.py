"""One view of our transformers and of Hugging Face's, for the invariances and the lenses."""

import copy
import re
from pathlib import Path
from typing import Protocol

import torch
from torch import Tensor

from automata.automaton import Automaton
from automata.errors import InputError, LimitError, unknown_name
from shortcuts.models.architecture import read_architecture
from shortcuts.models.positions import sinusoids
from shortcuts.models.storage import load_model
from shortcuts.models.transformer import Transformer
from shortcuts.runs import Run

MAX_TOKENS = 1024


class Network(Protocol):
    """A row is a token's vector plus its position's. Words are (B, T) token indices."""

    name: str
    max_length: int | None
    start_rows: int  # rows that come before the word's own
    token_vectors: Tensor  # (vocabulary, D)

    def position_vectors(self, length: int) -> Tensor | None:
        """(length, D), or None if no vector is added for the position."""

    def encode(self, text: str) -> list[int]: ...

    def token_name(self, index: int) -> str: ...

    def layers(self, words: Tensor, order: Tensor | None = None) -> list[Tensor]:
        """1 + depth of (B, rows, D): the embedding, then each layer's output.

        `order` rearranges the rows after the positions have been added.
        """

    def decode(self, rows: Tensor) -> list[str]:
        """What the model's own read-out makes of each of (T, D) rows."""


def load_transformer(run: Run) -> Transformer:
    """The run's transformer; for a scratchpad, the one inside it."""
    shape = read_architecture(run.folder)
    if shape.kind != "transformer":
        raise InputError(
            f"{run.folder} has model.kind: {shape.kind}, but this reads a transformer's residual stream; "
            "name a transformer's run, or score this one with `shortcuts evaluate`"
        )
    model = load_model(run.folder).requires_grad_(False)
    return next(part for part in model.modules() if isinstance(part, Transformer))


class OwnNetwork:
    """A `Transformer`, copied to float64 so that an exact property shows as exact."""

    def __init__(
        self, model: Transformer, *, automaton: Automaton | None = None, outputs: tuple[str, ...] = ()
    ) -> None:
        self.model = copy.deepcopy(model).double().cpu().eval().requires_grad_(False)
        self.shape = shape = model.architecture
        self.name = f"a transformer for {automaton.name}" if automaton else "a transformer"
        self.outputs = outputs or tuple(map(str, range(shape.labels)))
        self.symbols = automaton.symbols if automaton else tuple(map(str, range(shape.symbols)))
        if shape.scratchpad:
            self.symbols += tuple(f"={label}" for label in self.outputs)
        self.max_length = shape.max_length if shape.positions == "learned" else None
        self.start_rows = int(shape.start_token)
        self.token_vectors: Tensor = self.model.tokens.weight[: shape.vocabulary]

    def position_vectors(self, length: int) -> Tensor | None:
        places = torch.arange(length) + self.start_rows
        if self.shape.positions == "learned":
            return self.model.positions.weight[places]
        return sinusoids(places, self.shape.width).double() if self.shape.positions == "sinusoidal" else None

    def encode(self, text: str) -> list[int]:
        """Symbols by name or else by number, between spaces or commas, or one character each."""
        names = {name: index for index, name in enumerate(self.symbols)}
        numbers = {str(index): index for index in range(len(self.symbols))}
        parts = re.findall(r"[^\s,]+", text)
        characters = list("".join(parts))
        readings = [(text.split(), names), (parts, names), (parts, numbers), (characters, names)]
        if len(parts) == 1 and len(numbers) <= 10:
            readings.append((characters, numbers))
        for pieces, known in readings:
            if all(piece in known for piece in pieces):
                return [known[piece] for piece in pieces]
        raise unknown_name("symbol", next(part for part in parts if part not in names), names)

    def token_name(self, index: int) -> str:
        return self.symbols[index]

    def layers(self, words: Tensor, order: Tensor | None = None) -> list[Tensor]:
        rows = self.model.embed(words)
        return self.model.trace_rows(rows if order is None else rows[:, order]).residual[::2]

    def decode(self, rows: Tensor) -> list[str]:
        return [self.outputs[index] for index in self.model.read_out(rows).argmax(-1).tolist()]


def open_network(model: str | Path | Transformer) -> Network:
    """From a transformer, a run's folder, or a Hugging Face model's folder or name."""
    if isinstance(model, Transformer):
        return OwnNetwork(model)
    folder = Path(model)
    if (folder / "config.json").is_file() or (isinstance(model, str) and _is_hub_name(model)):
        from shortcuts.probes.pretrained import PretrainedNetwork

        return PretrainedNetwork(str(model))
    run = Run(folder)
    transformer = load_transformer(run)
    data, automaton = run.settings.data, run.automaton
    outputs = automaton.symbols if data.objective == "next_symbol" else automaton.label(data.label).names
    return OwnNetwork(transformer, automaton=automaton, outputs=outputs)


def _is_hub_name(text: str) -> bool:
    """`name` or `owner/name`, where no such folder is here: a misspelt run stays a local mistake."""
    return bool(re.fullmatch(r"\w[\w.-]*(/\w[\w.-]*)?", text)) and not Path(text.partition("/")[0]).exists()


def encode(network: Network, text: str) -> Tensor:
    """(1, T) token indices."""
    tokens = network.encode(text) if text.strip() else []
    if not tokens:
        raise InputError("the text is empty; give at least one token")
    check_length(network, len(tokens))
    return torch.tensor([tokens])


def check_length(network: Network, length: int) -> None:
    most = min(network.max_length or MAX_TOKENS, MAX_TOKENS)
    if length > most:
        raise LimitError(
            f"the length is {length:,}, but the limit for {network.name} is {most:,} tokens; use fewer"
        )
