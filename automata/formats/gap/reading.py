"""The automaton in a GAP script. The script is parsed, never run."""

import re

from automata.automaton import check_size
from automata.errors import InputError, LimitError
from automata.formats.draft.machine import Draft
from automata.formats.draft.names import distinct_names
from automata.formats.gap import automaton_call
from automata.formats.gap.expressions import MAX_EXPANSION
from automata.formats.gap.statements import Script, without_prompts
from automata.formats.gap.values import Compound, Map, maps_in
from automata.formats.syntax.messages import shown

_START = re.compile(r"^# start: *([0-9]{1,9}) *$", re.MULTILINE)


def _subject(script: Script) -> Compound | None:
    """The last list, semigroup or automaton. None if the maps stand alone. Refused if a generator may be missing."""
    places = [index for index, value in enumerate(script.values) if isinstance(value, Compound)]
    if not places:
        for skipped in script.skipped:
            if skipped.builds:
                raise skipped.reason
        if not script.values:
            reasons = (x.reason for x in script.skipped if x.first_word != "LoadPackage")
            raise next(reasons, InputError("it has no transformation, permutation or Automaton(...)"))
        return None
    subject = script.values[places[-1]]
    assert isinstance(subject, Compound)
    if subject.spoilt:
        raise subject.spoilt
    if subject.kind == "list":  # It may be only a part of the semigroup that comes later.
        for skipped in script.skipped:
            if skipped.builds == "several" and skipped.values_before > places[-1]:
                raise skipped.reason
    return subject


def _draft_of_maps(maps: list[Map], text: str) -> Draft:
    degree = max((max(*pair) for x in maps for pair in x.images.items()), default=1)
    check_size(degree, len(maps))
    if degree * len(maps) > MAX_EXPANSION + len(text):
        raise LimitError(f"its fixed points expand past {MAX_EXPANSION:,} transitions, the limit")
    draft = Draft(states=[str(point) for point in range(1, degree + 1)], starts=_START.findall(text)[:1])
    draft.symbols = distinct_names(x.name or str(index) for index, x in enumerate(maps, 1))
    for symbol, x in zip(draft.symbols, maps, strict=True):
        for point, state in enumerate(draft.states, 1):
            draft.add(state, symbol, draft.states[x.images.get(point, point) - 1])
    return draft


def read(text: str) -> Draft:
    script = Script(without_prompts(text))
    if not script.values and "gap>" in text:  # The maps may be among GAP's answers.
        script = Script(text)
    subject = _subject(script)
    if subject and subject.kind == "automaton":
        draft = automaton_call.draft_of(subject)
        unused = any(value is not subject for value in script.values)
    else:
        maps = (maps_in(subject) or []) if subject else [x for x in script.values if isinstance(x, Map)]
        draft = _draft_of_maps(maps, text)
        used = {id(x.images) for x in maps}
        others = map(maps_in, script.values)
        unused = any(other is None or any(id(x.images) not in used for x in other) for other in others)
    if subject and (unused or any(skipped.builds for skipped in script.skipped)):
        draft.notes.append(f"only the maps of its last {subject.kind}, on line {subject.line}, were read")
    if script.skipped:
        listed = ", ".join(f"{shown(x.first_word)} on line {x.line}" for x in script.skipped[:5])
        more = f", and {len(script.skipped) - 5:,} more" if len(script.skipped) > 5 else ""
        draft.notes.append(f"GAP code is not run, so these statements were skipped: {listed}{more}")
    return draft
