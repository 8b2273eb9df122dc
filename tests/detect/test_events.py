from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from earwitness.core.intervals import paint, runs
from earwitness.core.records import in_order
from earwitness.detect.events import BACKGROUND_RULES, FLOOR, find
from earwitness.detect.tracker import Tracker

LABELS = ["cough", "laugh", "music"]


def events_of(probs, step=10**6, threshold=0.5):
    tracker = Tracker(LABELS, dict.fromkeys(LABELS, threshold))
    found = [event for first in range(0, len(probs), step) for event in tracker.add(probs[first : first + step])]
    return in_order(found + tracker.close(round(len(probs) * 0.04 - 0.013, 3)))


def curves(*plateaus):
    probs = np.zeros((300, len(LABELS)), np.float32)
    for label, first, stop, value in plateaus:
        probs[first:stop, LABELS.index(label)] = value
    return probs


def spans(*plateaus):
    return [(e["label"], pytest.approx((e["start"], e["end"]), abs=0.13)) for e in events_of(curves(*plateaus))]


def test_hysteresis_extends_an_event_both_ways_but_starts_none():
    assert spans(("cough", 25, 75, 0.4), ("cough", 45, 55, 0.6), ("cough", 100, 150, 0.4)) == [("cough", (1, 3))]


def test_a_single_frame_is_no_event():
    assert spans(("cough", 25, 26, 1), ("music", 25, 26, 1)) == []


def test_a_short_gap_parts_two_coughs_but_not_music():
    both = [(label, a, b, 0.9) for label in ("cough", "music") for a, b in ((25, 50), (62, 100))]
    assert sorted(spans(*both), key=lambda s: s[0]) == [("cough", (1, 2)), ("cough", (2.48, 4)), ("music", (1, 4))]


def test_one_sound_of_the_speaker_gets_one_name():
    assert spans(("cough", 25, 50, 0.6), ("laugh", 24, 50, 0.8)) == [("laugh", (1, 2))]


plateaus = st.lists(st.tuples(st.sampled_from(LABELS), st.integers(0, 300), st.integers(0, 300), st.floats(0, 1)))


@given(plateaus, st.integers(1, 200), st.floats(0, 1))
def test_events_are_valid_and_do_not_depend_on_block_size(shapes, step, threshold):
    found = events_of(curves(*shapes), threshold=threshold)
    assert found == events_of(curves(*shapes), step, threshold)
    assert all(0 <= e["start"] < e["end"] <= 11.987 and threshold - 1e-3 <= e["prob"] <= 1 for e in found)
    assert [e["start"] for e in found] == sorted(e["start"] for e in found)
    for label in LABELS:
        assert all(a["end"] < b["start"] for a, b in pairwise(e for e in found if e["label"] == label))


@given(plateaus, st.integers(1, 60), st.floats(0.05, 1))
def test_tracking_in_blocks_finds_what_the_whole_curve_holds(shapes, step, threshold):
    probs = curves(*shapes)
    whole = find(probs[:, 2] * (probs[:, 2] > FLOOR), threshold, BACKGROUND_RULES)
    music = [e for e in events_of(probs, step, threshold) if e["label"] == "music"]
    assert [(round(e["start"] * 25), round(e["end"] * 25)) for e in music] == [run for run, _ in whole]


@given(st.lists(st.booleans()), st.integers(0, 4))
def test_runs_and_paint_are_inverses(values, bridge):
    flags = np.array(values, bool)
    assert (paint(runs(flags), len(flags)) == flags).all()
    assert all(b[0] - a[1] > bridge for a, b in pairwise(runs(flags, bridge)))
