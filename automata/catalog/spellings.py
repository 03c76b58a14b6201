"""The short names of the literature, such as `S5`, `Q16` or `PSL(2,7)`, as a family and its options."""

import re
from typing import NamedTuple

from automata.catalog.families import FAMILIES
from automata.catalog.fields import Field
from automata.errors import InputError, LimitError, unknown_name

_MAX_DIGITS = 40

_ALIASES = {
    "add": "adder",
    "reversal": "reverse",
    "q8": "quaternion",
    "v4": "klein",
    "k4": "klein",
    "klein4": "klein",
    "kleinfour": "klein",
}
_NUMBERED = {
    "z": "cyclic",
    "c": "cyclic",
    "d": "dihedral",
    "s": "symmetric",
    "a": "alternating",
    "t": "transformations",
    "q": "dicyclic",
    "dic": "dicyclic",
    "sd": "semidihedral",
    "qd": "semidihedral",
    "f": "frobenius",
    "m": "mathieu",
    "heis": "heisenberg",
    "grid": "gridworld",
    "gridworld": "gridworld",
    "tomita": "tomita",
    "cerny": "cerny",
}
_LINEAR = {"gl": "gl", "sl": "sl", "pgl": "pgl", "psl": "psl", "l": "psl", "agl": "frobenius"}
_ONE_NUMBER = re.compile(r"([a-z]+)[\s_]*([0-9]+)")
_TWO_NUMBERS = re.compile(r"([a-z]+)[\s_]*\(?\s*([0-9]+)(?:\s*[,(_]|\s)\s*(?:f_?)?([0-9]+)\s*\)?")
_EXAMPLES = ("Z5", "D8", "Q8", "S5", "A5", "T5", "V4", "Q16", "F20", "PSL(2,7)", "M11", "A4_x_Z5")


class Spelling(NamedTuple):
    """`PSL(2,7)` has the letters "psl" and the numerals "2" and "7". A family's own name has neither."""

    family: str
    letters: str = ""
    numerals: tuple[str, ...] = ()


def factor_names(spec: str) -> list[str]:
    return [part.strip(" \t_") for part in re.split(r"(?i)[_\s][x×][_\s]", spec.partition(":")[0].strip())]


def recognise(name: str) -> Spelling | None:
    plain = re.sub(r"[\s_-]", "", name).lower()
    if family := ({key.replace("_", "").lower(): key for key in FAMILIES} | _ALIASES).get(plain):
        return Spelling(family)
    if (match := _ONE_NUMBER.fullmatch(name.lower())) and match[1] in _NUMBERED:
        names_no_group = match[1] == "q" and (int(match[2][-2:]) % 4 or match[2].lstrip("0") in ("", "4"))
        return None if names_no_group else Spelling(_NUMBERED[match[1]], match[1], (match[2],))
    if (match := _TWO_NUMBERS.fullmatch(name.lower())) and match[1] in _LINEAR:
        return Spelling(_LINEAR[match[1]], match[1], (match[2], match[3]))
    return None


def whole_number(option: str, text: str) -> int:
    if not re.fullmatch(r"[+-]?[0-9]+", text):
        raise InputError(f"{option} is {text!r}; it must be a whole number")
    if len(text) > _MAX_DIGITS:
        raise LimitError(
            f"{option} has more than {_MAX_DIGITS} digits, which is the limit; use a smaller one"
        )
    return int(text)


def _unknown(name: str) -> InputError:
    error = unknown_name("automaton", name, [*FAMILIES, *_EXAMPLES])
    if name.count("(") != name.count(")"):
        return InputError(f"{error} (in a YAML list, a name with a comma needs quotes, or write PSL2_7)")
    if re.fullmatch(r"[qQ][0-9]+", name):
        return InputError(
            f"unknown automaton {name!r}; a quaternion group is named by its order, a multiple of 4 from 8"
        )
    return error


def family_and_options(name: str) -> tuple[str, dict[str, int]]:
    """The family, and the options that the name itself sets.

    >>> family_and_options("D8"), family_and_options("PSL(2,7)")
    (('dihedral', {'n': 4}), ('psl', {'n': 2, 'q': 7}))
    """
    spelling = recognise(name)
    if spelling is None:
        raise _unknown(name)
    options = {key: whole_number(key, text) for key, text in zip("nq", spelling.numerals, strict=False)}
    n = options.get("n", 0)
    if spelling.letters == "d":
        if n % 2 or not n:
            raise InputError(
                f"a dihedral group is named by its order, which is even and positive; "
                f"the symmetries of a ring of n cells are dihedral:n={n or 4}"
            )
        options = {"n": n // 2}
    elif spelling.letters == "q":
        options = {"n": n // 4}
    elif spelling.letters == "agl":
        q = Field(options["q"]).q
        if n != 1 or q == 2:
            raise InputError("of the affine groups, the catalogue has AGL(1,q) for q from 3")
        options = {"n": q * (q - 1)}
    return spelling.family, options


def conventions(spec: str) -> list[str]:
    """A sentence for each group in a name that other authors use for another group."""
    sentences = []
    for name in dict.fromkeys(factor_names(spec)):
        spelling = recognise(name)
        if spelling is None or spelling.letters not in ("d", "dic"):
            continue
        n = whole_number("n", spelling.numerals[0])
        if spelling.letters == "d":
            sentences.append(
                f"{name} is the dihedral group of order {n}; the symmetries of a polygon with {n} sides are D{2 * n}"
            )
        else:
            sentences.append(f"{name} is the dicyclic group of order {4 * n}, also named Q{4 * n}")
    return sentences
