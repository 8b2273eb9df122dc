"""What is heard in one long reading of a script."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

import numpy as np

from earwitness.asr.base import Recogniser, Speech
from earwitness.asr.chunks import Chunk
from earwitness.asr.given import GivenWords
from earwitness.asr.options import DecodingOptions
from earwitness.asr.whisper import WhisperRecogniser
from earwitness.audio import Recording, levels
from earwitness.core.intervals import runs
from earwitness.core.records import Floats, Input, Progress, Word
from earwitness.corpus.audio_files import naming_audio
from earwitness.detect.detector import Detector
from earwitness.pipeline.transcripts import Transcripts

PHRASE_PAUSE = 12  # frames


@dataclass(frozen=True)
class Reading:
    words: list[Word]
    language: str | None
    speech: Floats  # its probability in each frame
    power: Floats


class PhraseRecogniser(WhisperRecogniser):
    """Whisper writes a false start and its retake as one sentence, unless it hears them apart."""

    def chunks(self, speech: Speech) -> Iterator[Chunk]:
        for chunk in super().chunks(speech):
            pauses = [(a + b) // 2 for a, b in runs(chunk.speech < 0.5) if b - a >= PHRASE_PAUSE]
            for first, stop in pairwise([0, *pauses, len(chunk)]):
                phrase = chunk[first:stop]
                if phrase.worth_hearing:
                    yield phrase


def recogniser_for(audio: Path, asr_model: str, language: str | None, words: Path | None) -> Recogniser:
    """With `words`, no model is loaded."""
    if words is None:
        return PhraseRecogniser(asr_model, DecodingOptions(language=language))
    transcript = Transcripts(words, [str(audio)]).of(Input(str(audio)))
    return GivenWords(replace(transcript, language=language or transcript.language))


def transcribe_reading(audio: Path, recogniser: Recogniser, progress: Progress | None = None) -> Reading:
    speech = [np.zeros(0, np.float32)]
    power = [np.zeros(0, np.float32)]

    def measured() -> Iterator[tuple[Floats, Floats]]:
        for stretch in Detector.from_pretrained().scan(Recording(audio), progress):
            whole_frames = np.pad(stretch.samples, (0, -len(stretch.samples) % levels.FRAME))
            power.append(levels.frame_power(whole_frames))
            speech.append(stretch.speech.copy())
            yield stretch.samples, stretch.speech

    with naming_audio(audio):
        stretches = measured()
        transcription = recogniser.recognise(stretches)
        for _ in stretches:  # a recogniser need not read them all
            pass
    return Reading(transcription.words, transcription.language, np.concatenate(speech), np.concatenate(power))
