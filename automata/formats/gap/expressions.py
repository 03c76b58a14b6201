"""GAP's tokens, and those of its expressions that only write a value out."""

import re
from typing import Any

from automata.automaton import MAX_TRANSITIONS
from automata.errors import InputError, LimitError
from automata.formats.gap.values import (
    FUNCTIONS,
    MAP_MAKERS,
    Compound,
    Map,
    NotWrittenOut,
    checked_points,
    mapping,
)
from automata.formats.syntax.messages import at_line, shown

MAX_EXPANSION = MAX_TRANSITIONS // 10

_TOKEN = re.compile(
    r'''\n|#.*|"""(?s:.*?)(?:"""|\Z)|"(?:\\.|[^"\\\n])*+"?|'(?:\\.|[^'\\\n])'|\w+|:=|\.\.|\S'''
)


def tokens_of(text: str) -> tuple[list[str], list[int]]:
    """The tokens, ending in an empty one, and the line of each."""
    tokens, lines, line = [], [], 1
    for token in _TOKEN.findall(text.replace("\\\n", "")):
        if token != "\n" and token[0] != "#":
            tokens.append(token)
            lines.append(line)
        line += token.count("\n")
    return [*tokens, ""], [*lines, lines[-1] if lines else 1]


class ExpressionParser:
    def __init__(self, text: str) -> None:
        self.tokens, self.lines = tokens_of(text)
        self.position, self.spent = 0, 0
        self.variables: dict[str, Any] = {}  # an error stands for a value that is not known

    @property
    def token(self) -> str:
        return self.tokens[self.position]

    @property
    def line(self) -> int:
        return self.lines[self.position]

    def take(self) -> str:
        token = self.tokens[self.position]
        self.position += bool(token)
        return token

    def skip(self, token: str) -> bool:
        found = self.tokens[self.position] == token
        self.position += found
        return found

    def fail(self, wanted: str) -> NotWrittenOut:
        found = f"found {shown(self.token)}" if self.token else "the file ends"
        problem = f"expected {wanted}, but {found}; GAP code is not run, so write the maps out"
        return NotWrittenOut(at_line(self.line, problem))

    def expect(self, token: str) -> None:
        if not self.skip(token):
            raise self.fail(repr(token))

    def spend(self, count: int) -> None:
        self.spent += count
        if self.spent > MAX_EXPANSION:
            raise LimitError(f"its ranges and variables expand past {MAX_EXPANSION:,} entries, the limit")

    def items(self, close: str) -> list[Any]:
        """Values between commas, up to `close`. A hole is None."""
        items: list[Any] = []
        while not self.skip(close):
            if close == "]" and self.skip(","):
                items.append(None)
                continue
            items.append(self.expression())
            if close == "]" and self.token == "..":
                items = self.range(items)
            if not self.skip(",") and self.token != close:
                raise self.fail(f"',' or {close!r}")
        return items

    def range(self, first: list[Any]) -> list[Any]:
        """The rest of `[1 .. 5]` or `[5, 4 .. 1]`."""
        self.expect("..")
        match [*first, self.expression()]:
            case [int(start), int(last)]:
                step = 1
            case [int(start), int(second), int(last)] if second != start:
                step = second - start
            case _:
                raise self.fail("a range of whole numbers before this")
        numbers = range(start, last + (1 if step > 0 else -1), step)
        self.spend(len(numbers))
        return list(numbers)

    def permutation(self) -> Map:
        line, sources, images = self.line, [], []
        while self.skip("("):
            cycle = checked_points(self.items(")"), line)
            sources += cycle
            images += cycle[1:] + cycle[:1]
        return mapping(sources, images, line)

    def call(self, name: str, arguments: list[Any], line: int) -> Any:
        value = FUNCTIONS[name]([x for x in arguments if x is not None], line)
        if name == "ConstantTransformation":
            self.spend(len(value.images))
        return value

    def mapped_list(self, line: int) -> Compound:
        """The rest of `List(lists, Transformation)`."""
        source = self.expression()
        self.expect(",")
        if self.token not in MAP_MAKERS or not isinstance(source, Compound):
            raise self.fail("Transformation or PermList, after a list")
        name = self.take()
        self.expect(")")
        return Compound("list", [self.call(name, [item], line) for item in source.items], line)

    def options(self) -> None:
        """Pass over the rest of `rec(...)`, which holds a semigroup's options."""
        depth = 1
        while depth and self.token:
            depth += {"(": 1, ")": -1}.get(self.take(), 0)

    def variable(self) -> Any:
        value = self.variables[self.take()]
        problem = value.spoilt if isinstance(value, Compound) else value
        if isinstance(problem, InputError):
            raise NotWrittenOut(str(problem))
        self.spend(value.size if isinstance(value, Compound) else 1)
        return value

    def expression(self) -> Any:
        token, line = self.token, self.line
        if token.isdecimal() and len(token) < 19:
            return int(self.take())
        if token == "(":
            return self.permutation()
        if self.skip("["):
            return Compound("list", self.items("]"), line)
        if len(token) > 1 and token[0] == token[-1] and token[0] in "\"'":
            return self.take()[1:-1]
        if self.skip("IdentityTransformation"):
            if self.line == line and self.tokens[self.position : self.position + 2] == ["(", ")"]:
                self.position += 2
            return Map({})
        if token in (*FUNCTIONS, "List", "rec") and self.tokens[self.position + 1] == "(":
            self.position += 2
            if token == "rec":
                return self.options()
            return self.mapped_list(line) if token == "List" else self.call(token, self.items(")"), line)
        if token in self.variables:
            return self.variable()
        raise self.fail("Transformation([...]), IdentityTransformation, a permutation or a list of them")
