"""Named bundles of ordinary settings, by dotted key. A released recipe never changes: its successor gets a new name."""

from typing import Any

RECIPES: dict[str, dict[str, Any]] = {
    "default": {},
    "reach": {
        "data.curriculum": 4,
        "data.pace": "frontier",
        "data.mastery": 0.8,
        "model.width": 32,
        "model.mlp_width": 64,
        "model.activation": "swiglu",
        "model.start_token": True,
        "model.position_scale": 0.3,
        "model.rotary": True,
        "model.counting_heads": 2,
        "train.steps": 4000,
        "train.batch_symbols": 512,
        "train.lr": 0.03,
        "train.lr_length": 8,
        "train.weight_decay": 0.15,
        "eval.validation_words": 128,
    },
}
