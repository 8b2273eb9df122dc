"""Fine-tuning Whisper on (audio, caption) pairs, keeping the checkpoint with the best validation score."""

import json
import logging
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from scipy.signal import resample_poly

from earwitness.asr import engine_files, mel
from earwitness.audio import load_audio
from earwitness.bursts.cuts import loudest
from earwitness.detect.features import FRAME
from earwitness.errors import AudioError, EarwitnessError, ModelError, OptionError
from earwitness.records import SAMPLE_RATE, Floats
from earwitness.training.manifest import group_draw, read_lines
from earwitness.training.run import check_training_device

HISTORY = "history.json"
VALIDATION_SHARE = 0.1

log = logging.getLogger(__name__)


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
        if not record["caption"].strip() or not (audio := path.parent / record["audio"]).is_file():
            raise ValueError("the caption is empty" if not record["caption"].strip() else f"no such file: {audio}")
        drawn = group_draw(str(record.get("group") or record["audio"])) < VALIDATION_SHARE
        split = (record.get("split") or ("dev" if drawn else "train")).strip().lower()
        if split not in ("train", "dev", "test"):
            raise ValueError(f"split {split!r} is not train, dev or test")
        return None if split == "test" else Pair(audio, record["caption"].strip(), split == "dev")

    return list(filter(None, read_lines(path, pair)))


def train_captioner(manifest: Path, out: Path, recipe: Recipe) -> list[dict[str, float]]:
    """Leave the best checkpoint in `out`, and return each validation's figures. The first is the untuned model's."""
    check_training_device(recipe.device)
    if (out / "config.json").exists():
        raise OptionError(f"{out} already holds a model: choose another folder")
    pairs = read_pairs(manifest)
    train, held_out = ([pair for pair in pairs if pair.held_out == wanted] for wanted in (False, True))
    if not train or not held_out:
        raise EarwitnessError(f"{manifest} needs pairs to train on and pairs to validate on: give each row a split")
    torch.manual_seed(0)
    tuner = _Tuner(recipe)
    similarity = _clap(recipe.clap) if recipe.clap else None
    total = recipe.epochs * math.ceil(len(train) / recipe.batch)
    optimiser = torch.optim.AdamW(tuner.model.parameters(), recipe.learning_rate, fused=True)
    schedule = transformers.get_cosine_schedule_with_warmup(optimiser, total // 10, total)
    history = [{"step": 0} | tuner.validate(held_out, similarity)]
    log.info("untuned: %s", history[0])
    order = (torch.randperm(len(train)).split(recipe.batch) for _ in range(recipe.epochs))
    for step, batch in enumerate((batch for epoch in order for batch in epoch), 1):
        tuner.model.train()
        tuner.loss([train[index] for index in batch]).backward()
        torch.nn.utils.clip_grad_norm_(tuner.model.parameters(), 1.0)
        optimiser.step()
        schedule.step()
        optimiser.zero_grad()
        if step % math.ceil(recipe.validate_every / recipe.batch) == 0 or step == total:
            history.append({"step": step} | tuner.validate(held_out, similarity))
            log.info("of %d steps: %s", total, history[-1])
            if max(history[1:], key=lambda entry: entry.get("clap_sim", -entry["loss"])) is history[-1]:
                tuner.save(out)
            (out / HISTORY).write_text(json.dumps(history, indent=1) + "\n", "utf-8")
    return history


Similarity = Callable[[Sequence[Floats], Sequence[str]], list[float]]


class _Tuner:
    def __init__(self, recipe: Recipe) -> None:
        folder = engine_files.find_checkpoint(engine_files.full_name(recipe.base))
        self.recipe, self.steps = recipe, recipe.seconds * SAMPLE_RATE // mel.HOP
        self.model = transformers.WhisperForConditionalGeneration.from_pretrained(folder, dtype=torch.float32)
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
        config, positions = self.model.config, self.model.model.encoder.embed_positions
        if self.steps > 2 * config.max_source_positions:
            raise OptionError(f"{recipe.base} hears at most {config.max_source_positions / 50:g} s")
        config.max_source_positions = positions.num_embeddings = self.steps // 2
        positions.weight = torch.nn.Parameter(positions.weight[: self.steps // 2].clone(), requires_grad=False)
        self.language = {"language": "en", "task": "transcribe"} if config.vocab_size >= 51865 else {}
        self.tokenizer.set_prefix_tokens(**self.language, predict_timestamps=False)
        self.model.generation_config.update(forced_decoder_ids=None, suppress_tokens=[], **self.language)
        self.model.to(recipe.device)

    def features(self, clips: Sequence[Floats]) -> torch.Tensor:
        spectra = [mel.log_mel(clip, self.model.config.num_mel_bins, self.steps) for clip in clips]
        return torch.from_numpy(np.stack(spectra)).to(self.recipe.device)

    def loss(self, pairs: Sequence[Pair]) -> torch.Tensor:
        texts, most = [" " + pair.caption for pair in pairs], self.model.config.max_target_positions
        tokens = self.tokenizer(texts, padding=True, truncation=True, max_length=most, return_tensors="pt")
        labels = tokens.input_ids.masked_fill(tokens.attention_mask == 0, -100)[:, 1:].to(self.recipe.device)
        with torch.autocast(self.recipe.device, torch.bfloat16, enabled=self.recipe.device == "cuda"):
            loss: torch.Tensor = self.model(self.features([p.samples(self.steps) for p in pairs]), labels=labels).loss
        return loss

    @torch.no_grad()
    def validate(self, pairs: Sequence[Pair], similarity: Similarity | None) -> dict[str, float]:
        self.model.eval()
        losses, similarities = [], []
        for batch in (pairs[first : first + self.recipe.batch] for first in range(0, len(pairs), self.recipe.batch)):
            losses += [self.loss(batch).item()] * len(batch)
            if similarity:
                clips = [pair.samples(self.steps) for pair in batch]
                ids = self.model.generate(self.features(clips), max_new_tokens=128, **self.language)
                similarities += similarity(clips, self.tokenizer.batch_decode(ids, skip_special_tokens=True))
        scores = {"loss": losses} | ({"clap_sim": similarities} if similarity else {})
        return {name: round(float(np.mean(values)), 4) for name, values in scores.items()}

    def save(self, out: Path) -> None:
        bands = self.model.config.num_mel_bins
        for part in (
            self.model,
            self.tokenizer,
            transformers.WhisperFeatureExtractor(bands, chunk_length=self.recipe.seconds),
        ):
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
