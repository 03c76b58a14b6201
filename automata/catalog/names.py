"""From a name with options, such as `dyck:depth=4,kinds=2` or `A4_x_Z5`, to an automaton."""

import inspect
import math
import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from automata.automaton import Automaton, check_size
from automata.catalog import groups
from automata.catalog.families import FAMILIES
from automata.errors import InputError, LimitError, unknown_name
from automata.products import direct_product

_MAX_DIGITS = 40
_MAX_FACTORS = 24

_ALIASES = {"add": "adder", "reversal": "reverse", "q8": "quaternion"}
_OPTION_ALIASES = {"n_actions": "symbols", "n_addends": "addends"}  # as `synthseq/automata` spells them
_NUMBERED = {
    "z": "cyclic",
    "c": "cyclic",
    "d": "dihedral",
    "s": "symmetric",
    "a": "alternating",
    "t": "transformations",
    "grid": "gridworld",
    "gridworld": "gridworld",
    "tomita": "tomita",
    "cerny": "cerny",
}
_GROUPS: dict[str, Callable[..., groups.Group]] = {
    "parity": lambda: groups.Cyclic(2),
    "cyclic": groups.Cyclic,
    "dihedral": groups.Dihedral,
    "quaternion": groups.Quaternion,
    "symmetric": groups.Symmetric,
    "alternating": groups.Alternating,
}
_EXAMPLES = ("Z5", "D8", "Q8", "S5", "A5", "T5", "A4_x_Z5")


def _factors(spec: str) -> list[str]:
    return [part.strip(" \t_") for part in re.split(r"(?i)[_\s][x×][_\s]", spec.partition(":")[0].strip())]


def _recognise(name: str) -> tuple[str, str, str] | None:
    """The family, and for a name such as `S5` its letters and its digits."""
    plain = re.sub(r"[\s_-]", "", name).lower()
    if family := ({key.replace("_", "").lower(): key for key in FAMILIES} | _ALIASES).get(plain):
        return family, "", ""
    numbered = re.fullmatch(r"([a-z]+)[\s_]*([0-9]+)", name.lower())
    if numbered and numbered[1] in _NUMBERED:
        return _NUMBERED[numbered[1]], numbered[1], numbered[2]
    return None


def _whole_number(option: str, text: str) -> int:
    if not re.fullmatch(r"[+-]?[0-9]+", text):
        raise InputError(f"{option} is {text!r}; it must be a whole number")
    if len(text) > _MAX_DIGITS:
        raise LimitError(
            f"{option} has more than {_MAX_DIGITS} digits, which is the limit; use a smaller one"
        )
    return int(text)


def _family(name: str) -> tuple[str, dict[str, Any]]:
    """The family, and the option that the name itself sets."""
    recognised = _recognise(name)
    if recognised is None:
        raise unknown_name("automaton", name, [*FAMILIES, *_EXAMPLES])
    family, letters, digits = recognised
    if not digits:
        return family, {}
    n = _whole_number("n", digits)
    if letters == "d" and (n % 2 or not n):
        raise InputError(
            f"a dihedral group is named by its order, which is even and positive; "
            f"the symmetries of a ring of n cells are dihedral:n={n or 4}"
        )
    return family, {"n": n // 2 if letters == "d" else n}


def _options(text: str, function: Callable[..., Any], named: dict[str, Any]) -> dict[str, Any]:
    accepted = inspect.signature(function).parameters
    options = dict(named)
    for item in filter(None, re.sub(r"\s*([=+])\s*", r"\1", text).lower().replace(",", " ").split()):
        key, equals, value = item.partition("=")
        if not equals:
            takes = f"write option=value, with one of: {', '.join(accepted)}" if accepted else "it takes none"
            raise InputError(f"{item!r} is not an option; {takes}")
        key = key if key in accepted else _OPTION_ALIASES.get(key, key)
        if key not in accepted:
            raise unknown_name("option", key, accepted)
        if key in options:
            raise InputError(f"{key} is given twice{', once by the name' * (key in named)}; give it once")
        is_text = accepted[key].annotation in (str, str | None, "str", "str | None")
        options[key] = value if is_text else _whole_number(key, value)
    return options


def _group(family: str, named: dict[str, Any]) -> groups.Group:
    options = FAMILIES[family].options | named
    return _GROUPS[family](options["n"]) if "n" in options else _GROUPS[family]()


def _product(factors: list[tuple[str, dict[str, Any]]], options: str) -> Automaton:
    if len(factors) > _MAX_FACTORS:
        raise LimitError(f"a product has at most {_MAX_FACTORS} factors; use fewer")
    if all(family in _GROUPS for family, _ in factors):
        group = groups.Product([_group(*factor) for factor in factors])

        def over(*, alphabet: str = "generators") -> Automaton:
            return group.automaton(alphabet)

        return over(**_options(options, over, {}))
    if options.strip():
        raise InputError("only a product of groups takes an option; for others call automata.direct_product")
    built: list[Automaton] = []
    for family, named in factors:
        built.append(FAMILIES[family].build(**named))
        check_size(math.prod(len(a.states) for a in built), 1, what="the product")
    return direct_product(*built)


def is_name(spec: str) -> bool:
    """Whether the text before any `:` is spelt like a catalogue name. Its options may still be wrong."""
    return all(map(_recognise, _factors(spec)))


def build(spec: str) -> Automaton:
    """The automaton of that name. Letter case and spaces do not matter.

    >>> build("dyck:depth=2,kinds=1").states
    ('empty', '(^1', '(^2', 'sink')
    """
    spec = spec.strip()
    names, options = _factors(spec), spec.partition(":")[2]
    try:
        factors = [_family(name) for name in names]
        if len(factors) > 1:
            return replace(_product(factors, options), name=spec)
        family, named = factors[0]
        function = FAMILIES[family].build
        return replace(function(**_options(options, function, named)), name=spec)
    except InputError as error:
        if len(names) == 1 and not is_name(spec):
            raise
        kind = LimitError if isinstance(error, LimitError) else InputError
        raise kind(f"{spec[:100]}: {error}") from None
