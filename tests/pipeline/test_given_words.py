import json
import re

import pytest

from earwitness import convert, save, transcribe
from earwitness.core.records import Input
from earwitness.errors import FormatError, OptionError
from earwitness.pipeline.transcripts import Transcripts

from media import write
from samples import event, result, spoken

ROWS = [("Hello,", 0.5, 1.0), ("big", 2.0, 2.25), ("world.", 2.25, 3.0)]


def keyed(text, prefix="", scale=1, **more):
    return [{text: prefix + word, "start": a * scale, "end": b * scale} | more for word, a, b in ROWS]


def piece(text, start, end):
    return {"text": text, "offsets": {"from": start, "to": end}}


def aws_item(text, start=None, end=None):
    times = {} if start is None else {"start_time": str(start), "end_time": str(end)}
    return {"alternatives": [{"content": text}], "type": "pronunciation" if times else "punctuation"} | times


PIECES = [(" Hel", 500, 800), ("lo", 800, 1000), (",", 1000, 1000), (" big", 2000, 2250), (" world.", 2250, 3000)]

AWS = [aws_item("Hello", 0.5, 1.0), aws_item(","), aws_item(*ROWS[1]), aws_item("world", 2.25, 3), aws_item(".")]

SPACING = {"text": " ", "start": None, "end": None, "type": "spacing"}

TEXTGRID = (
    'File type = "ooTextFile"\nObject class = "TextGrid"\n\n0\n3\n<exists>\n1\n"IntervalTier"\n"words"\n0\n3\n3\n'
)

SHAPES = {
    "openai-whisper": {"text": "", "segments": [{"text": "", "start": 0, "end": 3, "words": keyed("word", " ")}]},
    "faster-whisper": [{"text": "", "start": 0, "end": 3, "words": keyed("word", " ", probability=0.9)}],
    "faster-whisper, by lines": "".join(
        json.dumps({"start": a, "end": b, "words": [[a, b, f" {word}", 0.9]]}) + "\n" for word, a, b in ROWS
    ),
    "whisper-timestamped": {"segments": [{"text": "", "words": keyed("text", confidence=0.9)}]},
    "OpenAI's API": {"words": keyed("word"), "segments": [{"text": "Hello, big world.", "start": 0, "end": 3}]},
    "WhisperX": {"segments": [{"text": "", "words": keyed("word")}], "word_segments": keyed("word")},
    "whisper.cpp -ml 1": {"transcription": [piece("", 0, 500), *(piece(*row) for row in PIECES)]},
    "whisper.cpp -ojf": {
        "transcription": [piece("x", 0, 3000) | {"tokens": [{"text": "[_BEG_]"}, *(piece(*row) for row in PIECES)]}]
    },
    "transformers": {"chunks": [{"text": f" {word}", "timestamp": [a, b]} for word, a, b in ROWS]},
    "Deepgram": {
        "results": {"channels": [{"alternatives": [{"words": keyed("punctuated_word", word="x", confidence=1)}]}]}
    },
    "AssemblyAI": {"words": keyed("text", scale=1000, confidence=0.9, speaker=None), "utterances": None},
    "ElevenLabs": {"words": [item for word in keyed("text", type="word") for item in (word, SPACING)]},
    "AWS": {"results": {"transcripts": [], "items": AWS}},
    "CTM": ";; a comment\n" + "".join(f"talk 1 {a} {b - a} {word} 0.9\n" for word, a, b in ROWS),
    "TextGrid": TEXTGRID + "".join(f'{a}\n{b}\n"{word}"\n' for word, a, b in ROWS),
    "SRT": "".join(f"1\n00:00:{a:06.3f} --> 00:00:{b:06.3f}\n<i>{w}</i>\n\n" for w, a, b in ROWS).replace(".", ",", 2),
    "WebVTT": "WEBVTT\n\nNOTE no words\n\n"
    + "".join(f"id\n00:{a:06.3f} --> 00:{b:06.3f}\n{w}\n\n" for w, a, b in ROWS),
}


