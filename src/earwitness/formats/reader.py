"""Any file of words or labels, recognised by what is in it."""

import json
import re
from pathlib import Path
from typing import Any

from earwitness.core.records import Annotations, is_record
from earwitness.errors import FormatError
from earwitness.files.text import NOT_UTF8, EncodingError, check_encoding, open_text, place, read_text
from earwitness.formats.ctm import looks_like_ctm, looks_like_rttm, read_ctm
from earwitness.formats.cue_parser import looks_like_subtitles
from earwitness.formats.event_table import NotAnEventTableError, read_event_table
from earwitness.formats.results import read_as_annotations
from earwitness.formats.textgrid import read_textgrid

_JSON = re.compile(r"\s*+(\{|\[\s*+[{\]])")
_SPACE = re.compile(r"\s*")
_OPENING = 4000  # characters in which a format shows itself
_LONGEST_RECORD = 50_000_000  # characters


def read_annotations(path: Path, encoding: str | None = None) -> dict[str, Annotations]:
    """By the names of the recordings, or under "" if the file names none. `encoding` is for text that is not UTF."""
    if encoding:
        check_encoding(encoding)
    with place(path):
        if _holds_result_lines(path):
            return read_as_annotations(path)
        try:
            return _read(path, encoding)
        except EncodingError as error:
            raise FormatError(f"{error}, or name its encoding, as with --encoding cp1252") from error


def read_words(path: Path, encoding: str | None = None) -> dict[str, Annotations]:
    """The same, for a file that must be a transcript."""
    try:
        found = read_annotations(path, encoding)
    except NotAnEventTableError as error:
        expected = "JSON, CTM, TextGrid, ELAN, SRT or WebVTT"
        raise FormatError(f"{path}: not a timed transcript: expected {expected}") from error
    if any(annotations.words is None for annotations in found.values()):
        raise FormatError(f"{path}: it holds no words")
    return found


def _read(path: Path, encoding: str | None) -> dict[str, Annotations]:
    text = read_text(path, "surrogateescape", encoding)  # whisper.cpp splits characters between tokens
    ending = path.suffix.lower()  # it decides only whose complaint a file gets that nothing recognises
    if _JSON.match(text):
        return _read_json(text, path, encoding)
    if text.startswith("ooBinaryFile"):
        raise ValueError("a binary Praat file: save it as a text file")
    if "<ANNOTATION_DOCUMENT" in text[:_OPENING] or ending == ".eaf":
        from earwitness.formats.eaf import read_eaf

        return {"": read_eaf(text if _is_decoded(text) else path.read_bytes())}  # XML can name its own encoding
    if not _is_decoded(text):
        read_text(path, encoding=encoding)  # its error names the line
    if '"ooTextFile' in text[:200] or ending == ".textgrid":
        return {"": read_textgrid(text)}
    if looks_like_subtitles(text) or ending in (".srt", ".vtt"):
        from earwitness.formats.captions.words import read_subtitles

        return {"": read_subtitles(text)}
    if looks_like_rttm(text) or ending == ".rttm":
        raise ValueError("an RTTM file holds speakers' turns, not words or sounds: give it to --speakers")
    if looks_like_ctm(text) or ending == ".ctm":
        return read_ctm(text)
    if ending in (".json", ".jsonl"):
        return _read_json(text, path, encoding)
    return {name: Annotations(events=events) for name, events in read_event_table(text, path).items()}


def _is_decoded(text: str) -> bool:
    return text.isascii() or not re.search("[\udc80-\udcff]", text)


def _holds_result_lines(path: Path) -> bool:
    """Such a file is read a line at a time, so it may have any size."""
    if not path.is_file():
        return False
    with open_text(path, "replace") as file:
        if file.read(1) != "{":
            return False
        line = "{" + file.readline(_LONGEST_RECORD)
    try:
        return '"file"' in line and is_record(json.loads(line))
    except ValueError:
        return False


def _read_json(text: str, path: Path, encoding: str | None) -> dict[str, Annotations]:
    from earwitness.formats.recognisers.shapes import read_recognised

    documents = _json_documents(text)
    first = documents[0]
    if is_record(first[0] if first and isinstance(first, list) else first):
        return read_as_annotations(path)
    if len(documents) > 1 and not _is_one_of_many(first):
        raise ValueError(f"it holds {len(documents)} JSON documents: give each transcript a file of its own")
    try:
        return {"": read_recognised(first if len(documents) == 1 else documents)}
    except ValueError as error:
        if str(error) == NOT_UTF8:
            read_text(path, encoding=encoding)  # its error names the line
        raise


def _json_documents(text: str) -> list[Any]:
    """One, or several in a row, with any layout."""
    decoder = json.JSONDecoder(strict=False)  # whisper.cpp leaves tabs unescaped
    documents: list[Any] = []
    position = _after_space(text, 0)
    while position < len(text) or not documents:
        document, end = decoder.raw_decode(text, position)
        documents.append(document)
        position = _after_space(text, end)
    return documents


def _after_space(text: str, position: int) -> int:
    space = _SPACE.match(text, position)
    return space.end() if space else position


def _is_one_of_many(document: Any) -> bool:
    """A segment, a word, or one of Vosk's utterances."""
    if not isinstance(document, dict) or "transcription" in document:
        return False
    return list(document) == ["text"] or any(key in document for key in ("start", "result", "partial", "alternatives"))
