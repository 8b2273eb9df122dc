"""The two kinds of transformers speech model: those that write token by token, and CTC."""

import copy
import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from transformers.models.auto import modeling_auto

from earwitness.core.intervals import runs
from earwitness.core.records import SAMPLE_RATE, Floats
from earwitness.core.writing import is_punctuation
from earwitness.corpus.utterances import Times
from earwitness.errors import ModelError, OptionError
from earwitness.merge.tag_text import pieces, tag_names
from earwitness.training.tuning import shorten
from earwitness.whisper import models

LORA_RANK, LORA_ALPHA = 8, 32
IGNORED = -100


class Family(ABC):
    loader: Any
    epochs: int  # MNV-17's settings
    learning_rate: float
    fresh: Sequence[str] = ()  # parameters that hold new symbols

    def __init__(self, source: str) -> None:
        self.features = transformers.AutoFeatureExtractor.from_pretrained(source)
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(source)
        self.model = self.loader.from_pretrained(source, dtype=torch.float32).eval()

    @property
    def longest(self) -> float:
        """In seconds."""
        return float(getattr(self.features, "chunk_length", None) or "inf")

    def limit(self, seconds: int) -> None:
        raise OptionError("--seconds is for Whisper, whose input has a fixed length")

    @abstractmethod
    def prepare(self, texts: Sequence[str], frozen: int) -> None:
        """Make the model ready to learn these transcripts. Its lowest `frozen` layers stay as they are."""

    @abstractmethod
    def labels(self, text: str, language: str) -> list[int]: ...

    @abstractmethod
    def recognise(self, clips: Sequence[Floats], language: str) -> list[str]: ...

    def loss(self, clips: Sequence[Floats], labels: Sequence[list[int]], times: Sequence[Times]) -> torch.Tensor:
        loss: torch.Tensor = self._run(clips, labels).loss
        return loss

    def save(self, out: Path) -> None:
        for part in (self._whole(), self.tokenizer, self.features):
            part.save_pretrained(out)

    def _whole(self) -> Any:
        return self.model

    def _run(self, clips: Sequence[Floats], labels: Sequence[list[int]]) -> Any:
        padded = torch.nn.utils.rnn.pad_sequence([torch.tensor(ids, dtype=torch.long) for ids in labels], True, IGNORED)
        return self.model(**self._inputs(clips), labels=padded.to(self.model.device))

    def _inputs(self, clips: Sequence[Floats]) -> Any:
        padding = "max_length" if self.model.config.model_type == "whisper" else "longest"
        with torch.autocast("cpu", enabled=False):
            heard = self.features(list(clips), sampling_rate=SAMPLE_RATE, padding=padding, return_tensors="pt")
        return heard.to(self.model.device)

    def _freeze(self, layers: int) -> None:
        names = [name for name, _ in self.model.named_parameters()]
        first = next((at for at, name in enumerate(names) if re.search(rf"encoder\.layers\.{layers}\.", name)), None)
        if layers and first is None:
            raise OptionError(f"the model's encoder does not have more than {layers} layers")
        for weight in list(self.model.parameters())[: first if layers else 0]:
            weight.requires_grad_(False)


