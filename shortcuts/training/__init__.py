"""Training with Lightning, scoring, and the W&B mirror."""

from automata.moved import forward, retire

forward(__name__, {"distributed": "running.distributed", "fitting": "running.fitting"})
retire(
    __name__,
    {
        "batches": "shortcuts.WordDataModule",
        "learner": "shortcuts.StateTracker",
        "member": "shortcuts.train",
        "monitor": "shortcuts.train, or a StateTracker under your own Trainer",
    },
)
