"""Names for states and symbols that clash with no other."""

from collections.abc import Container, Iterable


def fresh_name(name: str, taken: Container[str]) -> str:
    while name in taken:
        name += "_"
    return name


def distinct_names(names: Iterable[str]) -> list[str]:
    """The names, with a number after each repeat."""
    seen: dict[str, None] = {}
    for index, name in enumerate(names):
        seen[fresh_name(f"{name}#{index}", seen) if name in seen else name] = None
    return list(seen)
