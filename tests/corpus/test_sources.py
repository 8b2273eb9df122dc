"""Each importer, on a few files in its data set's layout."""

import io
import json
from collections import Counter
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pyarrow
import pyarrow.parquet
import pytest
import soundfile

from earwitness.core.class_names import ClassMapper
from earwitness.corpus.label_files import LabelFiles
from earwitness.corpus.manifest import read_manifest
from earwitness.corpus.pseudo_labels import guess_labels
from earwitness.corpus.sources.importer import import_data
from earwitness.errors import EarwitnessError

from media import tone


@pytest.fixture
def data(tmp_path):
    (tmp_path / "data").mkdir()
    return tmp_path / "data"


def wavs(folder, *names, seconds=1):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(folder / name, tone(seconds), 16_000)


def parquet(path, *records):
    rows = []
    for index, record in enumerate(records):
        file = io.BytesIO()
        soundfile.write(file, tone(2, hz=300 + index + len(str(path))), 16_000, format="FLAC")
        rows.append({"audio": {"bytes": file.getvalue(), "path": "../../a.flac"}} | record)
    path.parent.mkdir(parents=True, exist_ok=True)
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), path)


def imported(source, folder, **options):
    out = folder.parent / "out" / "manifest.jsonl"
    run = import_data(source, folder, out, **options)
    rows = read_manifest(out)
    assert all(Path(row.audio).is_file() and row.duration > 0 for row in rows)
    return rows, run


def test_names_map_whole_and_in_their_own_vocabulary():
    plain, audioset = ClassMapper({"Kichern": "laugh"}), ClassMapper(audioset=True)
    names = ["<Vehicle Horn>", "throat-clearing", "/m/01j3sz", "kichern", "🌬\ufe0f", "hum", "cart", "horn of plenty"]
    assert list(map(plain, names)) == ["horn", "throat_clear", "laugh", "laugh", "breath", "hum", None, None]
    assert plain.unmapped == {"cart": 1, "horn of plenty": 1}
    names = ["Crowd", "Cart", "Chirp tone", "Alarm clock", "Honk", "Hum", "Shatter"]
    assert list(map(audioset, names)) == ["crowd", None, None, "beep", "bird", None, "glass_break"]


def test_folders(data):
    wavs(data, "Laughter/ann/1.wav", "Laughter/ann/2.wav", "speech/1.wav", "kazoo/1.wav", "loose.wav")
    (data / "speech" / "broken.wav").write_text("no")
    rows, run = imported("folders", data, dev_share=0.5)
    assert [(row.kind, row.labels) for row in rows] == [("event", ["laugh"]), ("event", ["laugh"]), ("speech", [])]
    assert (rows[0].group, rows[0].split) == (rows[1].group, rows[1].split)
    assert run.labels.unmapped == {"kazoo": 1}
    assert sum(map(len, run.skipped.values())) == 3
    with pytest.raises(EarwitnessError, match="exists"):
        imported("folders", data)


def test_folders_with_splits_and_new_classes(data):
    wavs(data, "Train/Ka Zoo/1.wav", "val/Ka Zoo/1.wav")
    rows, _ = imported("folders", data, new_classes=True)
    assert [(row.split, row.labels) for row in rows] == [("train", ["ka_zoo"]), ("dev", ["ka_zoo"])]


def test_dcase(data):
    wavs(data, "audio/Ya.wav", "audio/b.wav", "audio/c.wav")
    (data / "meta.tsv").write_text(
        "filename\tonset\toffset\tevent_label\na.wav\t0.1\t0.5\tDog\nb.wav\ngone.wav\t0\t1\tDog"
    )
    (data / "c.txt").write_text("0.2\t0.4\tclearthroat\n0.5\t0.6\tpageturn\n")
    (data / "README.txt").write_text("1 2 three")
    rows, run = imported("dcase", data)
    assert [row.events for row in rows] == [[("throat_clear", 0.2, 0.4)], [("dog_bark", 0.1, 0.5)], []]
    assert rows[2].complete_for == ["dog_bark", "throat_clear"]
    assert run.skipped == {"no audio file of that name": ["gone.wav"]}


