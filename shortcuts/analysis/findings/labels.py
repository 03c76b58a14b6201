"""What to call each series: its case's name or its automaton, and whatever else tells it from the others."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from pathlib import PurePath

from shortcuts.analysis.findings.grouping import Group
from shortcuts.analysis.findings.naming import (
    PATHS,
    TUNED,
    Flat,
    flat_values,
    idle_keys,
    shortened,
    spelt,
    varying,
)
from shortcuts.config.recipes import RECIPES
from shortcuts.config.settings import Settings

_LONGEST_NAME, _LONGEST_VALUE = 60, 32


@cache
def _given_by(recipe: str) -> Flat:
    """One from a later release counts as empty, so that its settings are spelt out."""
    return flat_values(Settings(automaton="").changed(RECIPES.get(recipe, {})))


def _numbered(labels: Iterable[str]) -> list[str]:
    taken: dict[str, None] = {}
    for label in labels:
        number, name = 1, label
        while name in taken:
            number += 1
            name = f"{label} #{number}"
        taken[name] = None
    return list(taken)


class _Namesakes:
    """The series whose cases have one name, or none. Each label tells its series from the others here."""

    def __init__(self, groups: Sequence[Group]) -> None:
        by_recipe = defaultdict(list)
        for group in groups:
            by_recipe[group.recipe].append(group.flat)
        self._varying = varying([group.flat for group in groups])
        self._varying_under = {recipe: varying(flats) for recipe, flats in by_recipe.items()}
        self._tables = Counter(name for name, _ in {(x.record.automaton, x.record.digest) for x in groups})
        self._endings = Counter(key.split(".")[1] for key in groups[0].flat)

    def _automaton(self, group: Group) -> Iterator[str]:
        record = group.record
        if not record.name or self._tables.total() > 1:
            digest = f" [{record.digest[:6]}]" if self._tables[record.automaton] > 1 else ""
            yield shortened(record.automaton, _LONGEST_NAME) + digest

    def _telling_keys(self, group: Group) -> Iterator[str]:
        """A recipe's name stands for its values, so only what overrides them or varies under it is named."""
        idle, given = idle_keys(group.record), _given_by(group.recipe)
        for key in self._varying:
            value, overrides = group.flat[key], group.flat[key] != given[key]
            off_unless_asked_for = not overrides and (value is None or value is False)
            varies = key in self._varying_under[group.recipe] and not off_unless_asked_for
            if key not in idle and (overrides or varies):
                yield key

    def _setting(self, group: Group, key: str) -> str:
        value, name = group.flat[key], key.split(".")[1]
        if key == "eval.sets":
            value = "+".join(group.record.settings.eval.sets)
        elif key in PATHS and value != TUNED:
            value = PurePath(value).name
        return f"{name if self._endings[name] == 1 else key}={shortened(spelt(value), _LONGEST_VALUE)}"

    def label(self, group: Group) -> str:
        parts = list(self._automaton(group))
        if group.record.name:
            parts.append(shortened(group.record.name, _LONGEST_NAME))
        if len(self._varying_under) > 1:
            parts.append(f"recipe={shortened(group.recipe, _LONGEST_VALUE)}")
        return ", ".join([*parts, *(self._setting(group, key) for key in self._telling_keys(group))])


def series_labels(groups: Sequence[Group]) -> list[str]:
    """A distinct label for each."""
    by_name = defaultdict(list)
    for group in groups:
        by_name[group.record.name].append(group)
    namesakes = {name: _Namesakes(held) for name, held in by_name.items()}
    return _numbered(namesakes[group.record.name].label(group) for group in groups)
