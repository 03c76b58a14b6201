"""Engines compute the step of one or more `StateTracker`s faster than each would alone."""
