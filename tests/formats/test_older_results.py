"""Records that 0.2.0 wrote."""

import json
import shutil

import pytest

from earwitness import Options, Outputs, find, read_results, run
from earwitness.errors import OptionError

from paths import ROOT

STORED = ROOT / "tests" / "fixtures" / "0.2.0"


@pytest.mark.parametrize("name", ["results.jsonl", "detect.jsonl"])
def test_they_open_whole(name):
    records = [json.loads(line) for line in (STORED / name).read_text("utf-8").splitlines()]
    for record, outcome in zip(records, read_results(STORED / name), strict=True):
        again = outcome.to_dict()
        again.pop("spelling", None)
        again.pop("segments", None)
        for word in again.get("words", []):
            word.pop("space", None)
        assert again == record


def test_text_in_a_spelling_that_is_gone_is_kept():
    (result,) = read_results(STORED / "own-table.jsonl")
    assert result["saved_transcript"] == "Well, a *ha* long-term plan."


def test_edited_events_get_new_tags(tmp_path):
    record = json.loads((STORED / "results.jsonl").read_text("utf-8").splitlines()[3])
    (tmp_path / "r.json").write_text(json.dumps(record | {"events": []}))
    (result,) = read_results(tmp_path / "r.json")
    assert (result.transcript, result.more) == ("你好，世界 OK 再见", {})


@pytest.mark.parametrize("label", ["music", "hiccup"])
def test_their_settings_tell_what_was_not_looked_for(label):
    assert len(list(find(STORED / "detect.jsonl", without="laugh"))) == 1
    with pytest.raises(OptionError, match=f"{label} was not looked for"):
        find(STORED / "detect.jsonl", without=label)


def test_their_run_is_resumed(tmp_path, monkeypatch, detector):
    (record,) = map(json.loads, (STORED / "detect.jsonl").read_text().splitlines())
    record["models"]["detector"] = detector.config.name
    (tmp_path / "r.jsonl").write_text(json.dumps(record) + "\n")
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    new = []
    run("examples", Options(command="detect", hide="music"), Outputs(json="r.jsonl"), resume=True, on_result=new.append)
    assert (new, len(list(read_results("r.jsonl")))) == ([], 1)
