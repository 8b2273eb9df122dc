"""Tagged utterances made from plain speech, with a corpus's sounds put between its words."""

import logging
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from pathlib import Path

import numpy as np

from earwitness.audio import levels, load_audio
from earwitness.audio.writer import write_audio
from earwitness.core import taxonomy
from earwitness.core.class_names import any_class
from earwitness.core.records import SAMPLE_RATE, Floats
from earwitness.corpus.manifest import Row, Timed
from earwitness.corpus.mixing.bank import Bank, Sound, output_names
from earwitness.corpus.mixing.clip import Clip
from earwitness.corpus.tagged.joints import Joint, JointFinder
from earwitness.corpus.tagged.plan import tag_plan
from earwitness.errors import EarwitnessError, OptionError
from earwitness.merge.tag_text import tag_names, written

LONGEST_SOUND = 50  # frames
LONGEST_SPEECH_S = 30
TRIES = 200

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Splicing:
    split: str = "train"
    languages: Sequence[str] = ()  # codes or locales; any if empty
    tags: Sequence[str] = ()  # MNV-17's if empty
    count: int = 1000
    seconds: float = 12.0
    aligner: str = "base"
    seed: int = 0


def splice(rows: Sequence[Row], folder: Path, settings: Splicing) -> Iterator[Row]:
    """Speech and sounds are from one split. Only `train` takes doubted labels, and varies the speed."""
    rows = [row for row in rows if row.split == settings.split and (row.reliable or settings.split == "train")]
    wanted = {language.lower() for language in settings.languages}
    speech = [
        row
        for row in rows
        if row.kind == "speech" and row.reliable and row.text.strip() and row.lang and not tag_names(row.text)
        if row.duration <= LONGEST_SPEECH_S and (not wanted or wanted & _language_names(row))
    ]
    if not speech:
        raise EarwitnessError(
            f"the {settings.split} split has no such speech with `text` and `lang`, of up to {LONGEST_SPEECH_S} s"
        )
    classes = {tag: any_class(tag) for tag in settings.tags or sorted(set(taxonomy.MNV17.values()))}
    sounds = [row for row in rows if row.kind == "event" and len(row.labels) == 1 and row.labels[0] in classes.values()]
    absent = [tag for tag, label in classes.items() if all(row.labels[0] != label for row in sounds)]
    if absent and (settings.tags or len(absent) == len(classes)):
        raise OptionError(f"the {settings.split} split has no sound for {', '.join(absent)}")
    if absent:
        log.info("no sounds for %s", ", ".join(absent))
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        splicer = _Splicer(speech, Bank(sounds, output_names(sounds), Path(scratch)), settings)
        plan = tag_plan([tag for tag in classes if tag not in absent], settings.count, settings.seed)
        for number, tags in enumerate(plan):
            yield splicer.make(tags, folder / f"{folder.name.removesuffix('-audio')}-{number:06}.flac")


def _language_names(row: Row) -> set[str]:
    return {row.lang.lower(), str(row.more.get("locale") or row.lang).lower()}


