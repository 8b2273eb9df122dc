"""Any file of words or labels, recognised by what is in it."""

import json
import re
from pathlib import Path

from earwitness.core.records import Annotations, is_record
from earwitness.errors import FormatError
from earwitness.files.json_lines import json_objects
from earwitness.files.text import EncodingError, place, read_text
from earwitness.formats import ctm, cues
from earwitness.formats.event_table import NotAnEventTableError, read_event_table
from earwitness.formats.recognisers import read_recognised
from earwitness.formats.results import read_as_annotations
from earwitness.formats.textgrid import read_textgrid

_JSON = re.compile(r"\s*(\{|\[\s*[{\]])")


def read_annotations(path: Path, encoding: str | None = None) -> dict[str, Annotations]:
    """By the names of the recordings, or under "" if the file names none."""
    text = read_text(path, "surrogateescape", encoding)  # whisper.cpp splits characters between tokens
    ending = path.suffix.lower()  # it decides only whose complaint a file gets that nothing recognises
    with place(path):
        if _JSON.match(text):
            return _json(text, path)
        if text.startswith("ooBinaryFile"):
            raise ValueError("a binary Praat file: save it as a text file")
        if "<ANNOTATION_DOCUMENT" in text[:4000] or ending == ".eaf":
            from earwitness.formats.eaf import read_eaf

            return {"": read_eaf(path)}
        try:
            text = read_text(path, encoding=encoding)
        except EncodingError as error:
            raise FormatError(f"{error}, or name its encoding, as with --encoding cp1252") from error
        if '"ooTextFile' in text[:200] or ending == ".textgrid":
            return {"": read_textgrid(text)}
        if cues.looks_like_subtitles(text) or ending in (".srt", ".vtt"):
            return {"": cues.read_subtitles(text)}
        if ctm.BEGINNING.match(text) or ending == ".ctm":
            return ctm.read_ctm(text) or {"": Annotations([])}
        if ending in (".json", ".jsonl"):
            return _json(text, path)
        return {name: Annotations(events=events) for name, events in read_event_table(text, path).items()}


def _json(text: str, path: Path) -> dict[str, Annotations]:
    first, end = json.JSONDecoder().raw_decode(text, len(text) - len(text.lstrip()))
    if is_record(first[0] if first and isinstance(first, list) else first):
        return read_as_annotations(path)
    is_lines = text[end:].strip() and "start" in first  # a segment or a word on each line
    document = [item for _, item in json_objects(text.split("\n"))] if is_lines else first
    if text[end:].strip() and not is_lines:
        raise json.JSONDecodeError("more text after the first object", text, end)
    return {"": read_recognised(document)}


def read_words(path: Path, encoding: str | None = None) -> dict[str, Annotations]:
    """The same, for a file that must be a transcript."""
    try:
        found = read_annotations(path, encoding)
    except NotAnEventTableError as error:
        raise FormatError(
            f"{path}: not a timed transcript: expected JSON, CTM, TextGrid, ELAN, SRT or WebVTT"
        ) from error
    if any(annotations.words is None for annotations in found.values()):
        raise FormatError(f"{path}: it holds no words")
    return found
