"""Speech models that give a symbol for each frame, such as wav2vec2."""

import math
from collections.abc import Sequence

import numpy as np
import torch
import transformers
from torch.nn import functional as F

from earwitness.core.intervals import runs
from earwitness.core.records import SAMPLE_RATE, Floats
from earwitness.core.writing import is_punctuation
from earwitness.corpus.utterances import Times
from earwitness.merge.tag_text import pieces, tag_names
from earwitness.training.asr.base import SpeechModel
from earwitness.training.tuning import IGNORED

UNDER_BLANK = 6  # a sound has been a blank until now, so its new symbol's logit starts this far under the blank's
SOUND_BRIDGE = 10  # frames of pause that do not end a sound
RULED_OUT = -30.0  # a logit. It is finite, so that a row whose letters have no room beside its sounds still teaches


class CtcModel(SpeechModel):
    """Every parameter above the convolutions is tuned. Each tag, and each unknown letter, is a new symbol."""

    loader = transformers.AutoModelForCTC
    epochs = 50
    learning_rate = 2e-4

    def __init__(self, source: str) -> None:
        super().__init__(source)
        self._first_symbols = set(self.tokenizer.get_vocab())

    def prepare(self, texts: Sequence[str], frozen: int) -> None:
        plain_text = "".join(plain for text in texts for plain, _ in pieces(text))
        letters = sorted({character for character in self._in_own_case(plain_text) if character.isalnum()})
        new_letters = [letter for letter in letters if self.tokenizer.unk_token_id in self._encode(letter)]
        tags = sorted({f"[{name}]" for text in texts for name in tag_names(text)})
        self.tokenizer.add_tokens([*new_letters, *tags])
        # A masked stretch could hide a whole sound.
        self.model.config.update({"apply_spec_augment": False})
        self._grow_vocabulary()
        if hasattr(self.model, "freeze_feature_encoder"):
            self.model.freeze_feature_encoder()
        self._freeze(frozen)

    def labels(self, text: str, language: str) -> list[int]:
        words = []
        for plain, name in pieces(text):
            words += "".join(map(_space_for_punctuation, self._in_own_case(plain))).split()
            if name:
                words.append(f"[{name}]")
        return [token for token in self._encode(" ".join(words)) if token != self.tokenizer.unk_token_id]

    def loss(self, clips: Sequence[Floats], labels: Sequence[list[int]], times: Sequence[Times]) -> torch.Tensor:
        """Where a sound's times are known, its frames learn its symbol too. CTC alone takes far longer to find it.

        CTC then aligns the letters round those frames. Free to put letters inside them, it would undo what they learn.
        """
        inputs = self._inputs(clips)
        logits = self.model(**inputs).logits.float()
        frames = logits.shape[1]
        longest = max(map(len, clips))
        timed = self._timed_tags(labels, times, frames, frames * SAMPLE_RATE / longest).to(logits.device)
        on_frames = F.cross_entropy(logits.transpose(1, 2), timed, reduction="sum")

        symbols = torch.arange(logits.shape[2], device=logits.device)
        ruled_out = (timed != IGNORED)[:, :, None] & (symbols != timed[:, :, None])
        log_probs = logits.masked_fill(ruled_out, RULED_OUT).log_softmax(2).transpose(0, 1)
        heard = [frames] * len(clips)
        if "attention_mask" in inputs:  # a model that takes no mask learns to leave its padding blank
            heard = [math.ceil(frames * len(clip) / longest) for clip in clips]
        targets = torch.tensor([token for ids in labels for token in ids], dtype=torch.long, device=logits.device)
        blank = self.model.config.pad_token_id
        ctc = F.ctc_loss(log_probs, targets, heard, list(map(len, labels)), blank, zero_infinity=True)  # type: ignore[arg-type]
        return ctc + on_frames / max(1, len(targets))

    def recognise(self, clips: Sequence[Floats], language: str) -> list[str]:
        """One at a time, since padding changes what many of these models hear."""
        return [self.tokenizer.decode(self.best_path(self.logits(clip))) for clip in clips]

    def logits(self, clip: Floats) -> torch.Tensor:
        """As (frames, symbols)."""
        logits: torch.Tensor = self.model(**self._inputs([clip])).logits[0]
        return logits

    def best_path(self, logits: torch.Tensor) -> torch.Tensor:
        """The likeliest symbol of each frame, except that a stretch of sound with no letter in it gets one name."""
        path = logits.argmax(1)
        tags = self._tag_ids()
        tag_probs = logits.softmax(1)[:, tags].cpu().numpy()
        is_sound = tag_probs.sum(1) > 0.5
        has_no_letter = is_sound | np.isin(path.cpu(), [self.tokenizer.pad_token_id, *tags])
        for start, end in runs(has_no_letter):
            for first, stop in runs(is_sound[start:end], SOUND_BRIDGE):
                frames = slice(start + first, start + stop)
                path[frames] = tags[tag_probs[frames].sum(0).argmax()]
        return path

    def _timed_tags(
        self, labels: Sequence[list[int]], times: Sequence[Times], frames: int, frames_per_s: float
    ) -> torch.Tensor:
        """As (clips, frames): the tag of the sound in each frame, or IGNORED."""
        timed = torch.full((len(labels), frames), IGNORED)
        tag_ids = self._tag_ids()
        for row, ids, spans in zip(timed, labels, times, strict=True):
            tags = [token for token in ids if token in tag_ids]
            if len(tags) == len(spans):
                for tag, (start, end) in zip(tags, spans, strict=True):
                    row[round(start * frames_per_s) : round(end * frames_per_s)] = tag
        return timed

    def _grow_vocabulary(self) -> None:
        """Give the output layer a row for each new symbol, copied from the blank's."""
        config = self.model.config
        old = self.model.state_dict()
        config.vocab_size = max(config.vocab_size, len(self.tokenizer))
        self.model = self.loader.from_config(config)
        grown = {name: weight for name, weight in self.model.state_dict().items() if weight.shape != old[name].shape}
        for name, weight in grown.items():
            weight[:] = old[name][config.pad_token_id]
            if weight.ndim == 1:  # the bias
                weight -= UNDER_BLANK
            weight[: len(old[name])] = old[name]
        self.model.load_state_dict(old | grown)
        self.fresh = list(grown)

    def _in_own_case(self, text: str) -> str:
        if "A" not in self._first_symbols:
            return text.lower()
        if "a" not in self._first_symbols:
            return text.upper()
        return text

    def _tag_ids(self) -> list[int]:
        added = self.tokenizer.added_tokens_decoder.items()
        special = self.tokenizer.all_special_ids
        return [index for index, token in added if token.content.startswith("[") and index not in special]

    def _encode(self, text: str) -> list[int]:
        return list(self.tokenizer(text, add_special_tokens=False).input_ids)


def _space_for_punctuation(character: str) -> str:
    return " " if is_punctuation(character) and character != "'" else character
