"""Hugging Face's OpenAI GPT, GPT-2 and BERT as a `Network`. No code from a model's repository is run."""

from dataclasses import dataclass
from typing import Any

import torch
from safetensors import SafetensorError
from torch import Tensor, nn

from automata.errors import InputError


@dataclass(frozen=True)
class _Layout:
    """The class to load, and the paths of its parts."""

    loader: str
    positions: str
    blocks: str
    read_out: tuple[str, ...]


_LAYOUTS = {
    "openai-gpt": _Layout(
        "OpenAIGPTLMHeadModel", "transformer.positions_embed", "transformer.h", ("lm_head",)
    ),
    "gpt2": _Layout("GPT2LMHeadModel", "transformer.wpe", "transformer.h", ("transformer.ln_f", "lm_head")),
    "bert": _Layout("BertForMaskedLM", "bert.embeddings.position_embeddings", "bert.encoder.layer", ("cls",)),
}


def _load(name: str) -> tuple[Any, Any, _Layout, list[str]]:
    """The model, its tokenizer, its layout, and the weights that its files lack."""
    try:
        import transformers
    except ModuleNotFoundError:
        raise InputError(
            f"{name} is not a run's folder, and a Hugging Face model needs the hf extra: "
            "in the toolkit's folder, run pip install '.[hf]'"
        ) from None
    verbosity = transformers.logging.get_verbosity()
    transformers.logging.set_verbosity_error()  # it would list the weights of heads that we do not use
    try:
        kind = transformers.PretrainedConfig.get_config_dict(name)[0].get("model_type")
        if kind not in _LAYOUTS:
            raise InputError(f"{name} has model_type {kind!r}; the supported types are {', '.join(_LAYOUTS)}")
        loader = getattr(transformers, _LAYOUTS[kind].loader)
        model, loaded = loader.from_pretrained(name, output_loading_info=True)
        tokenizer = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
    except (OSError, SafetensorError) as error:
        cause = str(error).partition("\n")[0]
        raise InputError(
            f"{name} is not a run's folder, nor a Hugging Face model that loads: {cause}"
        ) from None
    finally:
        transformers.logging.set_verbosity(verbosity)
    return (
        model.double().eval().requires_grad_(False),
        tokenizer,
        _LAYOUTS[kind],
        sorted(loaded["missing_keys"]),
    )


class PretrainedNetwork:
    """In float64: float32's rounding would hide the small failures of a barely trained model."""

    start_rows = 0

    def __init__(self, name: str) -> None:
        self.name = name
        self.model, self.tokenizer, self.layout, self.missing = _load(name)
        if lost := [key for key in self.missing if key.startswith(self.model.base_model_prefix)]:
            raise InputError(f"{name} lacks the weight {lost[0]}; name a complete model")
        self.positions = self.model.get_submodule(self.layout.positions).weight
        self.token_vectors: Tensor = self.model.get_input_embeddings().weight
        self.max_length: int | None = len(self.positions)

    def position_vectors(self, length: int) -> Tensor | None:
        return self.positions[:length]

    def encode(self, text: str) -> list[int]:
        if len(self.tokenizer) <= len(self.tokenizer.all_special_ids):
            raise InputError(f"{self.name} has no tokenizer files; save the tokenizer in the same folder")
        return list(self.tokenizer(text, verbose=False)["input_ids"])

    def token_name(self, index: int) -> str:
        return str(self.tokenizer.decode([index]))

    def layers(self, words: Tensor, order: Tensor | None = None) -> list[Tensor]:
        # Hooks, because the last of GPT-2's `hidden_states` has already been through the final norm.
        states: list[Tensor] = []

        def keep(block: nn.Module, inputs: tuple[Tensor, ...], output: Any) -> None:
            if not states:
                states.append(inputs[0])
            states.append(output if isinstance(output, Tensor) else output[0])

        order = torch.arange(words.shape[1]) if order is None else order
        hooks = [block.register_forward_hook(keep) for block in self.model.get_submodule(self.layout.blocks)]
        try:
            # Without a mask, positions out of order would be taken for several sequences packed together.
            self.model.base_model(
                input_ids=words[:, order],
                position_ids=order.expand_as(words),
                attention_mask=torch.ones_like(words),
            )
        finally:
            for hook in hooks:
                hook.remove()
        return states

    def decode(self, rows: Tensor) -> list[str]:
        if self.missing:
            raise InputError(
                f"{self.name} has no trained read-out to tokens (it lacks {self.missing[0]}); "
                "name a model that was saved with its language-modelling head"
            )
        for path in self.layout.read_out:
            rows = self.model.get_submodule(path)(rows)
        return [self.token_name(index) for index in rows.argmax(-1).tolist()]
