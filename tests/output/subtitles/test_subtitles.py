from dataclasses import replace
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from earwitness.core import taxonomy
from earwitness.core.class_names import known_class
from earwitness.core.records import Word
from earwitness.core.taxonomy import data_table
from earwitness.errors import FormatError
from earwitness.formats.cue_parser import parse
from earwitness.formats.cues import plain
from earwitness.output.subtitles.preset import load_preset
from earwitness.output.writers import Export, Style

from samples import event, result, results, spoken

PRESETS = {name: load_preset(name) for name in ("netflix", "bbc", "dcmp")}
LONG = "we went down to the harbour early in the morning, and the boats were already out on the water " * 6


def export(found, preset="netflix", **style):
    return Export(found, Style(PRESETS[preset], **style))


def cues(found, preset="netflix", **style):
    return parse(export(found, preset, **style).text("srt")).cues


@pytest.mark.parametrize("preset", PRESETS)
def test_long_speech_is_split_at_word_times_within_the_limits(preset):
    words = spoken(LONG)
    found, limits = cues(result(words, duration=60), preset), PRESETS[preset]
    assert " ".join(cue.text for cue in found).split() == LONG.split()
    first = 0
    for cue in found:
        lines = cue.text.split("\n")
        assert len(lines) <= 2
        assert max(map(len, lines)) <= limits.line
        assert limits.shortest <= (cue.end - cue.start) / 1000 <= limits.longest
        assert not any(line.endswith(" the") for line in lines)
        assert -0.25 <= cue.start / 1000 - words[first].start <= 0.5
        first += len(cue.text.split())
    assert not export(result(words, duration=60), preset).broken_limits


@given(results(), st.sampled_from(list(PRESETS)))
def test_any_words_are_all_shown_within_the_hard_limits(found, preset):
    shown, limits = cues(replace(found, events=[]), preset), PRESETS[preset]
    texts = [plain(cue.text, "srt") for cue in shown]
    assert sorted(w.lstrip("-") for w in " ".join(texts).split()) == sorted(w.word.strip() for w in found.words)
    shown = cues(found, preset)
    for cue in shown:
        lines = plain(cue.text, "srt").split("\n")
        assert len(lines) <= limits.lines
        assert max(map(len, lines)) <= limits.line
        assert 0 < cue.end - cue.start <= 1000 * limits.longest + 1
    assert all(a.start <= b.start for a, b in pairwise(shown))
    if len({word.speaker for word in found.words}) < 2:
        assert all(a.end <= b.start for a, b in pairwise(shown))


def test_chinese_has_short_lines_and_no_spaces():
    text = "今天天气很好，我们一起去公园散步吧。" * 4
    found = cues(result([Word(character, at / 4, at / 4 + 0.25) for at, character in enumerate(text)], duration=20))
    lines = [line for cue in found for line in cue.text.split("\n")]
    assert ("".join(lines), max(map(len, lines)) <= 16) == (text, True)
    assert not any(line[0] in "，。" for line in lines)


def test_a_stretched_word_does_not_bring_its_cue_early():
    (_, second) = cues(result([Word(" One.", 0, 0.5), Word(" Two", 0.5, 10), Word(" more.", 10, 10.5)]))
    assert second.start > 9000


@pytest.mark.parametrize(
    ("preset", "expected"),
    [
        ("netflix", ["[dog barking]", "[laughs]", "[music playing]"]),
        ("bbc", ["DOG BARKS", "LAUGHS", "MUSIC PLAYS"]),
        ("dcmp", ["[dog barking]", "[laughs]"]),
    ],
)
def test_phrases_and_hidden_breaths(preset, expected):
    events = [event("dog_bark", 0, 2), event("breath", 4, 4.5), event("laugh", 7, 8), event("music", 12, 15)]
    assert [cue.text for cue in cues(result(spoken("hello"), events), preset, sounds_only=True)] == expected


def test_every_class_has_phrases_that_read_back():
    assert set(taxonomy.CLASSES) <= set(data_table("phrases"))
    assert all(known_class(f"[{text}]") == label for label, texts in data_table("phrases").items() for text in texts)


def test_music_has_one_cue():
    found = cues(result(spoken(LONG, 5), [event("music", 1, 20), event("music", 24, 50)], 60))
    assert [(cue.start, cue.text) for cue in found if "music" in cue.text] == [(1000, "[music playing]")]


def test_speech_too_fast_to_read_is_listed():
    rows = export(result(spoken(LONG, pace=0.1))).text("limits").splitlines()
    assert len(rows) > 3
    assert "of reading" in rows[2]


VTT = """WEBVTT - mine

STYLE
::cue { color: lime }

intro
00:00:01.000 --> 00:00:03.000 line:0 align:start
<v Ann><i>Hello</i> &amp; welcome,
with a line that is a good deal longer than any preset allows

NOTE check this

00:00:06.000 --> 00:00:08.000
(coughs) Sorry.

"""


def test_sounds_join_existing_subtitles_without_changing_them():
    found = replace(result([], [event("dog_bark", 2.5, 3.5), event("cough", 6, 6.5)]), subtitles=VTT)
    added = "00:00:03.084 --> 00:00:03.918\n[dog barking]\n\n"
    assert export(found).text("vtt") == VTT.replace("NOTE", added + "NOTE")
    assert export(found, sounds_only=True).text("vtt") == "WEBVTT\n\n" + added
    assert cues(found)[0].text.startswith("<i>Hello</i> & welcome,\nwith")


def test_a_sound_without_a_gap_is_shown_beside_the_cue():
    existing = "1\n00:00:00,000 --> 00:00:07,000\n{\\an8}<b>1984</b>\n\n2\n00:00:07,000 --> 00:00:14,000\n42\n\n"
    found = cues(replace(result([], [event("horn", 3, 4)]), subtitles=existing))
    assert (found[::2], found[1].start) == (parse(existing).cues, 3000)


def test_a_preset_of_ones_own(tmp_path):
    (tmp_path / "p.toml").write_text('line = 20\nhide = ["Laughter"]')
    own = load_preset(tmp_path / "p.toml")
    assert own == replace(PRESETS["netflix"], line=20, hide=["laugh"], languages=own.languages)
    assert own.for_language("th").line == 20
    (tmp_path / "p.toml").write_text('line = "wide"')
    with pytest.raises(FormatError, match=r"p\.toml, line: expected a number, got text"):
        load_preset(tmp_path / "p.toml")
