"""Training examples, mixed on the fly. An example depends only on its seed.

Levels are in dB against the speech, and lengths in 40 ms frames.
"""

from collections.abc import Sequence

import numpy as np

from earwitness.audio.levels import FRAME, frame_power
from earwitness.core import taxonomy
from earwitness.core.taxonomy import SPEECH
from earwitness.corpus.mixing import effects, synthesis
from earwitness.corpus.mixing.bank import Bank, Pool, Sound
from earwitness.corpus.mixing.clip import UNKNOWN, Clip
from earwitness.errors import EarwitnessError

LONGEST_SPEAKER_SOUND = 75
COMMON = {"laugh": 3.0, "cough": 1.4, "sigh": 1.4, "throat_clear": 1.3}  # in conversation; factors on their odds
BRIEF = {"laugh": 0.4, "cough": 0.3, "throat_clear": 0.2}  # shares cut to a pulse or a few, as in conversation
SMALL_NOISES = ("click", "dishes", "door", "footsteps", "knock", "typing")  # faint, they are in every recording
MADE_FROM_SPEECH = {"whisper": 0.97, "crowd": 0.25, "tv_speaker": 0.9}  # class: share of its examples


class Mixer:
    """`augment=False` leaves the recordings as they are and uses no synthetic sound: the setting for measuring."""

    def __init__(self, bank: Bank, *, augment: bool = True, timed_share: float = 0.02) -> None:
        if "speech" not in bank.kinds or not bank.classes:
            raise EarwitnessError("each of the train and dev splits needs plain speech, and clips of single sounds")
        self.bank, self.augment, self.timed_share = bank, augment, timed_share
        # A class's odds grow with its data, but level off so that the large ones do not crowd out the rest.
        odds = {label: min(len(pool), 80) ** 0.5 if augment else 1.0 for label, pool in bank.classes.items()}
        odds = {label: weight * (1 if label in taxonomy.CLASSES else 0.5) for label, weight in odds.items()}
        if augment:
            odds = {label: weight * COMMON.get(label, 1) for label, weight in odds.items()}
            odds |= {label: max(odds.get(label, 0), 3) for label in (*synthesis.MAKERS, *MADE_FROM_SPEECH)}
        self.speaker_odds = {label: weight for label, weight in odds.items() if taxonomy.is_vocal_class(label)}
        self.background_odds = {label: weight for label, weight in odds.items() if not taxonomy.is_vocal_class(label)}

    def example(self, seed: Sequence[int], frames: int) -> Clip:
        scene = Scene(self, frames, np.random.default_rng(seed))
        return scene.surround(scene.voice())


