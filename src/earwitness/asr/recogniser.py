"""Speech chunks in, timed words out."""

import zlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import islice

import numpy as np

from earwitness.asr import engine_files, mel, words
from earwitness.asr.chunks import SURE_SPEECH, Chunk
from earwitness.asr.engine import Engine, Hypothesis
from earwitness.detect import features
from earwitness.errors import ModelError, OptionError
from earwitness.records import Floats, Word
from earwitness.runtime import thread_count
from earwitness.script import is_punctuation, is_unspaced

BATCH = 8
SPLITS = 2  # how often a chunk that was misread may be halved
SHORTEST_SPLIT = 100  # frames
LONGEST_UNREAD = 65  # frames of speech without a new word


class Recogniser:
    """A Whisper model: a size such as `small`, a Hugging Face repository or a folder."""

    def __init__(self, model: str = "small", *, threads: int | None = None) -> None:
        self.name = engine_files.full_name(model)
        self._engine = Engine.shared(self.name, thread_count(threads))
        if self._engine.steps < mel.STEPS:
            raise ModelError(
                f"{self.name} hears only {self._engine.steps / 100:g} s at a time, so it cannot transcribe"
            )

    def check_language(self, language: str | None) -> str | None:
        """Whisper's code for `en`, `EN` or `en-GB`."""
        if language is None or language.lower() == "auto":
            return None
        code, known = language.lower().replace("_", "-").split("-")[0], self._engine.languages or ["en"]
        if code not in known:
            raise OptionError(f"{self.name} has no language {language!r}; its codes are {', '.join(sorted(known))}")
        return code

    def recognise(self, chunks: Iterable[Chunk], language: str | None = None) -> tuple[list[Word], str | None]:
        """The words of one recording, and their language: None if there are no words."""
        found: list[Word] = []
        heard = ((chunk, self._encode(chunk)) for chunk in chunks)  # one by one, so that progress is steady
        while pairs := list(islice(heard, BATCH)):
            batch, encoded = [chunk for chunk, _ in pairs], np.concatenate([states for _, states in pairs])
            guess = language or self._guess_language(batch, encoded)
            found += self._read(batch, encoded, guess)
            language = guess if found else language  # an opening without words must not settle it
        return found, language if found else None

    def _encode(self, chunk: Chunk) -> Floats:
        return self._engine.encode(features.at_usual_level(chunk.samples.ravel() - chunk.samples.mean()))

    def _guess_language(self, batch: Sequence[Chunk], encoded: Floats) -> str:
        """Chunks vote by their amount of speech, the fullest first, until one is sure."""
        if not self._engine.languages:
            return "en"
        votes: dict[str, float] = defaultdict(float)
        for index, chunk in sorted(enumerate(batch), key=lambda pair: -pair[1].certain_frames):
            odds = self._engine.language_odds(encoded[index])
            for code, prob in odds.items():
                votes[code] += prob * (1 + chunk.certain_frames)
            if max(odds.values()) > 0.9:
                break
        return max(votes, key=votes.__getitem__)

    def _read(self, batch: Sequence[Chunk], encoded: Floats, language: str, splits: int = SPLITS) -> list[Word]:
        """Whisper sometimes loops, runs out of room or skips a passage. It does better on half of that audio."""
        found: list[Word] = []
        for chunk, heard, said in zip(batch, encoded, self._engine.generate(encoded, language), strict=True):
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

    def _time(self, chunk: Chunk, encoded: Floats, said: Hypothesis, language: str) -> list[Word]:
        count = len(said.tokens)
        runaway = said.cut_short or count > len(chunk) / 2  # no one repeats a word 12 times a second
        while runaway and _loops(said.tokens[:count]):
            count = count * 3 // 4
        groups = words.group(said.tokens[:count])
        if all(is_punctuation(word.text.strip()) for word in groups):
            return []
        times = self._engine.align(encoded, language, said.ids[:count], chunk.samples.size)
        if not is_unspaced(groups[0].text[0]):
            groups[0].text = " " + groups[0].text.lstrip()  # never glued to the chunk before
        return [words.place(word.text, times[word.first], times[word.stop], chunk) for word in groups]


def _invented(chunk: Chunk, said: Hypothesis) -> bool:
    """The less sure the detector is of speech, the surer Whisper has to be of its words."""
    unsure = said.log_prob < -1 or _loops(said.tokens)
    if chunk.gated and chunk.certain_frames < max(3, len(chunk) / 50):
        return unsure or said.no_speech > 0.5
    return unsure and said.no_speech > 0.6 and chunk.certain_frames < 50


def _skips(chunk: Chunk, found: Sequence[Word]) -> bool:
    """Whether a long stretch of speech lies between two words' starts, or before the first or after the last."""
    spoken = chunk.places[chunk.speech > SURE_SPEECH] * features.FRAME_S
    before = np.searchsorted(spoken, [word.start for word in found])
    return bool(np.diff([0, *before, len(spoken)]).max() > LONGEST_UNREAD)


def _loops(tokens: Sequence[str]) -> bool:
    """Whether the text repeats itself more than speech does. Hashing gives every script two bytes a token."""
    data = np.array([zlib.crc32(token.encode()) for token in tokens]).astype(np.uint16).tobytes()
    return len(data) > 1.8 * len(zlib.compress(data))
