"""Cuts to train and score a namer on: bursts as a locator would cut them, and three kinds of negative."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from earwitness.audio import Recording
from earwitness.audio.levels import FRAME, FRAME_S
from earwitness.bursts import lexicon
from earwitness.bursts.lexicon import NO_BURST
from earwitness.bursts.locator import VocalBurstLocator
from earwitness.core.records import Floats
from earwitness.corpus.manifest import Row
from earwitness.corpus.mixing import effects, noises
from earwitness.corpus.mixing.bank import Bank, BankedClip
from earwitness.corpus.mixing.clip import UNKNOWN, Clip
from earwitness.corpus.mixing.mixer import Mixer, Scene
from earwitness.corpus.mixing.sampler import LONGEST_SPEAKER_SOUND
from earwitness.detect.model_folder import BURST

NEGATIVES = {"speech": 0.45, "silence": 0.15, "false_alarm": 0.4}  # their shares of no_burst
EAGER = 0.15  # a threshold at which the locator makes enough false alarms


@dataclass(frozen=True)
class Example:
    samples: Floats
    label: str
    kind: str = ""  # of a negative
    row: Row | None = None


def examples(bank: Bank, locator: VocalBurstLocator, per_class: int, seed: int, *, augment: bool) -> Iterator[Example]:
    """Up to `per_class` cuts of each class, and four times as many negatives."""
    mixer = Mixer(bank, augment=augment)
    rng = np.random.default_rng(seed)
    for label in lexicon.CLASSES:
        pool = bank.classes.get(label)
        if pool:
            count = min(per_class, 8 * len(pool) + 24)
            sounds: Iterable[BankedClip] = pool.sounds[:count]
            if augment:
                sounds = (pool.draw(rng) for _ in range(count))
            for sound in sounds:
                yield Example(_cut(Scene(mixer, LONGEST_SPEAKER_SOUND, rng), sound), label, row=sound.row)
        if label == "whisper" and augment:
            for _ in range(per_class // 8):
                yield Example(Scene(mixer, 0, rng).whisper(LONGEST_SPEAKER_SOUND).samples, label)
    counts = {kind: round(4 * per_class * share) for kind, share in NEGATIVES.items()}
    for _ in range(counts["speech"]):
        yield Example(_speech(Scene(mixer, _length(rng), rng)), NO_BURST, "speech")
    for _ in range(counts["silence"]):
        yield Example(_silence(Scene(mixer, _length(rng), rng)), NO_BURST, "silence")
    for index in range(counts["false_alarm"]):
        for samples in _false_alarms(mixer.example((seed, index), 200), bank.column[BURST], locator):
            yield Example(samples, NO_BURST, "false_alarm")


def _length(rng: np.random.Generator) -> int:
    return round(effects.log_uniform(rng, 4, LONGEST_SPEAKER_SOUND))


def _cut(scene: Scene, sound: BankedClip) -> Floats:
    rng = scene.rng
    clip = scene.excerpt(sound, LONGEST_SPEAKER_SOUND)
    if not scene.mixer.augment:
        return clip.samples
    if rng.random() < 0.2 and len(clip) > 16:  # a locator may find only part of it
        clip = scene.crop(clip, int(rng.integers(len(clip) // 2, len(clip))))
    frames_before, frames_after = rng.integers(-4, 4, 2).tolist()  # a cut's edge may hold a little speech
    before = [scene.speech(frames_before)] if frames_before > 0 else []
    after = [scene.speech(frames_after)] if frames_after > 0 else []
    clip = Clip.chain([*before, scene.vary(clip, 17, 24).at_level(rng.uniform(-12, 4)), *after])
    if rng.random() < 0.65:
        clip = Scene(scene.mixer, len(clip), rng).surround(clip)
    return clip.samples


def _speech(scene: Scene) -> Floats:
    """Mostly words, not a pause with a breath in it."""
    column = scene.bank.column["speech"]
    clip = max((scene.speech(scene.frames) for _ in range(3)), key=lambda clip: clip.targets[:, column].mean() > 0.6)
    if scene.mixer.augment and scene.rng.random() < 0.4:
        clip = scene.surround(clip)
    return clip.samples


def _silence(scene: Scene) -> Floats:
    """A pause in which nothing is heard, or noise, which in training may hold background sounds."""
    talk = scene.speech(200)
    still = np.flatnonzero(np.convolve(talk.targets.max(axis=1), np.ones(scene.frames), "valid") == 0)
    if len(still) and scene.rng.random() < 0.5:
        first = int(scene.rng.choice(still))
        return talk.cut(first, first + scene.frames).samples
    noise = Clip.unlabelled(noises.coloured(scene.rng, scene.frames * FRAME), len(scene.bank.column)).at_level(-60)
    if scene.mixer.augment:
        noise = scene.surround(noise)
    return noise.samples


def _false_alarms(clip: Clip, column: int, locator: VocalBurstLocator) -> Iterator[Floats]:
    recording = Recording(clip.samples)
    for span in locator.spans(locator.curve(recording), recording.duration, locator.settings.but(threshold=EAGER)):
        first, stop = round(span["start"] / FRAME_S), round(span["end"] / FRAME_S)
        if clip.targets[max(0, first - 2) : stop + 2, column].max() < UNKNOWN:
            yield clip.samples[first * FRAME : stop * FRAME]
