"""Teaching a recogniser to write tags, and letting one transcribe a list of utterances."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path

import numpy as np
import torch

from earwitness.audio import Recording, levels, load_audio
from earwitness.core.records import SAMPLE_RATE, Floats
from earwitness.corpus.utterances import Utterance, read_utterances, split_name
from earwitness.errors import AudioError, EarwitnessError
from earwitness.evaluation.transcripts import score
from earwitness.merge.tag_text import parse, pieces, without_tags, written
from earwitness.training import tuning
from earwitness.training.asr import families
from earwitness.training.common import check_training_device

BATCH = 8
TAG_WORTH = 0.1  # in choosing a checkpoint, ten points of tag accuracy weigh as much as one of CER

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Recipe:
    base: str = "small"
    tags: bool = True
    language: str | None = None
    seconds: int | None = None
    freeze_layers: int = 0


def train_asr(lists: Sequence[Path], out: Path, recipe: Recipe, **schedule: int | float | str | None) -> None:
    """`schedule` has the fields of `tuning.Schedule`. Epochs and learning rate default to the model family's."""
    given = {name: value for name, value in schedule.items() if value is not None}
    tuning.check_run(out, tuning.Schedule(**given))  # type: ignore[arg-type]
    utterances = [each for path in lists for each in _read(path, recipe)]
    train, held_out = ([each for each in utterances if each.split == split] for split in ("train", "dev"))
    if not train or not held_out:
        raise EarwitnessError(
            "training needs utterances of the splits train and dev: `earwitness data split` makes them"
        )
    if leaked := ({each.speaker for each in train} & {each.speaker for each in held_out}) - {""}:
        raise EarwitnessError(f"{min(leaked)} speaks in both train and dev: `earwitness data split` parts the speakers")
    torch.manual_seed(0)
    family = families.load(recipe.base)
    if recipe.seconds:
        family.limit(recipe.seconds)
    train, held_out = _fitting(train, family.longest), _fitting(held_out, family.longest)
    family.prepare([each.text or "" for each in train], recipe.freeze_layers)
    for language in {each.lang for each in (*train, *held_out)}:
        family.labels("", language)  # a wrong one fails now, not in the middle of the run
    data = [(each.audio, each.text) for each in (*train, *held_out)]
    plan = tuning.Schedule(**{"epochs": family.epochs, "learning_rate": family.learning_rate} | given)  # type: ignore[arg-type]
    tuning.tune(_Tuner(family, held_out), train, plan, out, f"{recipe} {data}", family.fresh)


def transcribe_with(model: str, utterances: Sequence[Utterance], language: str | None, device: str) -> list[Utterance]:
    check_training_device(device)
    family = families.load(model)
    family.model.to(device)
    return recognise(family, [replace(each, lang=language or each.lang) for each in utterances])


@torch.no_grad()
def recognise(family: families.Family, utterances: Sequence[Utterance]) -> list[Utterance]:
    """The same utterances with the model's own text."""
    said = []
    for language, group in groupby(utterances, lambda each: each.lang):
        alike = list(group)
        for batch in (alike[first : first + BATCH] for first in range(0, len(alike), BATCH)):
            texts = family.recognise([_samples(each, family.longest) for each in batch], language)
            said += [replace(each, text=text, is_result=False) for each, text in zip(batch, texts, strict=True)]
    return said


class _Tuner:
    def __init__(self, family: families.Family, held_out: Sequence[Utterance]) -> None:
        self._family, self._held_out = family, held_out
        self.model, self.save = family.model, family.save

    def loss(self, batch: Sequence[Utterance]) -> torch.Tensor:
        labels = [self._family.labels(each.text or "", each.lang) for each in batch]
        clips = [_samples(each, self._family.longest) for each in batch]
        return self._family.loss(clips, labels, [each.times for each in batch])

    def validate(self) -> tuning.Figures:
        pairs = zip(self._held_out, recognise(self._family, self._held_out), strict=True)
        found = score([(parse(true.text or ""), parse(said.text or "")) for true, said in pairs])
        figures = {name: found[name] for name in ("cer", "cer_without_tags", "tag_accuracy")}
        return figures | {"cost": found["cer"] + TAG_WORTH * (1 - found["tag_accuracy"])}


def _read(path: Path, recipe: Recipe) -> list[Utterance]:
    """A list without splits is the one that its file is named for, as in `val.jsonl`."""
    named = [name for part in path.stem.replace("-", "_").split("_") if (name := split_name(part)) in ("dev", "test")]
    return [
        replace(
            each,
            text=written(pieces(each.text)) if recipe.tags else without_tags(each.text),
            split=each.split or (named[0] if named else "train"),
            lang=recipe.language or each.lang,
        )
        for each in read_utterances(path)
        if each.text is not None
    ]


def _fitting(utterances: Sequence[Utterance], longest: float) -> list[Utterance]:
    """Every file is opened now, so that a bad one does not end the run later."""
    kept = []
    for each in utterances:
        try:
            kept += [each] * (Recording(each.path).stated_duration <= longest)
        except AudioError as error:
            raise AudioError(f"{each.path}: {error}") from error
    if not kept:
        raise EarwitnessError(
            f"every {utterances[0].split} utterance is longer than the {longest:g} s that the model hears"
        )
    if len(kept) < len(utterances):
        log.warning("left out %d utterance(s) of more than %g s", len(utterances) - len(kept), longest)
    return kept


def _samples(utterance: Utterance, longest: float) -> Floats:
    try:
        samples = load_audio(utterance.path)
    except AudioError as error:
        raise AudioError(f"{utterance.path}: {error}") from error
    if len(samples) > (longest + 0.1) * SAMPLE_RATE:
        raise AudioError(f"{utterance.path} is longer than the {longest:g} s that the model hears: use `transcribe`")
    return levels.at_usual_level(np.pad(samples, (0, max(0, levels.FRAME - len(samples)))))
