"""From an automaton to a program: the scan, and the cascade with its special cases."""
