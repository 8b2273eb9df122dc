"""One long reading of a script, cut into its sentences."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from rapidfuzz.distance import Levenshtein

from earwitness.asr import chinese
from earwitness.audio import levels
from earwitness.audio.original import Original
from earwitness.core.class_names import any_class
from earwitness.core.records import Flags, Floats, Progress
from earwitness.core.writing import is_unspaced
from earwitness.corpus.audio_files import AudioFolder
from earwitness.corpus.manifest import Row, write_manifest
from earwitness.corpus.tagged.clip_boundaries import BoundaryFinder, ReadSentence
from earwitness.corpus.tagged.reading import Reading, recogniser_for, transcribe_reading
from earwitness.corpus.tagged.script_file import read_script
from earwitness.corpus.tagged.takes import find_takes
from earwitness.errors import EarwitnessError
from earwitness.merge.tag_text import parse, plain_words, tag_names


@dataclass(frozen=True, kw_only=True)
class CutSettings:
    speaker: str | None = None  # by default, the recording's name
    max_cer: float = 0.15
    asr_model: str = "small"
    language: str | None = None
    words: Path | None = None


@dataclass(frozen=True)
class ScriptLine:
    """A sentence of the script. `cer` is None if it was not found."""

    number: int
    text: str
    start: float = 0.0
    end: float = 0.0
    heard: str = ""
    cer: float | None = None


def cut_reading(
    audio: Path,
    script: Path,
    out: Path,
    settings: CutSettings,
    left_out: Callable[[ScriptLine], None],
    progress: Progress | None = None,
) -> int:
    """Write the manifest `out` with its clips, and give their number. `left_out` is told of each other sentence."""

    def rows(folder: AudioFolder) -> Iterator[Row]:
        sentences = read_script(script)
        recogniser = recogniser_for(audio, settings.asr_model, settings.language, settings.words)
        reading = transcribe_reading(audio, recogniser, progress)
        kept = []
        for line in locate(sentences, reading):
            if line.cer is None or line.cer > settings.max_cer:
                left_out(line)
            else:
                kept.append(line)
        if not kept:
            raise EarwitnessError("no sentence of the script was kept: check the script, --language and --max-cer")
        yield from _write_clips(audio, kept, folder, settings.speaker or audio.stem, reading.language)

    with AudioFolder(out) as folder:
        return write_manifest(out, rows(folder))


def locate(script: Sequence[tuple[int, str]], reading: Reading) -> list[ScriptLine]:
    """Each of the numbered sentences, in the script's order."""
    units = [replace(word, word=unit) for word in reading.words for unit in plain_words(word.word)]
    heard = [_comparable(unit.word) for unit in units]
    parsed = [parse(text) for _, text in script]
    wanted = [list(map(_comparable, sentence.words)) for sentence in parsed]
    takes = sorted((take, index) for index, take in enumerate(find_takes(wanted, heard)) if take)
    lines = [ScriptLine(number, text) for number, text in script]
    if not takes:
        return lines

    read = []
    for take, index in takes:
        slots = {tag.slot for tag in parsed[index].tags}
        read.append(ReadSentence(take, opens_with_tag=0 in slots, closes_with_tag=len(wanted[index]) in slots))
    clips = BoundaryFinder(units, reading.speech > 0.5, _audible(reading.power)).clips(read)
    for (_, index), clip in zip(takes, clips, strict=True):
        if clip.end <= clip.start:
            continue
        said = heard[clip.first : clip.stop]
        letters = "".join(wanted[index])
        cer = Levenshtein.distance(letters, "".join(said)) / len(letters)
        spelled = "".join(word if is_unspaced(word[0]) else f" {word}" for word in said).strip()
        lines[index] = replace(lines[index], start=clip.start, end=clip.end, heard=spelled, cer=round(cer, 3))
    return lines


def _audible(power: Floats) -> Flags:
    """The frames that are 8 dB over the room's noise, within 20 to 45 dB under the speech."""
    db = 10 * np.log10(power + levels.SILENCE)
    noise, speech = np.percentile(db, [5, 95])
    return np.asarray(db > np.clip(noise + 8, speech - 45, speech - 20))


def _comparable(word: str) -> str:
    """Whisper writes Mandarin in traditional or simplified characters, as it pleases."""
    return chinese.convert(word, "simplified") if is_unspaced(word[0]) else word


def _write_clips(
    audio: Path, lines: Sequence[ScriptLine], folder: AudioFolder, speaker: str, language: str | None
) -> Iterator[Row]:
    """At the recording's own rate and depth."""
    original = Original(audio)
    for line in sorted(lines, key=lambda line: line.start):
        name = f"{audio.stem}_{line.number:04}.wav"
        original.skip_to(round(line.start * original.rate))
        with folder.adding(name) as scratch:
            original.save(scratch, original.until(round(line.end * original.rate)))
        labels = sorted(set(map(any_class, tag_names(line.text))))
        yield Row(
            str(folder.path / name),
            "train",
            "tagged" if labels else "speech",
            duration=round(line.end - line.start, 2),
            labels=labels,
            text=line.text,
            lang=language or "",
            group=speaker,
            more={"line": line.number, "start": line.start, "end": line.end, "cer": line.cer},
        )