def test_labels_are_not_given_to_a_namesake_in_another_folder(data):
    wavs(data, "mon/other.wav", "tue/rec.wav")
    (data / "mon" / "labels.csv").write_text("rec.wav,0.1,0.2,cough\nother.wav,0.1,0.2,cough\n")
    (data / "labels.csv").write_text("wed/rec.wav,0.3,0.4,sneeze\ntue/rec.wav,0.5,0.6,laugh\n")
    rows, run = imported("dcase", data)
    events = {Path(row.audio).name: row.events for row in rows}
    assert events == {"rec.wav": [("laugh", 0.5, 0.6)], "other.wav": [("cough", 0.1, 0.2)]}
    assert run.skipped == {"no audio file of that name": ["wed/rec.wav", "rec.wav"]}


def test_audioset_tables(data):
    wavs(data, "a_b-c.wav")
    (data / "strong.tsv").write_text(
        "segment_id\tstart_time_seconds\tend_time_seconds\tlabel\na_b-c_30000\t0\t0.5\t/m/01b_21"
    )
    (data / "mid_to_display_name.tsv").write_text("/m/01b_21\tCough\n")
    (row,), _ = imported("audioset", data)
    assert (row.events, row.group) == ([("cough", 0, 0.5)], "audioset:a_b-c")
    assert "sigh" in row.complete_for
    assert "nose_blow" not in row.complete_for


def test_audioset_parquet(data):
    marks = [{"event_name": name, "start": 0.0, "end": 1.0} for name in ("Bark", "Cart")]
    parquet(data / "data" / "test-00000.parquet", {"video_id": "x", "events": marks})
    (row,), run = imported("audioset", data)
    assert (row.split, row.events, run.labels.unmapped) == ("test", [("dog_bark", 0, 1)], {"Cart": 1})


def test_nonverbal_speech(data):
    parquet(data / "data" / "a.parquet", {"label": "throatclearing", "non_verbal_region": [0.5, 1.0], "language": "ZH"})
    (row,), _ = imported("nvs38k", data)
    assert (row.events, row.complete_for, row.lang, row.duration) == ([("throat_clear", 0.5, 1)], [], "zh", 2)


def test_vaani(data):
    mark = {"category": "vehicle_traffic", "tag": "<vehicle horn>", "start": "0.25", "end": "1.5"}
    good = {"NoiseSubCategoryTimeStamp": [mark], "annotationQuality": "verified_timestamps", "district": "Pune"}
    page = good | {"audio": {"bytes": b"<html></html>", "path": "a.wav"}}
    unverified, untimed = (
        good | {"annotationQuality": "unverified_timestamps"},
        good | {"NoiseSubCategoryTimeStamp": None},
    )
    parquet(data / "data" / "a.parquet", good, unverified, untimed, page)
    rows, run = imported("vaani", data)
    assert [(r.events, r.reliable, r.complete_for) for r in rows] == [
        ([("horn", 0.25, 1.5)], ok, ["horn"] * ok) for ok in (True, False)
    ]
    assert sum(map(len, run.skipped.values())) == 2


def test_nonverbal_tts(data):
    parquet(
        data / "default" / "dev" / "a.parquet",
        {"Result": "So 🌬\ufe0fyes🤣", "speaker_id": "7"},
        {"Result": "No", "speaker_id": "8"},
    )
    rows, _ = imported("nonverbaltts", data)
    assert [(r.kind, r.split, r.text) for r in rows] == [
        ("tagged", "dev", "So [breath] yes [laugh]"),
        ("speech", "dev", "No"),
    ]


def test_the_wrong_parquet_source_is_named(data):
    parquet(data / "a.parquet", {"Result": "No"})
    with pytest.raises(EarwitnessError, match="no column 'label'"):
        imported("nvs38k", data)


def test_openslr99(data):
    wavs(
        data / "NonverbalVocalization", "lip-popping/AB12_8_1_0_26_0_0_0.wav", "teeth-grinding/AB12_1_9_0_26_0_0_0.wav"
    )
    rows, _ = imported("openslr99", data)
    assert [(r.kind, r.labels, r.group) for r in rows] == [
        ("event", ["lip_smack"], "openslr99:AB12"),
        ("other", [], "openslr99:AB12"),
    ]


