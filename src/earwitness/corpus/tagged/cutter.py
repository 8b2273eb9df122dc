"""One long reading of a script, cut into its sentences."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import pairwise
from pathlib import Path

import numpy as np
import opencc
from rapidfuzz.distance import Levenshtein

from earwitness.asr.chunks import Chunk
from earwitness.asr.whisper import WhisperRecogniser
from earwitness.audio import Recording, levels
from earwitness.audio.original import Original
from earwitness.core.class_names import any_class
from earwitness.core.intervals import runs
from earwitness.core.records import Floats, Input, Progress, Word
from earwitness.core.writing import is_unspaced
from earwitness.corpus.manifest import Row
from earwitness.corpus.tagged.edges import Pauses, Sentence
from earwitness.corpus.tagged.takes import find_takes
from earwitness.detect.detector import Detector
from earwitness.errors import AudioError, EarwitnessError
from earwitness.merge.tag_text import parse, plain_words
from earwitness.pipeline.transcripts import Transcripts

PHRASE_PAUSE = 12  # frames


@dataclass(frozen=True)
class Line:
    """A sentence of the script. `cer` is None if it was not found."""

    number: int
    text: str
    start: float = 0.0
    end: float = 0.0
    heard: str = ""
    cer: float | None = None


@dataclass(frozen=True)
class Reading:
    words: list[Word]
    language: str | None
    speech: Floats  # of each frame
    power: Floats


def listen(audio: Path, asr_model: str, language: str | None, words: Path | None, progress: Progress) -> Reading:
    """With `words`, no recogniser runs."""
    try:
        recording = Recording(audio)
    except AudioError as error:
        raise AudioError(f"{audio}: {error}") from error
    given = Transcripts(words, [str(audio)]).of(Input(str(audio))) if words else None
    speech, power = [np.zeros(0, np.float32)], [np.zeros(0, np.float32)]

    def heard() -> Iterator[tuple[Floats, Floats]]:
        for stretch in Detector.from_pretrained().scorer.score(recording):
            samples = stretch.samples
            speech.append(stretch.speech.copy())
            power.append(levels.frame_power(np.pad(samples, (0, -len(samples) % levels.FRAME))))
            progress(recording.duration, recording.stated_duration)
            yield samples, speech[-1]

    if given:
        for _ in heard():
            pass
        found, language = given.words or [], language or given.language
    else:
        recogniser = WhisperRecogniser(asr_model)
        found, _, language = recogniser.read_chunks(
            _phrases(recogniser.chunks(heard())), recogniser.check_language(language)
        )
    return Reading(found, language, np.concatenate(speech), np.concatenate(power))


def _phrases(chunks: Iterable[Chunk]) -> Iterator[Chunk]:
    """Whisper writes a false start and its retake as one sentence, unless it hears them apart."""
    for chunk in chunks:
        pauses = [(a + b) // 2 for a, b in runs(chunk.speech < 0.5) if b - a >= PHRASE_PAUSE]
        yield from (part for a, b in pairwise([0, *pauses, len(chunk)]) if (part := chunk[a:b]).worth_hearing)


def locate(script: Sequence[tuple[int, str]], reading: Reading) -> list[Line]:
    """Each of the numbered sentences, in the script's order."""
    units = [replace(word, word=unit) for word in reading.words for unit in plain_words(word.word)]
    heard = list(map(_comparable, (unit.word for unit in units)))
    parsed = [parse(text) for _, text in script]
    wanted = [list(map(_comparable, sentence.words)) for sentence in parsed]
    takes = sorted((take, index) for index, take in enumerate(find_takes(wanted, heard)) if take)
    lines = [Line(number, text) for number, text in script]
    if not takes:
        return lines
    db = 10 * np.log10(reading.power + levels.SILENCE)
    loud = db > np.clip(np.percentile(db, 5) + 8, *(np.percentile(db, 95) - np.array([45, 20])))
    slots = [{tag.slot for tag in sentence.tags} for sentence in parsed]
    sentences = [Sentence(take, 0 in slots[index], len(wanted[index]) in slots[index]) for take, index in takes]
    for (_, index), clip in zip(takes, Pauses(units, reading.speech > 0.5, loud).clips(sentences), strict=True):
        said = heard[clip.first : clip.stop]
        cer = Levenshtein.distance("".join(wanted[index]), "".join(said)) / len("".join(wanted[index]))
        if clip.end > clip.start:
            spelled = "".join(word if is_unspaced(word[0]) else f" {word}" for word in said).strip()
            lines[index] = Line(*script[index], clip.start, clip.end, spelled, round(cer, 3))
    return lines


@cache
def _simplifier() -> opencc.OpenCC:
    return opencc.OpenCC("t2s")


def _comparable(word: str) -> str:
    """Whisper writes Mandarin in traditional or simplified characters, as it pleases."""
    return str(_simplifier().convert(word)) if is_unspaced(word[0]) else word


def write_clips(audio: Path, lines: Sequence[Line], folder: Path, speaker: str, language: str | None) -> Iterator[Row]:
    """At the recording's own rate and depth."""
    if not lines:
        raise EarwitnessError("no sentence of the script was kept: check the script, --language and --max-cer")
    original = Original(audio)
    for line in sorted(lines, key=lambda line: line.start):
        path = folder / f"{audio.stem}_{line.number:04}.wav"
        original.skip_to(round(line.start * original.rate))
        original.save(path, original.until(round(line.end * original.rate)))
        labels = sorted({any_class(tag.name) for tag in parse(line.text).tags})
        more = {"line": line.number, "start": line.start, "end": line.end, "cer": line.cer}
        yield Row(
            str(path),
            "train",
            "tagged" if labels else "speech",
            round(line.end - line.start, 2),
            labels,
            text=line.text,
            lang=language or "",
            group=speaker,
            more=more,
        )
