"""An automaton as a GAP script."""

from automata.automaton import Automaton

LABELS = ()


def write(automaton: Automaton) -> str:
    """A list `generators`, with one map per symbol. Point i is state i - 1; names are not kept."""
    maps = ",\n".join(f"  Transformation({images})" for images in (automaton.table.T + 1).tolist())
    return f"# start: {automaton.start + 1}\ngenerators := [\n{maps}\n];\n"
