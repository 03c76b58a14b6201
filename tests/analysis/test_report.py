import csv
import itertools
import re
import subprocess
import sys
from html.parser import HTMLParser

import matplotlib as mpl
import pandas as pd
import pytest

from automata.automaton import Automaton
from shortcuts.analysis import contents, figure, load_study, to_latex, write_report
from shortcuts.analysis import report as report_module
from shortcuts.analysis.page import render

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


def drawn(study, name):
    """The first panel's lines as (x, y) lists, and the figure's key."""
    sheet = figure(study, name)
    lines = [(list(line.get_xdata()), list(line.get_ydata())) for line in sheet.axes[0].lines]
    return lines, [text.get_text().strip() for text in sheet.legends[0].texts]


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
    sources = [attributes["src"] for _, attributes in page.tags if "src" in attributes]
    assert len(sources) == 5 and all(source.startswith("data:image/png") for source in sources)
    links = [attributes["href"] for tag, attributes in page.tags if tag == "a"]
    anchors = {f"#{attributes.get('id')}" for _, attributes in page.tags}
    assert all(link in anchors or (sweep.folder / link).is_file() for link in links)
    pdf = (sweep.folder / "figures" / "accuracy.pdf").read_bytes()
    assert b"/FontFile2" in pdf and b"/Type3" not in pdf


@pytest.mark.parametrize("outcome", ["failed", "pending"])
def test_a_sweep_without_a_result_is_reported_and_old_figures_go(sweep, cli, outcome):
    sweep.add(outcome)
    (sweep.folder / "figures").mkdir(parents=True)
    for name in ("accuracy.png", "learning-2.pdf", "mine.png"):
        (sweep.folder / "figures" / name).touch()
    status, out, _ = cli("report", sweep)
    assert status == 0 and f"1 {outcome}" in out and "unsolved" not in out
    assert [path.name for path in (sweep.folder / "figures").iterdir()] == ["mine.png"]
    assert {"token_accuracy", "chance", "frontier"} <= set(pd.read_csv(sweep.folder / "results.csv"))


@pytest.mark.parametrize(
    ("more", "words"),
    [
        ({"stopped_early": True}, "stopped early and yet miss the threshold"),
        ({"trained_length": 4}, "stopped short of length 8"),
        ({"data": {"last_only": True}}, "--metric last_accuracy"),
        ({"test": {"chance": 0.995}}, "a constant guess reaches the threshold"),
    ],
)
def test_a_result_that_would_mislead_gets_a_warning(sweep, more, words):
    sweep.add(0.9, seed=1)
    assert words not in render(load_study(sweep), {}, {})
    sweep.add(0.9, length=8, depth=2, **more)
    assert words in render(load_study(sweep), {}, {})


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
    assert status == 0 and "[/bold]" in out and err == ""
    page = Page(sweep.folder / "report.html")
    assert "script" not in dict(page.tags) and {"src": "x"} not in [attributes for _, attributes in page.tags]
    assert HOSTILE in page.text and "the state <script> is a sink" in page.text
    for path in sweep.folder.glob("**/*.csv"):
        cells = [cell for row in csv.reader(path.open(encoding="utf-8")) for cell in row]
        assert not [cell for cell in cells if cell.startswith(("=", "@"))]
    assert any("[/bold]" in label for label in drawn(load_study(sweep), "frontier")[1])


def test_latex_escapes_text_and_leaves_missing_values_empty():
    frame = pd.DataFrame({"a_b": ["[x] 5% & \\input{$}"], "best": [0.5], "chance": [float("nan")]})
    assert to_latex(frame).splitlines()[2:5] == [
        r"a b & best & chance \\",
        r"\midrule",
        r"{[}x{]} 5\% \& \textbackslash{}input\{\$\} & 0.5000 &  \\",
    ]


def test_a_figure_shows_every_seed_with_best_median_and_chance(sweep):
    for depth, accuracies in {1: [0.3, 0.9, 0.4], 2: [0.7, 0.6, 0.95]}.items():
        for seed, accuracy in enumerate(accuracies):
            sweep.add(accuracy, depth=depth, seed=seed)
    lines, _ = drawn(load_study(sweep), "accuracy")
    assert ([1, 2], [0.9, 0.95]) in lines and ([1, 2], [0.4, 0.7]) in lines and ([1, 2], [0.25] * 2) in lines
    assert [0.3, 0.4, 0.6, 0.7, 0.9, 0.95] in [sorted(y) for _, y in lines]


def test_the_least_depth_figure_keeps_unsolved_failed_and_unfinished_apart(sweep):
    for length, outcome in {8: 1.0, 16: 0.5, 32: "failed", 64: "pending"}.items():
        sweep.add(outcome, "A5", length=length)
    lines, key = drawn(load_study(sweep), "least_depth")
    assert {"best seed", "unsolved at the greatest depth", "failed", "unfinished"} <= set(key)
    assert ([8, 16, 32, 64], [3, 4, 5, 6]) in lines  # the scan's depth


