"""The places between a transcript's words at which its audio can be cut."""

from typing import NamedTuple

import numpy as np

from earwitness.asr.whisper import WhisperRecogniser
from earwitness.audio import levels
from earwitness.core.records import SAMPLE_RATE, Floats
from earwitness.whisper.search import Request
from earwitness.whisper.timing import token_times
from earwitness.whisper.tokens import group

STEP = 160
EARLIER, LATER = 8, 12  # steps round Whisper's boundary in which the quietest moment is sought


class Joint(NamedTuple):
    character: int
    sample: int
    depth: float  # dB under the speech


class JointFinder:
    """Whisper reads the known text along the audio, which works for each of its languages."""

    def __init__(self, model: str) -> None:
        self._recogniser = WhisperRecogniser(model)

    def find(self, samples: Floats, text: str, language: str) -> list[Joint]:
        """In order, with the start and the end of the speech. `text` has single spaces, and the audio up to 30 s."""
        engine = self._recogniser.engine
        tokens = engine.tokenize(" " + text)
        encoded = engine.encode(levels.at_usual_level(samples), self._recogniser.steps_for(samples))
        (said,) = engine.decode([Request(encoded, self._recogniser.check_language(language), tokens, max_new_tokens=0)])
        times = token_times(said.attention, len(samples))
        power = np.convolve(levels.frame_power(samples, STEP), np.ones(4) / 4, "same")
        depth = 10 * np.log10(levels.level(samples) / (power + levels.SILENCE))
        loud = np.flatnonzero(depth < 22)
        joints, character = [Joint(0, max(0, int(loud[0]) - 15) * STEP, 30.0)], -1
        last = Joint(len(text), min(len(depth), int(loud[-1]) + 15) * STEP, 30.0)
        for word in group(tokens):
            at = round(times[word.first] * SAMPLE_RATE / STEP)
            near = np.arange(max(0, at - EARLIER), min(len(depth), at + LATER))
            if character > 0 and len(near):
                step = int(near[(depth[near] - 0.4 * abs(near - at)).argmax()])
                if joints[-1].sample + 8 * STEP < step * STEP < last.sample - 20 * STEP:
                    joints.append(Joint(character, step * STEP, min(30.0, float(depth[step]))))
            character += len(word.text)
        return [*joints, last]
