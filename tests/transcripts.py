"""The words of `ROWS` in each tool's shape. benchmarks/fuzz.py starts from these too."""

import json

ROWS = [("Hello,", 0.5, 1.0), ("big", 2.0, 2.25), ("world.", 2.25, 3.0)]
BARE = [(word.strip(",.").lower(), start, end) for word, start, end in ROWS]
TEXT = "Hello, big world."
SURE = 0.75


def keyed(text, prefix="", scale=1, rows=ROWS, **more):
    return [{text: prefix + word, "start": a * scale, "end": b * scale} | more for word, a, b in rows]


def piece(text, start, end):
    return {"text": text, "offsets": {"from": start, "to": end}, "p": SURE}


def aws_item(text, start=None, end=None):
    if start is None:
        return {"alternatives": [{"content": text, "confidence": "0.0"}], "type": "punctuation"}
    alternatives = [{"content": text, "confidence": str(SURE)}]
    return {"alternatives": alternatives, "type": "pronunciation", "start_time": str(start), "end_time": str(end)}


def google(start, end, time="{}s".format, **more):
    words = [{"word": word, start: time(a), end: time(b), "confidence": SURE} | more for word, a, b in ROWS]
    return {"alternatives": [{"transcript": TEXT, "confidence": 0.5, "words": words}], "languageCode": "en-us"}


def seconds_and_nanos(time):
    return {"seconds": str(int(time)), "nanos": round(time % 1 * 1e9)}


def azure_words(key, rows, **more):
    return [{key: word, "offsetInTicks": a * 1e7, "durationInTicks": (b - a) * 1e7} | more for word, a, b in rows]


def azure_batch(**words):
    phrase = {"channel": 0, "offset": "PT0.5S", "duration": "PT2.5S", "nBest": [{"display": TEXT} | words]}
    return {"recognizedPhrases": [phrase, {"recognitionStatus": "NoMatch", "offset": "PT1M4S", "duration": "PT1S"}]}


def speechmatics(text, start, end, **more):
    alternatives = [{"content": text, "confidence": SURE, "language": "en", "speaker": "UU"}]
    return {"alternatives": alternatives, "start_time": start, "end_time": end, "type": "word"} | more


def rev(text, start=None, end=None):
    if start is None:
        return {"type": "punct", "value": text}
    return {"type": "text", "value": text, "ts": start, "end_ts": end, "confidence": SURE}


PIECES = [(" Hel", 500, 800), ("lo", 800, 1000), (",", 1000, 1000), (" big", 2000, 2250), (" world.", 2250, 3000)]
APART = [("Hello", 0.5, 1.0), (",",), ROWS[1], ("world", 2.25, 3), (".",)]
AWS = [aws_item(*row) for row in APART]
SPACING = {"text": " ", "start": None, "end": None, "type": "spacing"}
VOSK = [{"result": [word], "text": word["word"]} for word in keyed("word", conf=SURE)]
TEXTGRID = (
    'File type = "ooTextFile"\nObject class = "TextGrid"\n\n0\n3\n<exists>\n1\n"IntervalTier"\n"words"\n0\n3\n3\n'
)

