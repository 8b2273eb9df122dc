"""What can be measured of a burst, and a sentence that says it."""

from dataclasses import dataclass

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
_NUMBERS = ("two", "three", "four", "five", "six", "seven", "eight")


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
    first, stop = np.flatnonzero(db > db.max() - 25)[[0, -1]] + (0, 1)
    power, db = power[first:stop], db[first:stop]
    strength, hz = (values[first:stop] for values in levels.periodicity(samples, 70, 1000))
    voiced = (strength > 0.6) & (db > db.max() - 20)
    share = float(power[voiced].sum() / power.sum())
    has_pitch = share >= _UNVOICED and sum(b - a for a, b in runs(voiced) if b - a > 2) > 9
    semitones = 12 * np.log2(hz[voiced & has_pitch])
    thirds = [float(np.median(part)) for part in np.array_split(semitones, 3)] if len(semitones) else [0.0]
    return Traits(
        seconds=float((stop - first) * _STEP_S),
        loudness=float(10 * np.log10(levels.level(samples) / cut.reference)),
        pulses=_count_pulses(db),
        voiced=share,
        pitch=float(2 ** (np.median(semitones) / 12)) if len(semitones) else 0.0,
        glide=thirds[-1] - thirds[0],
        centre=float(np.average(np.linspace(0, 1, len(power)), weights=np.sqrt(power))),
    )


def _count_pulses(db: Floats) -> int:
    count, rising, extreme, loud = 0, False, -np.inf, db.max() - 12
    for level in db.tolist():
        if rising:
            rising = level > max(extreme, level) - _PULSE_DB
            extreme = max(extreme, level) if rising else level
        elif level > max(extreme + _PULSE_DB, loud):
            count, rising, extreme = count + 1, True, level
        else:
            extreme = min(extreme, level)
    return count


def describe(traits: Traits, noun: str, manner: str = "") -> str:
    """`A long, loud, amused laugh in five bursts, high-pitched and falling.`"""

    def band(value: float, *steps: tuple[float, str]) -> str:
        return next((word for limit, word in steps if value < limit), "")

    t, inf = traits, np.inf
    before = [
        band(t.seconds, (0.3, "very brief"), (0.7, "short"), (1.4, ""), (2.6, "long"), (inf, "very long")),
        band(t.loudness, (-20, "faint"), (-8, "soft"), (3, ""), (inf, "loud")),
        manner,
    ]
    repeats = f" in {_NUMBERS[t.pulses - 2] if t.pulses < 9 else 'many'} bursts" if t.pulses > 1 else ""
    after = [
        band(t.voiced, (_UNVOICED, "unvoiced"), (0.45, "partly voiced"), (inf, "voiced")),
        band(t.pitch, (1, ""), (130, "low-pitched"), (330, ""), (600, "high-pitched"), (inf, "shrill")),
        band(t.glide, (-3, "falling in pitch"), (3, ""), (inf, "rising in pitch")),
        band(t.centre, (0.4, "fading away"), (0.56, ""), (inf, "growing louder")) if t.seconds > 0.5 else "",
    ]
    head = " ".join(filter(None, [", ".join(filter(None, before)), noun]))
    *listed, last = filter(None, after)
    tail = f"{', '.join(listed)} and {last}" if listed else last
    return f"{'An' if head[0] in 'aeiou' else 'A'} {head}{repeats}, {tail}."
