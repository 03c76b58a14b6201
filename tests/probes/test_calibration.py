"""The probes on transformers whose algorithm is known."""

import numpy as np
import pytest
import torch

from automata.catalog import build
from shortcuts.compiler.build import build_weights, compile_automaton
from shortcuts.compiler.language.operations import Term
from shortcuts.compiler.language.program import Output, Program
from shortcuts.compiler.lowering.layout import Layout
from shortcuts.config.settings import Data
from shortcuts.data.task import Task
from shortcuts.probes.heads import score_heads
from shortcuts.probes.inspection import inspect_run
from shortcuts.probes.patching import patch_prefixes


@torch.no_grad()
def patched(model, spec, length, **data):
    task = Task(build(spec), Data(length=length, **data))
    return patch_prefixes(model, task, length, np.random.default_rng(0), lambda: None)


def sequential(automaton, length):
    """Each layer fetches the previous position's state and applies one symbol to it."""
    count, symbols = automaton.table.shape
    program, values = Program(symbols, count, "sequential"), np.arange(count)
    (state,) = program.lookup([program.of_symbol(automaton.table[0])], Output("s0", "", count))
    for layer in range(1, length):
        before = program.back({state: 0}, 1)[state]
        columns = {before: values.repeat(symbols), program.symbol: np.tile(np.arange(symbols), count)}
        (state,) = program.lookup([Term.of(columns, automaton.table.ravel())], Output(f"s{layer}", "", count))
    program.finish(Term.of({state: values}, values))
    return build_weights(Layout(program, length))


@pytest.mark.parametrize(
    ("spec", "length"),
    [
        ("A5", 16),
        ("parity", 8),
        ("parity", 100),
        ("S3", 21),
        ("gridworld", 32),
        ("flipflop", 33),
        ("dyck:depth=2", 24),
        ("adder", 16),
    ],
)
def test_a_scan_is_read_as_a_scan(spec, length):
    result = patched(compile_automaton(build(spec), length, method="scan")[0], spec, length)
    assert result.reading == "scan"
    assert result.reach[:4] == [1, 2, 4, 8]


@pytest.mark.parametrize(
    ("spec", "length"),
    [
        ("parity", 8),
        ("parity", 100),
        ("Q8", 24),
        ("S4", 32),
        ("D8", 16),
        ("gridworld", 32),
        ("flipflop", 33),
        ("T3", 24),
    ],
)
def test_a_cascade_is_read_as_constant_depth(spec, length):
    model = compile_automaton(build(spec), length, method="cascade")[0]
    assert patched(model, spec, length).reading == "constant-depth"


def test_one_step_per_layer_is_read_as_sequential():
    result = patched(sequential(build("S3"), 12), "S3", 12)
    assert (result.reading, result.reach) == ("sequential", list(range(1, 13)))


@pytest.mark.parametrize("spec", ["parity", "flipflop", "gridworld:n=5", "S3"])
@pytest.mark.parametrize("depth", [1, 4])
def test_an_untrained_model_is_unclear_and_no_better_than_its_control(untrained, spec, depth):
    found = inspect_run(untrained(spec, depth=depth, data={"length": 16}), words=90).findings
    assert found.patching.reading == "unclear"
    assert all(
        p.accuracy == p.untrained and (p.verdict == "not read" or p.untrained_too) for p in found.probes
    )


@pytest.mark.parametrize("spec", ["S4", "Q8", "D6", "permutation_reset:n=3", "cerny:n=3"])
def test_coordinates_appear_in_the_layers_where_the_compiler_put_them(compiled, spec):
    folder, description = compiled(spec, 24, "cascade")
    found = inspect_run(folder, words=240).findings
    placed = [probe for probe in found.probes if probe.compiled_at is not None]
    assert len(placed) >= 2 and placed[0].compiled_at == description.milestones[-1].held_from
    for probe in placed:
        assert min(probe.accuracy[probe.compiled_at :]) > 0.995, probe.name
        assert (probe.sublayer + 1) // 2 == (probe.compiled_at + 1) // 2, probe.name
        assert max(probe.shuffled) < probe.chance + 0.1


def test_attention_does_the_resets_and_mlps_do_the_groups(compiled):
    found = inspect_run(compiled("permutation_reset:n=3", 20, "cascade")[0], words=450).findings
    assert found.division == (
        "Reset coordinates: 3 made readable by attention. Group coordinates: 2 made readable by an MLP."
    )
    for probe in found.probes:
        assert probe.after_removal < 0.9 and found.removal[probe.sublayer].accuracy < 0.99
    assert found.performance.accuracy == 1
    assert found.removal[5].accuracy == 1  # that layer has no head


@pytest.mark.parametrize(
    ("spec", "method", "expected"),
    [
        ("parity", "scan", [("fixed offset", offset) for offset in (1, 2, 4, 8, 16)]),
        ("flipflop", "cascade", [("last reset", None)]),
        ("Z3", "cascade", [("uniform", None)]),
    ],
)
@torch.no_grad()
def test_heads_are_named_for_what_they_were_built_to_do(spec, method, expected):
    automaton = build(spec)
    words = np.random.default_rng(0).integers(len(automaton.symbols), size=(31, 23))
    heads, _ = score_heads(compile_automaton(automaton, 23, method=method)[0], automaton, words)
    assert [(h.pattern, h.offset if h.pattern == "fixed offset" else None) for h in heads] == expected
    assert [getattr(h, h.pattern.replace(" ", "_")) for h in heads] == pytest.approx(
        [1] * len(heads), abs=1e-4
    )
