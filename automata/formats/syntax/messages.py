"""The parts of a complaint about a file."""

from automata.errors import InputError


def at_line(line: int, problem: object) -> InputError:
    """The error for a problem on a line, counted from 1; 0 means that there is none."""
    return InputError(f"line {line}: {problem}" if line else str(problem))


def shown(text: object) -> str:
    """A value for a message: quoted, and cut if long."""
    quoted = repr(text)
    return quoted if len(quoted) <= 80 else f"{quoted[:76]}..."
