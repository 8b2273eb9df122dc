"""Training examples, mixed on the fly. An example depends only on its seed.

Levels are in dB against the speech, and lengths in 40 ms frames.
"""

from collections.abc import Sequence

import numpy as np

from earwitness.audio.levels import FRAME, frame_power
from earwitness.core import taxonomy
from earwitness.corpus.mixing import effects, noises, synthesis
from earwitness.corpus.mixing.bank import Bank
from earwitness.corpus.mixing.clip import UNKNOWN, Clip
from earwitness.corpus.mixing.sampler import LONGEST_SPEAKER_SOUND, MADE_FROM_SPEECH, Sampler
from earwitness.detect.model_folder import BURST
from earwitness.errors import EarwitnessError

# Factors on a class's odds, for how common it is in recordings of speech. A network learns them as its prior.
PRIORS = {
    "laugh": 4.0,
    "cough": 2.5,
    "sigh": 1.4,
    "throat_clear": 1.3,
    "sniff": 1.5,
    "gasp": 1.2,
    "breath": 0.6,
    "cry": 0.8,
    "groan": 0.7,
    "scream": 0.7,
    "snore": 0.7,
    "music": 4.0,
    "applause": 1.5,
    "thunder": 0.6,
    "explosion": 0.8,
}
# A faint gasp is a breath, and a breath is seldom as loud as the words.
LEVELS = {"breath": (-28, -3), "gasp": (-14, 5), "sniff": (-24, 0), "laugh": (-20, 6)}
SMALL_NOISES = ("click", "dishes", "door", "footsteps", "knock", "typing")  # faint, they are in every recording


class Mixer:
    """`augment=False` leaves the recordings as they are and uses no synthetic sound: the setting for measuring."""

    def __init__(self, bank: Bank, *, augment: bool = True, timed_share: float = 0.02) -> None:
        if "speech" not in bank.kinds or not bank.classes:
            raise EarwitnessError("each of the train and dev splits needs plain speech, and clips of single sounds")
        self.bank = bank
        self.augment = augment
        self.timed_share = timed_share
        odds = _training_odds(bank) if augment else dict.fromkeys(bank.classes, 1.0)
        for label in odds.keys() - taxonomy.CLASSES:
            odds[label] /= 2
        self.speaker_odds = {label: weight for label, weight in odds.items() if label in bank.vocal}
        self.background_odds = {label: weight for label, weight in odds.items() if label not in bank.vocal}

    def example(self, seed: Sequence[int], frames: int) -> Clip:
        scene = Scene(self, frames, np.random.default_rng(seed))
        return scene.surround(scene.voice())


def _training_odds(bank: Bank) -> dict[str, float]:
    """A class's odds grow with its data, but level off so that the large ones do not crowd out the rest."""
    odds = {label: min(len(pool), 80) ** 0.5 * PRIORS.get(label, 1) for label, pool in bank.classes.items()}
    for label in (*synthesis.MAKERS, *MADE_FROM_SPEECH):
        odds[label] = max(odds.get(label, 0), 3)
    return odds


