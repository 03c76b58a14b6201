"""`shortcuts report`: the files that it writes, and what it prints."""

import csv
import re
import shutil
import subprocess
import sys
from base64 import b64decode
from html.parser import HTMLParser

import matplotlib as mpl
import pandas as pd
import pytest

from automata.automaton import Automaton
from shortcuts.analysis import figure, load_study, write_report
from shortcuts.analysis import report as report_module
from shortcuts.analysis.figures.gallery import Gallery, pages
from shortcuts.analysis.figures.kinds import FIGURES
from shortcuts.cli.report import show
from tests.shortcuts.analysis.made_up import constant, drawn, longer

pytestmark = pytest.mark.slow

REQUIRED = "run automaton depth length seed status steps token_accuracy last_accuracy sequence_accuracy"
HOSTILE = '<script>alert("$\\x$")</script> 漢'


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data


def test_the_command_leaves_a_table_a_page_and_figures(sweep, cli):
    sweep.add(0.5, notes=("words fall into a sink",))
    sweep.add(1.0, depth=2)
    sweep.add("failed", depth=2, seed=1)
    sweep.add("pending", depth=4)
    status, out, _ = cli("report", sweep)
    assert status == 0 and out.splitlines()[-1] == f"Report: {sweep.folder / 'report.html'}"
    rows = list(csv.DictReader((sweep.folder / "results.csv").open()))
    assert list(rows[0])[:12] == [*REQUIRED.split(), "chance", "frontier"]
    assert [(row["status"], row["steps"], row["frontier"], row["solved"], row["cause"]) for row in rows] == [
        ("done", "200", "0", "False", ""),
        ("done", "200", "8", "True", ""),
        ("failed", "", "", "", "the loss is NaN"),
        ("pending", "", "", "", ""),
    ]
    page = Page(sweep.folder / "report.html")
    for words in ("words fall into a sink", "the loss is NaN", "does not forecast training", "one long run"):
        assert words in page.text
    assert not [attributes for _, attributes in page.tags if "src" in attributes]
    links = [attributes for tag, attributes in page.tags if tag == "a"]
    anchors = {f"#{attributes.get('id')}" for _, attributes in page.tags}
    assert [link["href"] for link in links if link["href"] not in anchors and "download" not in link] == []
    carried = {
        link["download"]: b64decode(link["href"].partition(",")[2]) for link in links if "download" in link
    }
    written = [
        sweep.folder / "results.csv",
        *sweep.folder.glob("tables/*"),
        *sweep.folder.glob("figures/*.pdf"),
    ]
    shown = [path for path in written if not path.stem.endswith("_law")]  # they have no fit here
    assert all(carried[path.name] == path.read_bytes() for path in shown)
    pdf = (sweep.folder / "figures" / "accuracy.pdf").read_bytes()
    assert b"/FontFile2" in pdf and b"/Type3" not in pdf


@pytest.mark.parametrize("outcome", ["failed", "pending"])
def test_a_sweep_without_a_result_is_reported_and_old_figures_go(sweep, cli, outcome):
    done = sweep.add(0.5)
    assert cli("report", sweep)[0] == 0 and (sweep.folder / "figures" / "accuracy.png").exists()
    shutil.rmtree(done.folder)
    sweep.records.clear()
    sweep.add(outcome)
    (sweep.folder / "figures" / "mine.png").touch()
    status, out, _ = cli("report", sweep)
    assert status == 0 and f"1 {outcome}" in out and "unsolved" not in out
    assert [path.name for path in (sweep.folder / "figures").iterdir()] == ["mine.png"]
    assert {"token_accuracy", "chance", "frontier"} <= set(pd.read_csv(sweep.folder / "results.csv"))


def test_names_stay_text(sweep, cli):
    hostile = Automaton.from_maps(
        [[0, 1], [1, 0]], name="=1+1", states=["<script>", '"'], symbols=["a", HOSTILE]
    )
    sets = {"eval": {"sets": {"=2": {"weights": [1, 3]}}}, "sets": {"=2": {"length": 8, "accuracy": 0.5}}}
    sweep.add(0.5, hostile, notes=("the state <script> is a sink",), **sets)
    sweep.add(
        0.5, Automaton.from_maps([[0, 0]], name=f"_[/bold]{HOSTILE}"), **sets | {"eval": {}, "sets": {}}
    )
    sweep.add("failed", hostile, cause="@SUM(1)\n<img src=x>", seed=1)
    with mpl.rc_context({"text.usetex": True}):
        status, out, err = cli("report", sweep)
    assert status == 0 and "[/bold]" in out
    assert re.fullmatch(
        r"(note: No installed font has 漢 .*\n)?", err
    )  # which depends on the machine's fonts
    page = Page(sweep.folder / "report.html")
    assert [tag for tag, _ in page.tags if tag in ("script", "img")] == ["script"]  # the page's own
    assert HOSTILE in page.text and "the state <script> is a sink" in page.text
    for path in sweep.folder.glob("**/*.csv"):
        cells = [cell for row in csv.reader(path.open(encoding="utf-8")) for cell in row]
        assert not [cell for cell in cells if cell.startswith(("=", "@"))]
    assert any("[/bold]" in label for label in drawn(load_study(sweep), "frontier")[1])


