from collections import Counter
from unittest.mock import Mock

import numpy as np

from earwitness.corpus.manifest import Row
from earwitness.corpus.pseudo_labels import guess_labels

CLASSES = ["breath", "laugh", "cough", "music"]


def guess(row, *heard):
    """`heard` has a class, its frames and its probability in them."""
    probs = np.zeros((100, len(CLASSES)), np.float32)
    for label, first, stop, prob in heard:
        probs[first:stop, CLASSES.index(label)] = prob
    (guessed,) = guess_labels([row], Mock(classes=CLASSES, frame_probs=lambda _: (None, probs)), Counter())
    return guessed


def test_a_breathy_answer_to_a_prompt_is_not_taken_for_a_breath():
    row = Row("a.wav", "train", "burst", more={"likely": ["laugh"]})
    assert guess(row, ("breath", 0, 20, 0.9), ("laugh", 0, 20, 0.4)).labels == ["laugh"]


def test_a_tag_takes_the_likeliest_stretch_and_the_rest_is_in_doubt():
    row = Row("a.wav", "train", "tagged", labels=["laugh"], text="well [laugh] no")
    guessed = guess(row, ("laugh", 10, 20, 0.15), ("laugh", 50, 60, 0.3), ("cough", 80, 90, 0.9), ("breath", 0, 9, 1))
    assert (guessed.kind, guessed.reliable) == ("speech", False)
    assert guessed.events == [("laugh", 1.96, 2.44)]
    assert [label for label, _, _ in guessed.unsure] == ["laugh", "cough"]


def test_a_row_with_a_tag_that_is_not_heard_stays_untimed():
    row = Row("a.wav", "train", "tagged", labels=["laugh"], text="[laugh] well [laugh] no")
    assert guess(row, ("laugh", 50, 60, 0.9)) == row