WITH_CONFIDENCE = {
    "faster-whisper": [{"text": "", "start": 0, "end": 3, "words": keyed("word", " ", probability=SURE)}],
    "faster-whisper, by lines": "".join(
        json.dumps({"start": a, "end": b, "words": [[a, b, f" {word}", SURE]]}) + "\n" for word, a, b in ROWS
    ),
    "whisper-timestamped": {"segments": [{"text": "", "words": keyed("text", confidence=SURE)}]},
    "WhisperX": {"segments": [{"text": "", "words": keyed("word", score=SURE)}], "word_segments": keyed("word")},
    "whisper.cpp -ml 1": {"transcription": [piece("", 0, 500), *(piece(*row) for row in PIECES)]},
    "whisper.cpp -ojf": {
        "transcription": [piece("x", 0, 3000) | {"tokens": [{"text": "[_BEG_]"}, *(piece(*row) for row in PIECES)]}]
    },
    "whisper.cpp's server": {
        "segments": [{"text": f" {TEXT}", "words": keyed("word", "", 0.001, PIECES, t_dtw=-1, probability=SURE)}]
    },
    "Deepgram": {
        "results": {"channels": [{"alternatives": [{"words": keyed("punctuated_word", word="x", confidence=SURE)}]}]}
    },
    "AssemblyAI": {"words": keyed("text", scale=1000, confidence=SURE, speaker=None), "utterances": None},
    "AssemblyAI's sentences": {"sentences": [{"text": TEXT, "words": keyed("text", scale=1000, confidence=SURE)}]},
    "ElevenLabs": {
        "words": [item for word in keyed("text", type="word", logprob=-0.287682) for item in (word, SPACING)]
    },
    "AWS": {"results": {"transcripts": [], "items": AWS}},
    "Google v1": {"results": [google("startTime", "endTime"), {"resultEndTime": "4s"}]},
    "Google v1, an operation": {"done": True, "response": {"results": [google("startTime", "endTime")]}},
    "Google v1, from Node.js": [{"results": [google("startTime", "endTime", seconds_and_nanos)]}],
    "Google v1, from Python": {"results": [google("start_time", "end_time", speaker_tag=0, speaker_label="")]},
    "Google v2": {"results": [google("startOffset", "endOffset")], "metadata": {}},
    "Google v2, a batch": {
        "results": {"gs://b/a.wav": {"inlineResult": {"transcript": {"results": [google("startOffset", "endOffset")]}}}}
    },
    "Azure, batch": azure_batch(words=azure_words("word", BARE, confidence=SURE)),
    "Azure, batch with display words": azure_batch(
        words=azure_words("word", BARE, confidence=SURE), displayWords=azure_words("displayText", ROWS)
    ),
    "Azure, fast": {
        "combinedPhrases": [{"text": TEXT}],
        "phrases": [
            {
                "text": TEXT,
                "confidence": SURE,
                "words": [
                    {"text": word, "offsetMilliseconds": 1000 * a, "durationMilliseconds": 1000 * (b - a)}
                    for word, a, b in ROWS
                ],
            }
        ],
    },
    "Rev": {"monologues": [{"elements": [rev(*row) for row in (*APART[:2], (" ",), APART[2], (" ",), *APART[3:])]}]},
    "Speechmatics": {
        "format": "2.9",
        "results": [
            speechmatics("Hello", 0.5, 1.0),
            speechmatics(",", 1.0, 1.0, type="punctuation", attaches_to="previous"),
            *(speechmatics(*row) for row in ROWS[1:]),
        ],
    },
    "Speechmatics, first format": {
        "job": {"lang": "en"},
        "words": [{"name": w, "time": str(a), "duration": str(b - a), "confidence": str(SURE)} for w, a, b in ROWS],
    },
    "Vosk": {"result": keyed("word", conf=SURE), "text": TEXT},
    "Vosk, a list": [*VOSK, {"text": ""}],
    "Vosk, as printed": "\n".join(json.dumps(each, indent=2) for each in [{"partial": "hello"}, *VOSK, {"text": ""}]),
    "vosk-transcriber": {"monologues": [{"speaker": {"id": "unknown"}, "terms": keyed("text", confidence=SURE)}]},
    "CTM": ";; a comment\n" + "".join(f"talk 1 {a} {b - a} {word} {SURE}\n" for word, a, b in ROWS),
}

SHAPES = WITH_CONFIDENCE | {
    "openai-whisper": {"text": "", "segments": [{"text": "", "start": 0, "end": 3, "words": keyed("word", " ")}]},
    "OpenAI's API": {"text": TEXT, "words": keyed("word", rows=BARE)},
    "OpenAI's API, with segments": {
        "words": keyed("word", rows=BARE),
        "segments": [{"text": TEXT, "start": 0, "end": 3}],
    },
    "transformers": {"chunks": [{"text": f" {word}", "timestamp": [a, b]} for word, a, b in ROWS]},
    "YouTube": [{"text": word, "start": a, "duration": b - a} for word, a, b in ROWS],
    "TextGrid": TEXTGRID + "".join(f'{a}\n{b}\n"{word}"\n' for word, a, b in ROWS),
    "SRT": "".join(f"1\n00:00:{a:06.3f} --> 00:00:{b:06.3f}\n<i>{w}</i>\n\n" for w, a, b in ROWS).replace(".", ",", 2),
    "WebVTT": "WEBVTT\n\nNOTE no words\n\n"
    + "".join(f"id\n00:{a:06.3f} --> 00:{b:06.3f}\n{w}\n\n" for w, a, b in ROWS),
}
