"""One vector for a short sound, from the last hidden layers of a detector's networks."""

import numpy as np

from earwitness.audio import levels
from earwitness.audio.levels import FRAME
from earwitness.core.records import SAMPLE_RATE, Floats
from earwitness.detect.referee import SPAN
from earwitness.detect.scorer import Scorer, padded_spectrogram

_LEAD = 4  # frames of silence before and after the sound


def embed(scorer: Scorer, samples: Floats) -> Floats:
    """Each network's pooled states for the loudest few seconds, then the logarithm of the whole length."""
    heard = levels.loudest(samples, SPAN - 2 * _LEAD)
    power = padded_spectrogram(np.pad(heard - heard.mean(), _LEAD * FRAME), levels.level(heard))
    frames = slice(_LEAD, _LEAD + levels.frames_in(heard))
    pooled = [pool(states[frames]) for states in scorer.hidden_states(power)]
    return np.concatenate([*pooled, np.log([len(samples) / SAMPLE_RATE], dtype=np.float32)])


def pool(states: Floats) -> Floats:
    """The mean and the maximum of (frames, width) states."""
    return np.concatenate([states.mean(axis=0), states.max(axis=0)])
