"""Fine-tuning Whisper on (audio, caption) pairs, keeping the checkpoint with the best validation score."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from scipy.signal import resample_poly

from earwitness.audio import load_audio
from earwitness.audio.levels import FRAME, loudest
from earwitness.core.records import SAMPLE_RATE, Floats
from earwitness.corpus.manifest import group_draw
from earwitness.errors import AudioError, EarwitnessError, ModelError
from earwitness.files.json_lines import read_json_lines
from earwitness.files.schema import validate
from earwitness.training.tuning import Schedule, check_run, shorten, tune
from earwitness.whisper import mel, models

VALIDATION_SHARE = 0.1


@dataclass(frozen=True)
class Pair:
    audio: Path
    caption: str
    held_out: bool

    def samples(self, steps: int) -> Floats:
        try:
            return loudest(load_audio(self.audio), steps * mel.HOP // FRAME)
        except AudioError as error:
            raise AudioError(f"{self.audio}: {error}") from error


@dataclass(frozen=True)
class Recipe:
    base: str = "small"
    epochs: int = 3
    batch: int = 8
    learning_rate: float = 1e-5
    seconds: int = 30  # of audio that the tuned model hears
    validate_every: int = 2000  # examples
    clap: str | None = None
    device: str = "cpu"


def read_pairs(path: Path) -> list[Pair]:
    """Rows of `audio` and `caption`. Without a `split`, a tenth of the groups is held out."""

    def pair(record: dict[str, Any]) -> Pair | None:
        validate({key: record[key] for key in ("audio", "caption")}, dict[str, str])
        if not record["caption"].strip() or not (audio := path.parent / record["audio"]).is_file():
            raise ValueError("the caption is empty" if not record["caption"].strip() else f"no such file: {audio}")
        drawn = group_draw(str(record.get("group") or record["audio"])) < VALIDATION_SHARE
        split = str(record.get("split") or ("dev" if drawn else "train")).strip().lower()
        if split not in ("train", "dev", "test"):
            raise ValueError(f"split {split!r} is not train, dev or test")
        return None if split == "test" else Pair(audio, record["caption"].strip(), split == "dev")

    return list(filter(None, read_json_lines(path, pair)))


def train_captioner(manifest: Path, out: Path, recipe: Recipe) -> list[dict[str, float]]:
    """Leave the best checkpoint in `out`, and return each validation's figures. The first is the untuned model's."""
    schedule = Schedule(recipe.epochs, recipe.batch, 1, recipe.learning_rate, recipe.validate_every, recipe.device)
    check_run(out, schedule)
    pairs = read_pairs(manifest)
    train, held_out = ([pair for pair in pairs if pair.held_out == wanted] for wanted in (False, True))
    if not train or not held_out:
        raise EarwitnessError(f"{manifest} needs pairs to train on and pairs to validate on: give each row a split")
    torch.manual_seed(0)
    settings = repr((recipe.base, recipe.seconds, recipe.clap, [(pair.audio.name, pair.caption) for pair in pairs]))
    return tune(_Tuner(recipe, held_out), train, schedule, out, settings)


Similarity = Callable[[Sequence[Floats], Sequence[str]], list[float]]


class _Tuner:
    def __init__(self, recipe: Recipe, held_out: Sequence[Pair]) -> None:
        folder = models.find_checkpoint(models.full_name(recipe.base))
        self.recipe, self.steps = recipe, recipe.seconds * SAMPLE_RATE // mel.HOP
        self.model = transformers.WhisperForConditionalGeneration.from_pretrained(folder, dtype=torch.float32)
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
        self.extractor, config = shorten(self.model, recipe.seconds), self.model.config
        self.held_out, self.similarity = held_out, _clap(recipe.clap) if recipe.clap else None
        self.language = {"language": "en", "task": "transcribe"} if config.vocab_size >= 51865 else {}
        self.tokenizer.set_prefix_tokens(**self.language, predict_timestamps=False)
        self.model.generation_config.update(forced_decoder_ids=None, suppress_tokens=[], **self.language)

    def features(self, clips: Sequence[Floats]) -> torch.Tensor:
        spectra = [mel.log_mel(clip, self.model.config.num_mel_bins, self.steps) for clip in clips]
        return torch.from_numpy(np.stack(spectra)).to(self.recipe.device)

    def loss(self, pairs: Sequence[Pair]) -> torch.Tensor:
        texts, most = [" " + pair.caption for pair in pairs], self.model.config.max_target_positions
        tokens = self.tokenizer(texts, padding=True, truncation=True, max_length=most, return_tensors="pt")
        labels = tokens.input_ids.masked_fill(tokens.attention_mask == 0, -100)[:, 1:].to(self.recipe.device)
        loss: torch.Tensor = self.model(self.features([p.samples(self.steps) for p in pairs]), labels=labels).loss
        return loss

    def validate(self) -> dict[str, float]:
        pairs, similarity = self.held_out, self.similarity
        losses, similarities = [], []
        for batch in (pairs[first : first + self.recipe.batch] for first in range(0, len(pairs), self.recipe.batch)):
            losses += [self.loss(batch).item()] * len(batch)
            if similarity:
                clips = [pair.samples(self.steps) for pair in batch]
                ids = self.model.generate(self.features(clips), max_new_tokens=128, **self.language)
                similarities += similarity(clips, self.tokenizer.batch_decode(ids, skip_special_tokens=True))
        scores = {"loss": losses} | ({"clap_sim": similarities} if similarity else {})
        means = {name: float(np.mean(values)) for name, values in scores.items()}
        return means | {"cost": -means["clap_sim"] if similarity else means["loss"]}

    def save(self, out: Path) -> None:
        for part in (self.model, self.tokenizer, self.extractor):
            part.save_pretrained(out)


def _clap(name: str) -> Similarity:
    """The cosine between each clip and its caption."""
    try:
        model = transformers.ClapModel.from_pretrained(name, use_safetensors=True).eval()
        processor = transformers.ClapProcessor.from_pretrained(name)
    except (OSError, ValueError) as error:
        raise ModelError(f"cannot load the CLAP model {name}: {' '.join(str(error).split())[:200]}") from error
    rate = processor.feature_extractor.sampling_rate

    def similarity(clips: Sequence[Floats], captions: Sequence[str]) -> list[float]:
        audio = [resample_poly(clip, rate, SAMPLE_RATE) for clip in clips]
        heard = processor.feature_extractor(audio, sampling_rate=rate, return_tensors="pt")
        both = model(**heard, **processor.tokenizer(list(captions), padding=True, truncation=True, return_tensors="pt"))
        return list(torch.cosine_similarity(both.audio_embeds, both.text_embeds).tolist())

    return similarity
