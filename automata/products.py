"""Direct products: several automata run side by side."""

import itertools
import math
from collections.abc import Sequence

import numpy as np

from automata.automaton import Automaton, Indices, Label, check_size
from automata.errors import InputError


def tuple_names(factors: Sequence[Sequence[str]]) -> tuple[str, ...]:
    """A name for each choice of one name per factor, the last factor varying fastest."""
    names = tuple(f"({','.join(parts)})" for parts in itertools.product(*factors))
    if len(set(names)) < len(names):  # commas inside the factors' names made two tuples look alike
        return tuple(map(repr, itertools.product(*factors)))
    return names


def side_by_side(tables: Sequence[Indices]) -> Indices:
    """The table on tuples of states, given one table per factor over the same columns."""
    joint = tables[0]
    for table in tables[1:]:
        joint = (joint[:, None] * len(table) + table).reshape(-1, table.shape[1])
    return joint


def digits(numbers: Indices, bases: Sequence[int]) -> list[Indices]:
    """Each factor's part of the numbers of some tuples."""
    return [numbers // math.prod(bases[i + 1 :]) % base for i, base in enumerate(bases)]


def _shared_columns(automata: Sequence[Automaton]) -> list[Indices]:
    first, columns = automata[0], []
    for other in automata:
        if odd := set(first.symbols) ^ set(other.symbols):
            raise InputError(
                f"a shared alphabet needs the same symbols in every factor, but {min(odd)!r} is in only one "
                f"of {first.name} and {other.name}; rename the symbols, or leave out shared_alphabet"
            )
        column = {symbol: index for index, symbol in enumerate(other.symbols)}
        columns.append(np.array([column[symbol] for symbol in first.symbols]))
    return columns


def direct_product(*automata: Automaton, shared_alphabet: bool = False) -> Automaton:
    """The automaton whose state is a tuple with one state of each factor.

    A symbol is a tuple too, one symbol for each factor. With `shared_alphabet`, every factor reads the
    same symbol, matched by name. Tuples are numbered with the last factor varying fastest. The labels
    `factor1`, `factor2`, ... are the factors' states; `accept` holds where every factor accepts.

    >>> parity = Automaton.from_maps([[0, 1], [1, 0]])
    >>> direct_product(parity, parity).run([1, 2, 3]).tolist()
    [1, 3, 0]
    """
    if not automata:
        raise InputError("a direct product needs at least one automaton")
    name = "_x_".join(a.name for a in automata)
    sizes, alphabets = [len(a.states) for a in automata], [len(a.symbols) for a in automata]
    check_size(math.prod(sizes), alphabets[0] if shared_alphabet else math.prod(alphabets), what=name)
    if shared_alphabet:
        symbols, columns = automata[0].symbols, _shared_columns(automata)
    else:
        symbols = tuple_names([a.symbols for a in automata])
        columns = digits(np.arange(len(symbols)), alphabets)

    parts = list(zip(automata, digits(np.arange(math.prod(sizes)), sizes), strict=True))
    labels = {f"factor{i}": Label(part, a.states) for i, (a, part) in enumerate(parts, 1)}
    if all("accept" in a.labels and a.labels["accept"].values.ndim == 1 for a in automata):
        labels["accept"] = Label.flags(np.all([a.labels["accept"].values[part] for a, part in parts], axis=0))
    return Automaton(
        side_by_side([a.table[:, chosen] for a, chosen in zip(automata, columns, strict=True)]),
        start=sum(a.start * math.prod(sizes[i + 1 :]) for i, a in enumerate(automata)),
        states=tuple_names([a.states for a in automata]),
        symbols=symbols,
        labels=labels,
        name=name,
        notes=tuple(dict.fromkeys(note for a in automata for note in a.notes)),
    )
