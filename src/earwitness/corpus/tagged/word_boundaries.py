"""The places between a transcript's words at which its audio can be cut."""

from typing import NamedTuple

import numpy as np

from earwitness.asr.whisper import WhisperRecogniser
from earwitness.audio import levels
from earwitness.core.records import SAMPLE_RATE, Floats
from earwitness.whisper.search import Request
from earwitness.whisper.timing import token_times
from earwitness.whisper.tokens import group

STEP = 160  # samples
EARLIER, LATER = 8, 12  # steps round Whisper's boundary in which the quietest moment is sought
DB_PER_STEP = 0.4  # how much quieter a moment must be for each step that it lies from that boundary
SPEECH_DEPTH = 22  # dB under the speech's level, down to which a step is speech
PAUSE_DEPTH = 30.0  # no pause counts as deeper
MARGIN = 15  # steps that are kept round the speech
SHORTEST_WORD, SHORTEST_LAST_WORD = 8, 20  # steps


class WordBoundary(NamedTuple):
    character: int
    sample: int
    depth: float  # dB under the speech


class WordBoundaryFinder:
    """Whisper reads the known text along the audio, which works for each of its languages."""

    def __init__(self, model: str) -> None:
        self._recogniser = WhisperRecogniser(model)

    def find(self, samples: Floats, text: str, language: str) -> list[WordBoundary]:
        """In order, with the start and the end of the speech. `text` has single spaces, and the audio up to 30 s."""
        power = np.convolve(levels.frame_power(samples, STEP), np.ones(4) / 4, "same")
        depth = 10 * np.log10(levels.level(samples) / (power + levels.SILENCE))
        speech = np.flatnonzero(depth < SPEECH_DEPTH)
        boundaries = [WordBoundary(0, max(0, int(speech[0]) - MARGIN) * STEP, PAUSE_DEPTH)]
        end = WordBoundary(len(text), min(len(depth), int(speech[-1]) + MARGIN) * STEP, PAUSE_DEPTH)
        for character, start in self._word_starts(samples, text, language):
            guess = round(start * SAMPLE_RATE / STEP)
            near = np.arange(max(0, guess - EARLIER), min(len(depth), guess + LATER))
            if character <= 0 or not len(near):
                continue
            step = int(near[(depth[near] - DB_PER_STEP * abs(near - guess)).argmax()])
            if boundaries[-1].sample + SHORTEST_WORD * STEP < step * STEP < end.sample - SHORTEST_LAST_WORD * STEP:
                boundaries.append(WordBoundary(character, step * STEP, min(PAUSE_DEPTH, float(depth[step]))))
        return [*boundaries, end]

    def _word_starts(self, samples: Floats, text: str, language: str) -> list[tuple[int, float]]:
        """Of each word with the space before it: its place in the text, and its time."""
        engine = self._recogniser.engine
        tokens = engine.tokenize(" " + text)
        encoded = engine.encode(levels.at_usual_level(samples), self._recogniser.reader.steps_for(samples))
        code = self._recogniser.language_of(encoded, language)
        (said,) = engine.decode([Request(encoded, code, tokens, max_new_tokens=0)])
        times = token_times(said.attention, len(samples))
        starts = []
        character = -1
        for word in group(tokens):
            starts.append((character, times[word.first]))
            character += len(word.text)
        return starts
