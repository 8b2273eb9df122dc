"""Frame labels for plain speech, from the signal alone: where it is speech, and where the speaker inhales."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from earwitness.audio import levels
from earwitness.core.intervals import Run, paint, runs
from earwitness.core.records import SAMPLE_RATE, Flags, Floats
from earwitness.detect import features

_HZ = np.linspace(0, SAMPLE_RATE / 2, features.BINS)
_PER_FRAME = levels.FRAME // levels.HOP


@dataclass(frozen=True)
class SpeechFrames:
    """One flag per 40 ms frame. `doubtful` is sound between words that is not clearly a breath."""

    speech: Flags
    breath: Flags
    doubtful: Flags


def analyse(samples: Floats) -> SpeechFrames:
    """Label a whole number of frames. The work is done in 10 ms steps, in dB against the speech level."""
    power = features.spectrogram(samples, levels.level(samples))
    steps = len(power)

    def band(low: float, high: float) -> Floats:
        total = power[:, (low <= _HZ) & (high > _HZ)].sum(axis=1)
        return np.asarray(10 * np.log10(ndimage.uniform_filter1d(total, 3).clip(0) + 1e-8))

    whole = band(150, 8000)
    breathy = band(700, 3800)
    hiss = band(4200, 8000)
    floor = np.percentile(ndimage.uniform_filter1d(breathy, 7), 3)
    periodicity, _ = levels.periodicity(samples, 70, 400)
    voiced = (periodicity > 0.55) & (whole > max(-30, float(np.percentile(whole, 5)) + 6))
    sibilant = hiss > np.maximum(breathy + 4, max(-38, float(np.percentile(hiss, 5)) + 15))
    loud = whole > -13
    core = paint([(first, stop) for first, stop in runs(voiced | sibilant | loud) if stop - first >= 4], steps)
    audible = breathy > max(floor + 7, -58)

    breath = np.zeros(steps, bool)
    for first, stop in runs(~core):
        for start, end in _inhales(breathy[first:stop], audible[first:stop], after_speech=first > 0):
            part = slice(first + start, first + end)
            before_speech = stop < steps and stop - part.stop < 50
            db = breathy[part].mean()
            if before_speech and hiss[part].mean() < db + 2 and -52 < db < -17:
                breath[part] = True

    phrases = runs(core, bridge=20)
    speech = paint(phrases, steps, margin=4) & ~breath
    doubtful = ~paint(phrases, steps, margin=2) & ~breath & (breathy > floor + 4)
    return SpeechFrames(_by_frame(speech), _by_frame(breath), _by_frame(doubtful))


def _by_frame(steps: Flags) -> Flags:
    return np.asarray(steps.reshape(-1, _PER_FRAME).mean(axis=1) >= 0.5)


def _inhales(db: Floats, audible: Flags, after_speech: bool) -> list[Run]:
    """Steady swells of noise in one pause, apart from the tail of the last word and the onset of the next."""
    first = _end_of_word(db) if after_speech else 0
    stop = len(db) - 4
    if stop - first < 18:
        return []
    stop = stop - 12 + int(db[stop - 12 : stop].argmin())
    inhales = []
    for start, end in runs(audible[first:stop], bridge=3):
        swell = db[first + start : first + end]
        if 17 <= len(swell) <= 90 and np.percentile(swell, 90) - np.median(swell) < 8:
            inhales.append((first + start, first + end))
    return inhales


def _end_of_word(db: Floats) -> int:
    """Where the level stops falling."""
    smooth = ndimage.uniform_filter1d(db, 5)
    for step in range(5, len(db) - 4):
        if smooth[step] < min(-32, smooth[step + 4]):
            return step
    return len(db)
