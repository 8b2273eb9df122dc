from itertools import groupby, product

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from earwitness.corpus.align import ENGLISH, sounds_in_pause
from earwitness.corpus.ctc import viterbi
from earwitness.corpus.manifest import Row, read_manifest, write_manifest
from earwitness.runtime.hub import NotDownloadedError, locate


@given(st.lists(st.integers(1, 2), min_size=1, max_size=3), st.integers(1, 5), st.integers(0, 99))
def test_viterbi_finds_the_best_of_all_paths(symbols, frames, seed):
    scores = np.random.default_rng(seed).normal(size=(frames, 3))
    valid = [p for p in product(range(3), repeat=frames) if [k for k, _ in groupby(p) if k] == symbols]
    path = viterbi(scores, symbols, 0)
    best = max(valid, key=lambda p: scores[range(frames), p].sum(), default=None)
    assert best == (None if path is None else tuple(symbols[state // 2] if state % 2 else 0 for state in path))


def test_sounds_in_a_pause_leave_out_the_words_edges():
    db = np.full(200, -70.0)
    db[:25], db[50:70], db[100:110], db[147:] = -20, -30, -35, -20
    assert sounds_in_pause(db, 20, 150, ["cough"]) == [("cough", 1.0, 1.4)]
    assert sounds_in_pause(db, 20, 150, ["cough", "sniff"]) == [("cough", 1.0, 1.4), ("sniff", 2.0, 2.2)]
    assert sounds_in_pause(db, 20, 45, ["cough"]) == []


@pytest.fixture
def wav2vec2():
    """Only a model that cannot be fetched is a reason to skip. One that does not load is a failure."""
    try:
        locate(ENGLISH, ["*.json", "model.safetensors"], lambda folder: (folder / "model.safetensors").exists())
    except NotDownloadedError as error:
        pytest.skip(str(error))


@pytest.mark.usefixtures("wav2vec2")
def test_tags_are_timed_with_a_real_model(cli, talk_samples, tmp_path):
    burst = np.random.default_rng(0).normal(0, 0.05, 8000)
    soundfile.write(tmp_path / "a.wav", np.r_[talk_samples[:40_000], burst, talk_samples[117_000:146_000]], 16_000)
    texts = [
        "I think we should go tomorrow. [Coughing] Now it is gone.",
        "Quite [cough] different words were spoken here",
    ]
    rows = [Row(str(tmp_path / "a.wav"), "dev", "tagged", text=text, lang="en") for text in texts]
    write_manifest(tmp_path / "tagged.jsonl", rows)
    run = cli("data", "align", "tagged.jsonl", "--out", "timed.jsonl")
    assert run.returncode == 0, run.stderr
    good, bad = read_manifest(tmp_path / "timed.jsonl")
    assert (good.kind, good.labels, bad.kind) == ("strong", ["cough"], "tagged")
    assert good.events[0][1:] == pytest.approx((2.5, 3.0), abs=0.05)
    counts = [line.rsplit(maxsplit=2)[:2] for line in run.stdout.splitlines()[1:]]
    assert counts == [["located", "1"], ["text does not match the audio", "1"]]
