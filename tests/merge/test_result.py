"""A result's transcript follows its words and events, wherever it is written."""

import json
from dataclasses import replace

from earwitness import Word, convert, read_results, rich_transcript, save
from earwitness.core.records import RECORD_KEYS
from earwitness.formats.results import StoredFailure, StoredResult
from earwitness.formats.tag_table import load_spelling
from earwitness.output.options import Outputs

from samples import event, result, spoken, store

SAID = result(spoken("one two three", pace=1), [event("laugh", 0.9, 1)])


def test_an_edited_copy_has_its_own_transcript(tmp_path):
    assert replace(SAID, events=[]).transcript == "one two three"
    save(replace(SAID, events=[event("cough", 1.9, 2)]), tmp_path / "a.txt")
    assert (tmp_path / "a.txt").read_text() == "one two [cough] three\n"
    assert ("transcript" in SAID, "nothing" in SAID) == (True, False)


def test_events_that_were_changed_by_hand_reach_every_format(tmp_path):
    record = replace(SAID, spelling=load_spelling("orpheus")).to_dict()
    record["events"] = [event("cough", 0.9, 1)]
    (tmp_path / "r.jsonl").write_text(json.dumps(record))
    convert(tmp_path / "r.jsonl", Outputs(format=["txt", "json", "srt", "textgrid"], out_dir=tmp_path / "out"))
    texts = {path.suffix: path.read_text() for path in (tmp_path / "out").iterdir()}
    assert texts[".txt"] == "one <cough> two three\n"
    assert all("cough" in text and "laugh" not in text.replace('"laugh": "<laugh>"', "") for text in texts.values())


def test_a_correction_of_the_transcript_alone_is_not_passed_over_in_silence(tmp_path, caplog):
    (tmp_path / "r.jsonl").write_text(json.dumps(SAID.to_dict() | {"transcript": "one [laugh] too three"}))
    list(read_results(tmp_path / "r.jsonl"))
    assert "its words and its transcript differ" in caplog.text


def test_an_event_goes_to_its_own_speaker(tmp_path):
    words = spoken("So then.", speaker="Ann") + spoken("Right.", 5, speaker="Bo")
    talk = result(words, [event("laugh", 0.8, 1.2, speaker="Bo"), event("sigh", 4.6, 4.9, speaker="Bo")])
    assert talk.transcript == "Ann: So then.\nBo: [laugh] [sigh] Right."
    assert list(read_results(store(tmp_path / "r.jsonl", talk))) == [talk]


def test_a_new_vocal_class_is_a_point():
    words = [Word(" a", 0, 1), Word(" b", 2, 3)]
    assert rich_transcript(words, [event("tsk", 1, 2)]) == "a <tsk> </tsk> b"
    assert rich_transcript(words, [event("tsk", 1, 2, kind="vocal")]) == "a [tsk] b"


def test_spacing_needs_no_transcript(tmp_path):
    words = [Word(text, at, at + 1) for at, text in enumerate([" long", "-term", "你", " 好"])]
    record = result(words).to_dict()
    del record["transcript"]
    (tmp_path / "r.json").write_text(json.dumps(record))
    assert next(read_results(tmp_path / "r.json")).words == words


def test_a_row_of_a_list_cannot_take_a_key_of_the_schema():
    assert {*StoredResult.__struct_fields__, *StoredFailure.__struct_fields__} <= RECORD_KEYS
