"""Teaching a recogniser to write tags, and letting one transcribe a list of utterances."""

import logging
import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from itertools import groupby
from pathlib import Path

import numpy as np
import torch

from earwitness.audio import Recording, levels
from earwitness.core.records import SAMPLE_RATE, Floats
from earwitness.corpus.audio_files import load_clip, naming_audio
from earwitness.corpus.manifest import split_name
from earwitness.corpus.utterances import Utterance, read_utterances
from earwitness.errors import AudioError, EarwitnessError
from earwitness.evaluation.transcript_scores import score
from earwitness.merge.tag_text import parse, pieces, without_tags, written
from earwitness.training.asr import families
from earwitness.training.asr.base import SpeechModel
from earwitness.training.common import check_training_device
from earwitness.training.run_folder import RunFolder, data_digest
from earwitness.training.tuning import Figures, Schedule, tune

BATCH = 8
TAG_WORTH = 0.1  # in choosing a checkpoint, ten points of tag accuracy weigh as much as one of CER

log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class AsrSettings:
    base: str = "small"
    tags: bool = True
    language: str | None = None
    seconds: int | None = None
    freeze_layers: int = 0
    epochs: int | None = None  # this and the learning rate default to the model family's
    learning_rate: float | None = None
    batch: int = 8
    accumulate: int = 1
    validate_every: int = 2000


def train_asr(lists: Sequence[Path], out: Path, settings: AsrSettings, device: str = "cpu") -> None:
    check_training_device(device)
    train, held_out = _split([each for path in lists for each in _read(path, settings)])
    family = families.family_of(settings.base)
    schedule = Schedule(
        settings.epochs or family.epochs,
        settings.batch,
        settings.accumulate,
        family.learning_rate if settings.learning_rate is None else settings.learning_rate,
        settings.validate_every,
    )
    data = data_digest((each.path, (each.split, each.text, each.lang, each.times)) for each in (*train, *held_out))
    folder = RunFolder(out, "asr", asdict(settings) | asdict(schedule), data)
    with folder.claimed():
        if folder.is_done():
            return
        torch.manual_seed(0)
        model = families.load(settings.base)
        if settings.seconds:
            model.limit(settings.seconds)
        train = _short_enough(train, model.longest)
        held_out = _short_enough(held_out, model.longest)
        model.prepare([each.text or "" for each in train], settings.freeze_layers)
        for language in {each.lang for each in (*train, *held_out)}:
            model.labels("", language)  # a wrong one fails now, not in the middle of the run
        tune(_AsrTuner(model, held_out), train, schedule, folder, device)


def transcribe_with(name: str, utterances: Sequence[Utterance], language: str | None, device: str) -> list[Utterance]:
    check_training_device(device)
    model = families.load(name)
    model.model.to(device)
    return _recognise(model, [replace(each, lang=language or each.lang) for each in utterances])


class _AsrTuner:
    def __init__(self, speech_model: SpeechModel, held_out: Sequence[Utterance]) -> None:
        self._speech_model = speech_model
        self._held_out = held_out
        self.model = speech_model.model
        self.fresh = speech_model.fresh

    def loss(self, batch: Sequence[Utterance]) -> torch.Tensor:
        labels = [self._speech_model.labels(each.text or "", each.lang) for each in batch]
        clips = [_samples(each, self._speech_model.longest) for each in batch]
        return self._speech_model.loss(clips, labels, [each.times for each in batch])

    def validate(self) -> Figures:
        pairs = zip(self._held_out, _recognise(self._speech_model, self._held_out), strict=True)
        scores = score([(parse(reference.text or ""), parse(hypothesis.text or "")) for reference, hypothesis in pairs])
        figures = {name: scores[name] for name in ("cer", "cer_without_tags", "tag_accuracy")}
        return figures | {"cost": scores["cer"] + TAG_WORTH * (1 - scores["tag_accuracy"])}

    def save(self, out: Path) -> None:
        self._speech_model.save(out)


@torch.no_grad()
def _recognise(model: SpeechModel, utterances: Sequence[Utterance]) -> list[Utterance]:
    """The same utterances with the model's own text."""
    hypotheses = []
    for language, group in groupby(utterances, lambda each: each.lang):
        alike = list(group)
        for first in range(0, len(alike), BATCH):
            batch = alike[first : first + BATCH]
            texts = model.recognise([_samples(each, model.longest) for each in batch], language)
            hypotheses += [replace(each, text=text, is_result=False) for each, text in zip(batch, texts, strict=True)]
    return hypotheses


def _read(path: Path, settings: AsrSettings) -> list[Utterance]:
    utterances = []
    for each in read_utterances(path):
        if each.text is not None:
            text = written(pieces(each.text)) if settings.tags else without_tags(each.text)
            split = each.split or _split_in_name(path)
            utterances.append(replace(each, text=text, split=split, lang=settings.language or each.lang))
    return utterances


def _split_in_name(path: Path) -> str:
    """A list without splits is the one that its file is named for, as in `val.jsonl`."""
    for part in re.split("[-_]", path.stem):
        if split_name(part) in ("dev", "test"):
            return split_name(part)
    return "train"


def _split(utterances: Sequence[Utterance]) -> tuple[list[Utterance], list[Utterance]]:
    train = [each for each in utterances if each.split == "train"]
    held_out = [each for each in utterances if each.split == "dev"]
    if not train or not held_out:
        raise EarwitnessError(
            "training needs utterances of the splits train and dev: `earwitness data split` makes them"
        )
    leaked = {each.speaker for each in train if each.speaker} & {each.speaker for each in held_out}
    if leaked:
        raise EarwitnessError(f"{min(leaked)} speaks in both train and dev: `earwitness data split` parts the speakers")
    return train, held_out


def _short_enough(utterances: Sequence[Utterance], longest: float) -> list[Utterance]:
    """Every file is opened now, so that a bad one does not end the run later."""
    kept = []
    for each in utterances:
        with naming_audio(each.path):
            if Recording(each.path).stated_duration <= longest:
                kept.append(each)
    if not kept:
        split = utterances[0].split
        raise EarwitnessError(f"every {split} utterance is longer than the {longest:g} s that the model hears")
    if len(kept) < len(utterances):
        log.warning("left out %d utterance(s) of more than %g s", len(utterances) - len(kept), longest)
    return kept


def _samples(utterance: Utterance, longest: float) -> Floats:
    samples = load_clip(utterance.path)
    if len(samples) > (longest + 0.1) * SAMPLE_RATE:
        raise AudioError(f"{utterance.path} is longer than the {longest:g} s that the model hears: use `transcribe`")
    at_least_a_frame = np.pad(samples, (0, max(0, levels.FRAME - len(samples))))
    return levels.at_usual_level(at_least_a_frame)
