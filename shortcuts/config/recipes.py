"""Named bundles of ordinary settings, by dotted key. A released recipe never changes: its successor gets a new name."""

from typing import Any

RECIPES: dict[str, dict[str, Any]] = {
    "default": {},
    "reach": {"model.start_token": True, "model.activation": "swiglu"},
}
