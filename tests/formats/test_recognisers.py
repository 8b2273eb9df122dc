"""Each recogniser's quirks."""

import pytest
from transcripts import ROWS, azure_words, google, keyed, piece, rev, speechmatics

from earwitness.errors import FormatError

from samples import result


def timed(*texts, **more):
    return [{"word": text, "start": at, "end": at + 1} | more for at, text in enumerate(texts)]


def transcript(found):
    return result(found.words, found.events).transcript


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('She said, "It\'s well-known: $1,000 (or so)."', "She said It's well known 1 000 or so"),
        ("Il dit : « oui » ! ¿Qué?", "Il dit oui Qué"),
        ("你好，世界。「好」", "你 好 世界 好"),
    ],
)
def test_openais_words_take_the_punctuation_of_its_text(read, text, words):
    assert transcript(read({"text": text, "words": timed(*words.split())})) == text


def test_words_that_differ_from_the_text_are_all_kept(read):
    found = read({"text": "Well, um, we left. Then home!", "words": timed("Well", "we", "left", "the", "bar", "home")})
    assert [word.word.strip(" ,.!").lower() for word in found.words] == ["well", "we", "left", "the", "bar", "home"]
    assert transcript(found) == "Well, we left. the bar home!"


@pytest.mark.parametrize("more", [{"t_dtw": -1}, {}])
def test_a_servers_tokens_become_words(read, more):
    segment = {"text": " Добрый вечер.", "words": timed(" Д", "обр", "ый", " веч", "ер", ".", **more)}
    assert read({"segments": [segment]}).words == [(" Добрый", 0, 3), (" вечер.", 3, 6)]


def test_tokens_that_a_server_garbled_give_way_to_the_text(read):
    segment = {"text": "你好", "start": 0, "end": 2, "words": timed("\ufffd", "\ufffd", "好", t_dtw=-1)}
    assert transcript(read({"segments": [segment]})) == "你好"


def test_words_keep_the_spacing_of_their_segment(read):
    segment = {"text": " Va-t-il", "words": timed(" Va", "-t", "-il")}
    assert transcript(read({"segments": [segment]})) == "Va-t-il"


def test_tokens_timed_without_the_silences_move_into_their_segments(read):
    first = piece("", 5000, 6000) | {"tokens": [piece("[_BEG_]", 0, 0), piece(" a", 40, 540), piece(" b", 540, 1040)]}
    second = piece("", 20000, 20500) | {"tokens": [piece(" c", 1100, 1600), piece("[_TT_80]", 1600, 1600)]}
    assert read({"transcription": [first, second]}).words == [(" a", 5, 5.5), (" b", 5.5, 6), (" c", 20, 20.5)]


def test_youtubes_lines_end_by_their_duration_or_at_the_next(read):
    lines = [("one", 1, 4), ("two", 3, 1), ("[Music]", 8, 2)]
    found = read([{"text": text, "start": start, "duration": length} for text, start, length in lines])
    assert found.words == [(" one", 1, 3), (" two", 3, 4)]
    assert [(e["label"], e["start"], e["end"]) for e in found.events] == [("music", 8, 10)]


@pytest.mark.parametrize(
    ("description", "labels"),
    [
        ("(soft piano music)", ["music"]),
        ("[chuckles nervously]", ["laugh"]),
        ("(拍手)", ["applause"]),
        ("(咳払い)", ["throat_clear"]),
        ("(rires)", ["laugh"]),
        ("(cheers and applause)", ["cheer", "applause"]),
        ("(knocking on the door)", ["knock"]),
        ("(paper rustles)", ["paper_rustles"]),
        ("(silence)", []),
        ("(music stops)", []),
    ],
)
def test_elevenlabs_events_become_classes(read, description, labels):
    found = read({"words": [{"text": description, "start": 1, "end": 2, "type": "audio_event"}]})
    assert ([event["label"] for event in found.events], found.words) == (labels, [])


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        ([" So", " (audience", " laughing)", " yes"], "So [laugh] yes"),
        ([" So", " *sighs*,", " yes"], "So, [sigh] yes"),
        ([" [BLANK_AUDIO]", " yes"], "yes"),
        (["好", "（笑）", "的"], "好[laugh]的"),
        (
            [" Call", " [PII]", " [inaudible]", " (the", " dog", " is", " mine)"],
            "Call [PII] [inaudible] (the dog is mine)",
        ),
    ],
)
def test_sounds_among_the_words(read, texts, expected):
    assert transcript(read(timed(*texts))) == expected


