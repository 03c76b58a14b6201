"""Published scores, set beside the series that train the same automaton on the same task."""

import csv
from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from statistics import fmean, median

from automata.catalog import LIU_2022, build
from shortcuts.analysis.findings.cells import Cell
from shortcuts.analysis.findings.naming import theory_of
from shortcuts.analysis.findings.scores import FlatScores
from shortcuts.analysis.findings.shifts import symbol_shares
from shortcuts.analysis.findings.study import Series, Study
from shortcuts.analysis.tabulation.results import Row

LIU_LENGTH = 100
_LIU = "Liu et al. (arXiv 2210.10749)"
_SPARSE_S5 = {0.25: "about 0.88", 0.125: "about 0.11"}
_OTHER_COLUMNS = ("series", "experiment", "here", "published", "source")
_PAPER_MODEL = "Their model is far larger, and trained far longer, than this toolkit's default."


@cache
def _digest(spec: str) -> str:
    return build(spec).digest


@cache
def _liu_table() -> dict[str, dict[int, float]]:
    text = (
        files("shortcuts.analysis.tabulation")
        .joinpath("data/liu2022_accuracy_by_depth.csv")
        .read_text("utf-8")
    )
    return {
        row.pop("task"): {int(depth): round(float(percent) / 100, 3) for depth, percent in row.items()}
        for row in csv.DictReader(text.splitlines())
    }


def _tracks_the_state(series: Series) -> bool:
    data = series.settings.data
    departs = (
        data.scratchpad or data.last_only or data.ignore or data.file or data.weights or data.state_weights
    )
    return data.label == "state" and not series.corpus and not departs


def liu_row(series: Series) -> tuple[str, dict[int, float]] | None:
    """The paper's name for this automaton and its accuracy by depth, if the series does the paper's task."""
    settings = series.settings
    same_model = theory_of(settings) == "attention"
    if LIU_LENGTH in series.scored and same_model and _tracks_the_state(series) and settings.data.keep == 1:
        for name, spec in LIU_2022.items():
            if _digest(spec) == series.record.digest:
                return name, _liu_table()[name]
    return None


def published(study: Study) -> Iterator[Row]:
    for series in study.tracking:
        if match := liu_row(series):
            name, by_depth = match
            for cell in series.scored[LIU_LENGTH]:
                scores = [trial.test["token_accuracy"] for trial in cell.ranked]
                yield {
                    "series": series.label,
                    "paper_row": name,
                    "length": LIU_LENGTH,
                    "depth": cell.depth,
                    "published_best_of_20": by_depth.get(cell.depth),
                    "best": max(scores),
                    "median": median(scores),
                    "chance": fmean(trial.test["chance"] for trial in cell.ranked),
                    "seeds": len(scores),
                    "width": series.settings.model.width,
                    "most_steps": max(trial.facts["steps"] for trial in cell.ranked),
                }


def _ours(cell: Cell, by_seed: list[FlatScores]) -> str:
    values = [scores["token_accuracy"] for scores in by_seed]
    return (
        f"best {max(values):.4f}, median {median(values):.4f} of {len(values)} at depth {cell.depth}, "
        f"length {by_seed[0]['length']}; chance {fmean(scores['chance'] for scores in by_seed):.4f}"
    )


def _sparse_labels(series: Series) -> Iterator[tuple[str, str, str, str]]:
    keep, lstm = series.settings.data.keep, theory_of(series.settings) == "lstm"
    if keep in _SPARSE_S5 and series.record.digest == _digest(LIU_2022["S5"]):
        cell = series.scored[max(series.scored)][-1]
        ours = _ours(cell, [trial.test for trial in cell.ranked])
        yield f"S5, labels kept at {keep}", ours, "1" if lstm else _SPARSE_S5[keep], f"{_LIU}. {_PAPER_MODEL}"


def _parity_shift(series: Series) -> Iterator[tuple[str, str, str, str]]:
    if 40 in series.scored and series.settings.data.keep == 1 and series.record.digest == _digest("parity"):
        cell = series.scored[40][-1]
        for name, scores in cell.ranked[0].sets.items():
            shares = symbol_shares(series, name)
            if scores["length"] == 40 and shares and abs(shares[1] - 0.05) < 1e-9:
                ours = _ours(cell, [trial.sets[name] for trial in cell.ranked if name in trial.sets])
                theirs = "1" if theory_of(series.settings) == "lstm" else "about 0.82"
                yield "parity at P(1) = 0.05, trained on fair bits", ours, theirs, f"{_LIU}. {_PAPER_MODEL}"


def _log_depth(series: Series) -> Iterator[tuple[str, str, str, str]]:
    same_method = theory_of(series.settings) == "attention" and series.settings.data.curriculum
    if same_method and series.record.digest in map(_digest, ("A5", "A5:alphabet=all", LIU_2022["A5"])):
        found = series.frontier_law
        ours = f"{found.fits[0]} ({found.conclusion})" if found.fits else found.conclusion
        source = (
            "Merrill and Sabharwal (arXiv 2503.03961): a doubling curriculum and 95% accuracy. Taken from "
            "summaries of the paper; its alphabet, model and budget may differ from yours."
        )
        yield "A5, frontier of one long run", ours, "depth = 4.8 log2(length) - 15.8", source


def published_other(study: Study) -> Iterator[Row]:
    for series in study.tracking:
        if (
            series.scored
            and _tracks_the_state(series)
            and theory_of(series.settings) in ("attention", "lstm")
        ):
            for found in (*_sparse_labels(series), *_parity_shift(series), *_log_depth(series)):
                yield dict(zip(_OTHER_COLUMNS, (series.label, *found), strict=True))
