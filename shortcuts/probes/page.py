"""`probe.html` and `probe.json`."""

import re
from base64 import b64encode
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from automata.errors import InputError
from automata.files import write_text
from shortcuts.models.building import UserCode
from shortcuts.probes import figures
from shortcuts.probes.findings import Findings, Readability
from shortcuts.probes.heads import MAP_ROWS, MATCH
from shortcuts.probes.inspection import Inspection, inspect_run
from shortcuts.probes.patching import RESTORED
from shortcuts.probes.readability import PARTLY, READABLE
from shortcuts.training.subjects import ModelOrFolder


def percent(share: float | None) -> str:
    """Never 100.0% for less than all."""
    return "-" if share is None else f"{min(share, 0.999) if share < 1 - 1e-9 else share:.1%}"


def finding(findings: Findings, probe: Readability) -> str:
    """A target's verdict in a few words."""
    if probe.sublayer is None:
        return probe.verdict
    place = findings.sublayers[probe.sublayer]
    if probe.verdict == "readable":
        return f"readable from {place}" + ", also untrained" * probe.untrained_too
    return f"partly readable, most gained at {place}"


def check_page_path(page: Path, option: str) -> None:
    """The numbers go beside the page, where they may replace an earlier page's and nothing else."""
    if page.suffix.lower() != ".html":
        raise InputError(f"{option} is {page}; name the page itself, ending in .html")
    numbers = page.with_suffix(".json")
    if numbers.exists() and not page.exists() and not re.fullmatch(r"probe(-\d+)?", page.stem):
        raise InputError(f"the numbers would replace {numbers}; give {option} another name")


def write_page(inspection: Inspection, path: Path) -> None:
    """Write the page, and its numbers beside it with the suffix .json."""
    findings = inspection.findings
    environment = Environment(
        loader=PackageLoader("shortcuts.probes"), autoescape=True, undefined=StrictUndefined
    )
    environment.filters.update(
        percent=percent, png=lambda data: f"data:image/png;base64,{b64encode(data).decode()}"
    )
    page = environment.get_template("probe.html").render(
        f=findings,
        heads=list(zip(findings.heads, inspection.maps, strict=True)),
        example=inspection.example[:MAP_ROWS],
        figures=figures,
        finding=finding,
        rules={
            "readable": READABLE,
            "partly": PARTLY,
            "match": MATCH,
            "restored": RESTORED,
            "rows": MAP_ROWS,
        },
    )
    findings.write(path.with_suffix(".json"))
    write_text(path, page)


def probe(
    model: ModelOrFolder,
    *,
    automaton: Any = None,
    label: str | None = None,
    out: str | Path | None = None,
    length: int | None = None,
    words: int | None = None,
    seed: int = 0,
    step: int | None = None,
    module: UserCode | None = None,
) -> Findings:
    """What `shortcuts probe` finds, for a run's folder, a `StateTracker` or one of our models in memory.

    `automaton`, and `label` unless it is the state, are needed where the model does not know its own. With
    `out`, the page is written there too.
    """
    if out is not None:
        check_page_path(Path(out), "out")
    inspection = inspect_run(
        model,
        automaton=automaton,
        label=label,
        module=module,
        step=step,
        length=length,
        words=words,
        seed=seed,
    )
    if out is not None:
        write_page(inspection, Path(out))
    return inspection.findings
