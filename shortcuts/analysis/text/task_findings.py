"""What theory says of each task and what training found on it, in sentences.

"Learnt" and "held" mean by at least one seed, at some depth. Theory is about which weights exist, and never
forecasts training. `rivals` are always the series of one task.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from statistics import fmean, median

from automata.algebra.quotients import reachable
from automata.wording import counted
from shortcuts.analysis.study.cells import CONSTANT, FAILED, UNFINISHED, Cell
from shortcuts.analysis.study.controls import is_control
from shortcuts.analysis.study.expectations import (
    CAN,
    CANNOT,
    EXPECTED,
    NOT_EXPECTED,
    OPEN,
    TOO_FEW,
    model_family,
)
from shortcuts.analysis.study.series import Series, Study, by_task, chosen_cell, models
from shortcuts.analysis.text.phrases import Finding, layers, lengths, listed, numbers, percent, seeds
from shortcuts.learnt import Verdict

_ALGEBRA = {
    "aperiodic": "Its algebra is aperiodic: memory cells can build it, with no counter that wraps round.",
    "solvable": "Its algebra is “solvable”: counters that wrap round, and memory cells, can build it.",
    "non-solvable": "Its algebra is “non-solvable”: counters and memory cells cannot build it.",
}
_PREDICTIONS = {
    CAN: "Given enough width and exact steps, one set of weights is exact at all lengths for {}.",
    CANNOT: "Under the usual assumptions, no one set of weights is exact at all lengths for {}.",
    TOO_FEW: "Too few Householder factors to represent its group: {}.",
    OPEN: "No rule decides it for {}.",
    EXPECTED: "Counting positions gives the label, so longer words are expected to work for {}.",
    NOT_EXPECTED: "Counting positions does not give the label, so longer words are not expected to work for {}.",
}
_NOT_THESE = "Under the usual assumptions, none is for {}."  # after the sentence for CAN

_SPELT_OUT = 2  # lengths that each get a sentence

_PAIRS_TOLD = 4  # pairs of a training length and a longer set

Lengths = tuple[int, str]  # a training length, and the length of the longer words


@dataclass(frozen=True)
class TaskFindings:
    task: str
    theory: list[Finding]
    training: list[Finding]


def _needs_growing_depth(series: Series) -> bool:
    """The lower bound is for the state itself, on all words. Another label may be far easier."""
    automaton = series.algebra.automaton
    if automaton is None or series.algebra.verdict != "non-solvable" or series.settings.data.label != "state":
        return False
    is_restricted = any(outcome.restricted for outcome in series.outcomes.values())
    return not is_restricted and len(reachable(automaton).states) == len(automaton.states)


def _exact_transformer(rivals: Sequence[Series]) -> Iterator[Finding]:
    series = next((series for series in rivals if series.constructed), None)
    if series is None:
        return
    depths = {length: depth for length, (depth, _) in series.constructed.items()}
    shortest, longest = min(depths), max(depths)
    if len(set(depths.values())) == 1:
        text = f"An exact transformer with {layers(depths.values())} exists at {lengths(depths)}."
    else:
        text = (
            f"An exact transformer exists with {layers([depths[shortest]])} at length {shortest}, and with "
            f"{depths[longest]} at length {longest}."
        )
    if _needs_growing_depth(series):
        text += " No fixed depth is believed to do at every length."
    yield Finding(text, "least-depth")


def _predictions(rivals: Sequence[Series]) -> Iterator[Finding]:
    """For each model's greatest depth. Evidence about longer words is told only where such words were tested."""
    by_answer = defaultdict(list)
    for series in rivals:
        if any(key.startswith("model.") for key in series.tune):  # its cells may then be different models
            continue
        cells = series.scored[max(series.scored)] if series.outcomes else []
        if not cells or (expected := series.outcomes[cells[-1]].expectation) is None:
            continue
        if model_family(series.settings) == "attention" and not series.outcomes[cells[-1]].set_name:
            continue
        depth = f" with {layers([cells[-1].depth])}" if len(cells) > 1 else ""
        by_answer[expected.answer].append(series.name.model + depth)
    sentences = _PREDICTIONS | {CANNOT: _NOT_THESE} if CAN in by_answer else _PREDICTIONS
    told = [
        text.format(listed(by_answer[answer], most=4))
        for answer, text in sentences.items()
        if answer in by_answer
    ]
    if by_answer.keys() - {OPEN}:
        yield Finding(" ".join(told), "predictions")


