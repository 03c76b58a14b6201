"""GAP's notation for transformations and permutations. The file is parsed, never run."""

import re
from dataclasses import dataclass, replace

from automata.automaton import MAX_STATES, MAX_TRANSITIONS, check_size
from automata.errors import InputError, LimitError
from automata.formats.draft.machine import Draft
from automata.formats.draft.names import distinct_names
from automata.formats.syntax.messages import at_line, shown

_TOKEN = re.compile(r'\n|#.*|"[^"\n]*"|\w+|:=|\.\.|\S')
_START = re.compile(r"^# start: *([0-9]{1,9}) *$", re.MULTILINE)
_COLLECTIONS = {"Semigroup", "Monoid", "Group", "SemigroupByGenerators", "MonoidByGenerators"}
_QUERIES = re.compile(r"LoadPackage|Print|Display|View|Size|StructureDescription|(Is|Nr|Greens|Holonomy)\w+")


@dataclass(frozen=True)
class _Map:
    """The points that it names, counted from 1. Every other point stays."""

    images: dict[int, int]
    name: str = ""


class _Parser:
    def __init__(self, text: str) -> None:
        self.tokens = (match[0] for match in _TOKEN.finditer(text.replace("\\\n", "")))
        self.line, self.token, self.spent = 1, "", 0
        self.variables: dict[str, _Map | list[_Map]] = {}
        self.take()

    def take(self) -> str:
        taken, self.token = self.token, next(self.tokens, "")
        while self.token == "\n" or self.token.startswith("#"):
            self.line += self.token == "\n"
            self.token = next(self.tokens, "")
        return taken

    def skip(self, token: str) -> bool:
        return self.token == token and bool(self.take())

    def fail(self, wanted: str) -> InputError:
        found = f"found {shown(self.token)}" if self.token else "the file ends"
        return at_line(
            self.line, f"expected {wanted}, but {found}; GAP code is not run, so write the maps out"
        )

    def expect(self, token: str) -> None:
        if not self.skip(token):
            raise self.fail(repr(token))

    def spend(self, count: int) -> None:
        self.spent += count
        if self.spent > MAX_TRANSITIONS // 10:
            raise LimitError(
                f"its ranges and variables expand past {MAX_TRANSITIONS // 10:,} entries, the limit"
            )

    def point(self) -> int:
        if not self.token.isdecimal() or len(self.token) > 9 or not 1 <= int(self.token) <= MAX_STATES:
            raise self.fail(f"a point from 1 to {MAX_STATES:,} (GAP counts from 1)")
        return int(self.take())

    def points(self, close: str) -> list[int]:
        points: list[int] = []
        while not self.skip(close):
            if points:
                self.expect(",")
            points.append(self.point())
            if len(points) == 1 and self.skip(".."):
                points = list(range(points[0], self.point() + 1))
                self.spend(len(points))
        return points

    def mapping(self, sources: list[int], images: list[int]) -> _Map:
        if len(set(sources)) != len(sources) or len(sources) != len(images):
            raise at_line(self.line, "a map must give each of its points once, with one image")
        return _Map(dict(zip(sources, images, strict=True)))

    def transformation(self) -> _Map:
        self.expect("(")
        self.expect("[")
        sources = self.points("]")
        if self.skip(","):
            self.expect("[")
            images = self.points("]")
        else:
            sources, images = list(range(1, len(sources) + 1)), sources
            if max(images, default=0) > len(images):
                raise at_line(
                    self.line, f"a list of {len(images)} images cannot hold the point {max(images)}"
                )
        self.expect(")")
        return self.mapping(sources, images)

    def permutation(self) -> _Map:
        cycles = []
        while self.skip("("):
            cycles.append(self.points(")"))
        return self.mapping([x for c in cycles for x in c], [x for c in cycles for x in c[1:] + c[:1]])

    def several(self, close: str) -> list[_Map]:
        maps: list[_Map] = []
        while not self.skip(close):
            value = self.expression()
            maps += value if isinstance(value, list) else [value]
            if not self.skip(",") and self.token != close:
                raise self.fail(f"',' or {close!r}")
        return maps

    def expression(self, word: str = "") -> _Map | list[_Map]:
        if not word and self.token == "(":
            return self.permutation()
        word = word or self.take()
        if word == "[":
            return self.several("]")
        if word in _COLLECTIONS and self.skip("("):
            return self.several(")")
        if word in ("Transformation", "TransformationNC", "TransformationList", "TransformationListList"):
            return self.transformation()
        if word == "IdentityTransformation":
            return _Map({})
        if word not in self.variables:
            self.token = word
            raise self.fail("Transformation([...]), IdentityTransformation, a permutation or a list of them")
        value = self.variables[word]
        self.spend(len(value) if isinstance(value, list) else 1)
        return value

    def statements(self) -> list[_Map | list[_Map]]:
        values = []
        while self.token:
            if self.skip(";") or self.skip(",") or self.skip("return"):
                continue
            word = self.take() if self.token.isidentifier() else ""
            if word == "gap" and self.skip(">"):
                continue
            if word and self.skip(":="):
                value = self.expression()
                self.variables[word] = value if isinstance(value, list) else replace(value, name=word)
                values.append(self.variables[word])
            elif _QUERIES.fullmatch(word):
                while self.take() not in (";", ""):
                    pass
            else:
                values.append(self.expression(word))
        return values


def read(text: str) -> Draft:
    """The generators are those of the last list or semigroup or, if there is none, every map in the file."""
    values = _Parser(text).statements()
    lists = [value for value in values if isinstance(value, list)]
    singles = [value for value in values if isinstance(value, _Map)]
    maps = lists[-1] if lists else singles
    degree = max((max(*pair) for x in maps for pair in x.images.items()), default=1)
    check_size(degree, len(maps))
    if degree * len(maps) > MAX_TRANSITIONS // 10 + len(text):
        raise LimitError(f"its fixed points expand past {MAX_TRANSITIONS // 10:,} transitions, the limit")
    draft = Draft(states=[str(point) for point in range(1, degree + 1)], starts=_START.findall(text)[:1])
    draft.symbols = distinct_names(x.name or str(index) for index, x in enumerate(maps, 1))
    for symbol, x in zip(draft.symbols, maps, strict=True):
        for point, state in enumerate(draft.states, 1):
            draft.add(state, symbol, draft.states[x.images.get(point, point) - 1])
    used = {id(x.images) for x in maps}
    if any(id(x.images) not in used for group in [singles, *lists] for x in group):
        draft.notes.append("only the maps of its last list were read")
    return draft
