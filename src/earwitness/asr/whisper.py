"""Speech chunks in, timed words out."""

import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from math import exp

import numpy as np

from earwitness.asr import tags, words
from earwitness.asr.base import Speech, Transcription
from earwitness.asr.chunks import MARGIN, SURE_SPEECH, Chunk, pack
from earwitness.asr.options import DecodingOptions
from earwitness.audio import levels
from earwitness.core.records import Event, Floats, Word
from earwitness.core.writing import is_punctuation, is_unspaced
from earwitness.errors import ModelError, OptionError
from earwitness.runtime.session import choose_device, thread_count
from earwitness.whisper import mel, models
from earwitness.whisper.engine import Engine
from earwitness.whisper.search import Hypothesis, Request
from earwitness.whisper.step import MOST_ROWS
from earwitness.whisper.timing import token_times
from earwitness.whisper.tokens import group

BATCH = 8
SPLITS = 2  # how often a chunk that was misread may be halved
SHORTEST_SPLIT = 100  # frames
LONGEST_UNREAD = 65  # frames of speech without a new word
SHORTEST_MODEL = 500  # steps
TAG_MARGIN = 75  # frames round speech that a model which writes tags hears

Piece = Word | Event


class WhisperRecogniser:
    """A Whisper model: a size such as `small`, a Hugging Face repository or a folder."""

    concurrency = MOST_ROWS

    def __init__(
        self,
        model: str = "small",
        options: DecodingOptions | None = None,
        *,
        device: str = "auto",
        threads: int | None = None,
    ) -> None:
        self.name = models.full_name(model)
        self.engine = Engine.shared(self.name, thread_count(threads), choose_device(device))
        if self.engine.steps < SHORTEST_MODEL:
            raise ModelError(f"{self.name} hears only {self.engine.steps / 100:g} s at a time, so it cannot transcribe")
        self.options = options or DecodingOptions()
        self._language = self.check_language(self.options.language)

    def recognise(self, speech: Speech) -> Transcription:
        found, tagged, language = self.read_chunks(self.chunks(speech, self.options.vad), self._language)
        return Transcription(found, language, tagged)

    def check_language(self, language: str | None) -> str | None:
        """Whisper's code for `en`, `EN` or `en-GB`."""
        if language is None or language.lower() == "auto":
            return None
        code, known = language.lower().replace("_", "-").split("-")[0], self.engine.languages or ["en"]
        if code not in known:
            raise OptionError(f"{self.name} has no language {language!r}; its codes are {', '.join(sorted(known))}")
        return code

    def chunks(self, stretches: Iterable[tuple[Floats, Floats]], gate: bool = True) -> Iterator[Chunk]:
        """What this model should hear of consecutive (samples, speech probability per frame)."""
        longest = self.engine.steps * mel.HOP // levels.FRAME
        return pack(stretches, gate, longest, TAG_MARGIN if self.engine.tags else MARGIN)

    def read_chunks(self, chunks: Iterable[Chunk], language: str | None) -> tuple[list[Word], list[Event], str | None]:
        """One recording's words, the sounds that the model tagged, and the language: None if there are no words."""
        found: list[Piece] = []
        heard = ((chunk, self._request(chunk, None)) for chunk in chunks)  # one by one, so that progress is steady
        while batch := list(islice(heard, BATCH)):
            answers = self.engine.decode([replace(request, language=language) for _, request in batch])
            guess = language or _vote([chunk for chunk, _ in batch], answers)
            for (chunk, request), answer in zip(batch, answers, strict=True):
                if answer.language != guess:
                    (answer,) = self.engine.decode([replace(request, language=guess)])
                found += self._read(chunk, answer)
            language = guess if found else language  # an opening without words must not settle it
        said = [piece for piece in found if isinstance(piece, Word)]
        return said, [piece for piece in found if not isinstance(piece, Word)], language if said else None

    def steps_for(self, clip: Floats) -> int:
        """Only OpenAI's own models are known to take short input: a tuned one hears what it was trained on."""
        return mel.steps_for(len(clip)) if models.is_stock(self.name) else self.engine.steps

    def _request(self, chunk: Chunk, language: str | None) -> Request:
        clip = levels.at_usual_level(chunk.samples.ravel() - chunk.samples.mean())
        return Request(self.engine.encode(clip, self.steps_for(clip)), language)

    def _read(self, chunk: Chunk, said: Hypothesis, splits: int = SPLITS) -> list[Piece]:
        """Whisper sometimes loops, runs out of room or skips a passage. It does better on half of that audio."""
        if _invented(chunk, said):
            return []
        broken = said.cut_short or _loops(said.tokens)
        retry = splits > 0 and len(chunk) >= SHORTEST_SPLIT
        timed = [] if broken and retry else self._time(chunk, said)
        if not (retry and (broken or _skips(chunk, timed))):
            return timed
        halves = [half for half in chunk.split(len(chunk) // 3, len(chunk) * 2 // 3) if half.worth_hearing]
        answers = self.engine.decode([self._request(half, said.language) for half in halves])
        again = [piece for pair in zip(halves, answers, strict=True) for piece in self._read(*pair, splits - 1)]
        return max(timed, again, key=len)

    def _time(self, chunk: Chunk, said: Hypothesis) -> list[Piece]:
        count = len(said.tokens)
        runaway = said.cut_short or count > len(chunk) / 2  # no one repeats a word 12 times a second
        while runaway and _loops(said.tokens[:count]):
            count = count * 3 // 4
        tokens, written = tags.take_out(said.tokens[:count], self.engine.tags)
        groups = group(tokens)
        if all(is_punctuation(word.text.strip()) for word in groups):
            groups = []
        if not (groups or written):
            return []
        times = token_times(said.attention[: count + 1], chunk.samples.size)
        if groups and not is_unspaced(groups[0].text[0]):
            groups[0].text = " " + groups[0].text.lstrip()  # never glued to the chunk before
        spans = np.array([(times[word.first], times[word.stop]) for word in groups]).reshape(-1, 2)
        sounds: list[Piece] = []
        for tag in written:
            slot = sum(word.first < tag.first for word in groups)
            earliest = spans[slot - 1, 0] + levels.FRAME_S if slot else 0
            latest = spans[slot, 1] - levels.FRAME_S if slot < len(groups) else len(chunk) * levels.FRAME_S
            start, end = tags.locate(chunk, times[tag.first], times[tag.stop], earliest, latest)
            spans[:slot] = np.minimum(spans[:slot], start)
            spans[slot:] = np.maximum(spans[slot:], end)
            sounds.append(tags.as_event(tag.name, chunk, start, end, exp(sum(said.log_probs[tag.first : tag.stop]))))
        return [*(words.place(word.text, a, b, chunk) for word, (a, b) in zip(groups, spans, strict=True)), *sounds]


def _vote(chunks: Sequence[Chunk], answers: Sequence[Hypothesis]) -> str:
    """Chunks vote for a language by their amount of speech."""
    votes: dict[str, float] = defaultdict(float)
    for chunk, answer in zip(chunks, answers, strict=True):
        for code, prob in answer.language_probs.items():
            votes[code] += prob * (1 + chunk.certain_frames)
    return max(votes, key=votes.__getitem__)


def _invented(chunk: Chunk, said: Hypothesis) -> bool:
    """The less sure the detector is of speech, the surer Whisper has to be of its words."""
    unsure = said.log_prob < -1 or _loops(said.tokens)
    if chunk.gated and chunk.certain_frames < max(3, len(chunk) / 50):
        return unsure or said.no_speech > 0.5
    return unsure and said.no_speech > 0.6 and chunk.certain_frames < 50


def _skips(chunk: Chunk, found: Sequence[Piece]) -> bool:
    """Whether a long stretch of speech lies between two words' starts, or before the first or after the last."""
    spoken = chunk.places[chunk.speech > SURE_SPEECH] * levels.FRAME_S
    before = np.searchsorted(spoken, [word.start for word in found if isinstance(word, Word)])
    return bool(np.diff([0, *before, len(spoken)]).max() > LONGEST_UNREAD)


def _loops(tokens: Sequence[str]) -> bool:
    """Whether the text repeats itself more than speech does. Hashing gives every script two bytes a token."""
    data = np.array([zlib.crc32(token.encode()) for token in tokens]).astype(np.uint16).tobytes()
    return len(data) > 1.8 * len(zlib.compress(data))
