"""From a program to weights: a place for each register, and heads or MLP units for each operation."""
