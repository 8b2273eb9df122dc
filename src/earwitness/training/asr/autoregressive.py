"""Speech models that write token by token, such as Whisper."""

import copy
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
import transformers

from earwitness.core.records import SAMPLE_RATE, Floats
from earwitness.corpus.utterances import Times
from earwitness.errors import OptionError
from earwitness.merge.tag_text import tag_names
from earwitness.training.asr.base import SpeechModel
from earwitness.training.tuning import IGNORED, shorten

LORA_RANK = 8
LORA_ALPHA = 32
MOST_TOKENS = 220
TOKENS_PER_S = 12


class AutoregressiveModel(SpeechModel):
    """LoRA on every linear layer. A tag is ordinary text, so the vocabulary stays as it is."""

    loader = transformers.AutoModelForSpeechSeq2Seq
    epochs = 3
    learning_rate = 1e-4

    def limit(self, seconds: int) -> None:
        if not self.is_whisper:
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
        if self.is_whisper:
            self.tokenizer.set_prefix_tokens(**self._task(language, needed=True), predict_timestamps=False)
            text = " " + text
        ids: list[int] = self.tokenizer(text).input_ids
        config = self.model.config
        if ids[:1] == [config.decoder_start_token_id]:  # the model puts that one in front
            del ids[0]
        if ids[-1:] != [config.eos_token_id]:
            ids.append(config.eos_token_id)
        return ids

    def loss(self, clips: Sequence[Floats], labels: Sequence[list[int]], times: Sequence[Times]) -> torch.Tensor:
        rows = [torch.tensor(ids, dtype=torch.long) for ids in labels]
        padded = torch.nn.utils.rnn.pad_sequence(rows, batch_first=True, padding_value=IGNORED)
        loss: torch.Tensor = self.model(**self._inputs(clips), labels=padded.to(self.model.device)).loss
        return loss

    def recognise(self, clips: Sequence[Floats], language: str) -> list[str]:
        limit = min(MOST_TOKENS, 20 + TOKENS_PER_S * max(map(len, clips)) // SAMPLE_RATE)
        ids = self.model.generate(**self._inputs(clips), max_new_tokens=limit, num_beams=1, **self._task(language))
        return [text.strip() for text in self.tokenizer.batch_decode(ids, skip_special_tokens=True)]

    def save(self, out: Path) -> None:
        super().save(out)
        self.model.save_pretrained(out / "adapter")

    def _merged_model(self) -> Any:
        return copy.deepcopy(self.model).merge_and_unload()

    def _task(self, language: str, needed: bool = False) -> dict[str, str | None]:
        if not getattr(self.model.generation_config, "is_multilingual", False):
            return {}
        code = language.lower().replace("_", "-").split("-")[0]
        if (code or needed) and f"<|{code}|>" not in self.model.generation_config.lang_to_id:
            raise OptionError(f"Whisper has no language {language!r}: give --language, or each row a `lang`")
        return {"language": code or None, "task": "transcribe"}
