"""Graphviz DOT, as AALpy, LearnLib and people write it: acceptors, Mealy machines and Moore machines."""

import re
from collections import defaultdict

from automata.formats.dot.grammar import Attributes, Edge, Graph, Html, parse
from automata.formats.dot.quoting import EMPTY_NAME, START_MARKER, unescape
from automata.formats.draft.machine import EPSILONS, Draft
from automata.formats.draft.names import distinct_names
from automata.formats.syntax.messages import at_line, shown
from automata.formats.syntax.symbol_lists import split_outside_brackets

_MARKER_NAME = re.compile(
    r"[\W_]*+(start|init|initial|entry|begin|qi|nil|null|fake|dummy)?[\W_\d]*", re.IGNORECASE
)
_BREAK = re.compile(r"<br\b[^<>]*>", re.IGNORECASE)


def _plain(label: str) -> str:
    """A label without its markup, and with real line breaks. Entities stay, so they never separate."""
    if isinstance(label, Html):
        rows = re.sub(r"(?i)</tr>", "\n", _BREAK.sub("\n", " ".join(label.split())))
        return re.sub(r"<[^<>]*>", "", rows).replace("\\", "\\\\").strip()
    return re.sub(r"\\(.)", lambda match: "\n" if match[1] in "nlr" else match[0], label).strip()


def _text(written: str) -> str:
    return "" if written.strip() == EMPTY_NAME else unescape(written.strip())


def _label(attributes: Attributes) -> str:
    return attributes.get("label") or attributes.get("xlabel", "")


def _is_marker(name: str, attributes: Attributes, edges: list[Edge]) -> bool:
    """Whether a node that no edge enters is just the tail of the start arrow."""
    if START_MARKER.fullmatch(name) or "invis" in attributes.get("style", ""):
        return True
    captions = {_plain(_label(edge.attributes)).lower() for edge in edges}
    if attributes.get("shape", "").lower() in ("none", "point", "plain", "plaintext"):
        return captions <= {"", "start", "init", "initial"}
    unnamed = not attributes.get("label", name).strip()
    return captions == {""} and (unnamed or (not name.isdigit() and bool(_MARKER_NAME.fullmatch(name))))


def _markers(graph: Graph) -> set[str]:
    entered = {edge.target for edge in graph.edges}
    leaving = defaultdict(list)
    for edge in graph.edges:
        leaving[edge.source].append(edge)
    return {x for x, node in graph.nodes.items() if x not in entered and _is_marker(x, node, leaving[x])}


def _moves(label: str, slash: str) -> list[tuple[str, str | None]]:
    """The (input, output) pairs of an edge's label, still escaped."""
    if isinstance(label, Html) and _BREAK.search(label) and "<td" not in label.lower():
        inputs, _, output = _plain(label).partition("\n")
        if "/" not in inputs:
            return [(symbol, output) for symbol in inputs.split("|")]
    moves: list[tuple[str, str | None]] = []
    for row in filter(str.strip, _plain(label).split("\n")):
        parts = split_outside_brackets(row, ",")
        halves = [split_outside_brackets(part, slash) for part in parts]
        if all(len(half) == 1 for half in halves):
            moves += [(part, None) for part in parts]
        elif all(len(half) > 1 for half in halves):
            moves += [(half[0], slash.join(half[1:])) for half in halves]
        else:
            inputs, *outputs = split_outside_brackets(row, slash)
            moves += [(symbol, slash.join(outputs)) for symbol in split_outside_brackets(inputs, ",")]
    return moves


def _add_edges(draft: Draft, edges: list[Edge], names: dict[str, str]) -> None:
    slash = " / " if all(" / " in _label(edge.attributes) for edge in edges) else "/"
    parsed: dict[tuple[type, str], list[tuple[str, str | None]]] = {}
    for edge in edges:
        label = _label(edge.attributes)
        if (type(label), label) not in parsed:
            parsed[type(label), label] = _moves(label, slash)
        moves = parsed[type(label), label]
        source, target = names[edge.source], names[edge.target]
        if not moves and "invis" not in edge.attributes.get("style", ""):
            raise at_line(
                edge.line,
                f"the edge from {shown(source)} to {shown(target)} has no label; give it its symbol, "
                "or ε for an empty move, or give its tail shape=point if it marks the start",
            )
        for symbol, output in moves:
            if not symbol.strip():
                raise at_line(edge.line, f"the label {shown(label)} has an empty symbol; a comma is &#44;")
            read = None if symbol.strip() in EPSILONS or symbol.strip() == "&epsilon;" else _text(symbol)
            draft.add(source, read, target, output=None if output is None else _text(output), line=edge.line)
    silent = [i for i, output in enumerate(draft.outputs) if output is None and draft.reads[i] is not None]
    if silent and draft.is_mealy():
        emitting = next(i for i, output in enumerate(draft.outputs) if output is not None)
        raise at_line(
            draft.lines[silent[0]],
            f"the symbol {shown(draft.reads[silent[0]])} has no output, but line {draft.lines[emitting]} has "
            "'input / output'; give every edge an output, or write a slash inside a symbol as &#47;",
        )


def _state_output(name: str, attributes: Attributes) -> str | None:
    """The output in a label such as `s0|1`, `{ A | 0 }` or `0 / a`."""
    label = _plain(attributes.get("label", ""))
    if label == name:
        return None
    if "|" in label:
        fields = label[1:-1] if label.startswith("{") and label.endswith("}") else label
        return _text(fields.partition("|")[2])
    _, *output = split_outside_brackets(label, "/")
    return _text("/".join(output)) if output else None


def _is_accepting(attributes: Attributes) -> bool:
    return attributes.get("shape", "").lower().startswith("double") or attributes.get("peripheries") == "2"


def read(text: str) -> Draft:
    graph = parse(text)
    markers = _markers(graph)
    order = graph.declared if graph.nodes.keys() - markers <= graph.declared.keys() else graph.nodes
    nodes = {x: graph.nodes[x] for x in order if x not in markers}
    names = dict(zip(nodes, distinct_names(map(unescape, nodes)), strict=True))
    draft = Draft(states=list(names.values()))
    draft.starts = [names[edge.target] for edge in graph.edges if edge.source in markers] or [
        names[x] for x, node in nodes.items() if node.get("initial", node.get("root", "")).lower() == "true"
    ]
    _add_edges(draft, [edge for edge in graph.edges if edge.source not in markers], names)
    draft.accepting = [names[x] for x, node in nodes.items() if _is_accepting(node)] or None
    outputs = {names[x]: _state_output(x, node) for x, node in nodes.items()}
    draft.state_outputs = {name: output for name, output in outputs.items() if output is not None}
    if 0 < len(draft.state_outputs) < len(nodes):
        bare = next(name for name, output in outputs.items() if output is None)
        draft.notes.append(f"some states' labels hold an output, but that of {shown(bare)} is undefined")
    return draft
