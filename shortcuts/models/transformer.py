"""The backbone under the name that the compiler and the first release give it."""

from shortcuts.models.backbone import Backbone, Trace

Transformer = Backbone

__all__ = ["Trace", "Transformer"]
