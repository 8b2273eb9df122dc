"""Tagged utterances made from plain speech, with a corpus's sounds put between its words."""

import logging
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise
from pathlib import Path

import numpy as np

from earwitness.audio import levels
from earwitness.audio.writer import write_audio
from earwitness.core import taxonomy
from earwitness.core.class_names import any_class
from earwitness.core.records import SAMPLE_RATE, Floats
from earwitness.corpus.audio_files import AudioFolder, load_clip
from earwitness.corpus.manifest import Row, read_manifests, split_name, write_manifest
from earwitness.corpus.mixing.bank import Bank, BankedClip, output_names
from earwitness.corpus.mixing.clip import Clip
from earwitness.corpus.tagged.plan import tag_plan
from earwitness.corpus.tagged.word_boundaries import WordBoundary, WordBoundaryFinder
from earwitness.errors import EarwitnessError, OptionError
from earwitness.merge.tag_text import tag_names, written

LONGEST_SOUND = 50  # frames
LONGEST_SPEECH_S = 30
TRIES = 200
USUAL_SPEED = 20  # a clip's speed is in twentieths

log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class SpliceSettings:
    split: str = "train"
    languages: Sequence[str] = ()  # codes or locales; any if empty
    tags: Sequence[str] = ()  # MNV-17's if empty
    count: int = 1000
    seconds: float = 12.0
    aligner: str = "base"
    seed: int = 0


def splice_manifests(manifests: Sequence[Path], out: Path, settings: SpliceSettings) -> int:
    """Write the manifest `out` with its audio, and give the number of utterances."""
    with AudioFolder(out) as folder:
        return write_manifest(out, _spliced(read_manifests(manifests), folder, out.stem, settings))


def _spliced(rows: Sequence[Row], folder: AudioFolder, stem: str, settings: SpliceSettings) -> Iterator[Row]:
    """Speech and sounds are from one split. Only `train` takes doubted labels, and varies the speed."""
    settings = replace(settings, split=split_name(settings.split))
    rows = [row for row in rows if row.split == settings.split and (row.reliable or row.split == "train")]
    speech = _speech(rows, settings)
    tags, sounds = _sounds(rows, settings)
    with tempfile.TemporaryDirectory(dir=folder.path.parent, prefix=".") as cache:
        splicer = _Splicer(speech, Bank(sounds, output_names(sounds), Path(cache)), settings)
        for number, chosen in enumerate(tag_plan(tags, settings.count, settings.seed)):
            name = f"{stem}-{number:06}.flac"
            samples, row = splicer.make(chosen, folder.path / name)
            with folder.adding(name) as scratch:
                write_audio(scratch, samples, SAMPLE_RATE)
            yield row


def _speech(rows: Sequence[Row], settings: SpliceSettings) -> list[Row]:
    wanted = {language.lower() for language in settings.languages}
    speech = []
    for row in rows:
        is_plain = row.kind == "speech" and row.reliable and not tag_names(row.text)
        can_be_aligned = row.text.strip() and row.lang and row.duration <= LONGEST_SPEECH_S
        languages = {row.lang.lower(), str(row.more.get("locale") or row.lang).lower()}
        if is_plain and can_be_aligned and (not wanted or wanted & languages):
            speech.append(row)
    if not speech:
        raise EarwitnessError(
            f"the {settings.split} split has no such speech with `text` and `lang`, of up to {LONGEST_SPEECH_S} s"
        )
    return speech


def _sounds(rows: Sequence[Row], settings: SpliceSettings) -> tuple[list[str], list[Row]]:
    """The tags that there are sounds for, and those sounds."""
    classes = {tag: any_class(tag) for tag in settings.tags or sorted(set(taxonomy.MNV17.values()))}
    sounds = [row for row in rows if row.kind == "event" and len(row.labels) == 1 and row.labels[0] in classes.values()]
    recorded = {row.labels[0] for row in sounds}
    absent = [tag for tag, label in classes.items() if label not in recorded]
    if absent and (settings.tags or not recorded):
        raise OptionError(f"the {settings.split} split has no sound for {', '.join(absent)}")
    if absent:
        log.info("no sounds for %s", ", ".join(absent))
    return [tag for tag in classes if tag not in absent], sounds


@dataclass(frozen=True)
class _Draw:
    """What one utterance is made of."""

    speech: Row
    text: str
    speed: int
    boundaries: list[WordBoundary]
    sounds: list[BankedClip]
    bursts: list[Floats]  # the samples that are used of each sound