class Scene:
    """The parts of one example."""

    def __init__(self, mixer: Mixer, frames: int, rng: np.random.Generator) -> None:
        self.mixer, self.bank, self.frames, self.rng = mixer, mixer.bank, frames, rng

    def surround(self, scene: Clip) -> Clip:
        """Put a speaker's track in a place, and record it."""
        rng = self.rng
        if self._varies(0.15):
            scene = self._in_room(scene)
        spoken = bool(scene.samples.any())
        around = self._silence(self.frames)
        counts = [0.24, 0.46, 0.3] if self.mixer.augment else [0.25, 0.75, 0]
        for _ in range(rng.choice(3, p=counts) if self.mixer.background_odds else 0):
            self._add_background(around, spoken)
        self._add_noise(around)
        if spoken:
            self._add_handling(around)
        # A sound buried 15 dB under the others cannot be heard; asking for it would teach guessing.
        buried = frame_power(scene.samples) < frame_power(around.samples) / 30
        breath = scene.targets[:, self.bank.column["breath"]]
        breath[buried & (breath > 0)] = UNKNOWN
        scene.add(around, 0)
        channel = {
            effects.telephone: 0.06,
            effects.muffle: 0.08,
            effects.overdrive: 0.05 * spoken,
            effects.compress: 0.1,
        }
        for effect, odds in channel.items():
            if self._varies(odds):
                scene = scene.with_samples(effect(rng, scene.samples))
        return scene

    def voice(self) -> Clip:
        """The speaker's track: speech, with sounds spliced into it or laid over it."""
        rng = self.rng
        if "strong" in self.bank.kinds and self._varies(self.mixer.timed_share):
            whole = self.crop(self.bank.kinds["strong"].draw(rng).clip, self.frames).at_level(0)
            return Clip.chain([whole, self._silence(self.frames - len(whole))])
        voice = self.speech(self.frames) if rng.random() < 0.85 else self._silence(self.frames)
        for _ in range(rng.choice(3, p=[0.2, 0.55, 0.25]) if self.mixer.speaker_odds else 0):
            sound = self._speaker_sound().at_level(rng.uniform(-24, -15) if self._varies(0.08) else rng.uniform(-15, 5))
            if self._varies(0.25 if sound.targets[:, self.bank.column["laugh"]].max() > UNKNOWN else 0.1):
                voice.add(sound, int(rng.integers(self.frames)) - len(sound) // 2)
            else:
                voice = self._splice(voice, sound)
        if self._varies(0.25):  # a splice must not be a sign of an event
            other = self.speech(int(rng.integers(6, 40))).at_level(rng.uniform(-12, 4))
            voice = self._splice(voice, other if rng.random() < 0.7 else self._silence(len(other)))
        if self._varies(0.04):  # nor a second speaker
            voice.add(
                self.speech(int(rng.integers(15, self.frames))).at_level(rng.uniform(-15, 0)),
                int(rng.integers(self.frames)),
            )
        return voice

    def speech(self, frames: int) -> Clip:
        parts: list[Clip] = []
        while (missing := frames - sum(map(len, parts))) > 0:
            sound = self.bank.kinds["speech"].draw(self.rng)
            clip = self.crop(sound.clip, missing + missing // 4 + 2)
            clip = self.vary(clip.with_samples(clip.samples * sound.gain), 17, 24, 0.4)
            far = self._varies(0.05)
            parts.append(self._in_room(clip).at_level(self.rng.uniform(-22, -6)) if far else clip)
        return Clip.chain(parts).cut(0, frames)

    def _splice(self, voice: Clip, sound: Clip) -> Clip:
        """Make room at a quiet moment, and keep the window round the new sound."""
        near = int(self.rng.integers(max(1, len(voice) - 20)))
        reach = 5 if self._varies(0.25) else 20  # a real sound need not wait for a pause
        at = near + int(frame_power(voice.samples[near * FRAME : (near + reach) * FRAME]).argmin())
        before, after = (int(self.rng.integers(12)) * (self.rng.random() < 0.3) for _ in range(2))
        if self._varies(0.3):  # it runs into the words
            before, after = (-int(self.rng.integers(len(sound) // 4 + 1)) for _ in range(2))
        spliced = Clip.chain([voice.cut(0, at), self._silence(before + len(sound) + after), voice.cut(at, len(voice))])
        spliced.add(sound, at + before)
        extra = len(spliced) - len(voice)
        first = int(np.clip(at + extra * 0.9 - len(voice), 0, extra))
        return spliced.cut(first, first + len(voice))

    def _speaker_sound(self) -> Clip:
        if "burst" in self.bank.kinds and self._varies(0.03):
            return self._recorded(self.bank.kinds["burst"], LONGEST_SPEAKER_SOUND)
        label = self._pick(self.mixer.speaker_odds)
        if self._varies(BRIEF.get(label, 0)):
            return self._sound(label, int(self.rng.integers(7, 25)))
        sound = self._sound(label, LONGEST_SPEAKER_SOUND)
        if label == "laugh" and self._varies(0.15):  # and others join in
            sound = sound.at_level(0)
            for _ in range(self.rng.integers(1, 5)):
                sound.add(self._sound(label, len(sound)).at_level(self.rng.uniform(-10, 0)), int(self.rng.integers(8)))
        return sound

    def _add_background(self, around: Clip, spoken: bool) -> None:
        rng = self.rng
        longest = self.frames if rng.random() < 0.5 else int(rng.integers(40, max(41, self.frames)))
        label = self._pick(self.mixer.background_odds)
        if label == "tv_speaker" and not spoken and self.mixer.augment:  # alone, it is just a recording of speech
            return
        if "other" in self.bank.kinds and self._varies(0.05):
            sound = self._recorded(self.bank.kinds["other"], longest)
        else:
            label = "music" if "music" in self.bank.classes and self._varies(0.03) else label
            sound = self._sound(label, longest)
        if self._varies(0.12):
            sound = self._in_room(sound)
        bed = label == "music" and self._varies(0.4)
        spare = self.frames - len(sound)
        overhang = len(sound) // 3 if rng.random() < 0.3 else 0
        at = int(rng.integers(min(0, spare) - overhang, max(0, spare) + overhang + 1))
        around.add(sound.at_level(rng.uniform(-24, -10) if bed else rng.uniform(-15, 5)), at)

    def _add_noise(self, around: Clip) -> None:
        rng = self.rng
        if "noise" in self.bank.kinds and self._varies(0.12):
            ambience = self.crop(self.bank.kinds["noise"].draw(rng).clip, self.frames)
            around.add(self.vary(ambience, 16, 20).at_level(rng.uniform(-40, -18)), 0)
        if rng.random() < 0.8 or not around.samples.any():
            hiss = self._plain(effects.coloured_noise(rng, self.frames * FRAME))
            around.add(hiss.at_level(rng.uniform(-60, -22)), 0)

    def _add_handling(self, around: Clip) -> None:
        """What an unedited microphone picks up, and nobody wants tagged."""
        rng, noises = self.rng, []
        if self._varies(0.12):
            around.add(self._plain(effects.drone(rng, self.frames * FRAME)).at_level(rng.uniform(-30, -8)), 0)
        if self._varies(0.1):
            noises += [
                self._plain(effects.thump(rng)).at_level(rng.uniform(-30, -6)) for _ in range(rng.integers(1, 4))
            ]
        small = [label for label in SMALL_NOISES if label in self.bank.classes]
        if small and self._varies(0.15):
            faint = self._recorded(self.bank.classes[rng.choice(small)], int(rng.integers(8, 60)))
            noises.append(self._plain(faint.at_level(rng.uniform(-40, -22)).samples))
        for noise in noises:
            around.add(noise, int(rng.integers(self.frames)))

    def _sound(self, label: str, longest: int) -> Clip:
        maker, share = synthesis.MAKERS.get(label, (None, MADE_FROM_SPEECH.get(label, 0.0)))
        recorded = len(self.bank.classes.get(label, ()))
        if recorded and not self._varies(share if recorded < 10 else min(share, 0.4)):
            return self._recorded(self.bank.classes[label], longest)
        if maker:
            clip = self._in_room(self.crop(self._plain(maker(self.rng)), longest))
        else:
            clip = {"whisper": self.whisper, "crowd": self._babble, "tv_speaker": self._programme}[label](longest)
        column = self.bank.column
        clip.targets[:, column[label]] = clip.targets[:, column[SPEECH]] if label == "whisper" else 1
        return self.vary(clip, 20, 20)

    def whisper(self, longest: int) -> Clip:
        speech = self.speech(int(self.rng.integers(25, max(26, longest))))
        speech.targets[:, self.bank.column["breath"]] *= UNKNOWN
        speech.targets[(speech.targets > 0) & (speech.targets < UNKNOWN)] = UNKNOWN
        return speech.with_samples(synthesis.whispered(self.rng, speech.samples))

    def _babble(self, frames: int) -> Clip:
        voices = [self.speech(frames).samples * self.rng.uniform(0.5, 1) for _ in range(self.rng.integers(7, 14))]
        return self._in_room(self._in_room(self._plain(np.sum(voices, axis=0))))

    def _programme(self, frames: int) -> Clip:
        """Talk, often over music, from a loudspeaker across the room."""
        sound = self.speech(frames)
        if "music" in self.bank.classes and self._varies(0.5):
            sound.add(self._recorded(self.bank.classes["music"], frames).at_level(self.rng.uniform(-15, -3)), 0)
        sound.targets[sound.targets > 0] = UNKNOWN
        return self._in_room(sound.with_samples(effects.loudspeaker(self.rng, sound.samples)))

    def _recorded(self, pool: Pool, longest: int) -> Clip:
        return self.vary(self.excerpt(pool.draw(self.rng), longest), 17, 24)

    def excerpt(self, sound: Sound, longest: int) -> Clip:
        """One occurrence, cut tight or with some of what surrounds it."""
        first, stop = sound.spans[self.rng.integers(len(sound.spans))]
        if stop - first > longest:
            power = frame_power(sound.clip.samples[first * FRAME : stop * FRAME]).astype(float) + 1e-20
            heard = first + self.rng.choice(len(power), p=power / power.sum())
            first = int(np.clip(heard - self.rng.integers(longest), first, stop - longest))
            stop = first + longest
        if self._varies(0.45):
            first, stop = first - int(self.rng.integers(10)), stop + int(self.rng.integers(14))
        return sound.clip.cut(first, stop)

    def vary(self, clip: Clip, slowest: int, fastest: int, odds: float = 0.75) -> Clip:
        if self._varies(odds):
            clip = clip.at_speed(int(self.rng.integers(slowest, fastest + 1)))
        return clip.with_samples(effects.equalise(self.rng, clip.samples)) if self._varies(odds) else clip

    def _in_room(self, clip: Clip) -> Clip:
        rooms = self.bank.kinds.get("impulse")
        measured = rooms.draw(self.rng).clip.samples if rooms and self.rng.random() < 0.4 else None
        return clip.with_samples(effects.reverberate(self.rng, clip.samples, measured))

    def crop(self, clip: Clip, frames: int) -> Clip:
        first = int(self.rng.integers(max(0, len(clip) - frames) + 1))
        return clip.cut(first, first + frames)

    def _pick(self, odds: dict[str, float]) -> str:
        weights = np.array(list(odds.values()))
        return list(odds)[self.rng.choice(len(odds), p=weights / weights.sum())]

    def _varies(self, odds: float) -> bool:
        return self.mixer.augment and self.rng.random() < odds

    def _plain(self, samples: np.typing.ArrayLike) -> Clip:
        return Clip.unlabelled(np.asarray(samples), len(self.bank.column))

    def _silence(self, frames: int) -> Clip:
        return self._plain(np.zeros(frames * FRAME, np.float32))
