"""The image sets of an automaton: all its states, their images under words, and the singletons."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from automata.automaton import Automaton, Indices
from automata.errors import InputError, LimitError

MAX_IMAGE_SETS = 200_000
_BATCH = 1 << 21


def check_limit(name: str, value: int) -> None:
    if isinstance(value, bool) or not isinstance(value, int | np.integer) or value < 1:
        raise InputError(f"{name} is {value!r}; give a whole number of at least 1")


def symbol_kinds(automaton: Automaton) -> tuple[str, ...]:
    """Each symbol's kind: "identity", "permutation", "reset" (a constant map) or "mixed"."""
    count, kinds = len(automaton.states), []
    for images in automaton.table.T:
        rank = np.count_nonzero(np.bincount(images))
        if rank == count:
            kinds.append("identity" if (images == np.arange(count)).all() else "permutation")
        else:
            kinds.append("reset" if rank == 1 else "mixed")
    return tuple(kinds)


def automaton_kind(automaton: Automaton) -> str:
    """One of "reset", "permutation", "permutation-reset" and "mixed". The identity fits any of them."""
    kinds = set(symbol_kinds(automaton)) - {"identity"}
    if "mixed" in kinds:
        return "mixed"
    return "-".join(sorted(kinds)) if kinds else "reset"


def is_permutation(automaton: Automaton) -> bool:
    """Whether every symbol permutes the states."""
    return all(np.bincount(images, minlength=len(images)).all() for images in automaton.table.T)


def pack(flags: NDArray[np.bool_]) -> NDArray[np.uint64]:
    """(sets, states) membership -> (sets, words) bit masks."""
    packed = np.zeros((len(flags), -(-flags.shape[1] // 64) * 8), np.uint8)
    packed[:, : -(-flags.shape[1] // 8)] = np.packbits(flags, axis=1, bitorder="little")
    return packed.view("<u8")


def row_bytes(rows: NDArray[np.generic]) -> list[bytes]:
    """Each row as a key for a dict."""
    return np.ascontiguousarray(rows).view(f"V{rows.shape[1] * rows.itemsize}").ravel().tolist()


class ImageSets:
    """Sets are numbered. Those of two or more states come first, `proper` of them, with all states as
    set 0; the singleton of state q is `proper + q`. `successors[set][symbol]` covers the former.
    """

    def __init__(self, automaton: Automaton, *, max_image_sets: int = MAX_IMAGE_SETS) -> None:
        check_limit("max_image_sets", max_image_sets)
        self.table = automaton.table
        count, alphabet = self.table.shape
        keys = row_bytes(pack(np.ones((1, count), bool))) if count > 1 else []
        self._number = dict.fromkeys(keys, 0)
        self._width = -(-count // 64)
        if is_permutation(automaton):
            found = np.zeros((len(keys), alphabet), np.int64)
        else:
            # Sets cost more in a large automaton, so fewer are allowed.
            weight = max(1, count / 2048) * max(1, alphabet / 32)
            allowed = min(max_image_sets, int(max(max_image_sets, MAX_IMAGE_SETS) / weight))
            found = self._explore(keys, allowed)
            if len(keys) > allowed:
                raise LimitError(
                    f"{automaton.name} has more than {allowed:,} image sets, the limit at its size; raise "
                    f"max_image_sets (--max-image-sets) above {max_image_sets:,}"
                )
        self.proper = len(keys)
        self.successors: list[list[int]] = np.where(found < 0, self.proper - 1 - found, found).tolist()
        self.masks = self._masks(keys)
        self.sizes: Indices = np.bitwise_count(self.masks).sum(axis=1, dtype=np.int64)

    def _masks(self, keys: list[bytes]) -> NDArray[np.uint64]:
        return np.frombuffer(b"".join(keys), "<u8").reshape(len(keys), self._width)

    def flags(self, masks: NDArray[np.uint64]) -> NDArray[np.bool_]:
        """Bit masks -> membership of each state."""
        bits = np.unpackbits(masks.view(np.uint8), axis=-1, count=len(self.table), bitorder="little")
        return bits.view(bool)

    def _explore(self, keys: list[bytes], allowed: int) -> Indices:
        """Extend `keys` breadth first. Returns the successors, with -1 - q for the singleton of q."""
        count, alphabet = self.table.shape
        found, done, number = [], 0, self._number
        while done < len(keys) <= allowed:
            batch = keys[done : done + max(1, _BATCH // self.table.size)]
            done += len(batch)
            rows, states = np.nonzero(self.flags(self._masks(batch)))
            images = np.zeros((len(batch) * alphabet, count), bool)
            images[rows[:, None] * alphabet + np.arange(alphabet), self.table[states]] = True
            masks = pack(images)
            several = np.bitwise_count(masks).sum(axis=1) > 1
            reached = row_bytes(masks[several])
            for key in reached:
                if key not in number:
                    number[key] = len(keys)
                    keys.append(key)
            targets = -1 - images.argmax(axis=1)
            targets[several] = [number[key] for key in reached]
            found.append(targets)
        return np.concatenate(found).reshape(-1, alphabet)

    def __len__(self) -> int:
        return self.proper + len(self.table)

    def states(self, number: int) -> Indices:
        """A set's states, ascending."""
        if number >= self.proper:
            return np.array([number - self.proper])
        return np.flatnonzero(self.flags(self.masks[number]))

    def number(self, states: Indices) -> int:
        """The number of the image set that has these states."""
        if len(states) == 1:
            return self.proper + int(states[0])
        flags = np.zeros((1, len(self.table)), bool)
        flags[0, states] = True
        return self._number[pack(flags).tobytes()]

    def image(self, number: int, symbol: int) -> int:
        if number >= self.proper:
            return self.proper + int(self.table[number - self.proper, symbol])
        return self.successors[number][symbol]

    def inside(self, inner: int, outer: int) -> bool:
        if outer >= self.proper:
            return inner == outer
        if inner >= self.proper:
            return bool(self._integers[outer] >> (inner - self.proper) & 1)
        return not self._integers[inner] & ~self._integers[outer]

    @cached_property
    def _integers(self) -> list[int]:
        return [int.from_bytes(key, "little") for key in self._number]

    @cached_property
    def _by_size(self) -> tuple[Indices, Indices, NDArray[np.uint64]]:
        order = np.argsort(-self.sizes, kind="stable")
        return order, -self.sizes[order], np.ascontiguousarray(self.masks[order].T)

    def tiles(self, number: int) -> list[int]:
        """The maximal proper subsets among the image sets: largest first, then the singletons."""
        order, negated_sizes, words = self._by_size
        first = np.searchsorted(negated_sizes, -self.sizes[number], side="right")
        outside = ~self.masks[number]
        lead, *rest = np.argsort(np.bitwise_count(self.masks[number]), kind="stable")
        places = first + np.flatnonzero((words[lead, first:] & outside[lead]) == 0)
        for word in rest:
            places = places[(words[word, places] & outside[word]) == 0]
        candidates, tiles = order[places], []
        masks = self.masks[candidates]
        while len(candidates):
            tiles.append(int(candidates[0]))
            free = (masks & ~masks[0]).any(axis=1)
            candidates, masks = candidates[free], masks[free]
        uncovered = self.masks[number] & ~np.bitwise_or.reduce(self.masks[tiles], axis=0)
        return tiles + (self.proper + np.flatnonzero(self.flags(uncovered))).tolist()
