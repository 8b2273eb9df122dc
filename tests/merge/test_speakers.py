"""Speakers and silences in the text, from turns that are given."""

from dataclasses import replace

from hypothesis import given

from earwitness.core.records import SpeakerTurn
from earwitness.formats.tag_table import load_spelling
from earwitness.merge.speakers import renamed, speaker_turns, with_turns
from earwitness.merge.spelling import Spelling
from earwitness.merge.tag_text import without_tags

from samples import event, result, results, spoken

TURNS = [SpeakerTurn("Ann", 0, 2), SpeakerTurn("Bo", 2.6, 3), SpeakerTurn("Ann", 3.4, 6)]
TALK = result(spoken("So we left.") + spoken("Yes.", 2.6) + spoken("At once.", 3.5))
PAUSES = Spelling(pauses=True)


def test_a_short_reply_keeps_its_speaker():
    assert with_turns(TALK, TURNS).transcript == "Ann: So we left.\nBo: Yes.\nAnn: At once."


def test_a_sentence_goes_on_under_another_speaker():
    turns = [SpeakerTurn("Bo", 0.35, 0.8), SpeakerTurn("Ann", 0, 2)]
    assert [word.speaker for word in with_turns(TALK, turns).words[:3]] == ["Ann"] * 3


def test_a_sound_has_a_speaker_only_where_that_is_clear():
    sounds = [event("laugh", 1.2, 1.8), event("cough", 2.2, 2.4), event("sigh", 9, 10), event("music", 0, 1)]
    found = with_turns(replace(TALK, events=sounds), TURNS).events
    assert [each.get("speaker") for each in found] == ["Ann", None, None, None]


def test_two_speakers_of_one_name_become_one():
    talk = with_turns(replace(TALK, events=[event("laugh", 2.6, 3)]), TURNS)
    assert renamed(talk, {"Ann": "Bo", "Bo": "Ann"}).events[0]["speaker"] == "Ann"
    assert "\n" not in renamed(talk, {"Bo": "Ann"}).transcript


def test_turns_are_made_from_words():
    assert speaker_turns(with_turns(TALK, TURNS).words) == [("Ann", 0, 1.16), ("Bo", 2.6, 2.96), ("Ann", 3.5, 4.26)]


def test_silences_stand_among_the_words_and_between_the_turns():
    alone = replace(TALK, events=[event("cough", 1.5, 2.5)], spelling=PAUSES)
    assert alone.transcript == "So we left. (0.3) [cough] Yes. (0.5) At once."
    both = with_turns(replace(TALK, spelling=replace(load_spelling("dia"), pauses=True)), TURNS)
    assert both.transcript == "[S1] So we left.\n(1.4)\n[S2] Yes.\n(0.5)\n[S1] At once."


def test_a_laugh_through_words_goes_round_them():
    laughing = result(spoken("it was so funny"), [event("laugh", 0.75, 1.7), event("laugh", 1.8, 2)], 2)
    assert replace(laughing, spelling=PAUSES).transcript == "it was <laugh> so funny </laugh> [laugh]"
    assert "<laugh>" not in laughing.transcript


@given(results())
def test_pauses_lose_no_word(found):
    def words(text):
        return [word for word in without_tags(text).split() if not word.startswith("(")]

    found = replace(found, words=[replace(word, word=" a") for word in found.words], events=[])
    assert words(replace(found, spelling=PAUSES).transcript).count("a") == len(found.words)