class Autoregressive(Family):
    """LoRA on every linear layer. A tag is ordinary text, so the vocabulary stays as it is."""

    loader, epochs, learning_rate = transformers.AutoModelForSpeechSeq2Seq, 3, 1e-4

    def limit(self, seconds: int) -> None:
        if self.model.config.model_type != "whisper":
            super().limit(seconds)
        self.features = shorten(self.model, seconds)

    def prepare(self, texts: Sequence[str], frozen: int) -> None:
        import peft

        self.model.config.tags = sorted({name for text in texts for name in tag_names(text)})
        banned = self.model.generation_config.suppress_tokens or []
        needed = {token for ids in self.tokenizer([" " + text for text in texts]).input_ids for token in ids}
        needed -= set(self.tokenizer.all_special_ids)
        self.model.generation_config.update(forced_decoder_ids=None, suppress_tokens=sorted(set(banned) - needed))
        adapter = peft.LoraConfig(r=LORA_RANK, lora_alpha=LORA_ALPHA, target_modules="all-linear")
        self.model = peft.get_peft_model(self.model, adapter)
        self._freeze(frozen)

    def labels(self, text: str, language: str) -> list[int]:
        config, whisper = self.model.config, self.model.config.model_type == "whisper"
        if whisper:
            self.tokenizer.set_prefix_tokens(**self._task(language, needed=True), predict_timestamps=False)
        ids: list[int] = self.tokenizer(" " * whisper + text).input_ids
        ids = ids[ids[:1] == [config.decoder_start_token_id] :]  # the model puts that one in front
        return ids if ids[-1:] == [config.eos_token_id] else [*ids, config.eos_token_id]

    def recognise(self, clips: Sequence[Floats], language: str) -> list[str]:
        most = min(220, 20 + 12 * max(map(len, clips)) // SAMPLE_RATE)
        ids = self.model.generate(**self._inputs(clips), max_new_tokens=most, num_beams=1, **self._task(language))
        return [text.strip() for text in self.tokenizer.batch_decode(ids, skip_special_tokens=True)]

    def save(self, out: Path) -> None:
        super().save(out)
        self.model.save_pretrained(out / "adapter")

    def _whole(self) -> Any:
        return copy.deepcopy(self.model).merge_and_unload()

    def _task(self, language: str, needed: bool = False) -> dict[str, str | None]:
        if not getattr(self.model.generation_config, "is_multilingual", False):
            return {}
        code = language.lower().replace("_", "-").split("-")[0]
        if (code or needed) and f"<|{code}|>" not in self.model.generation_config.lang_to_id:
            raise OptionError(f"Whisper has no language {language!r}: give --language, or each row a `lang`")
        return {"language": code or None, "task": "transcribe"}


class Ctc(Family):
    """Every parameter above the convolutions is tuned. Each tag, and each unknown letter, is a new symbol."""

    loader, epochs, learning_rate = transformers.AutoModelForCTC, 50, 2e-4

    def prepare(self, texts: Sequence[str], frozen: int) -> None:
        known = self.tokenizer.get_vocab()
        self._spell = str.upper if "A" in known and "a" not in known else str.lower if "A" not in known else str
        letters = {c for text in texts for plain, _ in pieces(text) for c in self._spell(plain) if c.isalnum()}
        new = [c for c in sorted(letters) if self.tokenizer.unk_token_id in self._encode(c)]
        self.tokenizer.add_tokens([*new, *sorted({f"[{name}]" for text in texts for name in tag_names(text)})])
        config, before = self.model.config, self.model.state_dict()
        config.vocab_size = max(config.vocab_size, len(self.tokenizer))
        # A masked stretch could hide a whole sound.
        config.update({"apply_spec_augment": False, "ctc_zero_infinity": True, "ctc_loss_reduction": "mean"})
        self.model = self.loader.from_config(config)
        state = self.model.state_dict()
        self.fresh = [name for name in state if state[name].shape != before[name].shape]
        for name in self.fresh:  # a sound has been a blank until now, so its symbol starts a little under the blank
            state[name][:] = before[name][config.pad_token_id] - 6 * (state[name].ndim == 1)
            state[name][: len(before[name])] = before[name]
        self.model.load_state_dict(before | {name: state[name] for name in self.fresh})
        getattr(self.model, "freeze_feature_encoder", lambda: None)()
        self._freeze(frozen)

    def labels(self, text: str, language: str) -> list[int]:
        words = [
            word
            for plain, name in pieces(text)
            for word in ("".join(" " if is_punctuation(c) and c != "'" else c for c in self._spell(plain)), f"[{name}]")
            if word.strip() not in ("", "[]")
        ]
        return [
            token for token in self._encode(" ".join(" ".join(words).split())) if token != self.tokenizer.unk_token_id
        ]

    def loss(self, clips: Sequence[Floats], labels: Sequence[list[int]], times: Sequence[Times]) -> torch.Tensor:
        """Where a sound's times are known, its frames learn its symbol too. CTC alone takes far longer to find it."""
        output = self._run(clips, labels)
        targets = torch.full(output.logits.shape[:2], IGNORED, device=output.logits.device)
        rate, known = targets.shape[1] * SAMPLE_RATE / max(map(len, clips)), self._tags
        for row, ids, spans in zip(targets, labels, times, strict=True):
            if len(tags := [token for token in ids if token in known]) == len(spans):
                for tag, (start, end) in zip(tags, spans, strict=True):
                    row[max(0, round(start * rate)) : round(end * rate)] = tag
        frames = torch.nn.functional.cross_entropy(output.logits.float().transpose(1, 2), targets, reduction="sum")
        loss: torch.Tensor = output.loss + frames / max(1, sum(map(len, labels)))
        return loss

    def recognise(self, clips: Sequence[Floats], language: str) -> list[str]:
        """One at a time, since padding changes what many of these models hear."""
        return [self.tokenizer.decode(self._best(self.model(**self._inputs([clip])).logits[0])) for clip in clips]

    def _best(self, logits: torch.Tensor) -> torch.Tensor:
        """The likeliest symbol of each frame, except that a stretch of sound with no letter in it gets one name."""
        best, tags = logits.argmax(1), self._tags
        odds = logits.softmax(1)[:, tags].cpu().numpy()
        sound = odds.sum(1) > 0.5
        for start, end in runs(sound | np.isin(best.cpu(), [self.tokenizer.pad_token_id, *tags])):
            for first, stop in start + np.array(runs(sound[start:end], bridge=10), int).reshape(-1, 2):
                best[first:stop] = tags[odds[first:stop].sum(0).argmax()]
        return best

    @property
    def _tags(self) -> list[int]:
        added = self.tokenizer.added_tokens_decoder.items()
        special = self.tokenizer.all_special_ids
        return [index for index, token in added if token.content.startswith("[") and index not in special]

    def _encode(self, text: str) -> list[int]:
        return list(self.tokenizer(text, add_special_tokens=False).input_ids)


def load(name: str) -> Family:
    """A Whisper size, a repository or a folder."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    source = models.full_name(name)
    try:
        kind = transformers.AutoConfig.from_pretrained(source).model_type
        if kind in modeling_auto.MODEL_FOR_CTC_MAPPING_NAMES:
            return Ctc(source)
        if kind in modeling_auto.MODEL_FOR_SPEECH_SEQ_2_SEQ_MAPPING_NAMES:
            return Autoregressive(source)
    except (OSError, ValueError) as error:
        raise ModelError(f"cannot load {source}: {' '.join(str(error).split())[:200]}") from error
    raise ModelError(f"{source} is a {kind} model, which is neither a CTC nor an encoder-decoder speech model")
