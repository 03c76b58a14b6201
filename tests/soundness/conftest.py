import warnings

import numpy as np
import pytest

import automata
from shortcuts.sweeps.launching import Launch


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def plan():
    """Plan a sweep from overrides, with `__` for the dots; returns its runs, and keeps its notes in `notes`."""

    def run(**overrides):
        overrides = {key.replace("__", "."): value for key, value in overrides.items()}
        with warnings.catch_warnings(record=True) as notes:
            warnings.simplefilter("always")
            launch = Launch({"automaton": "S3"}, out="out", overrides=overrides)
        run.notes = "\n".join(str(note.message) for note in notes)
        return launch.runs

    return run


@pytest.fixture
def word_file(tmp_path):
    """Write random words of the given lengths in the word-problem layout; returns the path and the words."""

    def write(lengths, name="words.csv", automaton="S3", seed=0, label=lambda a, word: a.run(word)):
        rng, loaded = np.random.default_rng(seed), automata.load(automaton)
        words = [rng.integers(len(loaded.symbols), size=length) for length in lengths]
        rows = [f"0,{' '.join(map(str, word))},{' '.join(map(str, label(loaded, word)))}" for word in words]
        (tmp_path / name).write_text("\n".join(["seed,input,target", *rows, ""]))
        return str(tmp_path / name), words

    return write
