import json
import logging
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from msgspec.structs import replace

from earwitness import Detector
from earwitness.core import taxonomy
from earwitness.corpus.mixing.clip import UNKNOWN
from earwitness.corpus.mixing.mixer import Mixer
from earwitness.errors import EarwitnessError
from earwitness.training.detector import loop
from earwitness.training.detector.batches import Batches
from earwitness.training.detector.calibrate import GRID, cross_validate
from earwitness.training.detector.config import Config, NetworkConfig
from earwitness.training.detector.network import Network
from earwitness.training.detector.run import train_detector
from earwitness.training.optimiser import _orthogonalise, schedule

from media import tone

SMALL = {"width": 8, "hidden": 32, "bands": 32, "start_from": ""}


def test_unknown_targets_give_no_gradient():
    logits = torch.zeros(1, 4, 2, requires_grad=True)
    targets = torch.tensor([[[1, UNKNOWN], [0, UNKNOWN], [UNKNOWN, UNKNOWN], [0, UNKNOWN]]])
    loop.masked_loss(logits, targets).backward()
    assert logits.grad.sign()[0].T.tolist() == [[-1, 1, 0, 1], [0, 0, 0, 0]]


def test_updates_are_nearly_orthogonal():
    torch.manual_seed(0)
    values = torch.linalg.svdvals(_orthogonalise(torch.randn(200, 32) * torch.logspace(0, -1, 32)))
    assert 0.6 < values.min() < values.max() < 1.25


def test_a_killed_run_resumes_to_the_same_weights(bank, tmp_path, monkeypatch):
    config = Config(steps=6, batch=2, frames=48, final_frames=48, checkpoint_every=2, network=NetworkConfig(**SMALL))

    def fit(checkpoint):
        torch.manual_seed(0)
        network = Network(config.network, len(bank.column))
        loop.fit(network, list(bank.column), config, Mixer(bank), tmp_path / checkpoint)
        return network.state_dict()

    def interrupted(step, steps):
        if step == 3:
            raise KeyboardInterrupt
        return schedule(step, steps)

    whole = fit("whole.pt")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(loop.optimiser, "schedule", interrupted)
        fit("killed.pt")
    resumed = fit("killed.pt")
    assert all(torch.allclose(whole[name], resumed[name], atol=1e-6) for name in whole)


def test_training_gives_a_model_that_detects(manifest, tmp_path, talk_samples):
    settings = (
        "steps = 150\nbatch = 8\nframes = 48\nfinal_frames = 64\nlearning_rate = 0.01\ncalibration_mixtures = 20\n"
    )
    network = "".join(f"{key} = {json.dumps(value)}\n" for key, value in SMALL.items())
    (tmp_path / "run.toml").write_text(f"{settings}[network]\n{network}")
    train_detector([manifest], tmp_path / "model", tmp_path / "run.toml")
    detector = Detector.from_pretrained(tmp_path / "model")
    assert (detector.classes, set(detector.thresholds)) == (list(taxonomy.CLASSES), {"cough", "insect"})
    samples = talk_samples[:44_000].copy()
    samples[16_000:32_000] += tone(1, hz=7000) / 4
    (event,) = (event for event in detector.detect(samples) if event["label"] == "insect")
    assert (event["start"], event["end"]) == pytest.approx((1, 2), abs=0.3)


def test_fine_tuning_learns_a_new_class_and_keeps_an_old_one(manifest, tmp_path, talk_samples):
    renamed = manifest.with_name("renamed.jsonl")
    renamed.write_text(manifest.read_text().replace("insect", "coil_whine"))
    settings = "steps = 120\nbatch = 4\nframes = 48\nfinal_frames = 48\ncalibration_mixtures = 20\n"
    (tmp_path / "run.toml").write_text(f'{settings}extra_classes = ["coil_whine"]\n[network]\nstart_from = "embedded"')
    train_detector([renamed], tmp_path / "model", tmp_path / "run.toml")
    detector = Detector.from_pretrained(tmp_path / "model")
    assert detector.classes[54:] == ["coil_whine"]
    samples = talk_samples.copy()
    samples[16_000:32_000] += tone(1, hz=7000) / 4
    event, *later = (event for event in detector.detect(samples) if event["label"] == "coil_whine")
    assert (event["start"], event["end"]) == pytest.approx((1, 2), abs=0.3)
    # From 2.9 s come a siren and music. The run had no clips of those, so it may tag them, but only faintly.
    assert event["prob"] > 0.5
    assert [other for other in later if other["start"] < 2.9 or other["prob"] >= 0.5] == []
    siren = detector.frame_probs(samples)[1][:, detector.classes.index("siren")]  # off, as this run had no clips of it
    assert siren[80:165].max() > 0.3 > siren[185:].max()


