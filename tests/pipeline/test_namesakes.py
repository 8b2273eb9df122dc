"""Results, words and labels are never applied to another recording."""

import json
import shutil

import numpy as np
import pytest

from earwitness import EarwitnessError, Options, Outputs, convert, edit, find, load_audio, read_results, run, transcribe
from earwitness.errors import FormatError, OptionError
from earwitness.files.fingerprint import fingerprint

from media import write

DETECT = Options(command="detect")


@pytest.fixture
def days(tmp_path, talk_samples, monkeypatch):
    """mon/rec.wav with its results, and a tue/rec.wav of the same length. The current folder is tue."""
    for day, samples in (("mon", talk_samples), ("tue", talk_samples[::-1])):
        (tmp_path / day).mkdir()
        write(tmp_path / day / "rec.wav", samples)
    monkeypatch.chdir(tmp_path / "mon")
    run("rec.wav", DETECT, Outputs(json="r.jsonl"))
    monkeypatch.chdir(tmp_path / "tue")
    return tmp_path


def without_fingerprint(path):
    record = json.loads(path.read_text())
    del record["fingerprint"]
    path.write_text(json.dumps(record))


def test_clips_come_from_the_results_own_recording(days, talk_samples):
    (clip,) = find("../mon/r.jsonl", has="siren", clips="c")
    samples, first = load_audio(clip.file), round(clip["source"]["start"] * 16_000)
    assert samples == pytest.approx(talk_samples[first : first + len(samples)], abs=1e-3)


def test_a_namesake_gets_no_clip_page_or_edit(days):
    (days / "mon" / "rec.wav").unlink()
    (failure,) = find("../mon/r.jsonl", has="siren", clips="c")
    assert "is not the recording" in failure.error
    assert convert("../mon/r.jsonl", Outputs(format=["html"])).unwritten == 1
    with pytest.raises(FormatError, match=r"about another rec\.wav"):
        edit("rec.wav", "out.wav", labels="../mon/r.jsonl", cut="siren")
    assert [path.name for path in (days / "tue").iterdir()] == ["rec.wav"]


def test_without_a_fingerprint_the_length_decides(days, talk_samples):
    without_fingerprint(days / "mon" / "r.jsonl")
    (failure,) = find("../mon/r.jsonl", has="siren", clips="c")
    assert "could be" in failure.error
    write(days / "tue" / "rec.wav", talk_samples[:200_000])
    (clip,) = find("../mon/r.jsonl", has="siren", clips="c")
    assert clip.events[0]["label"] == "siren"
    with pytest.raises(FormatError, match=r"lasts 12\.5 s, not 15\.0 s"):
        edit("rec.wav", "out.wav", labels="../mon/r.jsonl", cut="siren")


def test_a_renamed_copy_and_another_format_are_the_same_recording(days, talk):
    shutil.copy(days / "mon" / "rec.wav", "renamed.wav")
    shutil.copy(talk, "rec.mp3")
    for name in ("renamed.wav", "rec.mp3"):
        assert edit(name, f"{name}.wav", labels="../mon/r.jsonl", cut="siren", protect_speech=False)


@pytest.mark.parametrize("named", ["other.wav", "../mon/rec.wav"])
def test_labels_that_name_another_file_are_refused(days, named):
    (days / "tue" / "l.tsv").write_text(f"filename\tonset\toffset\tevent_label\n{named}\t1\t2\tcough\n")
    with pytest.raises(FormatError, match="about"):
        edit("rec.wav", "out.wav", labels="l.tsv", cut="cough")


def test_words_that_name_another_file_are_refused(days):
    for name in ("words.ctm", "rec.ctm"):
        (days / name).write_text("take7 1 0.3 0.3 hello\n")
    with pytest.raises(EarwitnessError, match="only about take7"):
        transcribe("rec.wav", words=days / "words.ctm")
    assert transcribe("rec.wav", words=days / "rec.ctm").words[0].word == " hello"


def test_resuming_from_another_folder_does_each_file_once(days, monkeypatch):
    monkeypatch.chdir(days)
    for _ in range(2):
        run(["mon", "tue"], DETECT, Outputs(json="mon/r.jsonl"), resume=True)
    assert [result.file for result in read_results("mon/r.jsonl")] == ["rec.wav", "tue/rec.wav"]


def test_a_class_that_was_not_looked_for_cannot_be_ruled_out(days):
    run("rec.wav", Options(command="detect", hide="music"), Outputs(json="hidden.jsonl"))
    convert("../mon/r.jsonl", Outputs(json="dropped.jsonl"), hide="music")
    for name, label in (("hidden.jsonl", "music"), ("dropped.jsonl", "music"), ("../mon/r.jsonl", "hiccup")):
        with pytest.raises(OptionError, match=f"{label} was not looked for"):
            find(name, without=label)


def test_a_fingerprint_sees_all_over_a_large_file(tmp_path):
    data = np.random.default_rng(0).bytes(3_000_000)
    variants = [
        data,
        data + b"x",
        b"x" + data[1:],
        data[:-1] + b"x",
        data[:1_000_000] + bytes(200_000) + data[1_200_000:],
    ]
    for number, variant in enumerate(variants):
        (tmp_path / str(number)).write_bytes(variant)
    assert len({fingerprint(path) for path in tmp_path.iterdir()}) == 5
