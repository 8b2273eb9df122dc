"""What scoring reads is about the right recordings, and what it writes destroys nothing."""

import json
import subprocess
import sys
from dataclasses import replace

import pytest

from earwitness import Result
from earwitness.errors import EarwitnessError
from earwitness.evaluation.events.run import evaluate_events
from earwitness.evaluation.transcripts import evaluate_transcripts
from earwitness.files.fingerprint import fingerprint

from media import tone, write


def save(path, *records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


@pytest.fixture
def monday(tmp_path):
    """Monday's result. Each day has a rec.wav of the same length, with a table and a transcript."""
    for day, hz in (("mon", 300), ("tue", 400)):
        (tmp_path / day).mkdir()
        write(tmp_path / day / "rec.wav", tone(2, hz=hz))
        (tmp_path / day / "ref.csv").write_text("rec.wav,0.5,1.5,siren\n")
        save(tmp_path / day / "ref.jsonl", {"audio": "rec.wav", "txt": "hello"})
    event = {"label": "siren", "start": 0.5, "end": 1.5, "prob": 0.9}
    return Result("rec.wav", 2.0, [event], [], fingerprint=fingerprint(tmp_path / "mon" / "rec.wav"))


def test_a_namesakes_result_is_refused(monday, tmp_path):
    results = save(tmp_path / "r.jsonl", monday.to_dict())
    assert evaluate_events(tmp_path / "mon" / "ref.csv", results)["iou"]["f1"] == 1
    assert evaluate_transcripts(tmp_path / "mon" / "ref.jsonl", results)["utterances"] == 1
    with pytest.raises(EarwitnessError, match=r"another rec\.wav"):
        evaluate_events(tmp_path / "tue" / "ref.csv", results)
    with pytest.raises(EarwitnessError, match=r"another rec\.wav"):
        evaluate_transcripts(tmp_path / "tue" / "ref.jsonl", results)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ([{"file": "mon/rec.wav"}], "no events for .*tue"),
        ([{}], "could be"),
        ([{"file": "mon/rec.wav", "offset": 1.0}], "a part of"),
        ([{"file": "mon/rec.wav"}, {"file": "mon/rec.wav", "duration": 3.0}], "several recordings"),
    ],
)
def test_one_result_never_stands_for_another_recording(monday, tmp_path, changes, cause):
    (tmp_path / "both.csv").write_text("mon/rec.wav,0.5,1.5,siren\ntue/rec.wav,0.5,1.5,siren\n")
    results = save(tmp_path / "r.jsonl", *(replace(monday, **change).to_dict() for change in changes))
    with pytest.raises(EarwitnessError, match=cause):
        evaluate_events(tmp_path / "both.csv", results)


@pytest.mark.parametrize("ending", ["png", "svg", "pdf"])
def test_a_chart_keeps_a_users_file_and_is_the_same_each_time(monday, tmp_path, monkeypatch, ending):
    results, chart = save(tmp_path / "r.jsonl", monday.to_dict()), tmp_path / f"mine.{ending}"
    chart.write_text("mine")
    for time in ("0", "100000"):
        monkeypatch.setenv("SOURCE_DATE_EPOCH", time)  # Matplotlib's clock
        evaluate_events(tmp_path / "mon" / "ref.csv", results, plot=chart)
    assert [path.read_text() for path in tmp_path.glob("*.bak")] == ["mine"]


def test_scores_and_saved_transcripts_keep_a_users_files(monday, tmp_path):
    for name in ("hyp.jsonl", "scores.json"):
        (tmp_path / name).write_text("mine")
    for _ in range(2):
        outputs = {"save": tmp_path / "hyp.jsonl", "out": tmp_path / "scores.json"}
        evaluate_transcripts(tmp_path / "mon" / "ref.jsonl", list, **outputs)
    assert [path.read_text() for path in tmp_path.glob("*.bak")] == ["mine", "mine"]
    assert json.loads((tmp_path / "scores.json").read_text())["cer"] == 0


def test_scoring_needs_only_the_base_install(monday, tmp_path):
    save(tmp_path / "r.jsonl", monday.to_dict())
    program = """
import sys
sys.modules.update(dict.fromkeys(["matplotlib", "scipy", "torch", "transformers"]))
from earwitness.cli.app import app
for command in ("events mon/ref.csv r.jsonl", "transcripts mon/ref.jsonl r.jsonl", "bursts mon/ref.csv"):
    assert app.main(["evaluate", *command.split()], standalone_mode=False) == 0
"""
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True)
