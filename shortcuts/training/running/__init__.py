"""What a sweep adds to a `StateTracker`: a run folder, a logger, stopping, resuming and final scoring."""
