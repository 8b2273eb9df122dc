"""TextGrid and ELAN files from other tools, and what our own keep."""

import ntpath
import time
from pathlib import Path

import pytest

from earwitness import save
from earwitness.formats.eaf import write_eaf
from earwitness.formats.reader import read_annotations

from samples import event, result, spoken


def textgrid(tiers):
    """Each tier's texts share four seconds evenly."""
    lines = ['File type = "ooTextFile"', 'Object class = "TextGrid"', "", 0, 4, "<exists>", len(tiers)]
    for name, texts in tiers.items():
        lines += ['"IntervalTier"', f'"{name}"', 0, 4, len(texts)]
        for at, text in enumerate(texts):
            lines += [4 * at / len(texts), 4 * (at + 1) / len(texts), f'"{text}"']
    return "\n".join(map(str, lines))


def eaf(*media):
    linked = "".join(f'<MEDIA_DESCRIPTOR MIME_TYPE="{kind}" TIME_ORIGIN="{origin}"/>' for kind, origin in media)
    note = '<ALIGNABLE_ANNOTATION TIME_SLOT_REF1="a" TIME_SLOT_REF2="b"><ANNOTATION_VALUE>hi</ANNOTATION_VALUE>'
    tiers = "".join(
        f'<TIER TIER_ID="{name}"><ANNOTATION>{note}</ALIGNABLE_ANNOTATION></ANNOTATION></TIER>'
        for name in ("words", "cough")
    )
    slots = '<TIME_SLOT TIME_SLOT_ID="a" TIME_VALUE="100"/><TIME_SLOT TIME_SLOT_ID="b" TIME_VALUE="600"/>'
    return (
        f"<ANNOTATION_DOCUMENT><HEADER>{linked}</HEADER><TIME_ORDER>{slots}</TIME_ORDER>{tiers}</ANNOTATION_DOCUMENT>"
    )


@pytest.mark.parametrize(
    ("phones", "words", "pause"),
    [
        ("PhonAlign", "TokensAlign", "#"),
        ("phones", "words", "sil"),
        ("MAU", "ORT-MAU", "<p:>"),
        ("ann_phones", "ann_words", "SP"),
        ("phono", "ortho", "_"),
        ("tier 2", "tier 1", "+"),
    ],
)
def test_phones_and_pauses_are_not_words(read, phones, words, pause):
    tiers = {phones: [pause, pause, "s", "i:", pause, pause, "j", "u"], words: [pause, "see", pause, "you"]}
    assert read(textgrid(tiers)).words == [(" see", 1, 2), (" you", 3, 4)]


def test_aligned_tokens_win_over_the_same_tokens_by_phrase(read):
    assert len(read(textgrid({"Tokens": ["see you"], "TokensAlign": ["see", "you"]})).words) == 2


def test_a_telephone_is_not_a_phone(read):
    assert [e["label"] for e in read(textgrid({"words": ["hi"], "phone_ring": ["x"]})).events] == ["phone_ring"]


@pytest.mark.parametrize("media", [[("video/mp4", 2000)], [("video/mp4", 9000), ("audio/x-wav", 2000)]])
def test_elans_offset_moves_words_and_labels(read, media):
    found = read(eaf(*media))
    assert (found.words, found.events[0]["start"]) == ([(" hi", 2.1, 2.6)], 2.1)


@pytest.mark.parametrize("ending", ["TextGrid", "eaf"])
def test_an_events_speaker_channel_and_kind_read_back(tmp_path, ending):
    events = [
        event("laugh", 1.0, 2.0, 1.0, speaker="Ann"),
        event("laugh", 1.5, 2.5, 1.0, speaker="bo@example.org"),
        event("tsk", 3.0, 3.5, 1.0, speaker="Ann", kind="vocal"),
        event("music", 4.0, 9.0, 1.0, channel=1),
    ]
    save(result(spoken("hi", speaker="Ann"), events), tmp_path / f"a.{ending}")
    assert '"laugh@Ann"' in (tmp_path / f"a.{ending}").read_text()
    assert read_annotations(tmp_path / f"a.{ending}")[""].events == events


def test_the_same_result_gives_the_same_eaf_on_another_day(monkeypatch):
    today = write_eaf(result(spoken("hi")), Path("a.wav"), Path())
    monkeypatch.setattr(time, "strftime", lambda *_: "2001-02-03T04:05:06+00:00")
    assert write_eaf(result(spoken("hi")), Path("a.wav"), Path()) == today


def test_audio_on_another_drive_is_linked_by_its_whole_path(monkeypatch):
    monkeypatch.setattr("os.path.relpath", ntpath.relpath)
    written = write_eaf(result(spoken("hi")), Path("D:/audio/a.wav"), Path("C:/out"))
    assert ("/audio/a.wav" in written, "RELATIVE_MEDIA_URL" in written) == (True, False)
