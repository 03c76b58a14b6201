"""Run GAP's SgpDec package, the peer that `benchmark_algebra.py` times the holonomy skeleton against."""

import json
import subprocess
from typing import Any

# GAP wraps long lines unless told not to, and its packages print as they load, so the answer is marked.
MARK = "answer: "
PRELUDE = f"""
SetPrintFormattingStatus("*stdout*", false);;
Answer := function(value) Print("\\n{MARK}", value, "\\n"); end;;
"""

VERSIONS = """
if LoadPackage("sgpdec", false) = true then
  Answer([GAPInfo.Version, InstalledPackageVersion("sgpdec")]);
else
  Answer([]);
fi;
"""

# SgpDec's Skeleton computes nothing until asked, so the clock runs until the tiles and group orders are known.
TIMED_LEVELS = """
LoadPackage("sgpdec", false);;
Milliseconds := {} -> Runtimes().user_time + Runtimes().system_time;;
TimedLevels := function(maps)
  local start, skeleton, tiles, groups, levels;
  start := Milliseconds();
  skeleton := Skeleton(Semigroup(List(maps, images -> Transformation(images + 1))));
  tiles := TileCoords(skeleton);
  groups := GroupComponents(skeleton);
  levels := List([1 .. Length(groups)], depth ->
    SortedList(ListN(tiles[depth], groups[depth], {cover, group} -> [Length(cover), Size(group)])));
  return [levels, Milliseconds() - start];
end;;
TimedLevels([[1, 0], [0, 0]]);;  # so that loading on first use is not timed
"""


class GapError(RuntimeError):
    """GAP did not run a program to its answer."""


def _ask(gap: str, program: str) -> Any:
    """The value that the program gives to `Answer`. GAP prints lists of integers and strings as JSON does."""
    command = [gap, "-q", "-b", "--quitonbreak"]
    done = subprocess.run(command, input=PRELUDE + program, capture_output=True, text=True, check=False)
    _, mark, answer = done.stdout.partition(MARK)
    if done.returncode or not mark:
        raise GapError(f"{gap} gave no answer (exit status {done.returncode}):\n{done.stdout}{done.stderr}")
    return json.loads(answer.splitlines()[0])


def version(gap: str) -> str | None:
    """Such as "SgpDec 1.2.0 on GAP 4.16.0", or None if this GAP cannot load SgpDec."""
    versions = _ask(gap, VERSIONS)
    if not versions:
        return None
    of_gap, of_sgpdec = versions
    return f"SgpDec {of_sgpdec} on GAP {of_gap}"


def timed_levels(gap: str, maps: list[list[int]]) -> tuple[list[list[list[int]]], float]:
    """SgpDec's levels, laid out as `Skeleton.levels` is, and their CPU seconds without GAP's start-up."""
    levels, milliseconds = _ask(gap, f"{TIMED_LEVELS}Answer(TimedLevels({json.dumps(maps)}));\n")
    return levels, milliseconds / 1000
