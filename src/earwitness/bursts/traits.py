"""What can be measured of a burst, and a sentence that says it."""

from dataclasses import dataclass
from math import inf

import numpy as np

from earwitness.audio import levels
from earwitness.audio.levels import loudest
from earwitness.bursts.cuts import Cut
from earwitness.core.intervals import runs
from earwitness.core.records import SAMPLE_RATE, Floats

_STEP_S = levels.HOP / SAMPLE_RATE
_LONGEST = 750  # frames that are measured
_PULSE_DB = 9  # how far the level falls between two pulses
_UNVOICED = 0.1
_NUMBERS = {2: "two", 3: "three", 4: "four", 5: "five", 6: "six", 7: "seven", 8: "eight"}

# Each word holds for the values under its limit. The usual range has no word.
_Bands = tuple[tuple[float, str], ...]
_LENGTH: _Bands = ((0.3, "very brief"), (0.7, "short"), (1.4, ""), (2.6, "long"), (inf, "very long"))
_LOUDNESS: _Bands = ((-20, "faint"), (-8, "soft"), (3, ""), (inf, "loud"))
_VOICING: _Bands = ((_UNVOICED, "unvoiced"), (0.45, "partly voiced"), (inf, "voiced"))
_PITCH: _Bands = ((1, ""), (130, "low-pitched"), (330, ""), (600, "high-pitched"), (inf, "shrill"))
_GLIDE: _Bands = ((-3, "falling in pitch"), (3, ""), (inf, "rising in pitch"))
_CENTRE: _Bands = ((0.4, "fading away"), (0.56, ""), (inf, "growing louder"))


@dataclass(frozen=True)
class Traits:
    seconds: float  # from the first sound to the last
    loudness: float  # dB against the cut's reference
    pulses: int
    voiced: float  # the share of its energy
    pitch: float  # Hz; 0 if too little is voiced
    glide: float  # semitones from the first third to the last
    centre: float  # where its energy lies, from 0 at the start to 1 at the end


def measure(cut: Cut) -> Traits:
    samples = loudest(np.pad(cut.samples, (0, -len(cut.samples) % levels.FRAME + levels.FRAME)), _LONGEST)
    power = np.convolve(levels.frame_power(samples, levels.HOP), np.ones(3) / 3, "same") + levels.SILENCE
    db = 10 * np.log10(power)
    audible = np.flatnonzero(db > db.max() - 25)
    heard = slice(audible[0], audible[-1] + 1)
    power = power[heard]
    db = db[heard]
    strength, hz = levels.periodicity(samples, 70, 1000)
    voiced = (strength[heard] > 0.6) & (db > db.max() - 20)
    voiced_share = float(power[voiced].sum() / power.sum())
    steady_steps = sum(stop - first for first, stop in runs(voiced) if stop - first > 2)
    has_pitch = voiced_share >= _UNVOICED and steady_steps > 9
    pitch, glide = _pitch_and_glide(hz[heard][voiced]) if has_pitch else (0.0, 0.0)
    return Traits(
        seconds=len(power) * _STEP_S,
        loudness=float(10 * np.log10(levels.level(samples) / cut.reference)),
        pulses=_count_pulses(db),
        voiced=voiced_share,
        pitch=pitch,
        glide=glide,
        centre=float(np.average(np.linspace(0, 1, len(power)), weights=np.sqrt(power))),
    )


def _pitch_and_glide(hz: Floats) -> tuple[float, float]:
    semitones = 12 * np.log2(hz)
    first, _, last = np.array_split(semitones, 3)
    return float(2 ** (np.median(semitones) / 12)), float(np.median(last) - np.median(first))


def _count_pulses(db: Floats) -> int:
    """A pulse rises well above the trough before it, to near the loudest level."""
    loud = db.max() - 12
    count = 0
    in_pulse = False
    peak = trough = -inf
    for level in db.tolist():
        if in_pulse and level > peak - _PULSE_DB:
            peak = max(peak, level)
        elif in_pulse:
            in_pulse = False
            trough = level
        elif level > max(trough + _PULSE_DB, loud):
            count += 1
            in_pulse = True
            peak = level
        else:
            trough = min(trough, level)
    return count


def describe(traits: Traits, noun: str, manner: str = "") -> str:
    """`A long, loud, amused laugh in five bursts, high-pitched and falling.`"""
    before = [_word(traits.seconds, _LENGTH), _word(traits.loudness, _LOUDNESS), manner]
    head = f"{', '.join(filter(None, before))} {noun}".lstrip()
    if traits.pulses > 1:
        head += f" in {_NUMBERS.get(traits.pulses, 'many')} bursts"
    after = [_word(traits.voiced, _VOICING), _word(traits.pitch, _PITCH), _word(traits.glide, _GLIDE)]
    if traits.seconds > 0.5:
        after.append(_word(traits.centre, _CENTRE))
    *listed, last = filter(None, after)
    tail = f"{', '.join(listed)} and {last}" if listed else last
    article = "An" if head[0] in "aeiou" else "A"
    return f"{article} {head}, {tail}."


def _word(value: float, bands: _Bands) -> str:
    return next((word for limit, word in bands if value < limit), "")
