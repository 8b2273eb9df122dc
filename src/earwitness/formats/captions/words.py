"""The words and sounds of an SRT or WebVTT file."""

import re
from dataclasses import replace

import numpy as np

from earwitness.core.class_names import known_class, phrase
from earwitness.core.records import Annotations
from earwitness.core.writing import is_punctuation, usual_space
from earwitness.formats.captions.lines import Caption, Line, Part
from earwitness.formats.captions.repeats import unhighlighted, unroll
from earwitness.formats.captions.speakers import take_speakers
from earwitness.formats.cue_parser import parse
from earwitness.formats.cues import Subtitles
from earwitness.formats.descriptions import described_classes, is_spoken
from earwitness.formats.raw_words import RawWord, annotations, check_length, text_length

_PARENTHESIS = re.compile(r"[(（]([^()（）.!?。]{1,80})[)）]")
_CAPITALS = re.compile(r"[A-Z][A-Z ]{3,60}")


def read_subtitles(text: str) -> Annotations:
    subtitles = parse(text)
    if not any(cue.text.strip() for cue in subtitles.cues):
        raise ValueError("it holds no cues with text")
    captions, are_rolling = _captions(subtitles)
    found = annotations(_rows(captions), are_captions=True)
    return found if are_rolling else replace(found, subtitles=text)  # cues that repeat each other are not worth keeping


def subtitle_annotations(subtitles: Subtitles) -> Annotations:
    captions, _ = _captions(subtitles)
    return annotations(_rows(captions), are_captions=True)


def _captions(subtitles: Subtitles) -> tuple[list[Caption], bool]:
    """What is said, and whether the cues roll."""
    for cue in subtitles.cues:
        check_length(cue.text)
    captions = unhighlighted(sorted(subtitles.cues, key=lambda cue: cue.start), subtitles.format)
    are_rolling = unroll(captions)
    lines = [line for caption in captions for line in caption.lines]
    has_lower_case = any(line.text != line.text.upper() for line in lines)
    take_speakers(captions, has_lower_case)
    for caption in captions:
        for line in caption.lines:
            _bracket_description(line, has_lower_case)
    return captions, are_rolling


def _bracket_description(line: Line, has_lower_case: bool) -> None:
    """A whole line in parentheses describes a sound, and so does one such as the BBC's `DOG BARKS`."""
    text = line.text.strip()
    parenthesis = _PARENTHESIS.fullmatch(text)
    if parenthesis and not is_spoken(text):
        line.parts = [Part(f"[{parenthesis[1]}]")]
    elif _CAPITALS.fullmatch(text) and _is_label(text, has_lower_case):
        line.parts = [Part(f"[{text}]")]


def _is_label(capitals: str, has_lower_case: bool) -> bool:
    """Where all the speech is in capitals too, only the very phrases that we write count."""
    label = known_class(capitals)
    if not has_lower_case:
        return label is not None and capitals.lower() in (phrase(label), phrase(label, finite=True))
    ends_in_verb = capitals.endswith(("S", "ING"))
    return label is not None or (ends_in_verb and bool(described_classes(capitals)) and not is_spoken(capitals))


def _rows(captions: list[Caption]) -> list[RawWord]:
    rows: list[RawWord] = []
    for caption in captions:
        parts = [part for line in caption.lines for part in _spoken_parts(line)]
        times = iter(_shared_times(parts, caption))
        for line in caption.lines:
            for index, part in enumerate(_spoken_parts(line)):
                text = part.text
                if index == 0 and usual_space(rows[-1].text.strip() if rows else "", text):
                    text = f" {text}"  # a line break is a space only in scripts that have them
                start, end, estimated = next(times)
                is_phrase = part.start is None and part.end is None
                rows.append(RawWord(text, start, end, line.speaker, is_phrase=is_phrase, estimated=estimated))
    return rows


def _spoken_parts(line: Line) -> list[Part]:
    """Spaces and punctuation without times of their own join the part before them."""
    parts: list[Part] = []
    for part in line.parts:
        is_untimed = part.start is None and part.end is None
        if parts and is_untimed and is_punctuation(part.text.strip()):
            parts[-1] = replace(parts[-1], text=parts[-1].text + part.text)
        else:
            parts.append(part)
    return parts


def _shared_times(parts: list[Part], caption: Caption) -> list[tuple[float, float, bool]]:
    """Each part's start and end in seconds, and whether they are estimated from its share of the characters."""
    if not parts:
        return []
    times: list[int | None] = [time for part in parts for time in (part.start, part.end)]
    if times[0] is None:
        times[0] = caption.start
    if times[-1] is None:
        times[-1] = caption.end
    # The step between two parts is tiny but not zero, so that one may end before the next starts.
    positions = np.cumsum([step for part in parts for step in (1e-6, text_length(part.text.strip()))])
    known = [at for at, time in enumerate(times) if time is not None]
    filled = np.interp(positions, positions[known], [time for time in times if time is not None]) / 1000
    return [(filled[at], filled[at + 1], None in times[at : at + 2]) for at in range(0, len(times), 2)]
