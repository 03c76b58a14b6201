"""Training with Lightning, scoring, and the W&B mirror."""

from automata.moved import forward

forward(__name__, {"distributed": "running.distributed", "fitting": "running.fitting"})
