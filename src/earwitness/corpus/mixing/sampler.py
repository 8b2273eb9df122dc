"""Single sounds for the mixer: drawn from the bank or synthesised, then cut and varied. Lengths are in 40 ms frames."""

import numpy as np
from numpy.typing import ArrayLike

from earwitness.audio.levels import FRAME, frame_power
from earwitness.core.taxonomy import SPEECH
from earwitness.corpus.mixing import effects, laughter, synthesis
from earwitness.corpus.mixing.bank import Bank, BankedClip, Pool
from earwitness.corpus.mixing.clip import UNKNOWN, Clip
from earwitness.detect.model_folder import BURST

LONGEST_SPEAKER_SOUND = 75
BRIEF = {"laugh": 0.45, "cough": 0.4, "throat_clear": 0.2}  # shares cut to a pulse or a few, as in conversation
MADE_FROM_SPEECH = {"whisper": 0.97, "crowd": 0.25, "tv_speaker": 0.9}  # class: share of its examples
ENOUGH_RECORDINGS = 20  # with this many, at most MOST_SYNTHETIC of a class's examples are synthetic
MOST_SYNTHETIC = 0.4


class Sampler:
    """Unless `augment`, recordings stay as they are and no sound is synthetic."""

    def __init__(self, bank: Bank, rng: np.random.Generator, *, augment: bool) -> None:
        self.bank = bank
        self.rng = rng
        self.augment = augment

    def speech(self, frames: int) -> Clip:
        """One speaker after another, at 0 dB but for a few who are far away."""
        parts: list[Clip] = []
        missing = frames
        while missing > 0:
            sound = self.bank.kinds["speech"].draw(self.rng)
            clip = self.crop(sound.clip, missing + missing // 4 + 2)
            clip = self.vary(clip.with_samples(clip.samples * sound.gain), 17, 24, 0.4)
            if self.sometimes(0.05):
                clip = self.in_room(clip).at_level(self.rng.uniform(-22, -6))
            parts.append(clip)
            missing -= len(clip)
        return Clip.chain(parts).cut(0, frames)

    def speaker_sound(self, label: str) -> Clip:
        sound = self.sound(label, LONGEST_SPEAKER_SOUND)
        if self.sometimes(BRIEF.get(label, 0)):
            sound = self.pulses(sound)
        elif label == "laugh" and self.sometimes(0.2):  # others join in
            sound = sound.at_level(0)
            for _ in range(self.rng.integers(1, 5)):
                other = self.sound(label, len(sound)).at_level(self.rng.uniform(-10, 0))
                sound.add(other, int(self.rng.integers(8)))
        if label == "laugh" and self.sometimes(0.15):
            sound = sound.with_samples(laughter.breathy(self.rng, sound.samples))
        return sound

    def chuckle(self, speech: Clip) -> Clip:
        """A laugh in the voice of this speech, so that a change of voice is no sign of one."""
        laugh = self.unlabelled(laughter.chuckle(self.rng, speech.samples))
        laugh.targets[:, [self.bank.column["laugh"], self.bank.column[BURST]]] = 1
        return laugh

    def pulses(self, sound: Clip) -> Clip:
        """A loud pulse of a laugh or cough, or a few, from one dip in its level to another."""
        power = frame_power(sound.samples)
        loud = self._loud_frame(power * (sound.targets.max(axis=1) > UNKNOWN))
        earliest = max(0, loud - 5)
        first = earliest + int(power[earliest : loud + 1].argmin())
        near = loud + int(self.rng.integers(3, 18))
        if near >= len(sound):
            return sound.cut(first, len(sound))
        brief = sound.cut(first, near + int(power[near : near + 5].argmin()) + 1)
        brief.samples[-2 * FRAME :] *= np.linspace(1, 0, 2 * FRAME, dtype=np.float32)
        return brief

    def music(self, longest: int) -> Clip:
        """Layers and a limiter make sparse pieces as dense as a film's score or a pop song."""
        music = self.sound("music", longest).at_level(0)
        if self.sometimes(0.3):
            music.add(self.sound("music", len(music)).at_level(self.rng.uniform(-9, 0)), 0)
        if self.sometimes(0.25):
            music = music.with_samples(effects.overdrive(self.rng, music.samples))
        if self.sometimes(0.1):
            music = music.with_samples(effects.loudspeaker(self.rng, music.samples))
        return music

    def sound(self, label: str, longest: int) -> Clip:
        """A recording of the class or, where those are few, a synthetic sound."""
        maker, share = synthesis.MAKERS.get(label, (None, MADE_FROM_SPEECH.get(label, 0.0)))
        recordings = len(self.bank.classes.get(label, ()))
        if recordings >= ENOUGH_RECORDINGS:
            share = min(share, MOST_SYNTHETIC)
        if recordings and not self.sometimes(share):
            return self.recorded(self.bank.classes[label], longest)
        if label == "whisper":
            return self.vary(self.whisper(longest), 20, 20)
        if maker:
            clip = self.crop(self.unlabelled(maker(self.rng)), longest)
            if label != "sniff":  # the speaker's sounds get the speaker's room
                clip = self.in_room(clip)
        elif label == "crowd":
            clip = self._babble(longest)
        else:
            clip = self._programme(longest)
        clip.targets[:, self.bank.column[label]] = 1
        if label == "sniff":
            clip.targets[:, self.bank.column[BURST]] = 1
        return self.vary(clip, 20, 20)

    def whisper(self, longest: int) -> Clip:
        speech = self.speech(int(self.rng.integers(25, max(26, longest))))
        spoken = speech.targets[:, self.bank.column[SPEECH]].copy()
        np.minimum(speech.targets, UNKNOWN, out=speech.targets)
        speech.targets[:, self.bank.column[SPEECH]] = spoken
        speech.targets[:, self.bank.column["whisper"]] = spoken
        return speech.with_samples(synthesis.whispered(self.rng, speech.samples))

    def _babble(self, frames: int) -> Clip:
        voices = [self.speech(frames).samples * self.rng.uniform(0.5, 1) for _ in range(self.rng.integers(7, 14))]
        return self.in_room(self.in_room(self.unlabelled(np.sum(voices, axis=0))))

    def _programme(self, frames: int) -> Clip:
        """Talk, often over music, from a loudspeaker across the room."""
        sound = self.speech(frames)
        if "music" in self.bank.classes and self.sometimes(0.5):
            sound.add(self.recorded(self.bank.classes["music"], frames).at_level(self.rng.uniform(-15, -3)), 0)
        sound.targets[sound.targets > 0] = UNKNOWN
        return self.in_room(sound.with_samples(effects.loudspeaker(self.rng, sound.samples)))

    def recorded(self, pool: Pool, longest: int) -> Clip:
        return self.vary(self.excerpt(pool.draw(self.rng), longest), 17, 24)

    def excerpt(self, sound: BankedClip, longest: int) -> Clip:
        """One occurrence, cut tight or with some of what surrounds it."""
        first, stop = sound.spans[self.rng.integers(len(sound.spans))]
        if stop - first > longest:
            heard = first + self._loud_frame(frame_power(sound.clip.samples[first * FRAME : stop * FRAME]))
            first = int(np.clip(heard - self.rng.integers(longest), first, stop - longest))
            stop = first + longest
        if self.sometimes(0.45):
            first -= int(self.rng.integers(10))
            stop += int(self.rng.integers(14))
        return sound.clip.cut(first, stop)

    def _loud_frame(self, power: ArrayLike) -> int:
        """A frame drawn in proportion to its power."""
        weights = np.asarray(power, float) + 1e-20
        return int(self.rng.choice(len(weights), p=weights / weights.sum()))

    def vary(self, clip: Clip, slowest: int, fastest: int, odds: float = 0.75) -> Clip:
        """Another speed, in twentieths, and another tone."""
        if self.sometimes(odds):
            clip = clip.at_speed(int(self.rng.integers(slowest, fastest + 1)))
        if self.sometimes(odds):
            clip = clip.with_samples(effects.equalise(self.rng, clip.samples))
        return clip

    def in_room(self, clip: Clip) -> Clip:
        rooms = self.bank.kinds.get("impulse")
        measured = None
        if rooms and self.rng.random() < 0.4:
            measured = rooms.draw(self.rng).clip.samples
        return clip.with_samples(effects.reverberate(self.rng, clip.samples, measured))

    def crop(self, clip: Clip, frames: int) -> Clip:
        first = int(self.rng.integers(max(0, len(clip) - frames) + 1))
        return clip.cut(first, first + frames)

    def sometimes(self, odds: float) -> bool:
        """Whether to apply an augmentation that has these odds."""
        return self.augment and self.rng.random() < odds

    def unlabelled(self, samples: ArrayLike) -> Clip:
        return Clip.unlabelled(np.asarray(samples), len(self.bank.column))

    def silence(self, frames: int) -> Clip:
        return self.unlabelled(np.zeros(frames * FRAME, np.float32))
