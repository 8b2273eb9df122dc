"""A training folder belongs to one run."""

import json
import subprocess
import sys

import numpy as np
import pytest

from earwitness.corpus.manifest import Row, write_manifest
from earwitness.errors import EarwitnessError
from earwitness.training.run_folder import RunFolder, data_digest

from media import tone, write

SETTINGS = {"seed": 0, "licence": "CC0", "network": {"width": 8}}
BRIEF_RUN = """
steps = 2
batch = 2
frames = 48
final_frames = 48
calibration_mixtures = 4
network = {width = 8, hidden = 32, bands = 32, start_from = ""}
"""


def train(path, settings=SETTINGS, data="clips", model="detector", finish=True, content="trained"):
    """Whether there was anything to do."""
    folder = RunFolder(path, model, settings, data)
    with folder.claimed():
        if folder.is_done():
            return False
        (path / "checkpoint.pt").write_text("state")
        with folder.publishing() as scratch:
            for name in ("config.json", "model.onnx"):
                (scratch / name).write_text(content)
        if finish:
            folder.finish()
    return True


def files(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


@pytest.mark.parametrize("finished", [True, False])
@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"data": "more clips"}, "other data"),
        ({"settings": SETTINGS | {"seed": 1, "licence": "MIT"}}, 'seed 0, not 1; licence "CC0", not "MIT"'),
        ({"settings": SETTINGS | {"network": {"width": 16}}}, "network.width 8, not 16"),
        ({"model": "asr"}, "train detector"),
    ],
)
def test_another_run_is_refused_and_changes_nothing(tmp_path, finished, change, named):
    train(tmp_path, finish=finished)
    before = files(tmp_path)
    with pytest.raises(EarwitnessError, match=named):
        train(tmp_path, **change)
    assert files(tmp_path) == before


def test_the_same_run_replaces_its_own_files_but_keeps_an_edited_one(tmp_path):
    train(tmp_path, finish=False, content="early")
    (tmp_path / "config.json").write_text("my thresholds")
    assert train(tmp_path)
    assert {path.name: path.read_text() for path in tmp_path.glob("*.bak")} == {"config.json.bak": "my thresholds"}
    (tmp_path / "config.json").write_text("my new thresholds")
    assert not train(tmp_path)
    assert (tmp_path / "config.json").read_text() == "my new thresholds"
    (tmp_path / "model.onnx").unlink()
    assert train(tmp_path)
    assert (tmp_path / "config.json.1.bak").read_text() == "my new thresholds"


@pytest.mark.parametrize("name", ["config.json", "checkpoint.pt", "model.safetensors", "run.json"])
def test_a_folder_with_anothers_files_is_refused(tmp_path, name):
    (tmp_path / name).write_text('{"mine": 1}')
    with pytest.raises(EarwitnessError, match="choose another folder"):
        train(tmp_path)
    assert files(tmp_path) == {name: b'{"mine": 1}'}


def test_one_writer_at_a_time_and_a_run_that_trained_nothing_leaves_the_folder_free(tmp_path):
    first = RunFolder(tmp_path, "asr", {}, "other clips")
    with first.claimed(), pytest.raises(EarwitnessError, match="another run is writing"):
        train(tmp_path)
    assert train(tmp_path)


def test_data_is_known_by_its_content_and_labels(tmp_path):
    for name, content in (("a", "one"), ("moved", "one"), ("other", "two")):
        (tmp_path / name).write_text(content)
    first = data_digest([(tmp_path / "a", "laugh")])
    assert first == data_digest([(tmp_path / "moved", "laugh")])
    assert first not in (data_digest([(tmp_path / "other", "laugh")]), data_digest([(tmp_path / "a", "cough")]))


def new_sound(folder, speech, clips):
    """A manifest with so many training clips of `tsk`, and too few held-out ones to measure it."""
    rows = []
    for split, count in (("train", clips), ("dev", 2)):
        rows.append(Row(str(write(folder / f"{split}.wav", speech[:44_000])), split, "speech"))
        for number in range(count):
            audio = write(folder / f"{split}{number}.wav", np.pad(tone(0.4, hz=6000 + 10 * number), 3200))
            rows.append(Row(str(audio), split, "event", labels=["tsk"]))
    write_manifest(folder / "m.jsonl", rows)
    return folder / "m.jsonl"


@pytest.mark.parametrize(
    ("clips", "setting", "cause"),
    [(4, 'extra_classes = ["tsk"]', "has 4 training clips"), (4, "", "at least 10"), (10, "", "tsk.*extra_classes")],
)
def test_a_run_that_would_report_nothing_is_refused_early(tmp_path, talk_samples, train_command, clips, setting, cause):
    (tmp_path / "run.toml").write_text(BRIEF_RUN + setting)
    manifest = new_sound(tmp_path, talk_samples, clips)
    with pytest.raises(EarwitnessError, match=cause):
        train_command(manifest, "--config", tmp_path / "run.toml", "--out", tmp_path / "model")
    assert not (tmp_path / "model").exists()


def test_the_command_under_torchrun_and_again_into_its_folder(tmp_path, talk_samples, train_command):
    settings = BRIEF_RUN + 'extra_classes = ["Tsk"]\nvocal_classes = ["tsk"]\n'
    (tmp_path / "run.toml").write_text(settings)
    out = tmp_path / "model"
    arguments = [new_sound(tmp_path, talk_samples, 10), "--config", tmp_path / "run.toml", "--out", out]
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--standalone", "--local-addr", "127.0.0.1"]
    subprocess.run([*torchrun, "--nproc-per-node", "2", "-m", "earwitness", "train", *arguments], check=True)
    config = json.loads((out / "config.json").read_text())
    assert (config["classes"][-1]["name"], config["classes"][-1]["kind"]) == ("tsk", "vocal")

    config["classes"][-1]["thresholds"]["balanced"] = 0.9
    (out / "config.json").write_text(json.dumps(config))
    before = files(out)
    train_command(*arguments)
    (tmp_path / "run.toml").write_text(settings + 'licence = "MIT"')
    with pytest.raises(EarwitnessError, match='licence "unspecified", not "MIT"'):
        train_command(*arguments)
    assert files(out) == before
