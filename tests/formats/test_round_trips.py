"""What is written, in other people's parsers; and corrected files, read back."""

import csv
import html
import json
import shutil
import subprocess
from dataclasses import replace
from itertools import pairwise
from xml.etree import ElementTree

import av
import pytest
import srt
import textgrid
import webvtt
from hypothesis import given

from earwitness import save
from earwitness.core.records import Word
from earwitness.corpus.manifest import read_manifest
from earwitness.corpus.sources.importer import import_data
from earwitness.errors import FormatError
from earwitness.formats.reader import read_annotations
from earwitness.formats.results import from_record
from earwitness.formats.textgrid import read_textgrid
from earwitness.formats.tiers import to_tiers
from earwitness.output.writers import Export

from media import tone, write
from paths import CORPUS
from samples import AWKWARD, event, result, results, spoken, store

EVENTS = [event("cough", 4.5, 5.25), event("dog_bark", 5.0, 7.0), event("cough", 8.0, 8.5)]
SPANS = [(e["label"], e["start"], e["end"]) for e in EVENTS]
AWKWARD_RESULT = result(spoken(AWKWARD), EVENTS, file="=talk.mp3")


@pytest.fixture
def saved(tmp_path):
    def saved(ending):
        save(AWKWARD_RESULT, tmp_path / f"x.{ending}")
        return tmp_path / f"x.{ending}"

    return saved


def test_srt(saved):
    text = " ".join(cue.content for cue in srt.parse(saved("srt").read_text("utf-8")))
    assert text.replace("\u2060", "").split()[: len(AWKWARD)] == AWKWARD


def test_ffmpeg_finds_no_markup_in_srt(saved):
    with av.open(saved("srt")) as container:
        shown = [line.dialogue.decode() for packet in container.demux() for line in packet.decode()]
    assert {"<b>&", "</script><i>", "a-->b", "C:\\New"} <= set(" ".join(shown).replace("\u2060", "").split())


def test_vtt(saved):
    text = " ".join(cue.raw_text for cue in webvtt.read(saved("vtt")))
    assert "<" not in text
    assert html.unescape(text).split()[: len(AWKWARD)] == AWKWARD


def test_textgrid(saved):
    grid = textgrid.TextGrid.fromFile(saved("TextGrid"))
    assert (grid.getNames(), grid.maxTime) == (["words", "cough", "dog_bark"], 15)
    assert [interval.mark for interval in grid[0] if interval.mark] == AWKWARD
    assert [(i.minTime, i.maxTime) for i in grid[1] if i.mark] == [(4.5, 5.25), (8, 8.5)]


@pytest.mark.skipif(not shutil.which("praat"), reason="Praat is not installed")
def test_praat_opens_corrects_and_saves_a_textgrid(tmp_path):
    words = [*spoken(AWKWARD), Word(" none", 4, 4), Word(" early", 1, 4.2), Word(" last", 15, 15)]
    save(result(words, EVENTS), tmp_path / "x.TextGrid")
    (tmp_path / "fix.praat").write_text(
        'Read from file: "x.TextGrid"\nSet interval text: 2, 2, "sneeze"\nSet interval text: 3, 2, ""\n'
        'Save as text file: "long.TextGrid"\nSave as short text file: "short.TextGrid"\n'
    )
    subprocess.run(["praat", "--no-pref-files", "--run", tmp_path / "fix.praat"], check=True)
    for name in ("long", "short"):
        found = read_annotations(tmp_path / f"{name}.TextGrid")[""]
        assert [word.word.strip() for word in found.words] == [word.word.strip() for word in words]
        assert ([e["label"] for e in found.events], found.marked) == (["sneeze", "cough"], ["cough", "dog_bark"])


def test_eaf(saved):
    root = ElementTree.parse(saved("eaf")).getroot()
    times = {slot.get("TIME_SLOT_ID"): int(slot.get("TIME_VALUE")) for slot in root.iter("TIME_SLOT")}
    words, coughs, _ = ([note[0] for note in tier] for tier in root.iter("TIER"))
    assert [note[0].text for note in words] == AWKWARD
    assert [times[note.get("TIME_SLOT_REF2")] for note in coughs] == [5250, 8500]
    assert root.find("HEADER/MEDIA_DESCRIPTOR").get("MEDIA_URL").endswith("/%3Dtalk.mp3")


def test_tables(saved):
    rows = list(csv.DictReader(saved("tsv").read_text().splitlines(), delimiter="\t"))
    assert rows[0] == {"filename": "./=talk.mp3", "onset": "4.500", "offset": "5.250", "event_label": "cough"}
    assert saved("audacity.txt").read_text().splitlines()[1] == "5.000000\t7.000000\tdog_bark"


@pytest.mark.parametrize("ending", ["TextGrid", "eaf", "audacity.txt", "tsv", "json"])
def test_labels_read_back(saved, ending):
    (found,) = read_annotations(saved(ending)).values()
    assert [(e["label"], e["start"], e["end"]) for e in found.events] == SPANS