def with_words(found, words):
    converted = []
    convert([found], words=words, on_result=converted.append)
    return converted[0]


def test_a_sound_in_the_transcript_is_an_event_and_is_tagged_once(tmp_path):
    sounds = [{"text": "(laughter)", "start": 1, "end": 2, "type": "audio_event"}]
    (tmp_path / "w.json").write_text(json.dumps({"language_code": "eng", "words": sounds + keyed("text", type="word")}))
    for found in ([], [event("laugh", 1.2, 1.9)]):
        merged = with_words(result(events=found), tmp_path / "w.json")
        assert (merged.transcript, merged.language) == ("Hello, [laugh] big world.", "eng")


def test_a_folder_is_matched_by_name(tmp_path):
    for name, word in {
        "a/x.srt": "coarse",
        "a/x.ctm": "fine",
        "b/X.wav.ctm": "other",
        "y.en.srt": "why",
        "z.ctm": "z",
    }.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(f"r 1 0 1 {word}" if "ctm" in name else f"00:00:00,000 --> 00:00:01,000\n{word}")
    given = Transcripts(tmp_path, ["in/a/x.wav", "in/b/x.wav", "in/c/x.wav", "in/y.mp3", "in/a/z.wav", "in/b/z.wav"])
    found = [given.of(Input(name)).words[0].word for name in ("in/a/x.wav", "in/b/x.wav", "in/y.mp3")]
    assert found == [" fine", " other", " why"]
    for name in ("in/c/x.wav", "in/a/z.wav"):
        with pytest.raises(FormatError, match="could"):
            given.of(Input(name))
    with pytest.raises(FormatError, match="no transcript"):
        Transcripts(tmp_path / "a", ["a/x.wav", "c/x.wav"]).of(Input("c/x.wav"))
    with pytest.raises(OptionError, match="one recording"):
        Transcripts(tmp_path / "a/x.srt", ["x.wav", "y.wav"])


def test_another_recordings_words_are_refused(tmp_path):
    (tmp_path / "w.ctm").write_text("talk 1 500 100 milliseconds")
    assert "the audio ends at 15" in with_words(result(), tmp_path / "w.ctm").error


def test_the_command_and_the_function_skip_the_recogniser(cli, talk, tmp_path):
    (tmp_path / "w.json").write_text(json.dumps(SHAPES["AssemblyAI"]))
    record = json.loads(
        cli("transcribe", talk, "--words", tmp_path / "w.json", "--asr-model", "./none", "--json", "-").stdout
    )
    assert [tuple(word.values()) for word in record["words"]] == [(*row, 0.9) for row in ROWS]
    assert record["settings"] == {"command": "transcribe", "words": str(tmp_path / "w.json")}
    assert transcribe(talk, words=tmp_path / "w.json", asr_model="./none").to_dict() == record


def test_split_channels_are_heard_apart(cli, talk_samples, tmp_path):
    write(tmp_path / "call.wav", [0 * talk_samples, talk_samples])
    write(tmp_path / "twice.wav", [talk_samples, talk_samples])
    run = cli("detect", "call.wav", "twice.wav", "--channels", "split", "--json", "-")
    call, twice = (json.loads(line)["events"] for line in run.stdout.splitlines())
    assert twice
    assert call == [found | {"channel": 1} for found in twice]


def test_split_channels_are_speakers(talk_samples, whisper_tiny):
    first, second = talk_samples[:40_000], talk_samples[160_000:210_000]
    call = [[*first, *0 * second], [*0 * first, *second]]
    found = transcribe(call, asr_model=whisper_tiny, language="en", channels="split", tags="orpheus")
    one, two = found.transcript.split("\n")
    assert re.match("channel 0: .*I think", one)
    assert re.match("channel 1: .*Thank you", two)


def test_an_earlier_runs_events_do_not_come_with_its_words(tmp_path):
    for name in ("old.json", "old.TextGrid"):
        save(result(spoken("hello"), [event("cough", 3, 4)]), tmp_path / name)
        assert with_words(result(), tmp_path / name).transcript == "hello"
