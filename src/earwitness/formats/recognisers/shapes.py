"""Telling the recognisers' JSON apart by its structure."""

import re
from collections.abc import Callable
from typing import Any

from earwitness.core.records import Annotations
from earwitness.formats.recognisers.assemblyai import read_assemblyai
from earwitness.formats.recognisers.aws import read_aws
from earwitness.formats.recognisers.azure import read_azure
from earwitness.formats.recognisers.deepgram import read_deepgram
from earwitness.formats.recognisers.elevenlabs import read_elevenlabs
from earwitness.formats.recognisers.google import read_google
from earwitness.formats.recognisers.rev import read_rev
from earwitness.formats.recognisers.speechmatics import read_first_speechmatics, read_speechmatics
from earwitness.formats.recognisers.vosk import read_vosk, read_vosk_transcriber
from earwitness.formats.recognisers.whisper import read_chunks, read_whisper
from earwitness.formats.recognisers.whisper_cpp import read_whisper_cpp

_GOOGLE_KEY = re.compile("alternatives|result_?end|language_?code", re.IGNORECASE)

Reader = Callable[[dict[str, Any]], Annotations]


def read_recognised(document: Any) -> Annotations:
    """One recogniser's document, or a list of its segments, words or utterances."""
    match document:
        case list():
            return _read_list(document)
        case {"response": {"results": _} as response}:  # Google's long-running operation
            return read_google(response)
        case {"result": list()} | {"alternatives": [{"result": _}, *_]}:
            return read_vosk([document])
    if reader := _service(document) or _by_words(document):
        return reader(document)
    keys = ", ".join(key[:40] for key in list(document)[:12]) if isinstance(document, dict) else ""
    raise ValueError(f"found no timed words or segments among its keys: {keys}")


def _read_list(items: list[Any]) -> Annotations:
    if any(map(_is_vosks, items)):
        return read_vosk(items)
    match items:
        case [{"results": _} | {"segments": _} | {"chunks": _} as only]:  # as Google's Node.js client returns it
            return read_recognised(only)
        case [{"word": _}, *_]:
            return read_whisper({"words": items})
        case [{"timestamp": _}, *_]:
            return read_chunks({"chunks": items})
        case [{"text": _, "type": "word" | "spacing" | "audio_event"}, *_]:
            return read_elevenlabs({"words": items})
    return read_whisper({"segments": items})


def _is_vosks(item: Any) -> bool:
    match item:
        case {"result": list()} | {"partial": _} | {"alternatives": [{"text": _}, *_]}:
            return True
    return False


def _service(document: Any) -> Reader | None:
    match document:
        case {"results": {"channels": _}}:
            return read_deepgram
        case {"results": {"items": _} | {"channel_labels": _}}:
            return read_aws
        case {"results": [{"start_time": _}, *_]} | {"results": list(), "format": _}:
            return read_speechmatics
        case {"results": list(results)} if all(map(_is_googles, results)):
            return read_google
        case {"results": dict(files)} if files and all(name.startswith("gs://") for name in files):
            return read_google
        case {"recognizedPhrases": _} | {"combinedPhrases": _} | {"phrases": [{"offsetMilliseconds": _}, *_]}:
            return read_azure
        case {"monologues": [{"terms": _}, *_]}:
            return read_vosk_transcriber
        case {"monologues": _}:
            return read_rev
        case {"job": _, "words": _}:
            return read_first_speechmatics
        case {"transcription": list()}:
            return read_whisper_cpp
        case {"transcripts": _}:
            return read_elevenlabs
        case {"chunks": _}:
            return read_chunks
    return None


def _is_googles(result: Any) -> bool:
    return isinstance(result, dict) and any(map(_GOOGLE_KEY.match, result))


def _by_words(document: Any) -> Reader | None:
    """Only AssemblyAI counts in milliseconds. ElevenLabs' words look alike, but have `type` for `confidence`."""
    match document:
        case {"segments": [{"words": [_, *_]}, *_]}:
            return read_whisper
        case {"words": [{"text": _, "type": _} | {"text": _, "speaker_id": _}, *_]}:
            return read_elevenlabs
        case {"words": [{"text": _, "confidence": _}, *_]}:
            return read_assemblyai
        case {"segments": list()} | {"words": list()} | {"word_segments": list()}:
            return read_whisper
        case {"utterances": [first, *_]} | {"sentences": [first, *_]} | {"paragraphs": [first, *_]}:
            return read_assemblyai if _by_words(first) is read_assemblyai else None
    return None
