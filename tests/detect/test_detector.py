import json
import shutil
import tracemalloc

import numpy as np
import pytest

from earwitness import Detector, load_audio
from earwitness.core import taxonomy
from earwitness.detect.model_folder import EMBEDDED, PROFILES, ModelConfig
from earwitness.errors import ModelError, OptionError

from media import tone, write


def labels_at(events, second):
    return {event["label"] for event in events if event["start"] <= second <= event["end"]}


def test_the_example(detector, talk):
    events = detector.detect(talk)
    assert [labels_at(events, second) for second in (1, 4.5, 8, 12)] == [set(), {"siren"}, set(), {"music"}]
    assert json.loads(json.dumps(events)) == events


@pytest.mark.parametrize("gain", [1e-4, 0.03, 30_000])
def test_level_and_offset_do_not_matter(detector, talk_samples, gain):
    expected = detector.detect(talk_samples)
    found = detector.detect((talk_samples + 0.5) * gain)
    assert [e["label"] for e in found] == [e["label"] for e in expected]
    for key in ("start", "end", "prob"):
        assert [e[key] for e in found] == pytest.approx([e[key] for e in expected], abs=0.045)


@pytest.mark.parametrize("count", [0, 1, 639, 640, 641, 16_000, 128_000, 194_560, 194_561, 400_123])
def test_frames_cover_any_length_exactly(detector, talk_samples, count):
    samples = np.resize(talk_samples[60_000:], count)
    times, probs = detector.frame_probs(samples)
    assert probs.shape == (-(-count // 640), 54)
    assert times == pytest.approx(0.04 * np.arange(len(probs)))
    assert ((probs >= 0) & (probs <= 1)).all()
    assert all(0 <= e["start"] < e["end"] <= count / 16_000 for e in detector.detect(samples))


@pytest.mark.parametrize("delay", [3.3, 7.0, 61.2])
def test_events_move_with_the_audio_across_windows(detector, talk_samples, delay):
    events = detector.detect(np.pad(talk_samples, (int(delay * 16_000), 80_000)))
    (music,) = (event for event in events if event["label"] == "music")
    assert (music["start"] - delay, music["end"] - delay) == pytest.approx((9.3, 14.9), abs=0.5)


def test_silence_and_room_tone_hold_no_events(detector, talk_samples):
    assert detector.detect(np.zeros(400_000)) == []
    assert detector.detect(np.full(400_000, 0.1)) == []
    hiss = np.random.default_rng(0).normal(0, 3e-4, 60 * 16_000)
    assert [e for e in detector.detect(np.r_[talk_samples[:40_000], hiss]) if e["end"] > 3] == []


def test_threads_do_not_change_the_result(talk_samples):
    one, three = (Detector.from_pretrained(threads=n).frame_probs(np.tile(talk_samples, 3))[1] for n in (1, 3))
    assert np.array_equal(one, three)


def test_a_long_file_is_never_held_in_memory(tmp_path):
    path = write(tmp_path / "long.wav", np.tile(tone(10, 8000), 120), rate=8000)
    detector = Detector.from_pretrained(threads=2)
    tracemalloc.start()
    detector.detect(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1200 * 16_000 * 4 / 2


def test_options(talk):
    def labels(**options):
        return {event["label"] for event in Detector.from_pretrained(**options).detect(talk)}

    assert labels(profile="precise") <= labels() <= labels(profile="sensitive")
    assert labels(hide=["Music"]) == labels(thresholds={"music": 1}) == labels() - {"music"}
    assert labels(min_prob=1) == set()
    assert "burp" in Detector.from_pretrained(thresholds={"burp": 0.5}).thresholds


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"profile": "best"}, "balanced"),
        ({"hide": ["lauhg"]}, "did you mean 'laugh'"),
        ({"thresholds": {"sigh": 70}}, "from 0 to 1"),
        ({"min_prob": float("nan")}, "from 0 to 1"),
        ({"device": "tpu"}, "not auto, cpu or cuda"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(OptionError, match=message):
        Detector.from_pretrained(**options)


def test_every_class_is_on_in_all_profiles_or_says_why_not():
    config = ModelConfig.read(EMBEDDED)
    assert tuple(entry.name for entry in config.classes) == taxonomy.CLASSES
    for entry in config.classes:
        assert set(entry.thresholds) == set(PROFILES) or (entry.note and not entry.thresholds)
    assert (EMBEDDED / "model.onnx").stat().st_size < 25e6


def test_model_folders(tmp_path, detector, talk):
    folder = shutil.copytree(EMBEDDED, tmp_path / "model")
    assert Detector.from_pretrained(folder).detect(talk) == detector.detect(talk)
    record = json.loads((folder / "config.json").read_text())
    for change, message in (
        ({"version": 99}, "upgrade"),
        ({"classes": record["classes"][1:], "outputs": []}, "56 outputs"),
    ):
        (folder / "config.json").write_text(json.dumps(record | change))
        with pytest.raises(ModelError, match=message):
            Detector.from_pretrained(folder)
    with pytest.raises(ModelError, match="not a detector's folder"):
        Detector.from_pretrained(tmp_path)
    with pytest.raises(ModelError, match="neither a folder"):
        Detector.from_pretrained(tmp_path / "missing")


def test_real_coughs_are_found(detector, corpus):
    rows = [row for row in corpus if row["source"] == "coughseg" and row["labels"]]
    assert np.mean([any(e["label"] == "cough" for e in detector.detect(row["audio"])) for row in rows]) >= 0.7


def test_real_reading_has_breaths_and_few_other_tags(detector, corpus):
    row = next(row for row in corpus if row["source"] == "librispeech-long")
    labels = [event["label"] for event in detector.detect(load_audio(row["audio"]))]
    minutes = row["duration"] / 60
    assert 3 <= labels.count("breath") / minutes <= 25
    assert (len(labels) - labels.count("breath") - labels.count("lip_smack")) / minutes <= 0.7


def test_the_fast_model_hears_the_same_sounds(detector, talk):
    fast = Detector.from_pretrained("fast")
    assert (fast.classes, fast.config.name[:15]) == (detector.classes, "earwitness-fast")
    assert [event["label"] for event in fast.detect(talk)] == ["siren", "music"]
