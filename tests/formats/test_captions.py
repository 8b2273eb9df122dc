"""Subtitles as people have them."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from earwitness.formats.captions.words import read_subtitles
from earwitness.formats.cue_parser import parse
from earwitness.formats.cues import Cue, Subtitles
from earwitness.merge.sounds import unite

from samples import event, result

TWO = "1\n00:00:01,000 --> 00:00:02,000\nOne\nmore\n\n2\n00:00:03,000 --> 00:00:04,000\n1984\n"
TWO_VTT = "WEBVTT\n\n" + TWO.replace(",", ".")


def subtitles(*cues, format="srt"):
    """Each cue is a text that lasts a second, or a text with its start and end in milliseconds."""
    rows = [(cue, 1000 * at, 1000 * at + 1000) if isinstance(cue, str) else cue for at, cue in enumerate(cues)]
    return Subtitles(format, [Cue(start, end, text) for text, start, end in rows]).text()


def said(*cues, format="srt"):
    found = read_subtitles(subtitles(*cues, format=format))
    return result(found.words, found.events).transcript


@pytest.mark.parametrize(
    "text",
    [
        TWO.replace("\n", "\r\r\n"),
        TWO.replace("\n", "\n\n"),
        TWO.replace("\n", " \n"),
        TWO.replace("\n\n", "\n"),
        TWO.replace("\n2\n", "\n\ufeff1\n"),
        TWO.replace("more\n\n2\n", "more\ufeff1\n"),
        TWO.replace(",000", ""),
        TWO.replace(",000", ":000"),
        TWO.replace(",000", ".0"),
        TWO.replace("00:00:0", "0:0:"),
        TWO.replace(" --> ", "->"),
        TWO.replace("1\n0", "0").replace("2\n0", "0"),
        TWO.replace("000\n", "000 X1:1 X2:2 Y1:3 Y2:4\n"),
        TWO.replace("One\nmore", "{\\an8}<FONT color=red>One</FONT>\\Nmore"),
        TWO.replace("One\nmore", "One<br>more"),
        "My film\n\n" + TWO,
        TWO_VTT.replace("000\nOne", "000 line:0\n\nOne"),
        TWO_VTT.replace("\n\n", "\n \n"),
        TWO_VTT.replace("\n\n", "\n"),
        TWO_VTT.replace("\n2\n", "\nWEBVTT\n\n"),
        TWO_VTT.replace("WEBVTT", "webvtt"),
    ],
)
def test_cues_are_read_as_players_read_them(read, text):
    words = read(text).words
    assert [word.word for word in words] == [" One", " more", " 1984"]
    assert (words[0].start, words[1].end, words[2].start, words[2].end) == (1, 2, 3, 4)


def test_a_hard_space_is_a_space():
    assert said("a\\hb&nbsp;c") == "a b c"


def test_a_cue_that_ends_before_it_starts_lasts_until_the_next():
    cues = parse(subtitles(("a", 5000, 4000), ("b", 6000, 0))).cues
    assert [(cue.start, cue.end) for cue in cues] == [(5000, 6000), (6000, 8000)]


@given(
    st.lists(st.tuples(st.integers(0, 10**8), st.sampled_from(["a", "7", "a\n7", "NOTE it", "x --> y"])), min_size=1)
)
def test_cues_read_back(rows):
    for format in ("srt", "vtt"):
        written = Subtitles(format, [Cue(start, start + 1, text) for start, text in rows])
        assert parse(written.text()) == written


def test_rolling_captions_give_each_word_once_at_its_own_time():
    cues = [
        (" \nno<00:00:01.400><c> way</c>", 1000, 1990),
        ("no way\n ", 1990, 2000),
        ("no way\nno<00:00:02.500><c> way</c>", 2000, 2990),
        ("no way\n ", 2990, 3000),
        ("no way\nreally", 3000, 4000),
    ]
    found = read_subtitles(subtitles(*cues, format="vtt"))
    assert found.words == [
        (" no", 1, 1.4),
        (" way", 1.4, 1.99),
        (" no", 2, 2.5),
        (" way", 2.5, 2.99),
        (" really", 3, 4),
    ]
    assert not any(word.estimated for word in found.words)
    assert found.subtitles is None


@pytest.mark.parametrize(
    "cues",
    [
        ["one two", "one two\nthree", "three\nfour"],
        ["one\u00a0two", "one two \nthree", "three\nfour"],
        ["one", "one\ntwo", "one\ntwo\nthree", "two\nthree\nfour"],
        ["one", "one two", "one two three", "four"],
    ],
)
def test_captions_that_roll_or_grow_without_word_times(cues):
    assert said(*cues) == "one two three four"


@pytest.mark.parametrize(
    "cues", [["No.", "No.", "No."], ["No", "No way"], ["<i>Go</i>", "<i>Go</i>"], ["a\nb", "a\nb"]]
)
def test_what_is_really_said_again_is_kept(cues):
    assert said(*cues) == " ".join(cues).replace("\n", " ").replace("<i>", "").replace("</i>", "")


@pytest.mark.parametrize(
    "cues",
    [
        ["<u>Go</u> on\nnow", "Go<u> on</u>\nnow", "Go on\nnow", "Go on\n<u>now</u>"],
        ['<font color="red">Go</font> on now', 'Go <font color="red">on</font> now', "Go on now", "Go on <b>now</b>"],
        ["<b>Go</b> on now", "<b>Go on</b> now", "Go on now", "<b>Go on now</b>"],
    ],
)
def test_a_moving_highlight_times_each_word(cues):
    assert read_subtitles(subtitles(*cues)).words == [(" Go", 0, 1), (" on", 1, 2), (" now", 3, 4)]


def test_a_highlighted_sentence_may_be_said_twice_and_have_a_name():
    cues = ["[SPEAKER_00]: <u>Go</u> 5 on.", "[SPEAKER_00]: Go 5 <u>on.</u>"] * 2
    found = read_subtitles(subtitles(*cues)).words
    assert ("".join(word.word for word in found), found[0].speaker) == (" Go 5 on. Go 5 on.", "SPEAKER_00")


@pytest.mark.parametrize(
    ("cues", "expected"),
    [
        (["Ann Lee: Hi.", "Bo: Note: no."], "Ann Lee: Hi.\nBo: Note: no."),
        (["ann (she/her): a", "Lee, Bo: b", "Lee, Bo: c"], "ann (she/her): a\nLee, Bo: b c"),
        (["Ann: a", "b", "c", "Bo: d", "e"], "Ann: a b c\nBo: d e"),
        (["王芳：你好", "李明：好"], "王芳: 你好\n李明: 好"),
        (["a", "JO: b", "c", "d"], "a\nJO: b\nc d"),
        (["[man] a", "[Jo]\nb"], "man: a\nJo: b"),
        (["- a\n-b", ">> c", "-5 degrees"], "a b c -5 degrees"),
    ],
)
def test_names_become_speakers(cues, expected):
    assert said(*cues, format="vtt").replace("&gt;", ">") == expected
    assert not any(":" in word.word.replace("Note:", "") for word in read_subtitles(subtitles(*cues)).words)


@pytest.mark.parametrize(
    "cues", [["Remember: lock it."], ["He said: go.", "She said: no."], ["At 10:30 then.", "Warning: hot.", "Yes."]]
)
def test_other_colons_stay_in_the_words(cues):
    assert said(*cues) == " ".join(cues)


def test_a_few_colons_in_a_long_film_make_no_speakers():
    cues = ["Well."] * 70 + ["Listen: no.", "Look: yes.", "他说：好"] * 2
    assert {word.speaker for word in read_subtitles(subtitles(*cues)).words} == {None}


def test_webex_names_its_speakers_in_the_identifiers(read):
    assert read('WEBVTT\n\n1 "Ann Lee" (42)\n00:01.000 --> 00:02.000\nHi\n').words[0].speaker == "Ann Lee"


@pytest.mark.parametrize(
    ("cue", "words", "labels"),
    [
        ("[PHONE RINGING] Get it.", "Get it.", ["phone_ring"]),
        ("Oh [dog\nbarking] no.", "Oh no.", ["dog_bark"]),
        ("(SIGHS) Fine.", "Fine.", ["sigh"]),
        ("SHE LAUGHS\nFine.", "Fine.", ["laugh"]),
        ("[tyres screech]", "", ["tyres_screech"]),
        ("(tyres screech)", "", ["tyres_screech"]),
        ("♪ la la ♪", "la la", ["music"]),
        ("[♪♪♪]", "", ["music"]),
        ("AND NOW SOME MUSIC", "AND NOW SOME MUSIC", []),
        ("Take them (car keys) and the *dog* too.", "Take them (car keys) and the *dog* too.", []),
        ("I met [Smith] there.", "I met [Smith] there.", []),
        ("(door creaks) Who is it?", "Who is it?", ["door"]),
        ("He [the mayor] said [inaudible] (twice).", "He [the mayor] said [inaudible] (twice).", []),
    ],
)
def test_labels_are_sounds_and_not_words(cue, words, labels):
    found = read_subtitles(subtitles(cue))
    assert "".join(word.word for word in found.words).strip() == words
    assert [sound["label"] for sound in found.among_words] == labels


def test_overlapping_cues_describe_a_sound_once():
    found = read_subtitles(subtitles(("♪ la ♪", 0, 3000), ("♪ da ♪", 2000, 5000), ("[music]", 9000, 9500)))
    assert [(sound["start"], sound["end"]) for sound in found.events] == [(0, 5), (9, 9.5)]


def test_a_label_and_the_detectors_event_near_it_are_one_sound():
    found = read_subtitles(subtitles(("I bought a scarf, [coughs] you know.", 0, 5000)))
    detected = [event("cough", 1.0, 1.4)]
    assert unite(detected, found.among_words, scored=False) == detected
