"""A sweep file and its overrides, expanded to one tree of values per run."""

import itertools
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from automata.errors import InputError, LimitError, unknown_name
from shortcuts.config.options import SweepOptions
from shortcuts.config.reading import parse_yaml, setting_names, unknown_setting, validate
from shortcuts.config.settings import Settings
from shortcuts.presets_index import FOLDER, presets

MAX_RUNS = 100_000

_KEYS = setting_names(Settings) + setting_names(SweepOptions)
_GROUPS = {key.rpartition(".")[0] for key in _KEYS} - {""} | {"eval.sets"}
_LISTS = ("weights", "eval.metrics", "eval.track", "eval.checkpoints")  # a list is one value of these
_RANGE = re.compile(r"(\d{1,18})\.\.(\d{1,18})")

Flat = dict[str, Any]  # by dotted key


@dataclass(frozen=True)
class Sweep:
    name: str
    options: SweepOptions
    runs: list[dict[str, Any]]  # not yet validated
    folders: Sequence[Path]  # where relative paths are looked for, in order


def _generic(key: str) -> str:
    return re.sub(r"^eval\.sets\.[^.]+", "eval.sets.NAME", key)


def _flatten(key: str, value: Any) -> Flat:
    """Open groups of settings into dotted keys. A value that is itself a map, such as weights, stays whole."""
    generic = _generic(key)
    if (
        key
        and generic not in _KEYS
        and generic not in _GROUPS
        and not key.startswith(("model.options.", "slurm.extra."))
    ):
        raise unknown_setting(key, [*_KEYS, "grid", "cases"])
    if key and generic not in _GROUPS:
        return {key: value}
    if value in ("", "null", None, {}):
        return {key: {}} if key.startswith("eval.sets") else {}
    if not isinstance(value, Mapping):
        raise InputError(
            f"{key or 'each case'} should be a group of settings, such as {{key: value}}, not {value!r}"
        )
    flat: Flat = {}
    for name, item in value.items():
        if key == "eval.sets" and "." in name and _generic(f"{key}.{name}") not in _KEYS:
            raise InputError(f"the evaluation set {name!r} has a dot in its name; use another character")
        for inner, leaf in _flatten(f"{key}.{name}" if key else name, item).items():
            if inner in flat:
                raise InputError(f"{inner} is given twice; keep one")
            flat[inner] = leaf
    return flat


def _nest(flat: Flat) -> dict[str, Any]:
    tree: dict[str, Any] = {}
    for key, value in flat.items():
        *groups, last = key.split(".")
        branch = tree
        for group in groups:
            inner = branch.get(group)
            branch[group] = dict(inner) if isinstance(inner, Mapping) else {}  # runs share no dictionary
            branch = branch[group]
        branch[last] = value
    return tree


def _axis(key: str, values: Any) -> list[Flat]:
    """One grid axis. `3..6` stands for 3, 4, 5, 6."""
    expanded: list[Any] = []
    for value in values if isinstance(values, list | tuple | range) else [values]:
        match = _RANGE.fullmatch(value) if isinstance(value, str) else None
        span = range(int(match[1]), int(match[2]) + 1) if match else [value]
        if len(expanded) + len(span) > MAX_RUNS:
            raise LimitError(f"grid.{key} has more than {MAX_RUNS:,} values, the limit for a sweep; split it")
        expanded += span
    if not expanded:
        raise InputError(f"grid.{key} has no values; list at least one")
    return [_flatten(key, value) for value in expanded]


def _axes(grid: Any, prefix: str = "") -> Iterator[tuple[str, list[Flat]]]:
    if not isinstance(grid, Mapping):
        raise InputError("grid should map settings to lists of values, such as {seed: [0, 1]}")
    for name, values in grid.items():
        key = prefix + name
        if isinstance(values, Mapping) and _generic(key) in _GROUPS:
            yield from _axes(values, f"{key}.")
        else:
            yield key, _axis(key, values)


def _read(config: str | Path | Mapping[str, Any]) -> tuple[str, dict[str, Any], Path]:
    if isinstance(config, Mapping):
        return "sweep", dict(config), Path.cwd()
    path = Path(config)
    if not path.is_file() and str(config) in presets():
        path = FOLDER / f"{config}.yaml"
    elif not path.is_file() and not path.suffix:
        raise InputError(
            f"there is no file {str(config)!r}, and it is an {unknown_name('preset', str(config), presets())}"
        )
    try:
        tree = parse_yaml(path.read_text(encoding="utf-8-sig"), str(config))
    except UnicodeDecodeError:
        raise InputError(f"{config} is not UTF-8 text; save it as UTF-8") from None
    if not isinstance(tree, dict):
        raise InputError(f"{config} should hold settings, one `key: value` per line")
    return path.stem, tree, path.resolve().parent


def parse_override(text: str) -> tuple[str, Any]:
    """`KEY=VALUE`. A value in brackets or braces is YAML; any other is taken as typed."""
    key, equals, value = (part.strip() for part in text.partition("="))
    if not equals or not key:
        raise InputError(f"--set needs KEY=VALUE, such as model.depth=2, not {text!r}")
    return key, parse_yaml(value, f"--set {key}") if value.startswith(("[", "{", "'", '"')) else value


def _without(flat: Flat, keys: Sequence[str]) -> Flat:
    return {
        key: value
        for key, value in flat.items()
        if not any(f"{key}.".startswith(f"{gone}.") for gone in keys)
    }


def read_sweep_file(config: str | Path | Mapping[str, Any], overrides: Mapping[str, Any]) -> Sweep:
    """Every case is crossed with the grid. An override replaces a setting wherever the file gives it."""
    name, tree, folder = _read(config)
    overrides = dict(overrides)
    grid, cases = (overrides.pop(key, tree.pop(key, None)) for key in ("grid", "cases"))
    if cases and not isinstance(cases, list):
        raise InputError("cases should be a list of groups of settings")
    axes = dict(_axes(grid or {}))
    axes = {"": [_flatten("", tree)], "cases": [_flatten("", case) for case in cases or [{}]], **axes}
    for key in {key for case in axes["cases"] for key in case} & axes.keys():
        raise InputError(f"{key} is set both under cases and under grid; keep one")
    for key, value in overrides.items():
        bare = key.removeprefix("grid.")
        several = isinstance(value, list | tuple | range) or (
            isinstance(value, str) and _RANGE.fullmatch(value)
        )
        axis = (
            _axis(bare, value)
            if key != bare or (several and not key.endswith(_LISTS))
            else [_flatten(key, value)]
        )
        replaced = list({inner for flat in axis for inner in flat})
        axes = {old: [_without(flat, replaced) for flat in flats] for old, flats in axes.items()}
        axes[bare] = axis
    # An override can leave an axis with copies of one value.
    distinct = [list({repr(flat): flat for flat in flats}.values()) for flats in axes.values()]
    if (count := math.prod(map(len, distinct))) > MAX_RUNS:
        raise LimitError(f"the grid has {count:,} runs, past the limit of {MAX_RUNS:,} for a sweep; split it")
    options: Flat = {}
    for flats in distinct:
        for key in [
            key for flat in flats for key in flat if key.partition(".")[0] in SweepOptions.model_fields
        ]:
            if len(flats) > 1:
                raise InputError(f"{key} belongs to the whole sweep, so it cannot vary; set it once")
            options[key] = flats[0].pop(key)
    runs = [
        _nest({key: value for flat in parts for key, value in flat.items()})
        for parts in itertools.product(*distinct)
    ]
    return Sweep(name, validate(SweepOptions, _nest(options)), runs, [folder, Path.cwd()])
