"""The logic after the network, on made-up embeddings."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from earwitness import Word
from earwitness.speakers import grouping
from earwitness.speakers.phrases import LONGEST_S, SHORTEST_PART_S, phrases
from earwitness.speakers.sequence import likeliest_speakers
from earwitness.speakers.sounds import speakers_of_sounds

from samples import event, results, spoken

SIZE = 64


def embedded(speakers, seed=0, noise=0.6):
    """Each speaker has an axis of their own. Two phrases of one have a cosine of about 0.73."""
    rows = np.eye(SIZE)[speakers] + np.random.default_rng(seed).normal(0, noise / SIZE**0.5, (len(speakers), SIZE))
    return (rows / np.linalg.norm(rows, axis=1, keepdims=True)).astype(np.float32)


def find_voices(embeddings, seconds, count=None):
    """Each phrase is a sentence."""
    words = [Word(" a.", 3 * at, 3 * at + 2) for at in range(len(seconds))]
    return grouping.find_voices(words, grouping.Heard(phrases(words), embeddings, seconds), count)


@settings(max_examples=40)
@given(st.integers(1, 8), st.integers(0, 99), st.booleans())
def test_each_speaker_gets_one_voice(count, seed, told):
    speakers = np.random.default_rng(seed).permutation(np.arange(6 * count) % count)
    voices = find_voices(embedded(speakers, seed), np.full(len(speakers), 2, np.float32), count if told else None)
    assert sorted(voices.argmax(axis=1)) == list(range(count))


def test_ten_hours_keep_a_speaker_who_returns_and_one_who_says_little():
    speakers = np.random.default_rng(0).integers(2, 8, 18_000)
    speakers[:50] = speakers[-50:] = 0
    speakers[9000:9005] = 1
    voices = find_voices(embedded(speakers), np.full(len(speakers), 2, np.float32))
    assert sorted(voices.argmax(axis=1)) == list(range(8))


def test_an_outlier_is_not_one_of_the_speakers_asked_for():
    embeddings = embedded([0] * 8 + [1] * 8 + [2])
    embeddings[:16, 5] += 0.7
    embeddings /= np.linalg.norm(embeddings, axis=1, keepdims=True)
    assert sorted(find_voices(embeddings, np.ones(17, np.float32), 2)[:, :3].argmax(axis=1)) == [0, 1]


@pytest.mark.parametrize("count", [None, 3])
@pytest.mark.parametrize("seconds", [[0], [0.2], [0.2, 0.3]])
def test_next_to_no_speech_has_no_more_voices_than_phrases(seconds, count):
    assert len(find_voices(embedded([0] * len(seconds)), np.array(seconds, np.float32), count)) <= np.count_nonzero(
        seconds
    )


@given(results())
def test_phrases_hold_every_word_once(found):
    assert [at for phrase in phrases(found.words) for at in range(phrase.first, phrase.stop)] == list(
        range(len(found.words))
    )


def test_a_long_sentence_is_divided():
    lengths = [phrase.end - phrase.start for phrase in phrases(spoken("a " * 200))]
    assert SHORTEST_PART_S <= min(lengths) <= max(lengths) <= LONGEST_S


@pytest.mark.parametrize(("text", "expected"), [("so. Yes. And", [0, 1, 0]), ("so yes and", [0, 0, 0])])
def test_a_short_reply_needs_less_evidence_than_a_word_inside_a_sentence(text, expected):
    words = [Word(f" {word}", *span) for word, span in zip(text.split(), [(0, 2), (2.2, 2.5), (2.7, 5)], strict=True)]
    embeddings = np.array([[1, 0], [0.3, 0.6], [1, 0]], np.float32)
    seconds = np.array([2, 0.3, 2], np.float32)
    assert list(likeliest_speakers(words, phrases(words), embeddings, seconds, np.eye(2, dtype=np.float32))) == expected


@pytest.mark.parametrize(
    ("sound", "evidence", "expected"),
    [
        (event("laugh", 1, 1.4), [0, 0], 0),
        (event("laugh", 1, 1.4), [0, 9], 1),
        (event("laugh", 2.1, 2.7), [0, 0], None),
        (event("laugh", 2.1, 2.7), [0, 4], 1),
        (event("breath", 2.3, 2.7), [0, 0], 1),
        (event("cough", 20, 21), [0, 0], None),
    ],
)
def test_a_sound_goes_by_its_voice_and_its_place(sound, evidence, expected):
    words = [Word(" a", 0, 1), Word(" b", 1.4, 2), Word(" c", 2.8, 4)]
    assert speakers_of_sounds([sound], np.array([evidence], np.float32), words, np.array([0, 0, 1])) == [expected]
