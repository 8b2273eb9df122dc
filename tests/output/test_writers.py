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

from earwitness import read_results, save
from earwitness.core.records import Failure, Word
from earwitness.corpus.manifest import read_manifest
from earwitness.corpus.sources import import_data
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
        write(tmp_path / "data" / name / "x.wav", tone(1))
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


def test_convert_keeps_extra_keys_and_failures(cli, tmp_path):
    burst = event("laugh", 1.0, 2.0, caption="A short giggle.", name="giggle", family="joy", confidence=0.9, duration=1)
    found = replace(result(spoken("hi", speaker="Ann"), [burst, event("cough", 3.0, 4.0, 0.2)]), more={"take": 2})
    path = store(tmp_path / "in.jsonl", found, Failure("broken.mp3", "no audio stream"))
    assert cli("convert", path, "--json", "-").stdout == path.read_text()
    assert cli("convert", path, "--min-prob", "0.5", "--format", "json").returncode == 0
    (back,) = read_results(tmp_path / "talk.json")
    assert (back.events, back.transcript, back.more) == ([burst], "hi [laugh]", {"take": 2})


def test_outputs_mirror_inputs_and_never_share_a_name(cli, tmp_path):
    names = ["in/deep/a/x.wav", "in/deep/a/x.flac", "in/deep/b/x.wav", "in/deep/b/v1.2.wav"]
    for name in names:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        write(tmp_path / name, tone(0.2), codec="flac" if "flac" in name else "pcm_s16le")
    assert cli("detect", "in", "--format", "SRT", "--out-dir", "out").returncode == 0
    written = {str(path.relative_to(tmp_path / "out")) for path in (tmp_path / "out").rglob("*.*")}
    assert written == {"deep/a/x.wav.srt", "deep/a/x.flac.srt", "deep/b/x.srt", "deep/b/v1.2.srt"}


def test_an_input_is_never_replaced(cli, talk, tmp_path):
    (tmp_path / "talk.srt").write_text(text := "1\n00:00:01,000 --> 00:00:02,000\nmine\n")
    runs = [cli("transcribe", talk, "--words", "talk.srt", "--format", "srt")]
    store(tmp_path / "talk.json", result())
    runs += [cli("convert", "talk.json", *options) for options in (["--format", "json"], ["--json", "talk.json"])]
    assert [(run.returncode, "would replace" in run.stderr) for run in runs] == [(2, True)] * 3
    assert (tmp_path / "talk.srt").read_text() == text


def test_a_second_run_leaves_the_same_output_and_keeps_any_other(tmp_path):
    path = tmp_path / "x.txt"
    for _ in range(2):
        save(result(spoken("one")), path)
    assert [file.name for file in tmp_path.iterdir()] == ["x.txt"]
    save(result(spoken("two")), path)
    path.write_text("corrected")
    save(result(spoken("three")), path)
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == {
        "x.txt": "three\n",
        "x.txt.bak": "one\n",
        "x.txt.1.bak": "corrected",
    }


def test_malformed_results_write_nothing(cli, tmp_path):
    store(tmp_path / "r.jsonl", result(), result(events=[event("cough", 2, 1)], file="b.wav"))
    run = cli("convert", "r.jsonl", "--out-dir", "out")
    assert (run.returncode, (tmp_path / "out").exists()) == (2, False)
    assert run.stderr == "error: r.jsonl, line 2, events[0]: it ends at 1, before its start at 2\n"


def test_a_bad_first_label_is_not_taken_for_a_title(tmp_path):
    (tmp_path / "x.txt").write_text("My labels\nn/a\t2\tcough\n3\t4\tcough\n")
    with pytest.raises(FormatError, match=r"x\.txt, line 2: expected an onset"):
        read_annotations(tmp_path / "x.txt")
