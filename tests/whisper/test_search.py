"""The search, on a language model that is a small table."""

import numpy as np
import pytest

from earwitness.whisper.layout import EngineMetadata
from earwitness.whisper.models import full_name
from earwitness.whisper.search import PREFILL, Request, search
from earwitness.whisper.step import Prediction
from earwitness.whisper.vocabulary import Vocabulary

SPECIAL = "endoftext startoftranscript en translate transcribe startofprev nospeech notimestamps".split()
TOKENS = [*"abcdĠ", *(f"<|{name}|>" for name in SPECIAL)]
VOCABULARY = Vocabulary(EngineMetadata(TOKENS, ["en"], None, [TOKENS.index("d")], 3000, []))
END = "<|endoftext|>"


def run(table, **options):
    """`table` gives the probabilities that follow a text. Also returns how many texts each step followed."""
    running = search(Request(None, "en", **options), VOCABULARY)
    feeds, widths = next(running), []
    while True:
        widths.append(len(feeds))
        predictions = []
        for feed in feeds:
            history = feed.history
            for token in feed.tokens:
                history = (*history, token)
                text = "".join(TOKENS[each] for each in history)
                probs = table.get(text.rpartition("<|notimestamps|>")[2], {END: 1})
                if text.endswith("<|startoftranscript|>"):
                    probs = {"<|nospeech|>": 0.25}
                log_probs = np.log([probs.get(name, 1e-6) for name in TOKENS])
                predictions.append(Prediction(log_probs, text, history))
        try:
            feeds = running.send(predictions)
        except StopIteration as stop:
            return stop.value, widths


def test_a_beam_finds_the_likelier_text_and_greedy_does_not():
    table = {"": {"a": 0.55, "b": 0.45}, "a": {"a": 0.3, "b": 0.25}, "b": {"c": 0.99}}
    assert run(table, beam=1)[0].tokens == ["a", "a"]
    said, _ = run(table, beam=5)
    assert said.tokens == ["b", "c"]
    assert np.exp(said.log_probs) == pytest.approx([0.45, 0.99, 1])
    assert [text.rpartition("|>")[2] for text in said.attention] == ["", "b", "bc"]


def test_the_beam_is_wide_only_where_the_model_is_unsure():
    table = {"": {"a": 0.95, "b": 0.05}, "a": {"a": 0.5, "b": 0.4}}
    table |= {start + "c" * count: {"c": 1} for start in ("aa", "ab") for count in range(4)}
    said, widths = run(table, beam=5)
    assert "".join(said.tokens) == "aacccc"
    assert widths == [1, 1, 2, 2, 1, 1, 1]


@pytest.mark.parametrize("length", [0, PREFILL - 3, 40])
def test_a_prompt_comes_before_the_start_and_a_prefix_after(length):
    said, _ = run({"b": {"c": 1}}, prompt=["a"] * length, prefix=["b"], translate=True)
    before = "<|startofprev|>" + "a" * length if length else ""
    assert said.attention[0] == before + "<|startoftranscript|><|en|><|translate|><|notimestamps|>"
    assert (said.tokens, len(said.attention), said.no_speech) == (["c"], 3, pytest.approx(0.25))


def test_suppression_and_the_limit():
    table = {"": {END: 0.5, "d": 0.3, "a": 0.1}, "a": {"a": 1}}
    assert run(table, suppress=False)[0].tokens == ["d"]
    said, _ = run(table, max_new_tokens=1)
    assert (said.tokens, said.cut_short) == (["a"], True)


def test_sizes_are_named_as_elsewhere():
    assert [full_name(size) for size in ("large", "turbo", "small.en", "distil-large-v3")] == [
        "openai/whisper-large-v3",
        "openai/whisper-large-v3-turbo",
        "openai/whisper-small.en",
        "distil-whisper/distil-large-v3",
    ]
