import numpy as np
import pytest

from earwitness.detect.events import shifted
from earwitness.detect.tracker import Tracker
from earwitness.training.detector.confidence import fit_offset


@pytest.mark.parametrize("offset", [-1.5, 0, 0.7])
def test_the_offset_by_which_peaks_mislead_is_found(offset):
    rng = np.random.default_rng(0)
    peaks = rng.uniform(0.3, 0.99, 5000)
    right = rng.random(len(peaks)) < [shifted(peak, offset) for peak in peaks]
    assert fit_offset(peaks, right) == pytest.approx(offset, abs=0.1)


def test_few_events_hardly_move_the_offset():
    assert fit_offset([], []) == 0
    assert -0.2 < fit_offset([0.9], [False]) < 0


def test_an_offset_moves_prob_and_threshold_together_and_leaves_the_times():
    def events(threshold, offset):
        tracker = Tracker(["siren"], {"siren": threshold}, offsets={"siren": offset})
        return tracker.add(np.repeat(np.float32([0, 0.3, 0.8, 0.3, 0]), 20)[:, None]) + tracker.close(4)

    (raw,) = events(0.5, 0)
    assert events(0.2, -np.log(4)) == [raw | {"prob": 0.5}]
    assert events(0.51, -np.log(4)) == []
