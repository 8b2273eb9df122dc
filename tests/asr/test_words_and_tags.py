import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tokenizers.pre_tokenizers import ByteLevel

from earwitness.asr import chunks, tags, words
from earwitness.audio.levels import FRAME
from earwitness.merge.sounds import unite
from earwitness.whisper.tokens import decode

speech_patterns = st.lists(st.tuples(st.integers(0, 60), st.integers(2, 400)), max_size=8).map(
    lambda pairs: np.array([v for pause, talk in pairs for v in [0] * pause + [1] * talk] + [0] * 20, np.float32)
)


def packed(speech, step=176, gate=True):
    """Each frame's samples hold that frame's number."""
    samples = np.repeat(np.arange(len(speech), dtype=np.float32), FRAME)
    parts = [(samples[i * FRAME : (i + step) * FRAME], speech[i : i + step]) for i in range(0, len(speech), step)]
    return list(chunks.pack(parts, gate))


def tokens_of(*pieces):
    splitter = ByteLevel(add_prefix_space=False, use_regex=False)
    return [splitter.pre_tokenize_str(piece)[0][0] for piece in pieces]


@given(speech_patterns.filter(np.any), st.lists(st.floats(0, 1), min_size=2, max_size=30))
def test_placed_words_are_in_order_and_on_audio_that_was_heard(speech, shares):
    whole = packed(speech)[0]
    chunk = whole[slice(*whole.phrases()[-1])]
    times = [round(share * len(chunk) * 2) * 0.02 for share in sorted(shares)]
    placed = [words.place("w", start, end, chunk) for start, end in zip(times, times[1:], strict=False)]  # noqa: RUF007
    edges = [time for word in placed for time in word[1:]]
    assert edges == sorted(edges)
    assert all(set(range(int(w.start / 0.04 + 0.6), int(w.end / 0.04))) <= set(chunk.places) for w in placed)


def test_a_word_gives_back_the_pause_and_the_crowd_that_it_swallowed():
    speech = np.zeros(400, np.float32)
    speech[240:265] = 0.8
    speech[271:290] = 1
    (phrase,) = packed(speech)
    assert words.place("then", 0, 2.8, phrase) == ("then", 10.84, 11.6)


@pytest.mark.parametrize(
    ("written", "plain", "found"),
    [
        ([" so", " [", "laugh", "],", " yes"], " so, yes", [("laugh", 1, 4)]),
        ([" [", "ah", "em", "]", "well"], " well", [("ahem", 0, 4)]),
        (["好", "。[", "zap", "][", "Sigh", "]", "我"], "好。我", [("zap", 1, 4), ("sigh", 3, 6)]),
        ([" [", "sic", "]"], " [sic]", []),
    ],
)
def test_tags_are_taken_out_of_the_tokens(written, plain, found):
    rest, taken = tags.take_out(tokens_of(*written), ["zap"])
    assert (decode(rest), len(rest), taken) == (plain, len(written), found)


def test_a_sound_that_both_models_found_appears_once():
    def events(*rows):
        return [dict(zip(("label", "start", "end", "prob"), row, strict=True)) for row in rows]

    detected = events(
        ("music", 0, 20, 0.9),
        ("cough", 1, 1.4, 0.9),
        ("cough", 1.6, 2, 0.8),
        ("sigh", 5, 6, 0.4),
        ("laugh", 8, 9, 0.99),
    )
    written = events(("cough", 1.1, 2.1, 0.7), ("pant", 5, 6.2, 0.8), ("moan", 8, 9, 0.5), ("sneeze", 12, 13, 0.6))
    assert unite(detected, written) == events(
        ("music", 0, 20, 0.9),
        ("cough", 1, 2, 0.9),
        ("pant", 5, 6.2, 0.8),
        ("laugh", 8, 9, 0.99),
        ("sneeze", 12, 13, 0.6),
    )
