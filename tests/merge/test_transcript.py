import re
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from earwitness import Word, clean, rich_transcript

WORDS = [("I", 0.1, 0.24), ("think", 0.25, 0.62), ("we", 1.15, 1.34), ("should", 1.35, 1.7), ("go", 1.71, 1.95)]
TAG = re.compile(r"\[\w+\]|</?\w+>")


def events(*rows):
    return [{"label": label, "start": start, "end": end} for label, start, end in rows]


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ([], "I think we should go"),
        ([("sigh", 0.7, 1.1), ("horn", 1.7, 2.4)], "I think [sigh] we should <horn> go </horn>"),
        ([("music", 0, 9)], "<music> I think we should go </music>"),
        ([("door", 0.7, 0.9)], "I think <door> </door> we should go"),
        ([("beep", 1.36, 1.46)], "I think we <beep> should </beep> go"),
        ([("cough", 0.65, 0.8), ("cough", 0.9, 1.1)], "I think [cough] [cough] we should go"),
        ([("laugh", 1.8, 3)], "I think we should go [laugh]"),
        ([("whisper", 1.1, 2)], "I think [whisper] we should go"),
        ([("rain", 0, 0.7), ("rain", 1.1, 2)], "<rain> I think we should go </rain>"),
        (
            [("rain", 0, 1.3), ("music", 0.3, 2)],
            "<rain> I <music> think we </music> </rain> <music> should go </music>",
        ),
        ([("rain", 0, 0.7), ("music", 0.05, 2)], "<music> <rain> I think </rain> we should go </music>"),
    ],
)
def test_examples(rows, expected):
    assert rich_transcript(WORDS, events(*rows)) == expected


def test_times():
    text = rich_transcript(WORDS, events(("cough", 0.68, 1), ("horn", 1.7, 2)), times=True)
    assert text == "I think [cough 0.68-1.00] we should <horn 1.70-2.00> go </horn>"


def test_no_words():
    assert rich_transcript([], []) == ""
    assert rich_transcript([], events(("music", 0, 5), ("laugh", 1, 2))) == "<music> [laugh] </music>"


@pytest.mark.parametrize(
    "words",
    [
        [("well", 0, 0.4), ("then", 0.4, 2.3)],  # the pause is at the front of the next word
        [("well", 0, 2), ("then", 2, 2.3)],  # at the end of the last one
        [("well,", 0, 3.5), ("then", 3.5, 3.8)],  # with more room after the sound, so that only the comma tells
        [("well", 0, 0.4), ("then", 2, 2)],
        [("well", 0, 0.4), ("then", 2, None)],
    ],
)
def test_a_swallowed_pause(words):
    assert rich_transcript(words, events(("sigh", 0.7, 1.8))).split()[1] == "[sigh]"


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["你好，", "世界", "。"], "你好，[laugh]世界。"),
        (["これ", "は", "iPhone", "です"], "これ[laugh]はiPhoneです"),
        (["안녕", "하세요"], "안녕 [laugh] 하세요"),
        ([" Hello", " wor", "ld", "!"], "Hello [laugh] world!"),
        (["Hello", "world", "!"], "Hello [laugh] world!"),
        (["我", "用", " Python", " 3"], "我[laugh]用 Python 3"),
    ],
)
def test_spacing(texts, expected):
    words = [(text, 2 * index, 2 * index + 0.5) for index, text in enumerate(texts)]
    assert rich_transcript(words, events(("laugh", 0.8, 1.6))) == expected


def test_words_of_any_shape():
    words = [Word("It", 0, 1), {"word": "$43,000"}, ["costs", 3, 4, 0.9], (" ", 4, 4), ("much", float("nan"), 5)]
    assert rich_transcript(iter(words), events(("cough", 2.5, 2.9))) == "It $43,000 [cough] costs much"


def test_clean_drops_only_what_the_words_say():
    words = [("Haha!", 0, 1), ("um,", 2, 3), ("he", 4, 5), ("untimed", None, None)]
    kept = events(("siren", 2, 3), ("cough", 2.1, 2.9), ("laugh", 4, 5), ("laugh", 1.2, 1.8), ("laugh", 0.5, 2.5))
    assert clean(words, kept + events(("laugh", 0.1, 0.9), ("groan", 2.1, 2.9))) == kept


seconds = st.integers(0, 100).map(lambda tenths: tenths / 10)
any_events = st.lists(
    st.tuples(st.sampled_from(["cough", "laugh", "whisper", "music", "rain", "horn"]), seconds, seconds), max_size=9
).map(lambda rows: events(*((label, start, start + length / 2) for label, start, length in rows)))


def any_words(*texts):
    return st.lists(st.tuples(st.sampled_from(texts), st.none() | seconds, st.none() | seconds), max_size=12)


@given(any_words("a", "b,", "c.", "haha", "um"), any_events)
def test_any_times_keep_words_sounds_and_nesting(words, sounds):
    text = rich_transcript(words, sounds)
    assert TAG.sub("", text).split() == [word for word, _, _ in words]
    assert text == " ".join(text.split())
    stack = []
    for tag in re.findall(r"</?\w+>", text):
        if tag.startswith("</"):
            assert stack.pop() == tag[2:]
        else:
            assert tag[1:] not in stack
            stack.append(tag[1:])
    assert not stack
    labels = Counter(sound["label"] for sound in sounds)
    assert all(text.count(f"[{label}]") == labels[label] for label in ("cough", "laugh", "whisper"))
    assert all((f"<{label}>" in text) == (label in labels) for label in ("music", "rain", "horn"))
    assert text == rich_transcript(words, sounds[::-1])


@given(any_words("你", "好，", "こんにちは", "。", "สวัสดี").filter(bool), any_events)
def test_unspaced_scripts_gain_no_spaces(words, sounds):
    assert TAG.sub("", rich_transcript(words, sounds)) == "".join(word for word, _, _ in words)


@given(any_words("haha", "um", "word"), any_events)
def test_clean_touches_only_laughs(words, sounds):
    kept = clean(words, sounds)
    assert [e for e in kept if e["label"] != "laugh"] == [e for e in sounds if e["label"] != "laugh"]
    assert clean(words, kept) == kept


@given(
    st.lists(st.tuples(st.sampled_from(["music", "rain", "horn"]), st.integers(0, 9), st.integers(1, 9)), max_size=6)
)
def test_each_word_is_inside_exactly_the_sounds_it_was_spoken_under(spans):
    words = [(str(second), second + 0.2, second + 0.8) for second in range(10)]
    inside = set()
    for item in rich_transcript(words, events(*((label, at, at + length) for label, at, length in spans))).split():
        if item.isdigit():
            assert inside == {label for label, at, length in spans if at <= int(item) < at + length}
        else:
            inside ^= {item.strip("</>")}


@given(st.integers(1, 4), st.floats(0.3, 2), st.sampled_from(["neither", "before", "after"]))
def test_a_sound_that_fills_a_pause_lands_there_whichever_word_swallows_it(slot, pause, swallower):
    times = [[0.3 * i + pause * (i >= slot), 0.3 * (i + 1) + pause * (i >= slot)] for i in range(5)]
    sound = events(("cough", times[slot - 1][1] + 0.05, times[slot][0] - 0.05))
    if swallower == "before":
        times[slot - 1][1] = times[slot][0]
    elif swallower == "after":
        times[slot][0] = times[slot - 1][1]
    assert rich_transcript([("word", *pair) for pair in times], sound).split().index("[cough]") == slot