def test_several_folders_give_one_report_and_keep_their_own(new_sweep, tmp_path):
    first, second = new_sweep("first"), new_sweep("second")
    first.add("failed")
    second.add("failed", seed=1)
    report = write_report([first, second])
    assert report.path == first.folder / "combined" / "report.html" and len(report.results) == 2
    assert not (first.folder / "report.html").exists()
    assert write_report([first, second], out=tmp_path / "both").path == tmp_path / "both" / "report.html"


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--metric", "last_acuracy"], "did you mean 'last_accuracy'"),
        (["--threshold", "99"], "0.99 for 99%"),
        (["--threshold", "nan"], "between 0 and 1"),
        (["nowhere"], "nowhere holds no sweep"),
        (["--out", __file__], "which is a file"),
    ],
)
def test_a_mistake_gets_one_message(sweep, cli, arguments, words):
    sweep.add(1.0)
    status, _, err = cli("report", sweep, *arguments)
    assert status == 2 and re.fullmatch(f"error: .*{words}.*\n", err)


def test_the_analysis_loads_no_torch():
    check = "import sys, shortcuts.analysis; assert not {'torch', 'matplotlib.pyplot'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", check], check=True)


def test_a_report_that_fits_nothing_loads_no_scipy(sweep):
    sweep.add(1.0)
    check = (
        "import sys, shortcuts.analysis as a; a.table(a.load_study(sys.argv[1]), 'frontier_law');"
        "assert 'scipy' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", check, sweep], check=True)


def test_the_terminal_shows_the_first_rows_of_a_large_study_and_its_finding(sweep, cli, monkeypatch):
    monkeypatch.setattr(report_module, "write_figures", lambda *_: Gallery({}, []))
    for width in range(4, 124, 4):
        sweep.add(0.5, model={"width": width})
    _, out, _ = cli("report", sweep)
    assert sum(line.startswith("parity, width=") for line in out.splitlines()) == 24 and "6 more rows" in out
    assert "Found: None of the 30 models learnt parity at length 8." in out


def test_the_page_and_the_terminal_say_that_a_task_is_constant(sweep, capsys):
    sweep.add(1.0, test=constant(8))
    report = write_report(sweep)
    show(report)
    out = capsys.readouterr().out
    assert "constant task" in out and "1 run whose chance is 1" in out and "1/1" not in out
    assert "Its runs are not said to have learnt" in report.path.read_text("utf-8")


@pytest.mark.parametrize("score", [0.5, 1.0])
def test_a_depth_that_a_custom_model_never_read_is_not_reported(sweep, score):
    own = {"model": {"kind": "custom", "module": "own.py:build"}, "record": {"unread": ("model.depth",)}}
    sweep.add(score, "S3", depth=7, length=32, **own)
    report = write_report(sweep)
    text = Page(report.path).text + report.summary.to_string()
    assert not re.search(r"7 layers|depth\W7|(at|most) 7\b|\b7:\d", text)


@pytest.mark.parametrize("rivals", [[], [1, 2]])
def test_no_figure_shows_a_depth_that_a_custom_model_never_read(sweep, rivals):
    own = {"model": {"kind": "custom", "module": "own.py:build"}, "record": {"unread": ("model.depth",)}}
    for length in (16, 32):
        sweep.add(1.0, "S3", depth=77, length=length, **own, **longer(0.5))
        for depth in rivals:
            sweep.add(0.5, "S3", depth=depth, length=length, **longer(0.5))
    study = load_study(sweep)
    shown = [name for name in FIGURES if pages(study, name)]
    assert {"accuracy", "frontier", "overview"} <= set(shown)
    for name in shown:
        texts = [text.get_text() for text in figure(study, name).findobj(mpl.text.Text)]
        assert not any("77" in text for text in texts), name