def _what_can_exist(rivals: Sequence[Series]) -> list[Finding]:
    algebra = _ALGEBRA.get(rivals[0].algebra.verdict, "Its algebra could not be worked out.")
    if is_control(rivals[0]):
        algebra = "It is a control: random permutations, with no structure that a small model could use."
    data = rivals[0].settings.data
    if rivals[0].corpus:
        algebra += " Predicting the next symbol may not need the state."
    elif data.label != "state":
        algebra += f" Its label “{data.label}” may be easier than its state."
    elif any(outcome.restricted for outcome in rivals[0].outcomes.values()):
        algebra += " Only some words or labels count here, which may be easier."
    return [Finding(algebra), *_exact_transformer(rivals), *_predictions(rivals)]


def _its_layers(cell: Cell) -> str:
    return layers([cell.depth]) if cell.knows_depth else "its own layers"


def _least_depth(series: Series, length: int) -> Finding:
    found = series.least_depths[length]
    assert found.cell
    share = seeds(len(found.cell.solvers), found.cell.tried)
    shallower = f", but not with {found.above}" if found.above else ""
    text = f"Learnt at length {length} with {_its_layers(found.cell)} ({share}){shallower}."
    return Finding(text, series=series, cell=found.cell)


def _learnt(series: Series) -> Iterator[Finding]:
    learnt = series.learnt_lengths
    depths = [int(series.least_depths[length].at_most) for length in learnt]
    if len(learnt) > 1 and len(set(depths)) == 1:
        size = f" with {layers(depths)}" * series.knows_depth
        yield Finding(f"Learnt at {lengths(learnt)}{size}.", "least-depth")
    elif len(learnt) > _SPELT_OUT:
        ends = f"{layers(depths[:1])} at length {learnt[0]}, and {depths[-1]} at length {learnt[-1]}"
        yield Finding(f"Learnt at {lengths(learnt)}. Of the depths tried, it took {ends}.", "least-depth")
    else:
        yield from (_least_depth(series, length) for length in learnt)


def _against_chance(series: Series, score: float, chance: float) -> str:
    bound = "at most " * (series.metric == "sequence_accuracy")
    return f"{percent(score, series.threshold)} on average (chance is {bound}{percent(chance)})"


def _missed(series: Series) -> Iterator[Finding]:
    missed = series.missed_lengths
    if not missed:
        return
    cell = chosen_cell(series, missed[0])
    pending = any(series.least_depths[length].outcome == UNFINISHED for length in missed)
    where = f"At length {missed[0]}, with" if len(missed) > 1 else "With"
    text = f"Not learnt at {lengths(missed)}{' so far' * pending}. {where} {_its_layers(cell)}, it scores "
    text += _against_chance(series, fmean(cell.scores), cell.chance)
    frontier = int(median(trial.test["frontier"] for trial in cell.ranked))
    if 0 < frontier < cell.length and not series.settings.data.last_only:
        text += f", and 95% or more at each of the first {frontier} positions"
    improving = f" Still improving: {seeds(cell.improving, cell.tried)}." * bool(cell.improving)
    yield Finding(f"{text}.{improving}", series=series, cell=cell)


def _longer_after(series: Series, length: int) -> Finding:
    outcomes = series.longer_outcomes(length)
    outcome = next((each for each in outcomes if each.holders), outcomes[0])
    cell, words = outcome.cell, f"words of length {outcome.set_lengths}"
    trained = f"Trained at length {numbers(trial.trained_length for trial in cell.ranked)}"
    if outcome.holders:
        share = seeds(len(outcome.holders), len(outcome.held))
        text = f"{trained}, it held on {words} with {_its_layers(cell)} ({share})."
    else:
        score = _against_chance(series, fmean(outcome.scores.values()), fmean(outcome.chances.values()))
        text = f"{trained}, it did not hold on {words}: with {_its_layers(cell)} it scores {score}."
    return Finding(text, series=series, cell=cell)


def _longer(series: Series) -> Iterator[Finding]:
    """After the greatest length that was learnt, and after the greatest that held if that is another."""
    tested = [length for length in series.learnt_lengths if series.longer_outcomes(length)]
    holding = [length for length in tested if series.holds(length)]
    return (_longer_after(series, length) for length in sorted({*tested[-1:], *holding[-1:]}))


def _without_evidence(series: Series) -> Iterator[Finding]:
    judged = {*series.learnt_lengths, *series.missed_lengths}
    reasons = {
        CONSTANT: "At {} the position alone gives the scored label, so that shows nothing of the automaton.",
        Verdict.TOO_SHORT.value: "At {} the words are too short to tell: it passes, but was trained on them.",
        Verdict.GUESSABLE.value: "At {} it passes, but so might a constant guess.",
        FAILED: "At {} every run failed.",
        UNFINISHED: "At {} there is no result yet.",
    }
    others = {length: x.outcome for length, x in series.least_depths.items() if length not in judged}
    for outcome in dict.fromkeys(others.values()):
        which = lengths(length for length in others if others[length] == outcome)
        yield Finding(reasons.get(outcome, "At {} the metric was not scored.").format(which), series=series)


