"""Speech chunks in, timed words out."""

import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from math import prod

import numpy as np

from earwitness.asr import engine_files, mel, tags, words
from earwitness.asr.chunks import MARGIN, SURE_SPEECH, Chunk, pack
from earwitness.asr.engine import Engine, Hypothesis
from earwitness.detect import features
from earwitness.errors import ModelError, OptionError
from earwitness.records import Event, Floats, Word
from earwitness.runtime import thread_count
from earwitness.script import is_punctuation, is_unspaced

BATCH = 8
SPLITS = 2  # how often a chunk that was misread may be halved
SHORTEST_SPLIT = 100  # frames
LONGEST_UNREAD = 65  # frames of speech without a new word
SHORTEST_MODEL = 500  # steps
TAG_MARGIN = 75  # frames round speech that a model which writes tags hears

Piece = Word | Event


class Recogniser:
    """A Whisper model: a size such as `small`, a Hugging Face repository or a folder."""

    def __init__(self, model: str = "small", *, threads: int | None = None) -> None:
        self.name = engine_files.full_name(model)
        self.engine = Engine.shared(self.name, thread_count(threads))
        if self.engine.steps < SHORTEST_MODEL:
            raise ModelError(f"{self.name} hears only {self.engine.steps / 100:g} s at a time, so it cannot transcribe")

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
        longest = self.engine.steps * mel.HOP // features.FRAME
        return pack(stretches, gate, longest, TAG_MARGIN if self.engine.tags else MARGIN)

    def recognise(self, chunks: Iterable[Chunk], language: str | None) -> tuple[list[Word], list[Event], str | None]:
        """One recording's words, the sounds that the model tagged, and the language: None if there are no words."""
        found: list[Piece] = []
        heard = ((chunk, self._encode(chunk)) for chunk in chunks)  # one by one, so that progress is steady
        while pairs := list(islice(heard, BATCH)):
            batch, encoded = [chunk for chunk, _ in pairs], np.concatenate([states for _, states in pairs])
            guess = language or self._guess_language(batch, encoded)
            found += self._read(batch, encoded, guess)
            language = guess if found else language  # an opening without words must not settle it
        said = [piece for piece in found if isinstance(piece, Word)]
        return said, [piece for piece in found if not isinstance(piece, Word)], language if said else None

    def _encode(self, chunk: Chunk) -> Floats:
        return self.engine.encode(
            features.at_usual_level(chunk.samples.ravel() - chunk.samples.mean()), self.engine.steps
        )

    def _guess_language(self, batch: Sequence[Chunk], encoded: Floats) -> str:
        """Chunks vote by their amount of speech, the fullest first, until one is sure."""
        if not self.engine.languages:
            return "en"
        votes: dict[str, float] = defaultdict(float)
        for index, chunk in sorted(enumerate(batch), key=lambda pair: -pair[1].certain_frames):
            odds = self.engine.language_odds(encoded[index])
            for code, prob in odds.items():
                votes[code] += prob * (1 + chunk.certain_frames)
            if max(odds.values()) > 0.9:
                break
        return max(votes, key=votes.__getitem__)

    def _read(self, batch: Sequence[Chunk], encoded: Floats, language: str, splits: int = SPLITS) -> list[Piece]:
        """Whisper sometimes loops, runs out of room or skips a passage. It does better on half of that audio."""
        found: list[Piece] = []
        for chunk, heard, said in zip(batch, encoded, self.engine.generate(encoded, language), strict=True):
            if _invented(chunk, said):
                continue
            broken = said.cut_short or _loops(said.tokens)
            retry = splits > 0 and len(chunk) >= SHORTEST_SPLIT
            timed = [] if broken and retry else self._time(chunk, heard, said, language)
            if retry and (broken or _skips(chunk, timed)):
                halves = [half for half in chunk.split(len(chunk) // 3, len(chunk) * 2 // 3) if half.worth_hearing]
                states = [self._encode(half) for half in halves]
                again = self._read(halves, np.concatenate(states), language, splits - 1) if halves else []
                timed = max(timed, again, key=len)
            found += timed
        return found

    def _time(self, chunk: Chunk, encoded: Floats, said: Hypothesis, language: str) -> list[Piece]:
        count = len(said.tokens)
        runaway = said.cut_short or count > len(chunk) / 2  # no one repeats a word 12 times a second
        while runaway and _loops(said.tokens[:count]):
            count = count * 3 // 4
        tokens, written = tags.take_out(said.tokens[:count], self.engine.tags)
        groups = words.group(tokens)
        groups *= not all(is_punctuation(word.text.strip()) for word in groups)
        if not (groups or written):
            return []
        times, probs = self.engine.align(encoded, language, said.ids[:count], chunk.samples.size)
        if groups and not is_unspaced(groups[0].text[0]):
            groups[0].text = " " + groups[0].text.lstrip()  # never glued to the chunk before
        spans = np.array([(times[word.first], times[word.stop]) for word in groups]).reshape(-1, 2)
        sounds: list[Piece] = []
        for tag in written:
            slot = sum(word.first < tag.first for word in groups)
            earliest = spans[slot - 1, 0] + features.FRAME_S if slot else 0
            latest = spans[slot, 1] - features.FRAME_S if slot < len(groups) else len(chunk) * features.FRAME_S
            start, end = tags.locate(chunk, times[tag.first], times[tag.stop], earliest, latest)
            spans[:slot], spans[slot:] = np.minimum(spans[:slot], start), np.maximum(spans[slot:], end)
            sounds.append(tags.as_event(tag.name, chunk, start, end, prod(probs[tag.first : tag.stop])))
        return [*(words.place(word.text, *span, chunk) for word, span in zip(groups, spans, strict=True)), *sounds]


def _invented(chunk: Chunk, said: Hypothesis) -> bool:
    """The less sure the detector is of speech, the surer Whisper has to be of its words."""
    unsure = said.log_prob < -1 or _loops(said.tokens)
    if chunk.gated and chunk.certain_frames < max(3, len(chunk) / 50):
        return unsure or said.no_speech > 0.5
    return unsure and said.no_speech > 0.6 and chunk.certain_frames < 50


def _skips(chunk: Chunk, found: Sequence[Piece]) -> bool:
    """Whether a long stretch of speech lies between two words' starts, or before the first or after the last."""
    spoken = chunk.places[chunk.speech > SURE_SPEECH] * features.FRAME_S
    before = np.searchsorted(spoken, [word.start for word in found if isinstance(word, Word)])
    return bool(np.diff([0, *before, len(spoken)]).max() > LONGEST_UNREAD)


def _loops(tokens: Sequence[str]) -> bool:
    """Whether the text repeats itself more than speech does. Hashing gives every script two bytes a token."""
    data = np.array([zlib.crc32(token.encode()) for token in tokens]).astype(np.uint16).tobytes()
    return len(data) > 1.8 * len(zlib.compress(data))
