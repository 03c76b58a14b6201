"""A model on disk: `model.json` and `model.safetensors`."""

from pathlib import Path

import safetensors.torch
from safetensors import SafetensorError
from torch import nn

from automata.errors import InputError
from automata.files import write_bytes
from shortcuts.models.architecture import Architecture, ModelFile, read_architecture
from shortcuts.models.building import Builder, build_model


def save_model(model: nn.Module, folder: str | Path) -> None:
    shape = model.architecture
    assert isinstance(shape, Architecture)
    # The copies part tied weights, which safetensors refuses.
    weights = {name: value.detach().cpu().contiguous().clone() for name, value in model.state_dict().items()}
    write_bytes(Path(folder) / "model.safetensors", safetensors.torch.save(weights))
    ModelFile(architecture=shape).write(Path(folder) / "model.json")


def load_model(folder: str | Path, *, module: str | Builder | None = None) -> nn.Module:
    """A trained or compiled model, on the CPU and in eval mode: (B, T) symbols -> (B, T, labels) logits.

    Loading runs no code from the folder. For a custom model, pass its builder as `module`.
    """
    model = build_model(read_architecture(folder), module=module)
    path = Path(folder) / "model.safetensors"
    try:
        model.load_state_dict(safetensors.torch.load_file(path))
    except (SafetensorError, RuntimeError) as error:
        raise InputError(f"{path} is damaged or does not fit model.json: {error}") from error
    return model.eval()