def test_emogator_and_its_model_labels(data):
    wavs(data, "000007-02-1.wav", "000007-18-2.wav", "000008-22-1.wav", "000009-22-1.wav", "000009-31-1.wav")
    rows, run = imported("emogator", data)
    assert [row.more["emotion"] for row in rows] == ["amusement", "neutral", "relief", "relief"]
    assert (rows[0].group, len(run.skipped)) == (rows[1].group, 1)
    heard = iter([[0.4, 0.1, 0.9], [0.4, 0.1, 0], [0.9, 0.1, 0], [0.4, 0.5, 0]])
    detector = Mock(classes=["laugh", "sigh", "music"], frame_probs=lambda _: (None, np.array([next(heard)])))
    labelled = list(guess_labels(rows, detector, Counter()))
    assert [(row.kind, row.labels, row.reliable) for row in labelled[:1]] == [("event", ["laugh"], False)]
    assert labelled[1:] == rows[1:]  # unsure, against the prompt, and torn between two


def test_dnc(data):
    wavs(data, "TV _ news_1.wav", "TV _ news_2.wav", "WaterHeater_3_12.wav", "people_1.wav", "__MACOSX/._TV_1.wav")
    rows, _ = imported("dnc", data)
    assert [row.labels for row in rows] == [["tv_speaker"], ["tv_speaker"], ["machine"], []]
    assert rows[0].group == rows[1].group


def test_demand(data):
    wavs(data, "TBUS/ch01.wav", "TBUS/ch02.wav", "OOFFICE/ch09.wav", seconds=50)
    rows, _ = imported("demand", data, dev_share=0.2)
    assert [(r.kind, r.split) for r in rows] == [(k, s) for k in ("noise", "event") for s in ["train"] * 4 + ["dev"]]
    assert sum(row.duration for row in rows) == 100


def test_corpus_and_stats_through_the_command(data, cli):
    wavs(data, "a.wav", "b.wav", "c.wav")
    common = {"kind": "event", "duration": 1800, "licence": "CC0", "emotion": "glee"}
    clips = [
        ("a.wav", "train", ["laugh", "cough"], "ann"),
        ("b.wav", "train", ["laugh"], "bo"),
        ("c.wav", "dev", ["sigh"], "ann"),
    ]
    lines = [json.dumps(common | dict(zip(("audio", "split", "labels", "group"), clip, strict=True))) for clip in clips]
    (data / "manifest.jsonl").write_text("\n".join(lines))
    assert cli("data", "import", "corpus", "data", "--out", "m.jsonl").returncode == 0
    first = json.loads((data.parent / "m.jsonl").read_text().splitlines()[0])
    assert (first["version"], first["audio"], first["emotion"]) == (1, "data/a.wav", "glee")
    run = cli("data", "stats", "m.jsonl", "--json")
    found = json.loads(run.stdout)
    assert (run.returncode, found["leaks"], found["balance"], found["licences"]) == (
        1,
        {"ann": ["dev", "train"]},
        2,
        {"CC0": 1.5},
    )
    assert "several splits: ann" in cli("data", "stats", "m.jsonl").stdout


@pytest.mark.parametrize(
    "text",
    [
        "a.wav\t0.5\t1.25\tdog bark",
        "\ufeffFilename,Onset (s),Offset (s),Event Label\r\n,,,\r\na.wav,0.5,1.25,dog bark\r\n",
        'My labels\n\nlabel;file;start;end\n"dog bark";a.wav;0,5;1,25',
        'a.wav  0.5 1.25 "dog bark"',
        "a.wav 0.5 1.25 dog bark",
    ],
)
def test_tables_as_people_save_them(tmp_path, text):
    (tmp_path / "t.csv").write_bytes(text.encode())
    files = LabelFiles()
    files.add(tmp_path / "t.csv")
    assert files.found == [(tmp_path / "t.csv", "a.wav", [("dog bark", 0.5, 1.25)])]


@pytest.mark.parametrize(
    "row", ["a.wav,2,1,dog", "a.wav,soon,later,dog", "a.wav,1,2,", ",1,2,dog", "a.wav,1,5,2,5,dog", "The end"]
)
def test_a_bad_row_is_named(tmp_path, row):
    (tmp_path / "t.csv").write_text(f"file,start,end,label\n{row}")
    with pytest.raises(EarwitnessError, match=r"t\.csv, line 2"):
        LabelFiles().add(tmp_path / "t.csv")
