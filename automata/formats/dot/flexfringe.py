"""FlexFringe's DOT, whose labels hold counts beside the names."""

import re

from automata.formats.dot.grammar import Graph
from automata.formats.draft.machine import Draft
from automata.formats.flexfringe import final_counts, label_states
from automata.formats.syntax.messages import at_line, shown

_SIZE = re.compile(r"\s*-?[0-9]+:?\s*#[0-9]+")


def recognises(graph: Graph) -> bool:
    """Whether an arrow from `I` leads to a state labelled with its number and size, as in `0 #9`."""
    roots = [edge.target for edge in graph.edges if edge.source == "I" and not edge.attributes.get("label")]
    return len(roots) == 1 and bool(_SIZE.match(graph.nodes[roots[0]].get("label", "")))


def read(graph: Graph) -> Draft:
    draft = Draft(states=[name for name in graph.declared if name != "I"])
    for edge in graph.edges:
        label = edge.attributes.get("label", "").replace("\\n", " ")
        if edge.source == "I":
            draft.starts.append(edge.target)
        elif not label.strip():
            raise at_line(
                edge.line, f"the edge from {shown(edge.source)} to {shown(edge.target)} has no label"
            )
        else:
            symbol, *rest = label.split()  # counts follow the symbol
            if ">=" in rest or "<" in rest:
                raise at_line(edge.line, "this transition tests an attribute, which no table can do")
            draft.add(edge.source, symbol, edge.target, line=edge.line)
    label_states(draft, {name: final_counts(graph.nodes[name].get("label", "")) for name in draft.states})
    return draft
