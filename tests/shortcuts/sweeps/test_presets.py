import warnings

import pytest

from shortcuts.analysis import load_study
from shortcuts.analysis.text.headlines import headlines
from shortcuts.config.presets import FOLDER, presets
from shortcuts.config.sweep_file import read_sweep_file
from shortcuts.sweeps.sweep import Sweep
from shortcuts.sweeps.workers.execution import do_job

TINY = {
    "model.width": 8,
    "model.heads": 4,
    "model.mlp_width": 8,
    "model.depth": 1,
    "seed": 0,
    "data.length": 10,
}
TINY |= {"train.steps": 2, "train.batch_size": 4, "eval.validation_words": 32, "eval.test_words": 16}
FEWER_WORDS = {"scan-more-loops": {"eval.test_words": 1}}  # each of its words of length 4,096 takes seconds


@pytest.mark.slow
@pytest.mark.parametrize("name", presets())
def test_every_preset_runs_at_a_tiny_size(name, tmp_path):
    """The whole grid is planned, and one run of each protocol and model is trained."""
    header = (FOLDER / f"{name}.yaml").read_text()
    assert "# Follows:" in header and "# Departs:" in header
    assert f"# Costs: {len(read_sweep_file(name, {}).drafts):,} runs" in header
    with warnings.catch_warnings(action="ignore"):
        overrides = TINY | FEWER_WORDS.get(name, {}) | {"wandb.mode": "disabled"}
        sweep = Sweep(name, out=tmp_path, overrides=overrides, launcher="here")
    sweep.prepare()
    runs = {repr((x.settings.data, x.settings.model, x.settings.eval)): x for x in sweep.missing()}.values()
    for job in sweep.jobs(list(runs), build=True):
        do_job(job, lambda: False, raising=True)
    assert all(run.done for run in runs)
    assert headlines(load_study(tmp_path))


def test_the_full_grid_is_the_papers():
    from automata.catalog import LIU_2022

    runs = read_sweep_file("liu-depth", {}).drafts
    assert len(runs) == 19 * 16 * 20 and {run.given["automaton"] for run in runs} == set(LIU_2022.values())
