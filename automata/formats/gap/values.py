"""The values that a GAP script can write out, and the functions that build one from others."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from automata.automaton import MAX_STATES
from automata.errors import InputError
from automata.formats.syntax.messages import at_line


class NotWrittenOut(InputError):
    """Only running the script would give this value."""


@dataclass(frozen=True)
class Map:
    """The points that it names, counted from 1. Every other point stays."""

    images: dict[int, int]
    name: str = ""


@dataclass(eq=False)
class Compound:
    """A list, in which None is a hole; the generators of a `Semigroup`; or the arguments of an `Automaton`.

    `size` counts what it holds at every depth. `spoilt` is set once a skipped statement may have changed it.
    """

    kind: str
    items: list[Any]
    line: int
    size: int = field(init=False)
    spoilt: InputError | None = None

    def __post_init__(self) -> None:
        self.size = 1 + sum(item.size if isinstance(item, Compound) else 1 for item in self.items)


def maps_in(value: Any) -> list[Map] | None:
    """A map, or those of nested lists and semigroups. None if anything else is among them."""
    if isinstance(value, Map):
        return [value]
    if not isinstance(value, Compound) or value.kind == "automaton":
        return None
    maps = []
    for item in value.items:
        inner = [] if item is None else maps_in(item)
        if inner is None:
            return None
        maps += inner
    return maps


def _wrong(line: int, wanted: str) -> NotWrittenOut:
    return NotWrittenOut(at_line(line, f"expected {wanted}; GAP code is not run, so write the maps out"))


def checked_points(points: list[Any], line: int) -> list[int]:
    for point in points:
        if not isinstance(point, int):
            raise _wrong(line, "a list of points")
        if not 1 <= point <= MAX_STATES:
            raise at_line(
                line, f"expected a point from 1 to {MAX_STATES:,} (GAP counts from 1), but found {point}"
            )
    return points


def _points(value: Any, line: int) -> list[int]:
    if not isinstance(value, Compound) or value.kind != "list":
        raise _wrong(line, "a list of points")
    return checked_points(value.items, value.line)


def mapping(sources: list[int], images: list[int], line: int) -> Map:
    if len(set(sources)) != len(sources) or len(sources) != len(images):
        raise at_line(line, "a map must give each of its points once, with one image")
    return Map(dict(zip(sources, images, strict=True)))


def _transformation(arguments: list[Any], line: int) -> Map:
    if len(arguments) == 2:
        return mapping(_points(arguments[0], line), _points(arguments[1], line), line)
    if len(arguments) != 1:
        raise _wrong(line, "a list of images, or lists of points and of their images")
    images = _points(arguments[0], line)
    if max(images, default=0) > len(images):
        raise at_line(line, f"a list of {len(images)} images cannot hold the point {max(images)}")
    return Map(dict(enumerate(images, 1)))


def _permutation(arguments: list[Any], line: int) -> Map:
    found = _transformation(arguments, line)
    if set(found.images.values()) != found.images.keys():
        raise at_line(line, "PermList needs each point once")
    return found


def _as_transformation(arguments: list[Any], line: int) -> Map:
    match arguments:
        case [Map() as found]:
            return found
        case [Map() as found, int(degree)] if degree >= max(found.images, default=0):
            return found
    raise _wrong(line, "a permutation, and perhaps a degree that covers it")


def _constant(arguments: list[Any], line: int) -> Map:
    points = checked_points(arguments, line)
    if len(points) != 2 or points[1] > points[0]:
        raise at_line(line, "ConstantTransformation takes a degree, and a point up to that degree")
    return Map(dict.fromkeys(range(1, points[0] + 1), points[1]))


def _semigroup(arguments: list[Any], line: int) -> Compound:
    maps = maps_in(Compound("list", arguments, line))
    if maps is None:
        raise _wrong(line, "transformations or permutations as the generators")
    return Compound("semigroup", maps, line)


MAP_MAKERS: dict[str, Callable[[list[Any], int], Any]] = {
    "Transformation": _transformation,
    "TransformationNC": _transformation,
    "TransformationList": _transformation,
    "TransformationListList": _transformation,
    "PermList": _permutation,
    "AsTransformation": _as_transformation,
    "ConstantTransformation": _constant,
}
_GENERATED = (
    "Semigroup Monoid Group SemigroupByGenerators MonoidByGenerators GroupByGenerators GroupWithGenerators"
)
FUNCTIONS: dict[str, Callable[[list[Any], int], Any]] = MAP_MAKERS | dict.fromkeys(
    _GENERATED.split(), _semigroup
)
FUNCTIONS["Automaton"] = lambda arguments, line: Compound("automaton", arguments, line)
