"""The backbone under the name that the compiler and the first release give it, and that release's parts."""

from shortcuts.models.backbone import Backbone, Trace
from shortcuts.models.first_release import Attention, Block
from shortcuts.models.layers import MLP

Transformer = Backbone

__all__ = ["MLP", "Attention", "Block", "Trace", "Transformer"]
