"""Which depth to try next, by doubling and bisection. It knows nothing of runs.

At each length it starts from the shorter length's answer, climbs in steps of 1, 2, 4, ... until a depth solves,
and bisects. That alone can take 8 tries among 16 depths, where bisection takes 5. So from 16 depths on, the
lengths share a third of the grid as their budget, and a try moves towards the middle if the budget needs it to.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

BUDGETED_FROM = 16  # depths
MOST_FAILED = 3  # a length is given up when this many of its depths have no result

Verdicts = Mapping[int, bool | None]  # whether each depth that was tried solves; None if it has no result


@dataclass(frozen=True)
class Bracket:
    """What is known at one length. Places are indices into `depths`, which rise."""

    depths: Sequence[int]
    verdicts: Verdicts

    @property
    def least(self) -> int | None:
        return min((depth for depth, solves in self.verdicts.items() if solves), default=None)

    @property
    def high(self) -> int:
        """The place of the least depth that solves, or one past the last."""
        return len(self.depths) if self.least is None else self.depths.index(self.least)

    @property
    def low(self) -> int:
        """The place of the greatest depth below `high` that does not solve, or -1."""
        return max((x for x in range(self.high) if self.verdicts.get(self.depths[x]) is False), default=-1)

    @property
    def open_places(self) -> list[int]:
        """Those that may still be tried."""
        if sum(solves is None for solves in self.verdicts.values()) >= MOST_FAILED:
            return []
        return [x for x in range(self.low + 1, self.high) if self.depths[x] not in self.verdicts]


def _bisecting(count: int) -> int:
    """The tries in which bisection settles this many depths."""
    return count.bit_length()


def _most_at_one_length(count: int) -> int:
    doublings = (count - 1).bit_length()
    return min(count, max(1, 2 * doublings))


def _spare_tries(count: int, lengths: int) -> int:
    """What is left of the budget once each length has enough to bisect."""
    budget = count * lengths // 3 if count >= BUDGETED_FROM else count * lengths
    return budget - _bisecting(count) * lengths


def _first_place(count: int, tries: int) -> int:
    """The shallowest start from which doubling keeps to the budget. Each spare try halves it."""
    if count < BUDGETED_FROM:
        return 0
    spare = max(0, tries - _bisecting(count))
    return max(1, count // 4 >> spare) - 1


def _wanted_place(bracket: Bracket, start: int, inherited: bool) -> int:
    low, high = bracket.low, bracket.high
    if low < start < high:
        return start
    if bracket.least is None:
        climbed = low - start if inherited else low
        return low + climbed + 1
    if inherited and high == start:
        return high - 1  # most likely it is too shallow, as it was at the shorter length
    return (low + high) // 2


def _affordable(places: list[int], tries: int) -> list[int]:
    """Those of the places after which bisection can finish within the tries, whatever the verdict."""
    either_side = 2 ** (max(tries, _bisecting(len(places))) - 1) - 1
    return places[max(0, len(places) - 1 - either_side) : either_side + 1]


def next_try(depths: Sequence[int], lengths: Mapping[int, Verdicts]) -> tuple[int, int] | None:
    """The length and depth to train next, or None once every length is settled.

    It depends on the verdicts alone, so a search that was killed goes on as it would have.

    >>> next_try(range(1, 9), {16: {1: False, 2: False}, 32: {}})
    (16, 4)
    >>> next_try(range(1, 9), {16: {1: False, 2: False, 4: True, 3: True}, 32: {}})
    (32, 3)
    """
    count = len(depths)
    spare = _spare_tries(count, len(lengths))
    answer: int | None = None  # the place of the shorter length's
    for length in sorted(lengths):
        bracket, tries = Bracket(depths, lengths[length]), spare + _bisecting(count)
        if places := bracket.open_places:
            start = _first_place(count, tries) if answer is None else answer
            wanted = _wanted_place(bracket, start, inherited=answer is not None)
            if count >= BUDGETED_FROM:
                places = _affordable(places, tries - len(bracket.verdicts))
            return length, depths[min(places, key=lambda place: abs(place - wanted))]
        spare = max(0, tries - len(bracket.verdicts))
        if bracket.least is not None:
            answer = bracket.high
        elif bracket.low >= 0:
            answer = bracket.low
    return None


def costliest_tries(
    depths: Sequence[int], lengths: Mapping[int, Verdicts], cost: Mapping[tuple[int, int], float]
) -> list[tuple[int, int]]:
    """Lengths and depths that bound the rest of a search, in number and in cost, if no run fails."""
    count = len(depths)
    spare, total, possible = _spare_tries(count, len(lengths)), 0, []
    for length in sorted(lengths):
        places = Bracket(depths, lengths[length]).open_places
        left = spare + _bisecting(count) - len(lengths[length])
        if places:
            total, spare = total + max(left, _bisecting(len(places))), 0
            tries = sorted(((length, depths[x]) for x in places), key=cost.__getitem__, reverse=True)
            possible += tries[: _most_at_one_length(count)]
        else:
            spare = max(0, left)
    return sorted(possible, key=cost.__getitem__, reverse=True)[:total]
