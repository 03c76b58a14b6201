"""The text of labels, and the inputs and outputs that an edge's label lists."""

import re
from typing import NamedTuple

from automata.formats.dot.grammar import Attributes, Edge, Html
from automata.formats.dot.quoting import EMPTY_NAME, unescape
from automata.formats.syntax.messages import at_line, shown
from automata.formats.syntax.symbol_lists import split_outside_brackets

_BREAK = re.compile(r"<br\b[^<>]*>", re.IGNORECASE)
_SLASHED = re.compile(r" (?:(/\\{1,2})|\\{1,2}/) ")


class Arrow(NamedTuple):
    """One input on an edge. `symbol` and `output` are still escaped."""

    source: str
    symbol: str
    target: str
    output: str | None
    line: int


def plain(label: str) -> str:
    """A label without its markup, and with real line breaks. Entities stay, so they never separate."""
    if isinstance(label, Html):
        rows = re.sub(r"(?i)</tr>", "\n", _BREAK.sub("\n", " ".join(label.split())))
        return re.sub(r"<[^<>]*>", "", rows).replace("\\", "\\\\").strip()
    return re.sub(r"\\(.)", lambda match: "\n" if match[1] in "nlr" else match[0], label).strip()


def text_of(written: str) -> str:
    return "" if written.strip() == EMPTY_NAME else unescape(written.strip())


def label_of(attributes: Attributes) -> str:
    return attributes.get("label") or attributes.get("xlabel", "")


def _pairs(label: str, slash: str) -> list[tuple[str, str | None]]:
    """The (input, output) pairs of an edge's label, still escaped."""
    if isinstance(label, Html) and _BREAK.search(label) and "<td" not in label.lower():
        inputs, _, output = plain(label).partition("\n")
        if "/" not in inputs:
            return [(symbol, output) for symbol in inputs.split("|")]
    arrows: list[tuple[str, str | None]] = []
    for row in filter(str.strip, plain(label).split("\n")):
        parts = split_outside_brackets(row, ",")
        halves = [split_outside_brackets(part, slash) for part in parts]
        if all(len(half) == 1 for half in halves):
            arrows += [(part, None) for part in parts]
        elif all(len(half) > 1 for half in halves):
            arrows += [(half[0], slash.join(half[1:])) for half in halves]
        else:
            inputs, *outputs = split_outside_brackets(row, slash)
            arrows += [(symbol, slash.join(outputs)) for symbol in split_outside_brackets(inputs, ",")]
    return arrows


def _with_connectives(label: str) -> str:
    r"""The slashes of `p /\ q` and `p \/ q` part no input from an output."""
    if isinstance(label, Html):
        return label
    return _SLASHED.sub(lambda match: " ∧ " if match[1] else " ∨ ", label)


def arrows_of(edges: list[Edge]) -> list[Arrow]:
    slash = " / " if all(" / " in label_of(edge.attributes) for edge in edges) else "/"
    parsed: dict[tuple[type, str], list[tuple[str, str | None]]] = {}
    arrows = []
    for source, target, attributes, line in edges:
        label = label_of(attributes)
        if (type(label), label) not in parsed:
            parsed[type(label), label] = _pairs(_with_connectives(label), slash)
        pairs = parsed[type(label), label]
        if not pairs and "invis" not in attributes.get("style", ""):
            raise at_line(
                line,
                f"the edge from {shown(source)} to {shown(target)} has no label; give it its symbol, "
                "or ε for an empty move, or give its tail shape=point if it marks the start",
            )
        for symbol, output in pairs:
            if not symbol.strip():
                raise at_line(line, f"the label {shown(label)} has an empty symbol; a comma is &#44;")
            arrows.append(Arrow(source, symbol, target, output, line))
    return arrows


def is_table(arrows: list[Arrow]) -> bool:
    """Whether each state that is left has each symbol just once."""
    cells = {(arrow.source, arrow.symbol.strip()) for arrow in arrows}
    return (
        len(arrows) == len(cells) == len({state for state, _ in cells}) * len({symbol for _, symbol in cells})
    )
