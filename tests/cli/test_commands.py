import json
import os
import shutil
import subprocess
import sys

import pytest

from earwitness.core import taxonomy
from earwitness.core.records import Failure
from earwitness.files.batch import as_inputs, process_all
from earwitness.files.inputs import find_inputs

from media import tone, write


@pytest.fixture
def folder(tmp_path, talk):
    (tmp_path / "in" / "deep").mkdir(parents=True)
    shutil.copy(talk, tmp_path / "in" / "deep" / "TALK [1].MP3")
    write(tmp_path / "in" / "a.wav", tone(1) * 0)
    for name in ("broken.mp3", "notes.txt", "._a.wav"):
        (tmp_path / "in" / name).write_text("not audio")
    return tmp_path / "in"


def test_one_bad_file_does_not_stop_the_rest(cli, folder):
    run = cli("detect", "in", "missing.wav", "--json", "out/events.jsonl")
    records = [json.loads(line) for line in (folder.parent / "out" / "events.jsonl").read_text().splitlines()]
    assert (run.returncode, run.stdout) == (1, "")
    assert [r["file"] for r in records] == ["in/a.wav", "in/broken.mp3", "in/deep/TALK [1].MP3", "missing.wav"]
    assert (records[0]["duration"], records[0]["events"]) == (1, [])
    assert "music" in [event["label"] for event in records[2]["events"]]
    assert records[3] == {"version": 1, "file": "missing.wav", "error": "no such file"}
    assert run.stderr.splitlines()[:2] == [f"error: {r['file']}: {r['error']}" for r in records[1::2]]


def test_text_output_and_filters(cli, talk):
    run = cli("detect", talk, "--hide", "breath, sniff", "--hide", "lip_smack", "--thr", "siren=1", "--min-prob", "0.3")
    assert (run.returncode, run.stderr) == (0, "")
    assert [line.split("\t")[2] for line in run.stdout.splitlines()] == ["music"]


def test_finding_inputs(folder, monkeypatch):
    monkeypatch.chdir(folder)
    (folder / "deep" / "loop").symlink_to(folder)
    (folder / "empty").mkdir()
    assert [item.file for item in find_inputs(["a.wav", ".", "deep/TALK [1].MP3"])] == [
        "a.wav",
        "./broken.mp3",
        "./deep/TALK [1].MP3",
    ]
    assert [item.file for item in find_inputs(["*.*"])] == ["a.wav", "broken.mp3"]
    assert [item.file for item in find_inputs(["notes.odd"])] == ["notes.odd"]
    assert [type(item) for item in find_inputs(["*.flac", "empty", "notes.txt"])] == [Failure] * 3


@pytest.mark.parametrize("target", ["in/a.wav", "in/notes.txt", "in"])
def test_json_never_replaces_other_files(cli, folder, target):
    before = {path: path.read_bytes() for path in folder.rglob("*.*")}
    run = cli("detect", "in", "--json", target)
    assert run.returncode == 2
    assert {path: path.read_bytes() for path in folder.rglob("*.*")} == before


def test_earlier_results_are_replaced_only_by_a_finished_run(cli, folder):
    path = folder.parent / "out.jsonl"
    cli("detect", "in", "--json", path)
    assert cli("detect", "in/a.wav", "--json", path, "--profile", "best").returncode == 2
    assert len(path.read_text().splitlines()) == 3
    assert cli("detect", "in/a.wav", "--json", path).returncode == 0
    assert len(path.read_text().splitlines()) == 1


def test_a_name_that_is_not_unicode(cli, folder):
    name = os.fsdecode(b"caf\xe9.wav")
    shutil.copy(folder / "a.wav", folder.parent / name)
    assert json.loads(cli("detect", name, "--json", "-").stdout)["file"] == name


@pytest.mark.parametrize(
    "option", [("--thr", "sigh"), ("--thr", "sihg=0.5"), ("--threads", "0"), ("--model", "./none")]
)
def test_a_bad_option_is_one_line(cli, talk, option):
    run = cli("detect", talk, *option)
    assert (run.returncode, run.stdout, len(run.stderr.splitlines())) == (2, "", 1)


def test_a_bad_file_is_reported_without_loading_whisper(cli, folder):
    run = cli("transcribe", "in/broken.mp3", "--asr-model", "./missing", "--json", "-")
    assert (run.returncode, set(json.loads(run.stdout))) == (1, {"version", "file", "error"})


def test_classes(cli):
    rows = [line.split() for line in cli("classes").stdout.splitlines()[1:]]
    assert tuple(row[0] for row in rows) == taxonomy.CLASSES
    assert {row[0]: row[2] for row in rows if row[0] in ("cough", "hiccup")} == {"cough": "on", "hiccup": "off"}


def test_a_terminal_gets_a_progress_bar_and_stdout_stays_clean(talk):
    ours, theirs = os.openpty()
    command = [sys.executable, "-m", "earwitness", "detect", talk, "--json", "-"]
    run = subprocess.run(command, stdout=subprocess.PIPE, stderr=theirs, env=os.environ | {"TERM": "xterm"}, check=True)
    assert b"100%" in os.read(ours, 65536)
    assert json.loads(run.stdout)["events"]


def test_inference_imports_no_training_and_detect_no_recogniser(talk):
    code = f"""if True:
        import sys, earwitness
        earwitness.Detector.from_pretrained().detect({str(talk)!r})
        assert not {{"earwitness.whisper.engine", "huggingface_hub"}} & set(sys.modules)
        earwitness.Transcriber
        assert not {{"torch", "scipy", "earwitness.training"}} & set(sys.modules)"""
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_an_unexpected_fault_costs_one_record(talk):
    def job(recording, progress):
        raise RuntimeError("two\nlines")

    outcomes = list(process_all(job, as_inputs([talk] * 3), concurrency=2))
    assert [outcome.error for outcome in outcomes] == ["unexpected RuntimeError: two lines"] * 3
