import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from earwitness.asr import chunks, words
from earwitness.audio.levels import FRAME
from earwitness.core.intervals import paint, runs

speech_patterns = st.lists(st.tuples(st.integers(0, 60), st.integers(2, 400)), max_size=8).map(
    lambda pairs: np.array([v for pause, talk in pairs for v in [0] * pause + [1] * talk] + [0] * 20, np.float32)
)


def packed(speech, step=176, gate=True):
    """Each frame's samples hold that frame's number."""
    samples = np.repeat(np.arange(len(speech), dtype=np.float32), FRAME)
    parts = [(samples[i * FRAME : (i + step) * FRAME], speech[i : i + step]) for i in range(0, len(speech), step)]
    return list(chunks.pack(parts, gate))


@given(speech_patterns, st.integers(5, 300))
def test_chunks_hold_all_speech_once_and_no_distant_silence(speech, step):
    found = packed(speech, step)
    places = [place for chunk in found for place in chunk.places]
    assert places == sorted(set(places))
    assert set(np.flatnonzero(speech)) <= set(places)
    assert paint(runs(speech > 0), len(speech), chunks.MARGIN)[places].all()
    assert all(len(chunk) <= chunks.LONGEST and (chunk.samples[:, 0] == chunk.places).all() for chunk in found)
    assert places == [place for chunk in packed(speech, 10_000) for place in chunk.places]


def test_chunks_are_cut_in_pauses_and_the_gate_can_be_opened():
    speech = np.ones(1200, np.float32)
    speech[600:615] = 0
    assert 600 < len(packed(speech)[0]) < 615
    assert packed(speech * 0) == []
    assert sum(map(len, packed(speech * 0, gate=False))) == 1200


@given(speech_patterns.filter(np.any))
def test_phrases_share_out_a_chunk_and_hold_no_join(speech):
    for chunk in packed(speech):
        phrases = [chunk[first:stop] for first, stop in chunk.phrases()]
        assert np.concatenate([phrase.places for phrase in phrases]).tolist() == chunk.places.tolist()
        assert all(len(phrase) and (np.diff(phrase.places) == 1).all() for phrase in phrases)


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