@pytest.mark.parametrize("ending", ["TextGrid", "eaf", "srt", "vtt", "json"])
def test_words_read_back(saved, ending):
    (found,) = read_annotations(saved(ending)).values()
    assert "".join(word.word for word in found.words).replace(" ", "").startswith("".join(AWKWARD))


@given(results())
def test_tiers_hold_every_word_without_overlap(found):
    tiers = to_tiers(found)
    for intervals in tiers.values():
        assert all(start < end for start, end, _ in intervals)
        assert all(a[1] <= b[0] for a, b in pairwise(intervals))
    back = read_textgrid(Export(found).text("textgrid"))
    for speaker in {word.speaker for word in found.words}:
        ours, theirs = ([w.word.strip() for w in r.words if w.speaker == speaker] for r in (found, back))
        assert ours == theirs


@given(results())
def test_a_record_reads_back_whole(found):
    back = from_record(json.loads(Export(found).text("json")))
    assert back.to_dict() == found.to_dict()


def test_a_record_keeps_its_spacing():
    words = [Word(text, at, at + 1) for at, text in enumerate(["用", " iPhone", " e", "-mail", " music", "好"])]
    assert from_record(result(words, [event("music", 3.9, 9)]).to_dict()).words == words


def test_a_tier_for_each_channel():
    words = spoken("a", speaker="channel 0", channel=0) + spoken("b", speaker="channel 1", channel=1)
    found = result(words, [event("laugh", 5, 6, channel=1), event("laugh", 3, 4, channel=0)])
    assert list(to_tiers(found)) == ["words@channel 0", "words@channel 1", "laugh@channel 0", "laugh@channel 1"]
    assert found.transcript == "channel 0: a\nchannel 1: b\nchannel 0: [laugh]\nchannel 1: [laugh]"


@pytest.mark.parametrize(
    ("name", "events", "words"),
    [
        ("praat_long_flusense.TextGrid", ["etc", "cough"], None),
        ("praat_long_utf8.TextGrid", [], "BOBBY RIPPED THE LEDGER"),
        ("praat_long_utf16.TextGrid", [], "mary rolled the barrel"),
        ("praat_short_utf8.TextGrid", [], "mary rolled the barrel"),
        ("praat_short_utf16.TextGrid", [], None),
        ("praat_transcript_at_laugh.TextGrid", [], "Elle habite sur $"),
        ("elan_abui.eaf", [], "amakaang di kaai hada"),
        ("elan_fto.eaf", [], "a a P_speaker_a O12_speaker_a_speaker_b"),
        ("audacity.txt", ["SIL", "call"], None),
        ("audacity_no_label_text.txt", ["unlabelled"] * 2, None),
        ("dcase2016_task2.txt", ["clearthroat", "cough"], None),
        ("dcase_desed_public.tsv", ["Speech"] * 2, None),
    ],
)
def test_real_files(name, events, words):
    if not (path := CORPUS.parent / "formats" / name).exists():
        pytest.skip("the sample files are not beside the checkout")
    found = next(iter(read_annotations(path).values()))
    assert [e["label"] for e in found.events[:2]] == events
    assert sorted(w.word.strip() for w in (found.words or [])[:4]) == sorted((words or "").split())


@pytest.mark.parametrize("format", ["textgrid", "eaf", "audacity", "tsv"])
def test_corrected_files_serve_evaluate_and_import(cli, tmp_path, format):
    for name in ("a", "b"):
        (tmp_path / "data" / name).mkdir(parents=True)
        write(tmp_path / "data" / name / "x.wav", tone(15))
    truth = [result(events=EVENTS, file="data/a/x.wav"), result(events=EVENTS[:1], file="data/b/x.wav")]
    store(tmp_path / "said.jsonl", replace(truth[0], events=EVENTS[::2]), truth[1])
    cli("convert", store(tmp_path / "truth.jsonl", *truth), "--format", f"{format},txt", "--out-dir", "data")
    assert json.loads(cli("evaluate", "events", "data", "said.jsonl", "--json").stdout)["iou"]["f1"] == 0.5
    import_data("dcase", tmp_path / "data", tmp_path / "m.jsonl")
    assert [row.events for row in read_manifest(tmp_path / "m.jsonl")] == [SPANS, SPANS[:1]]


def test_two_files_that_disagree_are_not_imported(tmp_path):
    write(tmp_path / "x.wav", tone(1))
    save(result(events=EVENTS, file="x.wav"), tmp_path / "x.tsv")
    save(result(events=EVENTS[:1]), tmp_path / "x.eaf")
    with pytest.raises(FormatError, match="keep only the corrected one"):
        import_data("dcase", tmp_path, tmp_path / "m.jsonl")


def test_a_bad_first_label_is_not_taken_for_a_title(tmp_path):
    (tmp_path / "x.txt").write_text("My labels\nn/a\t2\tcough\n3\t4\tcough\n")
    with pytest.raises(FormatError, match=r"x\.txt, line 2: expected an onset"):
        read_annotations(tmp_path / "x.txt")