class _Splicer:
    def __init__(self, speech: Sequence[Row], bank: Bank, settings: Splicing) -> None:
        self._speech, self._bank, self._settings = speech, bank, settings
        self._rng, self._finder = np.random.default_rng(settings.seed), JointFinder(settings.aligner)
        readings = Counter(row.text for row in speech)
        self._odds = np.cumsum([max(1, row.duration) / readings[row.text] for row in speech])
        self._joints: dict[int, list[Joint]] = {}
        self._audio = lru_cache(maxsize=1000)(load_audio)

    def make(self, tags: Sequence[str], path: Path) -> Row:
        rng = self._rng
        for _ in range(TRIES):
            sounds = [self._bank.classes[any_class(tag)].draw(rng) for tag in tags]
            bursts = [self._burst(sound) for sound in sounds]
            index = int(np.searchsorted(self._odds, rng.random() * self._odds[-1]))
            row, pace = self._speech[index], self._pace(2)
            room = (self._settings.seconds * SAMPLE_RATE - sum(len(b) + SAMPLE_RATE // 2 for b in bursts)) * pace / 20
            text = " ".join((row.text.capitalize() if row.text.isupper() else row.text).split())
            if len(joints := self._passage(index, text, room)) > max(3, len(tags)):
                break
        else:
            raise EarwitnessError(f"no speech fits into {self._settings.seconds:g} s beside {len(tags)} sound(s)")
        odds = _clearness(joints)
        slots = sorted(rng.choice(len(joints), len(tags), replace=False, p=odds / odds.sum()))
        cuts = [joints[0], *(joints[slot] for slot in slots), joints[-1]]
        spoken = levels.at_usual_level(self._audio(row.audio))
        parts: list[Floats] = []
        events: list[Timed] = []
        for number, (before, after) in enumerate(pairwise(cuts)):
            piece = Clip.unlabelled(spoken[before.sample : after.sample], 0)
            parts.append(piece.cut(0, len(piece)).at_speed(pace).samples)
            if number < len(tags):
                lead, tail = (np.zeros(rng.integers(SAMPLE_RATE // 5), np.float32) for _ in range(2))
                start = (sum(map(len, parts)) + len(lead)) / SAMPLE_RATE
                end = start + len(bursts[number]) / SAMPLE_RATE
                events.append((any_class(tags[number]), round(start, 2), round(end, 2)))
                parts += [lead, bursts[number], tail]
        samples = np.concatenate(parts)
        hiss = np.sqrt(np.percentile(levels.frame_power(spoken), 3))  # so that the joins are not digital silence
        samples += rng.standard_normal(len(samples), np.float32) * hiss / 2
        write_audio(path, samples / max(1, abs(samples).max()), SAMPLE_RATE)
        plain = [text[before.character : after.character] for before, after in pairwise(cuts)]
        return Row(
            str(path),
            row.split,
            "tagged",
            round(len(samples) / SAMPLE_RATE, 3),
            sorted({label for label, _, _ in events}),
            all(sound.row.reliable for sound in sounds),
            events,
            text=written(list(zip(plain, [*tags, ""], strict=True))),
            lang=row.lang,
            group=row.group,
            source="spliced",
            licence="; ".join(sorted({each.licence for each in (row, *(sound.row for sound in sounds))} - {""})),
        )

    def _pace(self, spread: int) -> int:
        return 20 + int(self._rng.integers(-spread, spread + 1)) * (self._settings.split == "train")

    def _burst(self, sound: Sound) -> Floats:
        """One of the clip's sounds and those that follow it closely, from 8 dB under the speech to 4 over."""
        first, stop = sound.spans[self._rng.integers(len(sound.spans))]
        stop = max([min(stop, first + LONGEST_SOUND), *(end for _, end in sound.spans if end <= first + LONGEST_SOUND)])
        samples = sound.clip.cut(first - 1, stop + 1).at_speed(self._pace(3)).samples
        return np.asarray(levels.at_usual_level(samples) * 10 ** (self._rng.uniform(-8, 4) / 20), np.float32)

    def _passage(self, index: int, text: str, room: float) -> list[Joint]:
        """The joints of the whole utterance if it fits into `room` samples, or else of a run of its words."""
        if index not in self._joints:
            row = self._speech[index]
            samples = self._audio(row.audio)
            usable = not levels.is_silent(samples) and len(samples) <= LONGEST_SPEECH_S * SAMPLE_RATE
            self._joints[index] = self._finder.find(samples, text, row.lang) if usable else []
        joints = self._joints[index]
        if not joints or joints[-1].sample - joints[0].sample <= room:
            return joints
        odds = _clearness(joints)
        first = int(self._rng.choice(len(joints), p=odds / odds.sum()))
        step = 1 if joints[first].sample + room < joints[-1].sample else -1
        fitting = [joint for joint in joints[first::step] if abs(joint.sample - joints[first].sample) <= room]
        far = len(fitting) * 2 // 3
        return sorted(fitting[: far + 1 + int(_clearness(fitting[far:]).argmax())]) if fitting else []


def _clearness(joints: Sequence[Joint]) -> Floats:
    """How often each joint is chosen: a pause far more than a boundary inside running speech."""
    return np.array([10 ** (joint.depth / 15) for joint in joints])
