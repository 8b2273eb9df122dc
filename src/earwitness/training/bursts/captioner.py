"""Fine-tuning Whisper on (audio, caption) pairs, keeping the checkpoint with the best validation score."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import fmean

import numpy as np
import torch
import transformers
from scipy.signal import resample_poly

from earwitness.audio.levels import FRAME, loudest
from earwitness.core.records import SAMPLE_RATE, Floats
from earwitness.corpus.audio_files import load_clip
from earwitness.corpus.caption_pairs import CaptionPair, read_caption_pairs
from earwitness.errors import EarwitnessError, ModelError, error_line
from earwitness.training.common import check_training_device
from earwitness.training.run_folder import RunFolder, data_digest
from earwitness.training.tuning import IGNORED, Figures, Schedule, shorten, tune
from earwitness.whisper import mel, models

MULTILINGUAL_VOCABULARY = 51865  # an English-only Whisper has fewer tokens
LONGEST_CAPTION = 128  # tokens


@dataclass(frozen=True, kw_only=True)
class CaptionerSettings:
    base: str = "small"
    epochs: int = 3
    batch: int = 8
    learning_rate: float = 1e-5
    seconds: int = 30  # of audio that the tuned model hears
    validate_every: int = 2000  # examples
    clap: str | None = None


def train_captioner(pairs_file: Path, out: Path, settings: CaptionerSettings, device: str = "cpu") -> None:
    check_training_device(device)
    pairs = read_caption_pairs(pairs_file)
    train = [pair for pair in pairs if pair.split == "train"]
    held_out = [pair for pair in pairs if pair.split == "dev"]
    if not train or not held_out:
        raise EarwitnessError(f"{pairs_file} needs pairs to train on and pairs to validate on: give each row a split")
    data = data_digest((pair.audio, (pair.split, pair.caption)) for pair in (*train, *held_out))
    folder = RunFolder(out, "captioner", asdict(settings), data)
    with folder.claimed():
        if folder.is_done():
            return
        torch.manual_seed(0)
        schedule = Schedule(settings.epochs, settings.batch, 1, settings.learning_rate, settings.validate_every)
        tune(_CaptionTuner(settings, held_out), train, schedule, folder, device)


class Clap:
    """A model that embeds audio and text in one space."""

    def __init__(self, name: str) -> None:
        try:
            self._model = transformers.ClapModel.from_pretrained(name, use_safetensors=True).eval()
            self._processor = transformers.ClapProcessor.from_pretrained(name)
        except (OSError, ValueError) as error:
            raise ModelError(f"cannot load the CLAP model {name}: {error_line(error)}") from error

    def similarities(self, clips: Sequence[Floats], captions: Sequence[str]) -> list[float]:
        """The cosine between each clip and its caption."""
        extractor = self._processor.feature_extractor
        resampled = [resample_poly(clip, extractor.sampling_rate, SAMPLE_RATE) for clip in clips]
        audio = extractor(resampled, sampling_rate=extractor.sampling_rate, return_tensors="pt")
        text = self._processor.tokenizer(list(captions), padding=True, truncation=True, return_tensors="pt")
        embedded = self._model(**audio, **text)
        return list(torch.cosine_similarity(embedded.audio_embeds, embedded.text_embeds).tolist())


class _CaptionTuner:
    fresh: Sequence[str] = ()

    def __init__(self, settings: CaptionerSettings, held_out: Sequence[CaptionPair]) -> None:
        folder = models.find_checkpoint(models.full_name(settings.base))
        self.model = transformers.WhisperForConditionalGeneration.from_pretrained(folder, dtype=torch.float32)
        self._tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
        self._extractor = shorten(self.model, settings.seconds)
        self._mel_steps = settings.seconds * SAMPLE_RATE // mel.HOP
        self._batch = settings.batch
        self._held_out = held_out
        self._clap = Clap(settings.clap) if settings.clap else None
        self._task = {}
        if self.model.config.vocab_size >= MULTILINGUAL_VOCABULARY:
            self._task = {"language": "en", "task": "transcribe"}
        self._tokenizer.set_prefix_tokens(**self._task, predict_timestamps=False)
        self.model.generation_config.update(forced_decoder_ids=None, suppress_tokens=[], **self._task)

    def loss(self, pairs: Sequence[CaptionPair]) -> torch.Tensor:
        texts = [" " + pair.caption for pair in pairs]
        limit = self.model.config.max_target_positions
        tokens = self._tokenizer(texts, padding=True, truncation=True, max_length=limit, return_tensors="pt")
        labels = tokens.input_ids.masked_fill(tokens.attention_mask == 0, IGNORED)[:, 1:]
        loss: torch.Tensor = self.model(self._features(self._clips(pairs)), labels=labels.to(self.model.device)).loss
        return loss

    def validate(self) -> Figures:
        losses = []
        similarities = []
        for first in range(0, len(self._held_out), self._batch):
            batch = self._held_out[first : first + self._batch]
            losses += [self.loss(batch).item()] * len(batch)
            if self._clap:
                clips = self._clips(batch)
                ids = self.model.generate(self._features(clips), max_new_tokens=LONGEST_CAPTION, **self._task)
                captions = self._tokenizer.batch_decode(ids, skip_special_tokens=True)
                similarities += self._clap.similarities(clips, captions)
        if self._clap:
            return {"loss": fmean(losses), "clap_sim": fmean(similarities), "cost": -fmean(similarities)}
        return {"loss": fmean(losses), "cost": fmean(losses)}

    def save(self, out: Path) -> None:
        for part in (self.model, self._tokenizer, self._extractor):
            part.save_pretrained(out)

    def _clips(self, pairs: Sequence[CaptionPair]) -> list[Floats]:
        return [loudest(load_clip(pair.audio), self._mel_steps * mel.HOP // FRAME) for pair in pairs]

    def _features(self, clips: Sequence[Floats]) -> torch.Tensor:
        spectra = [mel.log_mel(clip, self.model.config.num_mel_bins, self._mel_steps) for clip in clips]
        return torch.from_numpy(np.stack(spectra)).to(self.model.device)
