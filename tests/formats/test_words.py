import json

import pytest
from transcripts import AWS, ROWS, SHAPES, SURE, TEXTGRID, WITH_CONFIDENCE, piece

from earwitness.errors import FormatError, OptionError
from earwitness.files import text
from earwitness.formats.reader import read_annotations, read_words

from samples import event, result, spoken, store


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("saved_as", [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
def test_every_shape_is_recognised_by_structure(read, shape, saved_as):
    assert read(SHAPES[shape], *saved_as).words == [(f" {word}", start, end) for word, start, end in ROWS]


@pytest.mark.parametrize("shape", WITH_CONFIDENCE)
def test_confidences_are_kept(read, shape):
    assert [word.prob for word in read(SHAPES[shape]).words] == pytest.approx([SURE] * 3)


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
        ({"segments": [{"text": "a", "words": 5}]}, r"segments\[0\]\.words: expected a list"),
        ({"results": {"channels": [None]}}, r"results\.channels\[0\]: expected an object"),
        ({"results": [{"alternatives": [{"transcript": "a"}]}]}, "the words have no times"),
        ('{"segments": []}\n{"segments": []}', "it holds 2 JSON documents"),
        ("r 1 0 1 two words", "line 1: expected recording, channel, start, duration and one word"),
        ("SPEAKER r 1 0.5 2.0 <NA> <NA> ann <NA> <NA>", "an RTTM file .* --speakers"),
        (";; turns\nSPKR-INFO r 1 <NA> <NA> <NA> unknown ann <NA>", "an RTTM file"),
        ("Just some text.", "not a timed transcript"),
    ],
)
def test_a_malformed_file_gives_its_name_the_place_and_the_cause(read, content, message):
    with pytest.raises(FormatError, match=rf"words[,:] {message}"):
        read(content)


@pytest.mark.parametrize(
    ("name", "content"),
    [("a.srt", ""), ("a.srt", "\ufeff\n\n"), ("a.vtt", "WEBVTT\n\nNOTE none\n"), ("a.ctm", ""), ("a.ctm", ";; none")],
)
def test_an_empty_transcript_is_an_error(read, name, content):
    with pytest.raises(FormatError, match="it holds no"):
        read(content, name=name)


@pytest.mark.parametrize(
    "content", ["1\n00:00:01,000 --> 00:00:02,000\ndéjà\n", "r 1 1 1 déjà", '[{"word": "déjà", "start": 1, "end": 2}]']
)
def test_another_encoding_is_read_only_when_it_is_named(tmp_path, content):
    path = tmp_path / "words"
    path.write_text(content, "cp1252")
    with pytest.raises(FormatError, match=r"line \d: not UTF-8.*--encoding cp1252"):
        read_words(path)
    with pytest.raises(OptionError, match="unknown encoding 'latin-99'"):
        read_words(path, "latin-99")
    for saved_as in ("cp1252", "utf-8-sig", "utf-16"):
        path.write_text(content, saved_as)
        assert next(iter(read_words(path, "cp1252").values())).words == [(" déjà", 1, 2)]


@pytest.mark.parametrize("length", [1001, 1_000_000])
@pytest.mark.parametrize("shape", ["openai-whisper", "AWS", "CTM", "TextGrid", "SRT", "whisper.cpp -ojf"])
def test_a_word_past_the_limit_is_refused(read, shape, length):
    content = SHAPES[shape] if isinstance(SHAPES[shape], str) else json.dumps(SHAPES[shape])
    with pytest.raises(FormatError, match=r"characters.*the limit is 1,000$"):
        read(content.replace("big", "x" * length))


def test_a_file_past_the_limit_is_refused_unless_it_holds_results(tmp_path, monkeypatch):
    with open(tmp_path / "big.srt", "wb") as file:
        file.truncate(text.LARGEST_TEXT_MB * 10**6 + 1)
    with pytest.raises(FormatError, match="larger than 250 MB"):
        read_words(tmp_path / "big.srt")
    monkeypatch.setattr(text, "LARGEST_TEXT_MB", 0)
    assert list(read_annotations(store(tmp_path / "r.jsonl", result(spoken("hi"))))) == ["talk.mp3"]


def test_our_own_errors_are_not_blamed_on_the_file():
    with pytest.raises(TypeError), text.place("a.json"):
        len(5)


def test_ctm_rows_may_come_in_any_order_and_with_any_score(read):
    words = read("r 1 10 1 two -31.5\nr 1 2 1 one NA\n").words
    assert [(word.word, word.prob) for word in words] == [(" one", None), (" two", None)]