def test_out_of_distribution_curves_run_along_length_and_weight(sweep):
    sets = {"long": {"length": 32}, "rare": {"weights": [9, 1]}, "often": {"weights": {"0": 1, "1": 4}}}
    accuracies = {"long": 0.6, "rare": 0.7, "often": 0.8}
    scores = {name: {"length": sets[name].get("length", 8), "accuracy": accuracies[name]} for name in sets}
    sweep.add(1.0, eval={"sets": sets}, sets=scores)
    study = load_study(sweep)
    assert ([8, 32], [1.0, pytest.approx(0.6)]) in drawn(study, "other_lengths")[0]
    assert ([0.1, 0.5, 0.8], [0.7, 1.0, 0.8]) in drawn(study, "other_inputs")[0]
    row = contents.table(study, "results").iloc[0]
    assert (row["sets.long.token_accuracy"], row["sets.long.chance"], row["sets.long.length"]) == (
        0.6,
        0.25,
        32,
    )


def test_the_weights_of_a_walk_are_not_shown_as_probabilities(sweep):
    scores = {"sparse": {"length": 8, "accuracy": 0.7, "input": "weighted walk"}}
    sweep.add(1.0, eval={"sets": {"sparse": {"weights": [9, 1]}}}, sets=scores)
    labels = figure(load_study(sweep), "other_inputs").axes[0].get_xticklabels()
    assert [label.get_text() for label in labels] == ["trained", "sparse"]


def test_every_figure_draws_for_odd_runs(sweep):
    quotient = {"name": "G/G'", "classes": 2, "token_accuracy": 0.9, "last_accuracy": 0.9, "chance": 0.5}
    gaps = {
        "position_accuracy": [None, 1.0, None],
        "position_chance": [None, 0.5, None],
        "last_accuracy": None,
    }
    sweep.add(0.5, length=1, model={"kind": "gru"})
    sweep.add(0.5, length=3, test=gaps)
    for depth, frontier in {1: 0, 2: 5, 3: 20, 4: 70, 16: 1000}.items():
        sweep.add(0.5, "S3", depth=depth, length=1000, test={"quotients": [quotient], "frontier": frontier})
    tracked = {"quotients": [quotient], "metrics": {"mine": None}, "sets": {"unscored": {"loss": None}}}
    sweep.add(0.5, "S3", length=1000, seed=1, curve=[{"step": 1} | tracked])
    entropy = {"entropy": 0.4, "source_loss": 0.41}
    sets = {f"set {n}": {"length": 4 + n} | ({"weights": [1, n]} if n else {}) for n in range(6)}
    scores = {name: {"length": part["length"], "accuracy": 0.5, **entropy} for name, part in sets.items()}
    sweep.add(0.5, data={"objective": "next_symbol"}, test=entropy, eval={"sets": sets}, sets=scores)
    assert set(write_report(sweep).figures) == set(contents.FIGURES)
    unscored = contents.table(load_study(sweep, metric="last_accuracy"), "least_depth")
    assert unscored.set_index("length").loc[3, "outcome"] == "not scored"


def test_a_large_study_is_cut_short_and_says_so(sweep, cli, monkeypatch):
    monkeypatch.setattr(contents, "PANELS", 1)
    monkeypatch.setattr(report_module, "MAX_PANELS", 29)
    monkeypatch.setattr(report_module, "FIGURES", {"accuracy": None})
    for width in range(4, 124, 4):
        sweep.add(0.5, model={"width": width})
    _, out, _ = cli("report", sweep)
    assert len(out.splitlines()) < 30 and "6 more rows" in out
    assert "29 more panels" in Page(sweep.folder / "report.html").text
    assert figure(load_study(sweep), "accuracy", page=30).axes[0].get_title("left") == "parity, width=120"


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


def test_a_figure_that_no_run_gives_is_refused(sweep):
    sweep.add(1.0)
    with pytest.raises(ValueError, match="this study gives accuracy"):
        figure(load_study(sweep), "corpus")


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


def test_nothing_is_drawn_past_the_edge_or_under_the_key(sweep):
    for width in (8, 16, 32, 64):
        sweep.add(0.5, Automaton.from_maps([[1, 0]], name="a long name " * 5), model={"width": width})
    for name in ("accuracy", "frontier"):
        sheet = figure(load_study(sweep), name)
        boxes = [part.get_tightbbox() for part in (*sheet.axes, *sheet.legends)]
        assert all(sheet.bbox.contains(*box.min) and sheet.bbox.contains(*box.max) for box in boxes)
        assert not any(one.overlaps(other) for one, other in itertools.combinations(boxes, 2))