def _corpus(series: Series) -> Iterator[Finding]:
    if not series.scored:
        yield Finding("No run has a result.", series=series)
        return
    cell = chosen_cell(series, max(series.scored))
    text = (
        f"At length {cell.length} with {_its_layers(cell)}, its loss is {fmean(cell.scores):.4f} nats a symbol "
        f"above the source's own (the entropy is {cell.chance:.4f})."
    )
    yield Finding(text, series=series, cell=cell)


def of_one_model(series: Series) -> list[Finding]:
    if series.corpus:
        return list(_corpus(series))
    return [*_learnt(series), *_missed(series), *_longer(series), *_without_evidence(series)]


def tried_at(rivals: Sequence[Series], length: int) -> tuple[list[Series], list[Series]]:
    """The series that learnt this length, and all that have a result there which says something."""
    learners = [series for series in rivals if length in series.learnt_lengths]
    return learners, [series for series in rivals if series in learners or length in series.missed_lengths]


def greatest_lengths(rivals: Sequence[Series]) -> tuple[int, int]:
    """The greatest length with a result that says something, and the greatest that was learnt. 0 stands for none."""
    learnt = [length for series in rivals for length in series.learnt_lengths]
    missed = [length for series in rivals for length in series.missed_lengths]
    return max([*learnt, *missed], default=0), max(learnt, default=0)


def tested_on_longer_words(rivals: Sequence[Series]) -> dict[Lengths, list[Series]]:
    """The series that learnt a length and were judged beyond it, by that length and the longer one."""
    tested = defaultdict(list)
    for series in rivals:
        for length in series.learnt_lengths:
            if outcomes := series.longer_outcomes(length):
                tested[length, outcomes[0].set_lengths].append(series)
    return dict(sorted(tested.items(), key=lambda item: -item[0][0]))


def _models(chosen: Sequence[Series]) -> str:
    return listed(series.name.model for series in chosen)


def _who(passing: Sequence[Series], judged: Sequence[Series], did: str, which: str = "models") -> str:
    """A sentence on which models did something. It names the smaller side, unless both are short."""
    others = [series for series in judged if series not in passing]
    if len(judged) == 1:
        return f"{_models(judged)} {did}." if passing else f"No seed of {_models(judged)} {did}."
    if not passing:
        return f"None of the {len(judged)} {which} {did}."
    if not others:
        return f"{'Both' if len(judged) == 2 else f'All {len(judged)}'} {which} {did}."
    names = f"all but {_models(others)}" if len(passing) > max(len(others), 3) else _models(passing)
    return f"{len(passing)} of the {len(judged)} {which} {did}: {names}."


def who_learnt(rivals: Sequence[Series], what: str) -> list[str]:
    """Which models learnt the greatest length with a result, and the greatest that any learnt."""
    sentences = []
    for length in sorted(set(greatest_lengths(rivals)) - {0}, reverse=True):
        learners, tried = tried_at(rivals, length)
        pending = any(series.least_depths[length].outcome == UNFINISHED for series in tried)
        which = "models" if len(tried) == len(rivals) else "models with a result"
        sentences.append(
            _who(learners, tried, f"learnt {what} at length {length}{' so far' * pending}", which)
        )
    return sentences


def _of_several_models(rivals: Sequence[Series]) -> Iterator[Finding]:
    yield from (Finding(sentence, "comparison") for sentence in who_learnt(rivals, "it"))
    one_length = len({length for series in rivals for length in series.cells}) == 1
    for (length, words), tested in list(tested_on_longer_words(rivals).items())[:_PAIRS_TOLD]:
        did = f"held on words of length {words}" + f" after training at {length}" * (not one_length)
        holding = [series for series in tested if series.holds(length)]
        is_all = len(tested) == len(tried_at(rivals, length)[0])
        yield Finding(
            _who(holding, tested, did, "that learnt it" if is_all else "that were tested"), "longer"
        )
    if silent := [series for series in rivals if not greatest_lengths([series])[0]]:
        constant = all(series.constant_lengths for series in silent)
        why = (
            "the position alone gives the scored label"
            if constant
            else "no run has a score that shows anything"
        )
        yield Finding(
            f"Nothing is known of {counted(len(silent), 'model')}, as {why}: {_models(silent)}.", "runs"
        )


def _with_model(series: Series) -> list[Finding]:
    first, *others = of_one_model(series)
    return [replace(first, text=f"{series.name.model}: {first.text}"), *others]


def task_findings(study: Study) -> Iterator[TaskFindings]:
    several = len(models(study.series)) > 1
    for task, rivals in by_task(study.series).items():
        if len(rivals) > 1 and not any(series.corpus for series in rivals):
            found = list(_of_several_models(rivals))
        else:
            found = [x for series in rivals for x in (_with_model if several else of_one_model)(series)]
        yield TaskFindings(task, _what_can_exist(rivals), found)
