"""Boolean formulas, as LTLf2DFA, Spot and people write them on edges."""

import re
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from automata.errors import InputError
from automata.formats.syntax.messages import shown

Formula = tuple[str, ...]  # in postfix order; a proposition is its name after a $
Truth = NDArray[np.bool_]

_SPELLINGS = {
    "not": "~ ! ¬ not",
    "and": "& && ∧ and",
    "or": "| || ∨ or",
    "xor": "^ ⊕ xor",
    "implies": "-> => >> →",
    "iff": "<-> <=> ↔",
    "true": "true ⊤ 1",
    "false": "false ⊥",
    "(": "(",
    ")": ")",
}
_MEANINGS = {spelling: meaning for meaning, spellings in _SPELLINGS.items() for spelling in spellings.split()}
_BINDING = {"not": 5, "and": 4, "xor": 3, "or": 2, "implies": 1, "iff": 0, "(": -1}
_OPERATIONS = {
    "and": np.logical_and,
    "or": np.logical_or,
    "xor": np.not_equal,
    "implies": np.less_equal,
    "iff": np.equal,
}
_TOKEN = re.compile(r'"[^"]+"|\w[\w.]*(?:\[[0-9]+\])?|<[-=]>|[-=>]>|&&|\|\||\S')

CONNECTIVES = frozenset(_OPERATIONS)


def _meaning(token: str) -> str | None:
    if token.lower() in _MEANINGS:
        return _MEANINGS[token.lower()]
    return f"${token}" if re.match(r'[^\W\d]|".', token) else None


def parse(text: str) -> Formula:
    """By the shunting-yard method. `not` binds tightest, then `and`, `xor`, `or`, `implies` and `iff`.

    >>> parse("~p & (q | true)")
    ('$p', 'not', '$q', 'true', 'or', 'and')
    """
    refusal = InputError(f"the label {shown(text)} is no formula such as 'p & ~q'")
    output: list[str] = []
    waiting = ["("]
    wants_operand = True
    for meaning in [*map(_meaning, _TOKEN.findall(text)), ")"]:
        if meaning is None or not waiting or wants_operand == (meaning in CONNECTIVES or meaning == ")"):
            raise refusal
        if meaning in ("not", "("):
            waiting.append(meaning)
        elif meaning == ")":
            while (operator := waiting.pop()) != "(":
                output.append(operator)
        elif meaning in CONNECTIVES:
            groups_right = meaning == "implies"
            while _BINDING[waiting[-1]] >= _BINDING[meaning] + groups_right:
                output.append(waiting.pop())
            waiting.append(meaning)
            wants_operand = True
        else:
            output.append(meaning)
            wants_operand = False
    if waiting:
        raise refusal
    return tuple(output)


def propositions(formula: Formula) -> set[str]:
    return {step[1:] for step in formula if step.startswith("$")}


def evaluate(formula: Formula, values: Mapping[str, Truth], count: int) -> Truth:
    """Its truth under each of `count` valuations. `values` holds each proposition's."""
    stack: list[Truth] = []
    for step in formula:
        if step == "not":
            stack.append(~stack.pop())
        elif step in CONNECTIVES:
            right = stack.pop()
            stack.append(_OPERATIONS[step](stack.pop(), right))
        elif step in ("true", "false"):
            stack.append(np.full(count, step == "true"))
        else:
            stack.append(values[step[1:]])
    return stack.pop()
