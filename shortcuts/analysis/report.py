"""From sweep folders to `results.csv`, `report.html`, `figures/` and `tables/`."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from automata.errors import InputError
from automata.files import write_bytes, write_text
from shortcuts.analysis.contents import FIGURES, TABLES, pages, table
from shortcuts.analysis.continuing import continuations
from shortcuts.analysis.figures.canvas import draw
from shortcuts.analysis.findings.study import Folders, Study, as_paths, load_study
from shortcuts.analysis.page import Picture, render
from shortcuts.analysis.tabulation.export import to_csv, to_latex
from shortcuts.analysis.tabulation.results import frame
from shortcuts.analysis.tabulation.summary import summary

MAX_PANELS = 200  # in all; past this, only each figure's first page is drawn


@dataclass(frozen=True, eq=False, repr=False)
class Report:
    path: Path  # of report.html
    results: pd.DataFrame  # as in results.csv
    summary: pd.DataFrame  # a line of text for each series and length
    figures: dict[str, Path]  # the PNG files, each with a PDF beside it
    study: Study
    continue_with: tuple[str, ...] = ()  # shell commands for the runs that limit a least depth

    def __repr__(self) -> str:
        return f"<Report {str(self.path)!r}: {len(self.results)} runs>"


def _write_figures(study: Study, folder: Path, progress: Callable[[str], object]) -> dict[str, Picture]:
    paged = {name: found for name in FIGURES if (found := pages(study, name))}
    whole = sum(len(panels) for found in paged.values() for panels in found) <= MAX_PANELS
    pictures = {}
    for name, found in paged.items():
        shown, pngs = len(found) if whole else 1, {}
        for number, panels in enumerate(found[:shown], start=1):
            stem = name if number == 1 else f"{name}-{number}"
            progress(f"drawing {stem}")
            sheet = draw(panels)
            pngs[stem] = sheet.render("png"), sheet.get_figwidth()
            write_bytes(folder / f"{stem}.png", pngs[stem][0])
            write_bytes(folder / f"{stem}.pdf", sheet.render("pdf"))
        pictures[name] = Picture(pngs, sum(map(len, found[shown:])))
    return pictures


def _remove_stale(folder: Path, names: Collection[str], suffixes: str, fresh: Collection[str]) -> None:
    """Only files that an earlier report could have written."""
    ours = re.compile(rf"({'|'.join(names)})(-\d+)?\.({suffixes})")
    for path in folder.glob("*"):
        if ours.fullmatch(path.name) and path.stem not in fresh:
            path.unlink(missing_ok=True)


def write_report(
    folders: Folders,
    *,
    out: str | Path | None = None,
    metric: str | None = None,
    threshold: float | None = None,
    progress: Callable[[str], object] = lambda stage: None,
) -> Report:
    """Report on one sweep folder or several, from their run folders alone.

    `out` defaults to the sweep's folder, or for several to `combined/` in the first. `metric` and `threshold`
    are as in `load_study`. `progress` is called with a few words at each stage.
    """
    paths = as_paths(folders)
    out = Path(out) if out is not None else paths[0] if len(paths) == 1 else paths[0] / "combined"
    if out.exists() and not out.is_dir():
        raise InputError(f"out is {out}, which is a file; name a folder for the report")
    progress("reading the runs")
    study = load_study(paths, metric=metric, threshold=threshold)
    progress("writing the tables")
    results = table(study, "results")
    write_text(out / "results.csv", to_csv(results))
    frames = {name: found for name in TABLES if len(found := table(study, name))}
    for name, found in frames.items():
        write_text(out / "tables" / f"{name}.csv", to_csv(found))
        write_text(out / "tables" / f"{name}.tex", to_latex(found))
    pictures = _write_figures(study, out / "figures", progress)
    longer = continuations(study, out)
    for continuation in longer:
        continuation.write()
    commands = tuple(continuation.command for continuation in longer)
    write_text(out / "report.html", render(study, frames, pictures, commands))
    figures = {
        stem: out / "figures" / f"{stem}.png" for picture in pictures.values() for stem in picture.pngs
    }
    _remove_stale(out / "figures", FIGURES, "png|pdf", figures)
    _remove_stale(out / "tables", TABLES, "csv|tex", frames)
    return Report(out / "report.html", results, frame(summary(study)), figures, study, commands)
