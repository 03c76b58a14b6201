"""Stochastic machines, such as AALpy's Markov chains and decision processes. They have no transition table."""

import re
from collections import Counter
from collections.abc import Hashable, Iterable

from automata.formats.dot.labels import Arrow, is_table
from automata.formats.syntax.messages import at_line, shown

_NUMBER = r"(?:[01]?\.[0-9]++|[01]\.?)(?:e-[0-9]++)?|[1-9](?:\.[0-9]++)?e-[0-9]++"
ENDS_IN_PROBABILITY = re.compile(rf"(?:\A|[:(\[])\s*+({_NUMBER})\s*+[)\]]?\s*+\Z")


def _sum_to_one(shares: Iterable[tuple[Hashable, float]]) -> bool:
    totals: dict[Hashable, float] = {}
    counts: Counter[Hashable] = Counter()
    for key, share in shares:
        totals[key] = totals.get(key, 0) + share
        counts[key] += 1
    return all(abs(total - 1) <= 0.01 * counts[key] for key, total in totals.items())  # AALpy rounds


def without_probabilities(arrows: list[Arrow], notes: list[str]) -> list[Arrow]:
    """Refuse labels such as `go:0.9`, `in/out:0.9` or `0.9`. Where every probability is 1.0, drop it."""
    bare, shares, written = [], [], []
    for arrow in arrows:
        last = arrow.symbol if arrow.output is None else arrow.output
        if not (match := ENDS_IN_PROBABILITY.search(last)):
            return arrows
        rest = last[: match.start()]
        bare.append(arrow._replace(symbol=rest) if arrow.output is None else arrow._replace(output=rest))
        shares.append(float(match[1]))
        written.append(match[1])
    marked = all((arrow.symbol if arrow.output is None else arrow.output).strip() for arrow in bare)
    uncertain = next((arrow for arrow, share in zip(arrows, shares, strict=True) if 0 < share < 1), None)
    if uncertain is None:
        if arrows and marked and set(written) == {"1.0"}:
            notes.append("every transition has the probability 1.0, which was left out of its label")
            return bare
        return arrows
    by_input = _sum_to_one(
        ((arrow.source, arrow.symbol.strip()), x) for arrow, x in zip(bare, shares, strict=True)
    )
    by_state = _sum_to_one((arrow.source, x) for arrow, x in zip(bare, shares, strict=True))
    if by_input or (marked and (by_state or not is_table(arrows))):
        label = uncertain.symbol if uncertain.output is None else f"{uncertain.symbol}/{uncertain.output}"
        raise at_line(
            uncertain.line,
            f"it is a stochastic machine: the label {shown(label)} ends in a probability. Only deterministic "
            "machines have a table; if the numbers are parts of names, add the option labels=symbols",
        )
    return arrows