class Scene(Sampler):
    """Arranges sounds into one example."""

    def __init__(self, mixer: Mixer, frames: int, rng: np.random.Generator) -> None:
        super().__init__(mixer.bank, rng, augment=mixer.augment)
        self.mixer = mixer
        self.frames = frames

    def voice(self) -> Clip:
        """The speaker's track: speech, with sounds spliced into it or laid over it."""
        rng = self.rng
        if "strong" in self.bank.kinds and self.sometimes(self.mixer.timed_share):
            whole = self.crop(self.bank.kinds["strong"].draw(rng).clip, self.frames).at_level(0)
            return Clip.chain([whole, self.silence(self.frames - len(whole))])
        voice = self._talk()
        if self.mixer.speaker_odds:
            for _ in range(rng.choice(3, p=[0.2, 0.55, 0.25])):
                voice = self._with_speaker_sound(voice)
        if self.sometimes(0.25):  # a splice must not be a sign of an event
            other = self.speech(int(rng.integers(6, 40))).at_level(rng.uniform(-12, 4))
            voice = self._splice(voice, other if rng.random() < 0.7 else self.silence(len(other)))
        if self.sometimes(0.1):  # nor a second speaker, who may only leak in from across the room
            other = self.speech(int(rng.integers(15, self.frames)))
            if rng.random() < 0.5:
                other = self.in_room(other).at_level(rng.uniform(-35, -15))
            else:
                other = other.at_level(rng.uniform(-15, 0))
            voice.add(other, int(rng.integers(self.frames)))
        return voice

    def surround(self, voice: Clip) -> Clip:
        """Put a speaker's track in a place, and record it."""
        rng = self.rng
        if self.sometimes(0.25):
            voice = self.in_room(voice)
        spoken = bool(voice.samples.any())
        around = self.silence(self.frames)
        if self.mixer.background_odds:
            for _ in range(rng.choice(3, p=[0.24, 0.46, 0.3] if self.augment else [0.25, 0.75, 0])):
                self._add_background(around, spoken)
        self._add_noise(around)
        if spoken:
            self._add_handling(around)
        # A sound buried 15 dB under the others cannot be heard; asking for it would teach guessing.
        buried = frame_power(voice.samples) < frame_power(around.samples) / 30
        breath = voice.targets[:, self.bank.column["breath"]]
        breath[buried & (breath > 0)] = UNKNOWN
        if self.sometimes(0.15):
            self._add_breath_on_microphone(around, voice)
        voice.add(around, 0)
        return self._record(voice, spoken)

    def _talk(self) -> Clip:
        """Speech throughout, a short turn, or none."""
        if self.rng.random() >= 0.85:
            return self.silence(self.frames)
        if not self.sometimes(0.1):
            return self.speech(self.frames)
        track = self.silence(self.frames)
        turn = self.speech(int(self.rng.integers(8, 40)))
        track.add(turn, int(self.rng.integers(self.frames)) - len(turn) // 2)
        return track

    def _with_speaker_sound(self, voice: Clip) -> Clip:
        rng = self.rng
        if "burst" in self.bank.kinds and self.sometimes(0.03):
            label = BURST
            sound = self.recorded(self.bank.kinds["burst"], LONGEST_SPEAKER_SOUND)
        else:
            label = self._pick(self.mixer.speaker_odds)
            spoken = voice.targets[:, self.bank.column[taxonomy.SPEECH]].mean() > 0.5
            if label == "laugh" and spoken and self.sometimes(0.15):
                sound = self.chuckle(voice)
            else:
                sound = self.speaker_sound(label)
        faintest, loudest = -15, 5
        if self.augment and label in LEVELS:
            faintest, loudest = LEVELS[label]
        elif self.sometimes(0.08):
            faintest, loudest = -24, -15
        db = rng.uniform(faintest, loudest)
        if db > -12 and self.sometimes(0.35 if label == "laugh" else 0.12):  # over words, a fainter one is lost
            voice.add(sound.at_level(db), int(rng.integers(self.frames)) - len(sound) // 2)
            return voice
        return self._splice(voice, sound.at_level(db))

    def _splice(self, voice: Clip, sound: Clip) -> Clip:
        """Make room at a quiet moment, and keep the window round the new sound."""
        rng = self.rng
        near = int(rng.integers(max(1, len(voice) - 20)))
        reach = 5 if self.sometimes(0.25) else 20  # a real sound need not wait for a pause
        at = near + int(frame_power(voice.samples[near * FRAME : (near + reach) * FRAME]).argmin())
        before = self._pause()
        after = self._pause()
        if self.sometimes(0.3):  # it runs into the words
            before = -int(rng.integers(len(sound) // 4 + 1))
            after = -int(rng.integers(len(sound) // 4 + 1))
        spliced = Clip.chain([voice.cut(0, at), self.silence(before + len(sound) + after), voice.cut(at, len(voice))])
        spliced.add(sound, at + before)
        extra = len(spliced) - len(voice)
        first = int(np.clip(at + extra * 0.9 - len(voice), 0, extra))
        return spliced.cut(first, first + len(voice))

    def _pause(self) -> int:
        frames = int(self.rng.integers(12))
        return frames if self.rng.random() < 0.3 else 0

    def _add_background(self, around: Clip, spoken: bool) -> None:
        rng = self.rng
        longest = self.frames if rng.random() < 0.5 else int(rng.integers(40, max(41, self.frames)))
        label = self._pick(self.mixer.background_odds)
        if label == "tv_speaker" and not spoken and self.augment:  # alone, it is just a recording of speech
            return
        faintest, loudest = -15, 5
        if "other" in self.bank.kinds and self.sometimes(0.05):
            sound = self.recorded(self.bank.kinds["other"], longest)
        elif label == "music":
            sound = self.music(longest)
            if self.sometimes(0.35):  # a bed under the words
                faintest, loudest = -26, -10
        else:
            sound = self.sound(label, longest)
        if self.sometimes(0.12):
            sound = self.in_room(sound)
        spare = self.frames - len(sound)
        overhang = len(sound) // 3 if rng.random() < 0.3 else 0
        at = int(rng.integers(min(0, spare) - overhang, max(0, spare) + overhang + 1))
        around.add(sound.at_level(rng.uniform(faintest, loudest)), at)

    def _add_noise(self, around: Clip) -> None:
        rng = self.rng
        if "noise" in self.bank.kinds and self.sometimes(0.15):
            ambience = self.crop(self.bank.kinds["noise"].draw(rng).clip, self.frames)
            around.add(self.vary(ambience, 16, 20).at_level(rng.uniform(-40, -18)), 0)
        if rng.random() < 0.8 or not around.samples.any():
            hiss = self.unlabelled(noises.coloured(rng, self.frames * FRAME))
            around.add(hiss.at_level(rng.uniform(-60, -22)), 0)

    def _add_handling(self, around: Clip) -> None:
        """What an unedited microphone picks up, and nobody wants tagged."""
        rng = self.rng
        if self.sometimes(0.12):
            around.add(self.unlabelled(noises.drone(rng, self.frames * FRAME)).at_level(rng.uniform(-30, -2)), 0)
        if self.sometimes(0.1):
            for _ in range(rng.integers(1, 4)):
                thump = self.unlabelled(noises.thump(rng)).at_level(rng.uniform(-30, 0))
                around.add(thump, int(rng.integers(self.frames)))
        small = [label for label in SMALL_NOISES if label in self.bank.classes]
        if small and self.sometimes(0.15):
            faint = self.recorded(self.bank.classes[rng.choice(small)], int(rng.integers(8, 60)))
            around.add(self.unlabelled(faint.at_level(rng.uniform(-40, -22)).samples), int(rng.integers(self.frames)))

    def _add_breath_on_microphone(self, around: Clip, voice: Clip) -> None:
        """A headset or a lapel microphone is in the stream of air, both of plain breathing and of a laugh."""
        rng = self.rng
        style = rng.random()
        if style < 0.4 and "breath" in self.bank.classes:
            breath = self.recorded(self.bank.classes["breath"], 60)
            breath.targets[breath.targets > 0] = UNKNOWN
            wind = self.unlabelled(noises.wind(rng, np.sqrt(frame_power(breath.samples)))).at_level(0)
            wind.add(breath.at_level(rng.uniform(-30, -8)), 0)
            around.add(wind.at_level(rng.uniform(-18, 3)), int(rng.integers(self.frames)) - len(wind) // 2)
        elif style < 0.8:
            flow = noises.breathing(rng, self.frames)
            around.add(self.unlabelled(noises.wind(rng, flow)).at_level(rng.uniform(-25, 3)), 0)
        if rng.random() < 0.5 and voice.samples.any():
            flow = np.sqrt(frame_power(voice.samples))
            flow[voice.targets[:, self.bank.column[BURST]] <= UNKNOWN] *= rng.uniform(0, 0.6)
            around.add(self.unlabelled(noises.wind(rng, flow)).at_level(rng.uniform(-20, 0)), 0)

    def _record(self, scene: Clip, spoken: bool) -> Clip:
        """One microphone and one line for everything in the scene."""
        channel = {
            effects.equalise: 0.2,
            effects.level_out: 0.06,
            effects.telephone: 0.06,
            effects.muffle: 0.1,
            effects.overdrive: 0.07 if spoken else 0,
            effects.compress: 0.1,
        }
        for effect, odds in channel.items():
            if self.sometimes(odds):
                scene = scene.with_samples(effect(self.rng, scene.samples))
        return scene

    def _pick(self, odds: dict[str, float]) -> str:
        weights = np.array(list(odds.values()))
        return list(odds)[self.rng.choice(len(odds), p=weights / weights.sum())]
