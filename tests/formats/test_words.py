import json

import pytest

from earwitness.errors import FormatError
from earwitness.formats.reader import read_words

from samples import event, result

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


@pytest.fixture
def read(tmp_path):
    def read(content, encoding="utf-8", newline="\n"):
        text = content if isinstance(content, str) else json.dumps(content, indent=1, ensure_ascii=False)
        (tmp_path / "words").write_text(text, encoding, "surrogateescape", newline)
        return next(iter(read_words(tmp_path / "words").values()))

    return read


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("saved_as", [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
def test_every_shape_is_recognised_by_structure(read, shape, saved_as):
    assert read(SHAPES[shape], *saved_as).words == [(f" {word}", start, end) for word, start, end in ROWS]


def test_an_untimed_number_is_kept_and_marked(read):
    words = [
        {"word": "It", "start": 1, "end": 2},
        {"word": "$43,000"},
        {"word": "a", "start": 5, "end": 6},
        {"word": "2"},
    ]
    found = read({"segments": [{"start": 1, "end": 8, "text": "", "words": words}]}).words
    assert found == [(" It", 1, 2), (" $43,000", 3, 4), (" a", 5, 6), (" 2", 7, 8)]
    assert [word.to_dict().get("estimated") for word in found] == [None, True, None, True]


def test_wild_times_lose_neither_order_nor_events(read):
    rows = [("One.", 10, 10.4), ("two", 1.4, 12.9), ("three", 13, 13), ("four", 13, 13.4)]
    words = read([{"word": word, "start": start, "end": end} for word, start, end in rows]).words
    assert result(words, [event("cough", 11, 11.5)]).transcript == "One. [cough] two three four"


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["你", "好", "，", "世", "界"], "你好，世界"),
        (["hello", "there", ",", "you"], "hello there, you"),
        (["我", "用", " iPhone", " 15", "。"], "我用 iPhone 15。"),
        ([" an", " e", "-mail"], "an e-mail"),
        ([" Hello there.", "Next one."], "Hello there. Next one."),
        (["one ", "two", "three", "four"], "one two three four"),
    ],
)
def test_spacing(read, texts, expected):
    chunks = [{"text": text, "timestamp": [at, at + 1]} for at, text in enumerate(texts)]
    assert result(read({"chunks": chunks}).words).transcript == expected


def test_phrases_become_words_with_estimated_times(read):
    words = read("1\n00:00:01,000 --> 00:00:03,000\n今天，\n天气\n\n2\n00:00:04,000 --> 00:00:05,000\n1984\n").words
    assert [word.word for word in words] == ["今", "天，", "天", "气", "1984"]
    assert (words[0].start, words[3].end, words[0].estimated) == (1, 3, True)


def test_whisper_cpp_characters_split_between_tokens(read):
    data = "你好".encode()
    tokens = [data[:2], data[2:3], data[3:]]
    pieces = [piece(t.decode(errors="surrogateescape"), 100 * i, 100 * i + 100) for i, t in enumerate(tokens)]
    assert read({"transcription": [{"text": "", "tokens": pieces}]}).words == [("你", 0, 0.2), ("好", 0.2, 0.3)]


def test_speakers_and_channels_become_turns(read):
    items = [{"start_time": at, "speaker_label": who} for at, who in [("0.5", "a"), ("2.0", "b"), ("2.25", "b")]]
    aws = {"results": {"items": AWS, "speaker_labels": {"segments": [{"items": items}]}}}
    vtt = "WEBVTT\n\n00:00.500 --> 00:01.000\n<v a>Hello,</v>\n\n00:02.000 --> 00:03.000\n<v.loud b>big world."
    for content in (aws, vtt):
        assert result(read(content).words, [event("cough", 1, 1.3)]).transcript == "a: Hello, [cough]\nb: big world."
    words = read("r A 0 1 one\nr A 1 1 two.\nr A 5 1 four\nr B 0.5 1 three\n").words
    assert result(words).transcript == "channel 0: one two.\nchannel 1: three\nchannel 0: four"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"segments": [\n{"text" "a"}]}', "line 2, column 9: not JSON"),
        (
            {"segments": [{"words": [{"word": "a", "start": "soon"}]}]},
            r"segments\[0\]\.words\[0\]\.start: 'soon' is not a time",
        ),
        ({"chunks": [{"timestamp": [0, 1]}]}, r"chunks\[0\]: no 'text' field"),
        ({"text": "no times"}, "found no timed words"),
        ({"words": [{"word": "a"}]}, "the words have no times"),
        ("r 1 0 1 one\nr 1 x 1 two", "line 2: 'x' is not a time"),
        ("1\n00:00:01,000 --> 00:00:02,000\na\n\n2\n00:00:03,000 --> 00:00:0x,000\nb", "line 6: expected times"),
        ("1\n00:00:01,000 --> 00:00:02,000\na\n\n2\nno times\n", "line 6: expected times"),
        ("WEBVTT\n\n00:01.000 --> 00:02.000\na\n\nstray\nlines\n", "line 6: text without a cue's times"),
        ("1\n00:00:01,000 --> 00:00:02,000\ncaf\udce9", "line 3: not UTF-8"),
        (TEXTGRID + '0\n1\n"a"\n', "line 15: the file ends too early"),
        (TEXTGRID + '0\n1,5\n"a"\n', "line 14: expected a number"),
        ("<ANNOTATION_DOCUMENT>\n<TIER></ANNOTATION_DOCUMENT>", "not XML: mismatched tag: line 2"),
        ("Just some text.", "not a timed transcript"),
    ],
)
def test_a_malformed_file_gives_its_name_the_place_and_the_cause(read, content, message):
    with pytest.raises(FormatError, match=rf"words[,:] {message}"):
        read(content)