def test_the_articles_network_trains_with_a_referee_and_without_a_source(manifest, tmp_path, whisper_tiny, caplog):
    rows = [json.loads(line) | {"source": "mine"} for line in manifest.read_text().splitlines()]
    other = [row | {"source": "theirs"} for row in rows if row["labels"] == ["cough"]]
    rows.pop()  # three held-out coughs are too few to measure, so the class stays on after only two steps
    manifest.with_name("two.jsonl").write_text("\n".join(map(json.dumps, rows + other)))
    settings = "steps = 2\nreferee_steps = 2\nbatch = 2\nframes = 48\nfinal_frames = 48\ncalibration_mixtures = 4\n"
    (tmp_path / "run.toml").write_text(f'{settings}without_sources = ["theirs"]\n[network]\narchitecture = "article"')
    caplog.set_level(logging.INFO, "earwitness")
    train_detector([manifest.with_name("two.jsonl")], tmp_path / "model", tmp_path / "run.toml")
    detector = Detector.from_pretrained(tmp_path / "model")
    assert next(entry.clips for entry in detector.config.classes if entry.name == "cough") == 10
    assert "false tags a minute" in caplog.text
    assert (tmp_path / "model" / "referee.onnx").exists()
    assert [detector.frame_probs(tone(seconds))[1].shape for seconds in (1, 9)] == [(25, 54), (225, 54)]


def test_cross_validation_scores_a_threshold_on_the_fold_that_did_not_choose_it():
    def fold(lowest, highest):
        """Ten events, all found up to one threshold, and with many false tags under another."""
        found = 10.0 * (highest >= GRID)
        return np.array([np.full(len(GRID), 10.0), found, found, 90.0 * (lowest > GRID)])[:, :, None]

    def run(*folds):
        thresholds, f1 = cross_validate(np.array(folds), np.zeros((len(GRID), 1)), ["siren"], np.array([True]), ())
        return thresholds[0]["balanced"], f1[0]

    threshold, f1 = run(fold(0.3, 0.5), fold(0.3, 0.5))
    assert (0.3 <= threshold <= 0.5, f1) == (True, 1)
    assert run(fold(0.15, 0.3), fold(0.45, 0.6))[1] < 0.2


@pytest.mark.parametrize("text", ["step = 5", "steps = 0", "steps = 'x'", "frames = 50", "[network]\nwidth = 32", "="])
def test_a_bad_config_is_refused(tmp_path, text):
    (tmp_path / "c.toml").write_text(text)
    with pytest.raises(EarwitnessError, match=r"c\.toml"):
        Config.read(tmp_path / "c.toml")


def test_workers_make_the_batches_that_the_training_process_would(bank):
    config = Config(steps=3, batch=2, frames=48, final_frames=48)
    alone, helped = (
        list(Batches(Mixer(bank), ["cough"], replace(config, workers=workers), range(2)).from_step(1, "cpu"))
        for workers in (0, 2)
    )
    assert len(alone) == 2
    for ours, theirs in zip(alone, helped, strict=True):
        assert all(map(torch.equal, ours, theirs))


def test_two_processes_train_one_network(manifest, tmp_path):
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--standalone", "--local-addr", "127.0.0.1"]
    script = Path(__file__).with_name("fit_under_torchrun.py")
    subprocess.run([*torchrun, "--nproc-per-node", "2", script, manifest, tmp_path], check=True)
    saved = torch.load(tmp_path / "checkpoint.pt")
    assert saved["step"] == 3
    for rank in range(2):
        assert torch.equal(torch.load(tmp_path / f"{rank}.pt"), saved["network"]["head.weight"])
