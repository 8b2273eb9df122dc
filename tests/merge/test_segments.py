from dataclasses import replace

from hypothesis import given
from hypothesis import strategies as st

from earwitness import Result, Word
from earwitness.formats.results import from_record
from earwitness.merge.segments import as_segments


def timed(text, **details):
    return [Word(f" {word}", index / 2, index / 2 + 0.4, **details) for index, word in enumerate(text.split())]


def test_sentences_end_segments_but_abbreviations_do_not():
    found = as_segments(timed('Ask Dr. Ng today. "Why?" said he. Because'), "en")
    assert [segment.text for segment in found] == ["Ask Dr. Ng today.", '"Why?" said he.', "Because"]
    assert (found[0].start, found[0].end, found[0].language) == (0, 1.9, "en")


def test_so_does_a_pause_a_speaker_or_a_language():
    words = [Word("a", 0, 1), Word("b", 3, 4), Word("c", 4, 5, "Bo"), Word("好", 5, 6, "Bo", language="zh")]
    found = [(each.text, each.speaker, each.language) for each in as_segments(words)]
    assert found == [("a", None, None), ("b", None, None), ("c", "Bo", None), ("好", "Bo", "zh")]


@given(st.lists(st.sampled_from(["so", "So", "end.", "Mr.", "well,"]), max_size=90), st.integers(0, 90))
def test_later_words_change_only_the_last_segment(texts, known):
    words = timed(" ".join(texts))
    whole, settled = as_segments(words), as_segments(words[:known])[:-1]
    assert whole[: len(settled)] == settled
    assert [word for segment in whole for word in segment.words] == words


def test_a_record_keeps_languages_and_gaps_and_has_no_stale_segments():
    result = Result("a.wav", 9, [], timed("Guten Tag.", language="de", prob=0.5), "en", untranscribed=[(4.0, 5.0)])
    record = result.to_dict()
    assert record["segments"] == [{"start": 0, "end": 0.9, "text": "Guten Tag.", "language": "de"}]
    read = from_record(record)
    assert read == result
    assert replace(read, words=read.words[:1]).to_dict()["segments"][0]["text"] == "Guten"
