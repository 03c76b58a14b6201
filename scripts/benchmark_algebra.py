"""Benchmark the algebra against GAP's SgpDec and libsemigroups' FroidurePin.

    python scripts/benchmark_algebra.py [--gap PROGRAM] [--peer-t8]

Times are CPU seconds. Each case runs in a fresh process, so that its peak memory is its own. Every ratio
comes from two times of this run, so without SgpDec the skeleton gets none. Exits 1 if a target is missed.
"""

import argparse
import json
import multiprocessing
import resource
import shutil
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import sgpdec

import automata

LADDER = Path(__file__).parents[1] / "tests" / "data" / "algebra_ladder.jsonl"
Maps = list[list[int]]


def levels(maps: Maps) -> list[list[list[int]]]:
    return [list(map(list, level)) for level in automata.Skeleton(automata.Automaton.from_maps(maps)).levels]


def emulates(maps: Maps) -> bool:
    """Build the holonomy cascade and run a random word of length 50 from every state."""
    a = automata.Automaton.from_maps(maps)
    cascade, starts = automata.holonomy(a), np.arange(len(a.states))
    words = np.random.default_rng(0).integers(len(maps), size=(len(starts), 50))
    return bool((cascade.decode(cascade.run(words, start=starts)) == a.run(words, start=starts)).all())


def list_ours(maps: Maps) -> int:
    return len(automata.Semigroup(automata.Automaton.from_maps(maps)))


def list_theirs(maps: Maps) -> int:
    import libsemigroups_pybind11 as peer

    quiet = peer.ReportGuard(False)  # noqa: F841
    return peer.FroidurePin([peer.Transf(images) for images in maps]).size()


def _timed(job: Callable[[Maps], Any], maps: Maps, repeats: int) -> tuple[Any, float, float]:
    job([[1, 0], [0, 0]])  # so that imports are not timed
    seconds = []
    for _ in range(repeats):
        start = time.process_time()
        result = job(maps)
        seconds.append(time.process_time() - start)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return result, float(np.median(seconds)), peak / 1e9


def measure(job: Callable[[Maps], Any], maps: Maps, repeats: int = 1) -> tuple[Any, float, float]:
    """The job's result, its median seconds, and the process's peak GB."""
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return pool.apply(_timed, (job, maps, repeats))


def find_sgpdec(named: str | None) -> tuple[str | None, str]:
    """The GAP program that loads SgpDec, with their versions; or None, with the reason."""
    gap = shutil.which(named or "gap")
    if gap is None:
        return None, f"no program {named or 'gap'!r} was found"
    version = sgpdec.version(gap)
    if version is None:
        return None, f"{gap} cannot load the SgpDec package"
    return gap, version


def time_skeleton(case: dict[str, Any], gap: str | None) -> tuple[bool, str]:
    """Whether the case passes, and its line. Without GAP only the levels are judged, by the recorded ones."""
    found, seconds, _ = measure(levels, case["generators"], 3)
    line = f"{case['name']:<20}{seconds:7.3f} s"
    if found != case["holonomy"]["levels"]:
        return False, f"{line}, but the levels differ from the recorded ones"
    if gap is None:
        return True, f"{line}, with the recorded levels; no ratio"
    their_levels, theirs = sgpdec.timed_levels(gap, case["generators"])
    if found != their_levels:
        return False, f"{line}, but the levels differ: ours are {found}, and SgpDec's {their_levels}"
    line += f" against {theirs:.1f} s, with the same levels: {theirs / seconds:,.0f} times"
    return theirs >= 100 * seconds, line


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--peer-t8", action="store_true", help="also list T8 with FroidurePin (3 GB)")
    parser.add_argument("--gap", metavar="PROGRAM", help="a GAP that has SgpDec (default: gap, on the PATH)")
    options = parser.parse_args()
    gap, about_gap = find_sgpdec(options.gap)
    if options.gap and gap is None:
        parser.error(f"--gap: {about_gap}. Name a GAP that has SgpDec, or leave the option out.")
    cases = {case["name"]: case for case in map(json.loads, LADDER.read_text().splitlines())}
    outcomes = []

    def report(met: bool, text: str) -> None:
        outcomes.append(met)
        print(f"  {'ok    ' if met else 'MISSED'} {text}", flush=True)

    if gap:
        print(f"Skeleton(...).levels: at least 100 times faster than {about_gap}", flush=True)
    else:
        print(f"Skeleton(...).levels: SgpDec is NOT TIMED, because {about_gap}.")
        print("  The target of 100 times its speed is unchecked. To check it, give --gap a GAP with SgpDec.")
        print(f"  The seconds in {LADDER.name} are another machine's: quote no ratio against them.")
    for name in ("T11", "cerny_11", "gridworld_60"):
        report(*time_skeleton(cases[name], gap))
    print("A holonomy cascade that emulates from every state: within 60 s and 2 GB")
    for name, case in cases.items():
        works, seconds, peak = measure(emulates, case["generators"])
        report(works and seconds <= 60 and peak <= 2, f"{name:<20}{seconds:7.3f} s {peak:5.2f} GB")
    print("Listing: T7 no slower than FroidurePin, and T8 in under 1 GB")
    size, seconds, _ = measure(list_ours, cases["T7"]["generators"], 3)
    their_size, theirs, _ = measure(list_theirs, cases["T7"]["generators"], 3)
    met = size == their_size == 7**7 and seconds <= theirs
    report(met, f"{'T7':<20}{seconds:7.3f} s against {theirs:.2f} s: {theirs / seconds:.1f} times")
    size, seconds, peak = measure(list_ours, cases["T8"]["generators"])
    report(size == 8**8 and peak < 1, f"{'T8':<20}{seconds:7.3f} s {peak:5.2f} GB")
    if options.peer_t8:
        _, seconds, peak = measure(list_theirs, cases["T8"]["generators"])
        print(f"         {'T8, FroidurePin':<20}{seconds:7.3f} s {peak:5.2f} GB")
    sys.exit(not all(outcomes))


if __name__ == "__main__":
    main()
