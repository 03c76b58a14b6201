"""JFLAP's `.jff` files: finite automata, Mealy machines and Moore machines."""

import re
from codecs import BOM_UTF8
from xml.etree.ElementTree import Element, TreeBuilder

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import DefusedXMLParser, ParseError

from automata.errors import InputError
from automata.formats.draft.machine import Draft
from automata.formats.draft.names import distinct_names
from automata.formats.syntax.messages import at_line, shown
from automata.formats.syntax.symbol_lists import split_outside_brackets

_RANGE = re.compile(r"\[([0-9]-[0-9]|[a-z]-[a-z]|[A-Z]-[A-Z])\]")


def _parse(content: bytes) -> tuple[Element, dict[Element, int]]:
    """The document, and the line on which each element opens."""
    lines: dict[Element, int] = {}
    padding, declared, rest = content.partition(b"<?xml")
    skipped = 0
    if declared and not padding.removeprefix(BOM_UTF8).strip():  # XML allows nothing before its declaration.
        content, skipped = declared + rest, padding.count(b"\n")

    def element(tag: str, attributes: dict[str, str]) -> Element:
        made = Element(tag, attributes)
        lines[made] = parser.parser.CurrentLineNumber + skipped
        return made

    parser = DefusedXMLParser(target=TreeBuilder(element_factory=element))
    try:
        parser.feed(content)
        return parser.close(), lines
    except DefusedXmlException:
        raise InputError("it declares XML entities, which are not expanded; JFLAP writes none") from None
    except ParseError as error:
        raise at_line(error.position[0] + skipped, f"not valid XML: {str(error).partition(':')[0]}") from None
    except LookupError as error:
        raise at_line(1, f"{error}; save it as UTF-8") from None


def _symbols(label: str, line: int) -> list[str | None]:
    if label == " ":
        return [label]
    symbols: list[str | None] = []
    for part in map(str.strip, split_outside_brackets(label, ",")):
        if not part and label.strip():
            raise at_line(line, f"the label {shown(label)} ends in a comma; remove it, or add a symbol")
        if _RANGE.fullmatch(part) and part[1] <= part[3]:
            symbols += map(chr, range(ord(part[1]), ord(part[3]) + 1))
        else:
            symbols.append(None if part in ("", "λ", "ε") else part)
    return symbols


def read(content: bytes) -> Draft:
    root, lines = _parse(content)
    kind = root.findtext("type", "").strip().lower()
    if kind not in ("fa", "mealy", "moore"):
        raise InputError(
            f"its <type> is {shown(kind)}; only JFLAP's finite-state types fa, mealy and moore are read"
        )
    states: dict[str, Element] = {}
    for state in root.iter("state"):
        key = state.get("id", "").strip()
        if not key or states.setdefault(key, state) is not state:
            raise at_line(
                lines[state], f"each <state> needs an id of its own, but this one's is {shown(key)}"
            )
    given = [state.get("name", "").strip() or f"q{key}" for key, state in states.items()]
    names = dict(zip(states, distinct_names(given), strict=True))
    draft = Draft(states=list(names.values()))
    if given != draft.states:
        draft.notes.append("several states share a name, so the later ones were given a number after it")
    draft.starts = [names[key] for key, state in states.items() if state.find("initial") is not None]
    accepting = [names[key] for key, state in states.items() if state.find("final") is not None]
    draft.accepting = accepting if accepting or kind == "fa" else None
    if kind == "moore":
        draft.state_outputs = {
            names[key]: state.findtext("output", "").strip() for key, state in states.items()
        }
    for transition in root.iter("transition"):
        line = lines[transition]
        source, target = (transition.findtext(end, "").strip() for end in ("from", "to"))
        for key in (source, target):
            if key not in names:
                raise at_line(line, f"this transition joins the id {shown(key)}, which no <state> has")
        output = transition.findtext("transout", "").strip() if kind == "mealy" else None
        for symbol in _symbols(transition.findtext("read", ""), line):
            draft.add(names[source], symbol, names[target], output=output, line=line)
    if words := [symbol for symbol in draft.all_symbols() if len(symbol) > 1]:
        draft.notes.append(f"a label such as {shown(words[0])} is read as one symbol, not letter by letter")
    return draft
