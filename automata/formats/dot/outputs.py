"""A Moore machine's outputs, in the labels of its nodes."""

import re

from automata.formats.dot.grammar import Attributes
from automata.formats.dot.labels import plain, text_of
from automata.formats.draft.machine import Draft
from automata.formats.syntax.messages import shown
from automata.formats.syntax.symbol_lists import split_outside_brackets

_NUMBERED_NAME = re.compile(r"(?:[qsz]|state)[ _]?\{?[0-9]+\}?", re.IGNORECASE)


def _marked_output(node: str, attributes: Attributes) -> str | None:
    """The output in a label such as `s0|1`, `{ A | 0 }` or `0 / a`."""
    label = plain(attributes.get("label", ""))
    if label == node:
        return None
    if "|" in label:
        fields = label[1:-1] if label.startswith("{") and label.endswith("}") else label
        return text_of(fields.partition("|")[2])
    _, *output = split_outside_brackets(label, "/")
    return text_of("/".join(output)) if output else None


def _caption(node: str, attributes: Attributes) -> str:
    """What a node shows besides its id."""
    label = plain(attributes.get("xlabel") or attributes.get("label", ""))
    first, _, rest = label.partition("\n")
    return text_of(rest if first.strip() in (node, "\\N") else label)


def _is_a_name(node: str, caption: str) -> bool:
    same_number = caption.isdecimal() and caption == "".join(re.findall("[0-9]", node))
    return same_number or caption.casefold() == node.casefold() or bool(_NUMBERED_NAME.fullmatch(caption))


def _bare_outputs(captions: dict[str, str], notes: list[str]) -> dict[str, str]:
    """Labels such as `ON` may be names or outputs. No two states have one name, so a repeat decides it."""
    telling = [caption for node, caption in captions.items() if caption and not _is_a_name(node, caption)]
    distinct = set(captions.values())
    repeats = all(distinct) and 1 < len(distinct) < len(captions)
    if repeats and not all(map(_NUMBERED_NAME.fullmatch, distinct)):
        notes.append("its states' labels repeat, so they were read as outputs; nodes=names leaves them out")
        return captions
    if telling:
        notes.append(
            f"its states' labels, such as {shown(telling[0])}, were not read; "
            "if they are outputs, add the option nodes=outputs"
        )
    return {}


def add_state_outputs(
    draft: Draft, nodes: dict[str, Attributes], names: dict[str, str], *, meaning: str | None
) -> None:
    """`meaning` is what the user says the labels are: "names" or "outputs"."""
    if meaning == "names":
        return
    outputs = {x: output for x, node in nodes.items() if (output := _marked_output(x, node)) is not None}
    if not outputs:
        captions = {x: _caption(x, node) for x, node in nodes.items()}
        given = {x: caption for x, caption in captions.items() if caption}
        outputs = given if meaning == "outputs" else _bare_outputs(captions, draft.notes)
    draft.state_outputs = {names[x]: output for x, output in outputs.items()}
    if 0 < len(outputs) < len(nodes):
        bare = next(names[x] for x in nodes if x not in outputs)
        draft.notes.append(f"some states' labels hold an output, but that of {shown(bare)} is undefined")
