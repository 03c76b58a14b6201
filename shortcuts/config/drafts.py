"""One run as its sweep file gives it: its name, its own settings, and those that its recipe adds."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, Self

from automata.errors import InputError, unknown_name
from shortcuts.config.axes import Flat, flatten, nest
from shortcuts.config.recipes import RECIPES

MAX_NAME = 100  # characters


def _name(value: Any) -> str:
    if value is None or value in ("~", "null"):
        return ""
    if not isinstance(value, str | int | float):
        raise InputError(f"name is {str(value)[:80]!r}, but it should be text; put it in quotes")
    name = " ".join(str(value).split())
    if len(name) > MAX_NAME or not name.isprintable():
        raise InputError(f"name is {name[:80]!r}, but it should be at most {MAX_NAME} printable characters")
    return name


def _recipe(value: Any) -> str:
    """Empty for `default`."""
    if isinstance(value, list | tuple):
        raise InputError(
            f"recipe is {str(value)[:80]}, but a run has one; to try several, list them under grid"
        )
    name = str(value).lower()
    if name in ("", "~", "null", "none", "default"):
        return ""
    if name not in RECIPES:
        raise unknown_name("recipe", str(value)[:80], list(RECIPES))
    return name


@dataclass(frozen=True)
class Draft:
    name: str
    recipe: str
    given: Flat
    suggested: Flat  # those of the recipe's settings that are not given
    fixed: Flat  # what the file gives outside `tune`, with the name and the recipe

    @classmethod
    def of(cls, fixed: Flat, tuned: Flat) -> Self:
        given = fixed | tuned
        name, recipe = _name(given.pop("name", None)), _recipe(given.pop("recipe", None))
        bundle = flatten("", RECIPES[recipe]) if recipe else {}
        return cls(name, recipe, given, {key: bundle[key] for key in bundle if key not in given}, fixed)

    def values(self) -> dict[str, Any]:
        """The tree of settings, not yet validated."""
        return nest(self.suggested | self.given)

    def combination(self, *, apart_from: Collection[str]) -> tuple[tuple[str, str], ...]:
        """Equal for the drafts that differ only in these keys, and in what `tune` chooses."""
        return tuple(sorted((key, str(value)) for key, value in self.fixed.items() if key not in apart_from))
