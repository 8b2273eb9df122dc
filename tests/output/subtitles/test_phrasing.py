"""Where cues and lines break, where labels stand, and what each language asks for."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from earwitness.core.records import Word
from earwitness.errors import FormatError
from earwitness.formats.captions.words import read_subtitles
from earwitness.output.subtitles.language import language_of
from earwitness.output.subtitles.preset import load_preset
from earwitness.output.writers import Export, Style

from samples import event, result, results, spoken

NETFLIX = load_preset()


def texts(words, events=(), language=None, preset=NETFLIX):
    found = replace(result(words, events, duration=90), language=language)
    return [cue.text for cue in Export(found, Style(preset)).subtitles.cues]


def lines(*arguments, **options):
    return "\n".join(texts(*arguments, **options)).split("\n")


def characters(text):
    return [Word(character, at / 4, at / 4 + 0.25) for at, character in enumerate(text)]


@pytest.mark.parametrize("width", range(18, 43, 4))
@pytest.mark.parametrize(
    ("language", "text"),
    [
        (
            "en",
            "Last week we wrote to Prof. Adams about the U.K. figures and Mrs. T. S. Eliot of Mt. Hope at No. 5 too.",
        ),
        (None, "Last week we wrote to Sgt. Adams about the U.K. Treasury and Acme Inc. shares, e.g. those from May."),
        ("de", "Wir haben am 3. Oktober mit Dr. Meier und Hr. Schulz über z.B. Mieten und ca. zehn Häuser geredet."),
        (
            None,
            "Hier soir nous avons enfin rencontré M. Dupont et Mme. Leroy devant la gare de St. Malo sous la pluie.",
        ),
        ("russian", "Вчера вечером мы наконец встретили проф. Иванова и А. С. Петрова на ул. Ленина возле вокзала."),
    ],
)
def test_no_break_follows_an_abbreviation(language, text, width):
    found = lines(spoken(text), language=language, preset=replace(NETFLIX, line=width))
    assert " ".join(found) == text
    assert [line for line in found if line.endswith(".")] == found[-1:]


def test_an_abbreviation_may_still_end_a_sentence():
    text = "They finally moved the firm to the U.S. Then nobody heard from them for years."
    assert lines(spoken(text))[0].endswith("U.S.")


@pytest.mark.parametrize("width", range(16, 43, 2))
def test_spaced_punctuation_stays_with_its_word(width):
    text = "Tu viens demain ? Elle a crié : « pas avant midi » ! Ça coûte 30 € ; voilà ."
    sounds = [event("laugh", at, at + 0.1) for at in (1.15, 3.15, 4.35, 6.35)]
    for line in lines(spoken(text), sounds, "fr", replace(NETFLIX, line=width)):
        assert line[0] not in "?:»!;€."
        assert not line.endswith("«")
        assert not any(f"] {mark}" in line for mark in "?:»!;€.")
        assert "« [" not in line


def test_the_pieces_of_a_word_are_not_parted():
    words = [Word(text, at, at + 1) for at, text in enumerate([" Il", " dit", " qu", "'il", " vient", "-il"] * 3)]
    found = lines(words, [event("cough", 2.9, 3.1)], preset=replace(NETFLIX, line=12))
    assert not any(line.startswith(("'", "-")) or "]'" in line for line in found)


@pytest.mark.parametrize("text", ["قرأت الكتاب أمس.", "קראתי את הספר אתמול."])
def test_right_to_left_lines_are_marked_and_read_back_without_the_marks(text):
    found = result(spoken(text), [event("siren", 0, 1)])
    assert all(line[0] + line[-1] == "\u202b\u202c" for line in lines(found.words, found.events))
    for format in ("srt", "vtt"):
        back = read_subtitles(Export(found).text(format))
        assert ("".join(word.word for word in back.words).strip(), len(back.events)) == (text, 1)
    assert texts(spoken("The word שלום means peace.")) == ["The word שלום means peace."]


@pytest.mark.parametrize(
    ("language", "text", "limit"),
    [
        ("ja", "今日は朝から天気が良かったので友達と公園まで歩いて行きました", 13),
        ("Japanese", "東京都庁第一本庁舎南展望室営業時間変更案内" * 2, 13),
        (None, "今日は朝から天気が良かったので友達と公園まで歩いて行きました", 13),
        ("en", "今日は朝から天気が良かったので友達と公園まで歩いて行きました", 13),
        ("zh-CN", "今天早上天气很好所以我和朋友一起走路去公园看花了然后才回家" * 2, 16),
    ],
)
def test_full_width_lines_have_their_languages_limit(language, text, limit):
    found = lines(characters(text), language=language)
    assert "".join(found) == text
    assert limit - 6 < max(map(len, found)) <= limit


@pytest.mark.parametrize(("preset", "limit"), [("netflix", 35), ("bbc", 35), ("dcmp", 32)])
def test_thai_has_short_lines_and_keeps_vowels_with_their_consonants(preset, limit):
    text = "เราจะไปตลาดและโรงแรม" * 6
    words = [Word(character, at / 15, (at + 1) / 15) for at, character in enumerate(text)]
    found = lines(words, preset=load_preset(preset))
    assert ("".join(found), max(map(len, found)) <= limit) == (text, True)
    assert not any(line[0] in "ะา" or line[-1] in "เแโไ" for line in found)


def test_the_list_of_broken_limits_uses_the_languages_too():
    theirs = "1\n00:00:01,000 --> 00:00:07,000\nこれは十三文字より長い一行です\n"
    assert Export(replace(result([]), subtitles=theirs)).broken_limits[0][2] == "a line is too long"


@pytest.mark.parametrize(("stated", "text", "code"), [("eng", "a", "en"), ("sw", "habari", "sw"), (None, "안녕", "ko")])
def test_a_language_by_any_name_or_by_its_script(stated, text, code):
    assert language_of(stated, text).code == code


@pytest.mark.parametrize("seconds", [0.7, 1.8, 3.0])
def test_a_label_moves_out_of_a_phrase(seconds):
    words = spoken("It was cold. I bought a") + spoken("scarf, and went home.", 2.5 + seconds)
    found = lines(words, [event("throat_clear", 2.4, 2.4 + seconds)])
    assert " ".join(found) == "It was cold. I bought a scarf, [clears throat] and went home."
    assert not any(line.endswith(" a") for line in found)


def test_without_punctuation_a_label_stands_before_a_conjunction():
    words = spoken(
        "we walked along the river for hours looking at the old boats and then we took the last bus back home"
    )
    assert "boats [coughs] and" in " ".join(lines(words, [event("cough", 4.35, 4.4)]))


def test_the_end_of_a_sentence_is_not_left_alone():
    words = spoken("I really was not sure at all about what we were supposed") + spoken("to do.", 5.9)
    assert all(len(line) > 10 for line in lines(words))


def test_a_sound_keeps_its_speaker_and_its_kind():
    words = spoken("That is funny.", speaker="Ann") + spoken("It is.", 6, speaker="Bo")
    events = [event("laugh", 1.3, 2.5, speaker="Bo"), event("laugh", 2.6, 3.5, speaker="Ann")]
    back = read_subtitles(Export(result(words, events)).text("vtt"))
    assert sorted(sound["speaker"] for sound in back.events) == ["Ann", "Bo"]
    assert texts([], [event("whistle", 1, 2, kind="background"), event("bell", 5, 6, kind="vocal")]) == [
        "[whistling]",
        "[bell rings]",
    ]


@pytest.mark.parametrize("preset", ["netflix", "bbc", "dcmp"])
@pytest.mark.parametrize("format", ["srt", "vtt"])
def test_our_own_subtitles_read_back_as_words_and_sounds(preset, format):
    words = spoken("We should go now.", speaker="Ann") + spoken("5 minutes more, please.", 4, speaker="Bo")
    events = [event("dog_bark", 0, 1), event("laugh", 2, 3), event("music", 7, 14)]
    written = Export(result(words, events), Style(load_preset(preset))).text(format)
    back = read_subtitles(written)
    assert [word.word for word in back.words] == [word.word for word in words]
    assert [sound["label"] for sound in back.events] == ["dog_bark", "laugh", "music"]
    again = replace(result(back.words, events), subtitles=written)
    assert Export(again, Style(load_preset(preset))).text(format) == written


@given(results(), st.sampled_from([1, 5, 42]), st.integers(1, 3), st.booleans())
def test_any_preset_shows_every_letter(found, line, count, own_line):
    preset = replace(NETFLIX, line=line, unspaced_line=1, lines=count, own_line=own_line, sound="♦")
    shown = "".join(texts(found.words, found.events, preset=preset))
    assert shown.count("extraordinarily") == sum("extraordinarily" in word.word for word in found.words)


def test_a_preset_may_set_a_languages_limits(tmp_path):
    (tmp_path / "p.toml").write_text("[languages.Russian]\nline = 39")
    preset = load_preset(tmp_path / "p.toml")
    assert [preset.for_language(code).line for code in ("ru", "th", "en")] == [39, 35, 42]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("lines = 9", "lines: expected a whole number <= 4"),
        ("gap = nan", "gap: expected a number"),
        ("hide = [1]", r"hide\[0\]: expected text"),
        ("shortest = 8", "longest must be over shortest"),
        ("width = 3", "unknown setting 'width'"),
        ("[languages.ja]\nwidth = 3", "unknown setting 'width'"),
    ],
)
def test_a_bad_preset_names_the_setting(tmp_path, text, message):
    (tmp_path / "p.toml").write_text(text)
    with pytest.raises(FormatError, match=message):
        load_preset(tmp_path / "p.toml")
