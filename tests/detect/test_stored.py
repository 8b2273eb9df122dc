"""Model folders as earwitness 0.2.0 wrote them. Their tiny networks fire on anything loud."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from earwitness import Detector, VocalBurstLocator, VocalBurstNamer, VocalBurstPipeline
from earwitness.bursts.heads import Heads
from earwitness.cli.class_table import class_table
from earwitness.detect.model_folder import ModelConfig, SoundClass
from earwitness.errors import ModelError

DETECTOR = Path(__file__).parent / "stored" / "detector-2"
LOCATOR = Path(__file__).parent / "stored" / "locator-1"
NOISE = np.random.default_rng(0).normal(0, 0.1, 16_000)
ONE = np.pad(NOISE, 16_000)


def changed(source, folder, change):
    shutil.copytree(source, folder, dirs_exist_ok=True)
    record = json.loads((source / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(record | change))
    return folder


def test_a_version_2_folder_opens_whole(tmp_path):
    config = ModelConfig.read(DETECTOR)
    thresholds = {"sensitive": 0.3, "balanced": 0.5, "precise": 0.8}
    assert (config.name, config.licence) == ("loud-1a2b3c4d", "MIT")
    assert config.classes[0] == SoundClass("cough", thresholds, 12, 0.75, "most labels uncertain")
    assert config.outputs == ["cough", "music", "ratchet", "burst", "speech"]
    assert config.kinds == {"cough": "vocal", "music": "background", "ratchet": "background"}
    events = Detector.from_pretrained(DETECTOR).detect(ONE)
    assert events == [
        {"label": "ratchet", "start": 0.92, "end": 2.08, "prob": 0.6},
        {"label": "cough", "start": 0.96, "end": 2.04, "prob": 0.899},
    ]
    config.write(shutil.copytree(DETECTOR, tmp_path / "again"))
    assert Detector.from_pretrained(tmp_path / "again").detect(ONE) == events


def test_version_1_namer_heads_open_whole(tmp_path):
    heads = Heads.read(DETECTOR / "namer.safetensors")
    assert heads.names == {"relief sigh": 0.5, "wistful sigh": None}
    heads.write(tmp_path / "again")
    assert (tmp_path / "again").read_bytes() == (DETECTOR / "namer.safetensors").read_bytes()
    (event,) = VocalBurstPipeline(DETECTOR, captioner=None).annotate(ONE)
    assert (event["label"], event["name"]) == ("sigh", "relief sigh")
    ((burst,),) = VocalBurstNamer(model=DETECTOR).bursts([ONE])
    assert event.items() <= burst.items()


def test_a_converted_locator_opens_whole():
    locator = VocalBurstLocator(LOCATOR)
    assert (locator.name, locator.settings.threshold) == ("vocalburst-locator/model.pt", 0.88)
    assert [(span["start"], span["end"]) for span in locator.detect(ONE)] == [(1, 2)]
    with pytest.raises(ModelError, match="only locates"):
        Detector.from_pretrained(LOCATOR)


@pytest.mark.parametrize(
    ("source", "change", "message"),
    [
        (DETECTOR, {"version": 1}, "version 1 model folder.*start_from"),
        (DETECTOR, {"version": 99, "classes": {}}, "upgrade earwitness"),
        (DETECTOR, {"classes": [{"name": "a"}]}, r"config.json, classes\[0\]: no 'thresholds' field"),
        (DETECTOR, {"classes": [{"name": "a", "thresholds": {}, "kind": "loud"}]}, "kind: unknown value"),
        (DETECTOR, {"outputs": ["cough", "burst", "speech"]}, "music is not among the outputs"),
        (DETECTOR, {"outputs": ["cough", "music", "ratchet"]}, "speech is not among the outputs"),
        (DETECTOR, {"model_type": "whisper"}, "not a detector"),
        (LOCATOR, {"version": 2}, "upgrade earwitness"),
        (LOCATOR, {"settings": {"threshold": 5}}, "config.json, settings: the threshold"),
    ],
)
def test_a_config_that_cannot_be_used_names_its_fault(tmp_path, source, change, message):
    with pytest.raises(ModelError, match=message):
        VocalBurstLocator(changed(source, tmp_path, change))


def test_outputs_are_found_by_name(tmp_path):
    outputs = ["speech", "ratchet", "burst", "music", "cough"]
    detector = Detector.from_pretrained(changed(DETECTOR, tmp_path, {"version": 3, "outputs": outputs}))
    (stretch,) = detector.scorer.score([ONE.astype(np.float32)])
    assert stretch.classes.max(axis=0) == pytest.approx([0.1, 0.95, 0.7], abs=0.01)
    assert (stretch.speech.max(), stretch.burst.max()) == pytest.approx((0.9, 0.6), abs=0.01)


def test_a_classs_kind_travels_with_its_model(tmp_path):
    two = np.concatenate([ONE[:-8000], ONE[16_000:]])  # half a second apart: background is bridged over that
    outputs = ["tsk", "a", "b", "c", "speech"]
    found = {}
    for kind in ("vocal", "background"):
        classes = [{"name": "tsk", "thresholds": {"balanced": 0.5}, "kind": kind}]
        folder = changed(DETECTOR, tmp_path / kind, {"version": 3, "classes": classes, "outputs": outputs})
        kinds = [event.get("kind") for event in Detector.from_pretrained(folder).detect(two)]
        listed = class_table(str(folder), "balanced").splitlines()[-1].split()[1]
        found[kind] = kinds, len(VocalBurstLocator(folder).detect(two)), listed
    assert found == {"vocal": (["vocal", "vocal"], 2, "speaker"), "background": ([None], 0, "background")}