class _Splicer:
    def __init__(self, speech: Sequence[Row], bank: Bank, settings: SpliceSettings) -> None:
        self._speech = speech
        self._bank = bank
        self._settings = settings
        self._rng = np.random.default_rng(settings.seed)
        self._finder = WordBoundaryFinder(settings.aligner)
        readings = Counter(row.text for row in speech)
        self._odds = np.cumsum([max(1, row.duration) / readings[row.text] for row in speech])
        self._boundaries: dict[int, list[WordBoundary]] = {}
        self._audio = lru_cache(maxsize=1000)(load_clip)

    def make(self, tags: Sequence[str], path: Path) -> tuple[Floats, Row]:
        """An utterance, and its row once it is written to `path`."""
        draw = self._draw(tags)
        slots = sorted(self._rng.choice(len(draw.boundaries), len(tags), replace=False, p=_odds(draw.boundaries)))
        cuts = [draw.boundaries[0], *(draw.boundaries[slot] for slot in slots), draw.boundaries[-1]]
        samples, times = self._join(draw, cuts)
        events = [(any_class(tag), start, end) for tag, (start, end) in zip(tags, times, strict=True)]
        plain = [draw.text[before.character : after.character] for before, after in pairwise(cuts)]
        licences = {draw.speech.licence, *(sound.row.licence for sound in draw.sounds)} - {""}
        return samples, Row(
            str(path),
            draw.speech.split,
            "tagged",
            duration=round(len(samples) / SAMPLE_RATE, 3),
            labels=sorted({label for label, _, _ in events}),
            reliable=all(sound.row.reliable for sound in draw.sounds),
            events=events,
            text=written(list(zip(plain, [*tags, ""], strict=True))),
            lang=draw.speech.lang,
            group=draw.speech.group,
            source="spliced",
            licence="; ".join(sorted(licences)),
        )

    def _draw(self, tags: Sequence[str]) -> _Draw:
        """Sounds, and speech that has enough words in the time that they leave."""
        for _ in range(TRIES):
            sounds = [self._bank.classes[any_class(tag)].draw(self._rng) for tag in tags]
            bursts = [self._burst(sound) for sound in sounds]
            index = int(np.searchsorted(self._odds, self._rng.random() * self._odds[-1]))
            row = self._speech[index]
            speed = self._speed(2)
            taken = sum(len(burst) + SAMPLE_RATE // 2 for burst in bursts)
            room = (self._settings.seconds * SAMPLE_RATE - taken) * speed / USUAL_SPEED
            text = " ".join((row.text.capitalize() if row.text.isupper() else row.text).split())
            boundaries = self._passage(self._all_boundaries(index, text), room)
            if len(boundaries) > max(3, len(tags)):
                return _Draw(row, text, speed, boundaries, sounds, bursts)
        raise EarwitnessError(f"no speech fits into {self._settings.seconds:g} s beside {len(tags)} sound(s)")

    def _join(self, draw: _Draw, cuts: Sequence[WordBoundary]) -> tuple[Floats, list[tuple[float, float]]]:
        """The speech from the first cut to the last, with a burst at each cut between, and the bursts' times."""
        spoken = levels.at_usual_level(self._audio(draw.speech.audio))
        passages = []
        for before, after in pairwise(cuts):
            clip = Clip.unlabelled(spoken[before.sample : after.sample], 0)
            passages.append(clip.cut(0, len(clip)).at_speed(draw.speed).samples)
        parts = [passages[0]]
        times = []
        for burst, passage in zip(draw.bursts, passages[1:], strict=True):
            parts.append(self._short_pause())
            start = sum(map(len, parts)) / SAMPLE_RATE
            times.append((round(start, 2), round(start + len(burst) / SAMPLE_RATE, 2)))
            parts += [burst, self._short_pause(), passage]
        samples = np.concatenate(parts)
        hiss = np.sqrt(np.percentile(levels.frame_power(spoken), 3))  # so that the joins are not digital silence
        samples += self._rng.standard_normal(len(samples), np.float32) * hiss / 2
        return samples / max(1, abs(samples).max()), times

    def _short_pause(self) -> Floats:
        return np.zeros(self._rng.integers(SAMPLE_RATE // 5), np.float32)

    def _speed(self, spread: int) -> int:
        change = int(self._rng.integers(-spread, spread + 1))
        return USUAL_SPEED + change if self._settings.split == "train" else USUAL_SPEED

    def _burst(self, sound: BankedClip) -> Floats:
        """One of the clip's sounds and those that follow it closely, from 8 dB under the speech to 4 over."""
        first, stop = sound.spans[self._rng.integers(len(sound.spans))]
        latest = first + LONGEST_SOUND
        ends = [end for _, end in sound.spans if end <= latest]
        stop = max([min(stop, latest), *ends])
        samples = sound.clip.cut(first - 1, stop + 1).at_speed(self._speed(3)).samples
        return np.asarray(levels.at_usual_level(samples) * 10 ** (self._rng.uniform(-8, 4) / 20), np.float32)

    def _all_boundaries(self, index: int, text: str) -> list[WordBoundary]:
        if index not in self._boundaries:
            row = self._speech[index]
            samples = self._audio(row.audio)
            usable = not levels.is_silent(samples) and len(samples) <= LONGEST_SPEECH_S * SAMPLE_RATE
            self._boundaries[index] = self._finder.find(samples, text, row.lang) if usable else []
        return self._boundaries[index]

    def _passage(self, boundaries: list[WordBoundary], room: float) -> list[WordBoundary]:
        """Those of the whole utterance if it fits into `room` samples, or else of a run of its words."""
        if not boundaries or boundaries[-1].sample - boundaries[0].sample <= room:
            return boundaries
        chosen = int(self._rng.choice(len(boundaries), p=_odds(boundaries)))
        anchor = boundaries[chosen].sample
        direction = 1 if anchor + room < boundaries[-1].sample else -1
        fitting = [boundary for boundary in boundaries[chosen::direction] if abs(boundary.sample - anchor) <= room]
        if not fitting:
            return []
        last_third = len(fitting) * 2 // 3
        far_end = last_third + int(_odds(fitting[last_third:]).argmax())
        return sorted(fitting[: far_end + 1])


def _odds(boundaries: Sequence[WordBoundary]) -> Floats:
    """How often each is chosen: a pause far more than a boundary inside running speech."""
    weights = np.array([10 ** (boundary.depth / 15) for boundary in boundaries])
    return np.asarray(weights / weights.sum())
