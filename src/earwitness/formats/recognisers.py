"""The JSON of speech recognisers, told apart by its structure."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any, TypeVar

from earwitness.core.records import Annotations
from earwitness.core.writing import is_unspaced
from earwitness.files.text import place, printable
from earwitness.formats.raw_words import Said, annotations, said

T = TypeVar("T")
Node = dict[str, Any]

_SPECIAL_TOKEN = re.compile(r"\[_\w+\]|<\|.*\|>")


def read_recognised(document: Any) -> Annotations:
    if isinstance(document, list):  # faster-whisper's segments, or bare words
        is_words = any(isinstance(item, dict) and "word" in item for item in document[:1])
        document = {"words" if is_words else "segments": document}
    results = document.get("results")
    if isinstance(results, dict) and "channels" in results:
        return _deepgram(results)
    if isinstance(results, dict) and "items" in results:
        return _aws(results)
    if "transcription" in document:
        return _whisper_cpp(document)
    if "transcripts" in document:  # ElevenLabs, by channel
        rows = _flat(_each(document, "transcripts", lambda node: _words(node, channel=node.get("channel_index"))))
        return annotations(rows, language=_language(*document["transcripts"]))
    if "chunks" in document:  # transformers
        rows = _each(document, "chunks", lambda chunk: said(chunk["text"], *_pair(chunk["timestamp"])))
    elif document.get("words") and not any(segment.get("words") for segment in document.get("segments") or []):
        rows = _words(document)
    elif "segments" in document:
        rows = _flat(_each(document, "segments", _segment))
    elif "word_segments" in document or isinstance(document.get("words"), list):
        rows = _words(document, "word_segments" if "word_segments" in document else "words")
    else:
        raise ValueError(f"found no timed words or segments among its keys: {', '.join(list(document)[:12])}")
    return annotations(rows, language=_language(document))


def _each(node: Node, key: str, read: Callable[[Node], T]) -> list[T]:
    if not isinstance(node[key], list):
        raise ValueError(f"{key} must be a list")
    found = []
    for index, item in enumerate(node[key]):
        with place(f"{key}[{index}]"):
            if not isinstance(item, dict):
                raise ValueError(f"expected an object, got {item!r:.40}")
            found.append(read(item))
    return found


def _flat(lists: Iterable[list[Said]]) -> list[Said]:
    return [row for rows in lists for row in rows]


def _pair(times: Any) -> tuple[Any, Any]:
    start, end = times or (None, None)
    return start, end


def _first(node: Node, *keys: str, default: Any = None) -> Any:
    return next((node[key] for key in keys if node.get(key) is not None), default)


def _language(*nodes: Node) -> str | None:
    return next(
        (str(code) for n in nodes if (code := _first(n, "language", "language_code", "detected_language"))), None
    )


def _words(node: Node, key: str = "words", channel: int | None = None, in_segment: bool = False) -> list[Said]:
    def read(word: Node) -> Said:
        # Only AssemblyAI counts in milliseconds. ElevenLabs' words have `type` in place of `confidence`.
        assembly = not in_segment and "text" in word and "confidence" in word and "type" not in word
        return said(
            word["text"] if "text" in word else word.get("punctuated_word") or word["word"],
            word.get("start"),
            word.get("end"),
            1000 if assembly else 1,
            speaker=_first(word, "speaker", "speaker_id", default=node.get("speaker")),
            channel=_first(word, "channel", "channel_index", default=channel),
            is_sound=word.get("type") == "audio_event",
        )

    return _each(node, key, read)


def _segment(segment: Node) -> list[Said]:
    """Whisper and its kin. A segment lends its edges to untimed words there."""
    times = segment.get("start"), segment.get("end")
    if not segment.get("words"):
        return [said(segment["text"], *times, speaker=segment.get("speaker"), is_phrase=True)]
    if isinstance(segment["words"][0], list):  # faster-whisper's named tuples
        segment = segment | {"words": [dict(zip(("start", "end", "word"), w, strict=False)) for w in segment["words"]]}
    whole, rows = said("", *times), _words(segment, in_segment=True)
    if rows[0].start is None:
        rows[0] = replace(rows[0], start=whole.start, estimated=True)
    if rows[-1].end is None:
        rows[-1] = replace(rows[-1], end=whole.end, estimated=True)
    return rows


def _deepgram(results: Node) -> Annotations:
    channels = _each(results, "channels", lambda node: _each(node, "alternatives", _words)[0])
    rows = (replace(row, channel=number) for number, words in enumerate(channels) for row in words)
    return annotations(rows, language=_language(*results["channels"]))


def _aws(results: Node) -> Annotations:
    segments = (results.get("speaker_labels") or {}).get("segments", [])
    speakers = {item["start_time"]: item["speaker_label"] for segment in segments for item in segment["items"]}

    def read(item: Node, channel: str | None) -> Said:
        start = item.get("start_time")
        speaker = item.get("speaker_label", speakers.get(start))
        return said(item["alternatives"][0]["content"], start, item.get("end_time"), speaker=speaker, channel=channel)

    def items(node: Node) -> list[Said]:
        return _each(node, "items", lambda item: read(item, node.get("channel_label")))

    by_channel = results.get("channel_labels")
    rows = _flat(_each(by_channel, "channels", items)) if by_channel else items(results)
    return annotations(rows, language=_language(results))


def _whisper_cpp(document: Node) -> Annotations:
    def pieces(entry: Node) -> list[tuple[str, Said]]:
        def piece(node: Node) -> tuple[str, Said]:
            offsets = node.get("offsets", {})
            return node["text"], said("", offsets.get("from"), offsets.get("to"), 1000, speaker=entry.get("speaker"))

        tokens = _each(entry, "tokens", piece) if entry.get("tokens") else []
        return tokens if any(row.end for _, row in tokens) else [piece(entry)]

    found = (piece for entry in _each(document, "transcription", pieces) for piece in entry)
    return annotations(_whole_words(found), language=_language(document.get("result", {})))


def _whole_words(pieces: Iterable[tuple[str, Said]]) -> Iterator[Said]:
    """A piece without a leading space continues its word, and may even continue a character's bytes."""
    words: list[Said] = []
    for text, row in pieces:
        if not text or _SPECIAL_TOKEN.fullmatch(text.strip()):
            continue
        last = words[-1].text if words else ""
        if not last or text[0].isspace() or is_unspaced(last[-1]):
            words.append(replace(row, text=text))
        else:
            whole = (last + text).encode("utf-8", "surrogateescape").decode("utf-8", "surrogateescape")
            words[-1] = replace(words[-1], text=whole, end=words[-1].end if row.end is None else row.end)
    for word in words:
        yield replace(word, text=printable(word.text))
