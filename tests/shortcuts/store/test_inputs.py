"""A run's inputs are fixed when it is planned, and travel with its folder."""

import json
import shutil
import sys
from functools import partial
from pathlib import Path

import pytest

import automata
import shortcuts
from shortcuts.analysis import load_study
from shortcuts.store.sweep_folder import read_sweep
from shortcuts.sweeps.sweep import Sweep

pytestmark = [pytest.mark.filterwarnings("ignore::UserWarning"), pytest.mark.usefixtures("elsewhere")]

TINY = {
    "train": {"steps": 2},
    "eval": {"test_words": 20},
    "wandb": {"mode": "disabled"},
    "data": {"length": 6},
}
NET = "from torch import nn\n{}\ndef build(shape):\n    return nn.Sequential(nn.Embedding(3, H), nn.Linear(H, 6))\n"


@pytest.fixture
def meanwhile():
    """Run a sweep in this process, doing something between its planning and its first job."""

    def run(config, disturb):
        from shortcuts.sweeps.workers.execution import do_job

        planned = Sweep(config, out="out")
        planned.prepare()
        jobs = planned.jobs(planned.missing(), build=True)
        disturb()
        assert not any(do_job(job, lambda: False).errors for job in jobs)
        return planned.runs

    return run


@pytest.mark.parametrize("change", ["append", "delete", "move the project"])
def test_a_run_keeps_its_own_test_words_and_sets(train_here, word_file, cli, tmp_path, change):
    Path("project").mkdir()
    path, _ = word_file([7] * 200, "project/words.csv")
    (run,) = train_here(out="project/out", data__file=path, eval__sets={"all": {"file": path}})
    result, folder = run.result(), run.folder
    if change == "append":
        word_file([7] * 220, "project/words.csv")
    else:
        Path(path).unlink()
    if change == "move the project":
        folder = Path("project").rename("moved") / "out" / "runs" / run.id
    scores = json.loads(cli("evaluate", folder, "--json")[1])["sets"]
    assert scores == {"test": result.test.model_dump(), "all": result.sets["all"].model_dump()}
    assert cli("probe", folder)[0] == 0


def test_a_run_taken_from_its_sweep_refuses_a_file_that_changed(train_here, word_file):
    path, _ = word_file([7] * 200)
    (run,) = train_here(data__file=path)
    shutil.copytree(run.folder, "alone")
    assert shortcuts.evaluate("alone") == run.result().test
    word_file([7] * 220)
    with pytest.raises(ValueError, match="has changed"):
        shortcuts.evaluate("alone")


@pytest.mark.parametrize("module", ["mine.py:build", "my_package.net:build"])
def test_code_that_is_edited_under_a_sweep_does_not_reach_it(meanwhile, monkeypatch, tmp_path, plan, module):
    monkeypatch.syspath_prepend(tmp_path)
    Path("my_package").mkdir()
    Path("my_package/__init__.py").touch()
    Path("my_package/net.py").write_text(NET.format("from .sizes import H"))
    Path("mine.py").write_text(NET.format("from my_package.sizes import H"))
    (sizes := Path("my_package/sizes.py")).write_text("H = 4")
    model = {"kind": "custom", "module": module}
    runs = meanwhile(TINY | {"automaton": "S3", "model": model}, lambda: sizes.write_text("H = 400"))
    assert runs[0].result().parameters == 3 * 4 + 4 * 6 + 6
    assert Sweep(TINY | {"automaton": "S3", "model": model}, out="out").missing()
    sizes.write_text('"""The sizes."""\nH = (4)  # hidden units\n')
    assert not Sweep(TINY | {"automaton": "S3", "model": model}, out="out").missing()


@pytest.mark.parametrize("opening", ["", "import os, sys; sys.path.insert(0, os.path.dirname(__file__))"])
def test_a_module_beside_the_named_file_is_pinned_too(meanwhile, monkeypatch, opening):
    monkeypatch.setattr("sys.path", list(sys.path))
    for project, hidden in (("first", 4), ("second", 5)):
        Path(project).mkdir()
        Path(project, "net.py").write_text(NET.format(f"{opening}\nfrom net_sizes import H"))
        Path(project, "torch.py").write_text("raise SystemExit('an installed library was hidden')")
        (sizes := Path(project, "net_sizes.py")).write_text(f"H = {hidden}")
        module = f"{project}/net.py:build"
        config = TINY | {"automaton": "S3", "model": {"kind": "custom", "module": module}}
        (run,) = meanwhile(config, partial(sizes.write_text, "H = 400"))
        assert run.result().parameters == 9 * hidden + 6 and Sweep(config, out="out").missing()
        sizes.write_text(f"H = {hidden}")
        assert shortcuts.evaluate(run, module=module) == run.result().test


def test_a_data_file_and_a_starting_model_may_change_under_a_sweep(meanwhile, word_file, cli):
    cli("compile", "S3", "--length", 6, "--out", "exact")
    path, _ = word_file([6] * 100)
    config = TINY | {"automaton": "S3", "data": {"file": path}, "model": {"init": "exact"}}
    config["train"] = {"steps": 1, "lr": 1e-9}
    (run,) = meanwhile(config, lambda: (shutil.rmtree("exact"), word_file([6] * 900, seed=1)))
    assert run.result().test.words < 15 and run.result().test.token_accuracy == 1


def test_a_second_sweep_does_not_change_the_first_ones_labels(meanwhile):
    def save(accepting):
        labels = {"accept": automata.Label.flags(accepting)}
        automata.save(automata.Automaton([[0, 1], [1, 2], [2, 0]], labels=labels), "m.json")

    def second_sweep():
        save([0, 1, 1])
        Sweep(config, out="out").prepare()

    save([1, 0, 0])
    config = TINY | {"automaton": "m.json", "data": {"length": 6, "label": "accept"}}
    (run,) = meanwhile(config, second_sweep)
    assert automata.load(run.folder / "automaton.json").label("accept").values.tolist() == [1, 0, 0]


@pytest.mark.parametrize(
    "name",
    [
        "result.json",
        "settings.json",
        "automaton.json",
        "model.json",
        "model.safetensors",
        "training.json",
        "../../sweep.json",
    ],
)
@pytest.mark.parametrize("kept", [0, 0.5])
def test_one_damaged_file_costs_at_most_its_run_and_is_repaired(train_here, cli, name, kept):
    hurt, other = train_here(seed=[0, 1])
    expected, untouched = hurt.result().test, (other.folder / "model.safetensors").stat().st_mtime_ns
    content = (hurt.folder / name).read_bytes()
    (hurt.folder / name).write_bytes(content[: int(len(content) * kept)])
    lost = name.startswith(("result", "model"))
    status, output, _ = cli("status", "out")
    assert status == 0 and ("1 done, 1 failed" if lost else "2 done") in output
    statuses = load_study("out").series[0].trials
    assert sorted(trial.status for trial in statuses) == ["done", "failed" if lost else "done"]
    train_here(seed=[0, 1])
    assert [run.status() for run in read_sweep("out").runs] == ["done", "done"]
    assert shortcuts.evaluate(hurt.folder) == hurt.result().test == expected
    assert (other.folder / "model.safetensors").stat().st_mtime_ns == untouched


def test_a_bug_of_ours_shows_its_traceback(cli, monkeypatch):
    monkeypatch.setattr("shortcuts.store.sweep_folder.read_sweep", lambda folder: int("a bug"))
    with pytest.raises(ValueError, match="a bug"):
        cli("status", ".")
