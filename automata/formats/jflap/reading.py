"""JFLAP's finite automata, Mealy machines and Moore machines: version 7's `.jff` and version 8's `.jflap`."""

from collections.abc import Iterable, Iterator
from xml.etree.ElementTree import Element

from automata.errors import InputError
from automata.formats.draft.machine import Draft
from automata.formats.draft.names import distinct_names
from automata.formats.jflap.labels import Transition, add_transitions
from automata.formats.jflap.xml_lines import parse
from automata.formats.syntax.messages import at_line, shown

OPTIONS = {"labels": ("symbols", "letters")}

_VERSION_8_KINDS = ("fsa", "mealy_machine", "moore_machine")


def _text(element: Element, path: str) -> str:
    return element.findtext(path, "").strip()


class _States:
    """The names of the states, by their ids."""

    def __init__(self, declared: Iterable[tuple[str, str, Element]], lines: dict[Element, int]) -> None:
        given: dict[str, str] = {}
        for key, name, element in declared:
            if not key or key in given:
                raise at_line(
                    lines[element], f"each <state> needs an id of its own, but this one's is {shown(key)}"
                )
            given[key] = name or f"q{key}"
        self.names = dict(zip(given, distinct_names(given.values()), strict=True))
        self.renamed = self.names != given
        self.lines = lines

    def name(self, key: str, user: Element) -> str:
        if key not in self.names:
            raise at_line(
                self.lines[user], f"this <{user.tag}> has the id {shown(key)}, which no <state> has"
            )
        return self.names[key]

    def draft(self) -> Draft:
        note = "several states share a name, so the later ones were given a number after it"
        return Draft(states=list(self.names.values()), notes=[note] if self.renamed else [])


def _version_7(root: Element, lines: dict[Element, int]) -> tuple[Draft, list[Transition]]:
    kind = _text(root, "type").lower()
    if kind not in ("fa", "mealy", "moore"):
        raise InputError(
            f"its <type> is {shown(kind)}; only JFLAP's finite-state types fa, mealy and moore are read"
        )
    elements = list(root.iter("state"))
    states = _States(((x.get("id", "").strip(), x.get("name", "").strip(), x) for x in elements), lines)
    draft = states.draft()
    named = dict(zip(draft.states, elements, strict=True))
    draft.starts = [name for name, state in named.items() if state.find("initial") is not None]
    accepting = [name for name, state in named.items() if state.find("final") is not None]
    draft.accepting = accepting if accepting or kind == "fa" else None
    if kind == "moore":
        draft.state_outputs = {name: _text(state, "output") for name, state in named.items()}
    transitions = []
    for element in root.iter("transition"):
        source, target = (states.name(_text(element, end), element) for end in ("from", "to"))
        output = _text(element, "transout") if kind == "mealy" else None
        transitions.append(Transition(source, element.findtext("read", ""), target, output, lines[element]))
    return draft, transitions


def _version_8(root: Element, lines: dict[Element, int]) -> tuple[Draft, list[Transition]]:
    """Each part of the definition is a <structure> with a type, and a state is always a name and an id."""
    structures = list(root.iter("structure"))
    machine = next((x for x in structures if x.get("type") in _VERSION_8_KINDS), None)
    if machine is None:
        wrappers = ("editor_panel", "transition_graph")
        other = next((x for x in structures if x.get("type") not in wrappers), root)
        raise at_line(
            lines[other],
            f"its type is {shown(other.get('type'))}; only JFLAP's finite-state types "
            f"{', '.join(_VERSION_8_KINDS)} are read",
        )

    def members(part: str, tag: str) -> Iterator[Element]:
        return machine.iterfind(f"structure[@type='{part}']/{tag}")

    states = _States(((_text(x, "id"), _text(x, "name"), x) for x in members("state_set", "state")), lines)
    draft = states.draft()
    draft.symbols = list(dict.fromkeys(x.text for x in members("input_alph", "symbol") if x.text))
    draft.starts = [states.name(_text(x, "id"), x) for x in members("start_state", "state") if len(x)]
    if machine.get("type") == "fsa":
        draft.accepting = [states.name(_text(x, "id"), x) for x in members("final_states", "state")]
    emitted = {}
    for element in members("output_set", "output_func"):
        state = states.name(_text(element, "state/id"), element)
        if machine.get("type") == "moore_machine":
            draft.state_outputs[state] = _text(element, "output")
        else:
            emitted[state, element.findtext("input", "")] = _text(element, "output")
    transitions = []
    for element in members("transition_set", "*"):
        source, target = (states.name(_text(element, f"{end}/id"), element) for end in ("from", "to"))
        label = element.findtext("input", "")
        output = emitted.get((source, label), "") if emitted else None
        transitions.append(Transition(source, label, target, output, lines[element]))
    return draft, transitions


def read(content: bytes, *, labels: str = "symbols") -> Draft:
    root, lines = parse(content)
    is_version_8 = "type" in root.attrib and root.find("type") is None
    draft, transitions = _version_8(root, lines) if is_version_8 else _version_7(root, lines)
    add_transitions(draft, transitions, by_letter=labels == "letters")
    return draft
