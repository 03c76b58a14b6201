"""A file for each built-in mixer. `shortcuts.models.registry` has their entries."""