def test_googles_last_result_repeats_the_words_with_their_speakers(read):
    tagged = google("startTime", "endTime", speakerTag=1)
    tagged["alternatives"][0]["words"][2]["speakerTag"] = 2
    found = read({"results": [google("startTime", "endTime") | {"channelTag": 1}, tagged]})
    assert transcript(found) == "speaker 1: Hello, big\nspeaker 2: world."


def test_google_leaves_out_a_zero_and_adds_readings(read):
    words = [{"word": "今日|キョウ", "endOffset": "1s"}, {"word": "は|ワ", "startOffset": "1s", "endOffset": "2s"}]
    untimed = {"alternatives": [{"transcript": "晴"}], "resultEndOffset": "5s"}
    found = read({"results": [{"alternatives": [{"words": words}], "resultEndOffset": "3s"}, untimed]})
    assert found.words == [("今日", 0, 1), ("は", 1, 2), ("晴", 3, 5)]


def test_googles_batch_of_several_recordings_is_refused(read):
    with pytest.raises(FormatError, match="is for 2 recordings"):
        read({"results": {"gs://b/1.wav": {}, "gs://b/2.wav": {}}})


def test_azures_phrases_are_put_in_order_with_their_channels(read):
    rows = [(0, "PT1M0.5S", "Bye."), (1, "PT3S", "Hi there."), (0, "PT1S", "Hello.")]
    phrases = [{"channel": c, "offset": at, "duration": "PT1S", "nBest": [{"display": text}]} for c, at, text in rows]
    found = read({"recognizedPhrases": phrases})
    assert transcript(found) == "channel 0: Hello.\nchannel 1: Hi there.\nchannel 0: Bye."
    assert found.words[-1] == (" Bye.", 60.5, 61.5)


def test_azures_spoken_words_lend_their_times_to_the_displayed_text(read):
    words = azure_words("word", [("add", 0, 1), ("two", 1, 2), ("hundred", 2, 3), ("grams", 3, 4)])
    found = read({"recognizedPhrases": [{"nBest": [{"display": "Add 200 grams.", "words": words}]}]})
    assert found.words == [(" Add", 0, 1), (" 200", 1, 3), (" grams.", 3, 4)]


def test_revs_speakers_and_atmospherics(read):
    first = {"speaker": 0, "elements": [rev("Hi", 0, 1), rev(" "), rev("<laugh>", 1, 2), rev(".")]}
    second = {"speaker": 1, "speaker_info": {"display_name": "Bo"}, "elements": [rev("Yes", 3, 4), rev("?")]}
    assert transcript(read({"monologues": [first, second]})) == "speaker 0: Hi. [laugh]\nBo: Yes?"


def test_speechmatics_punctuation_and_audio_events(read):
    marks = [speechmatics("¿", 1, 1, attaches_to="next"), speechmatics("?", 2, 2, attaches_to="previous")]
    results = [speechmatics("Y", 0, 1), marks[0], speechmatics("tú", 1, 2), marks[1]]
    events = [{"type": "laughter", "start_time": 3, "end_time": 4, "confidence": 0.8}]
    found = read({"results": results, "audio_events": events})
    assert (transcript(found), found.language) == ("Y ¿tú? [laugh]", "en")


def test_vosks_first_alternative(read):
    found = read({"alternatives": [{"result": keyed("word"), "text": ""}, {"result": timed("no"), "text": ""}]})
    assert [word.word.strip() for word in found.words] == [word for word, _, _ in ROWS]
