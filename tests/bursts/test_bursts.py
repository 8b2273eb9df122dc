import json
from unittest.mock import Mock

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from earwitness import (
    ProductionBurstScorer,
    VocalBurstCaptioner,
    VocalBurstLocator,
    VocalBurstPipeline,
    load_audio,
    transcribe,
)
from earwitness.audio import Recording
from earwitness.bursts import lexicon, traits
from earwitness.bursts.cuts import Cut, cut_out
from earwitness.bursts.spans import Settings
from earwitness.core import taxonomy
from earwitness.core.records import is_vocal
from earwitness.detect.model_folder import EMBEDDED
from earwitness.errors import OptionError
from earwitness.runtime import session

from media import tone


@pytest.fixture(scope="module")
def locator():
    return VocalBurstLocator()


@pytest.fixture(scope="module")
def namer():
    return ProductionBurstScorer()


@pytest.fixture(scope="module")
def coughs(corpus):
    return [row for row in corpus if row["source"] == "coughseg"][:6]


@pytest.fixture
def interrupted(coughs, talk_samples, tmp_path):
    """A sentence, a cough from 2.75 s on, and the sentence again."""
    _, start, end = coughs[0]["events"][0]
    cough = load_audio(coughs[0]["audio"])[round(start * 16_000) : round(end * 16_000)]
    speech = talk_samples[:44_000]
    soundfile.write(tmp_path / "a.wav", np.concatenate([speech, cough * speech.std() / cough.std(), speech]), 16_000)
    return tmp_path / "a.wav"


@given(
    st.lists(st.tuples(st.integers(1, 12), st.sampled_from([0.0, 0.3, 1.0])), max_size=12),
    st.floats(0, 0.5),
    st.floats(0, 0.5),
)
def test_spans_keep_to_their_settings(locator, steps, merge_gap, min_dur):
    curve = np.array([prob for frames, prob in steps for _ in range(frames)], np.float32)
    duration = max(0, len(curve) * 0.04 - 0.013)
    spans = locator.spans(curve, duration, Settings(0.6, merge_gap, min_dur))
    assert all(
        0 <= s["start"] < s["end"] <= duration and s["duration"] >= min_dur and s["confidence"] >= 0.6 for s in spans
    )
    assert all(b["start"] - a["end"] > merge_gap - 1e-3 for a, b in zip(spans, spans[1:], strict=False))  # noqa: RUF007


@pytest.mark.parametrize("seed", range(5))
def test_cuts_are_the_recordings_own_samples(seed):
    rng = np.random.default_rng(seed)
    samples = rng.normal(0, 0.1, 60 * 16_000).astype(np.float32)
    spans = [(start, min(60, start + rng.integers(1, 1500) / 100)) for start in np.sort(rng.integers(0, 5999, 8)) / 100]
    for (start, end), cut in zip(spans, cut_out(Recording(samples), spans), strict=True):
        assert np.array_equal(cut.samples, samples[round(start * 16_000) : round(end * 16_000)])


@pytest.mark.parametrize(("pulses", "hz", "gain"), [(1, 110, 1.0), (3, 220, 0.03), (6, 700, 0.3)])
def test_traits_are_measured(pulses, hz, gain):
    found = traits.measure(Cut(gain * np.tile(np.pad(tone(0.2, hz=hz), (0, 1600)), pulses)))
    assert found.pulses == pulses
    assert (found.seconds, found.pitch) == pytest.approx((0.3 * pulses - 0.08, hz), rel=0.12)
    assert found.voiced > 0.8
    assert found.loudness == pytest.approx(20 * np.log10(gain * 2.12), abs=3)


def test_a_sentence_says_what_is_heard():
    t = np.arange(32_000) / 16_000
    falling = 0.8 * np.exp(-1.5 * t) * np.sin(2 * np.pi * (520 * t - 50 * t**2))
    caption = traits.describe(traits.measure(Cut(falling.astype(np.float32))), "groan", "pained")
    assert caption == "A long, loud, pained groan, voiced, high-pitched, falling in pitch and fading away."
    puff = np.random.default_rng(0).normal(0, 0.003, 8000).astype(np.float32)
    assert traits.describe(traits.measure(Cut(puff)), "sniff") == "A short, faint sniff, unvoiced."


@pytest.mark.parametrize("label", lexicon.CLASSES)
def test_each_noun_names_its_own_class_alone(label):
    for noun in [lexicon.noun(label), *filter(None, lexicon.CLASSES[label]["words"].values())]:
        assert not lexicon.contradicts(f"A breathy, human {noun} in sight", label)
    assert lexicon.mentions(f"A breathy, human {lexicon.noun(label)} in sight").keys() == {label}


def test_the_namer_covers_every_class_and_rejects_speech_and_silence(namer, talk_samples):
    assert set(namer.classes) == {*taxonomy.VOCAL, "hum", "grunt", "moan", "pant", "mumble", "no_burst"}
    hiss = np.random.default_rng(0).normal(0, 1e-3, 8000)
    cuts = [talk_samples[8000:24_000], talk_samples[16_000:20_000], hiss, np.zeros(8000), np.zeros(0), hiss[:5]]
    assert [naming["label"] for naming in namer.classify(cuts)] == ["no_burst"] * 6
    (ungated,) = namer.classify(cuts[:1], no_burst_gate=None)
    assert ungated["label"] != "no_burst"
    assert ungated["no_burst_prob"] > 0.5
    assert len(ungated["labels"]) == 3


def test_real_coughs_are_located_and_named(namer, coughs):
    found = namer.bursts([load_audio(row["audio"]) for row in coughs])
    assert all(found)
    assert np.mean([burst["label"] == "cough" for bursts in found for burst in bursts]) > 0.75


def test_a_burst_on_a_window_border_is_one_event(locator, interrupted, talk_samples):
    (alone,) = locator.detect(interrupted)
    lead = np.resize(talk_samples[:44_000], round((7.5 - 2.75) * 16_000))
    (moved,) = locator.detect(np.concatenate([lead, load_audio(interrupted), lead]))
    assert (moved["start"], moved["duration"]) == pytest.approx((alone["start"] + 4.75, alone["duration"]), abs=0.13)


def test_the_pipeline_captions(interrupted, whisper_tiny):
    (event,) = VocalBurstPipeline(captioner="tiny").annotate(interrupted)
    assert (event["label"], event["family"]) == ("cough", "throat")
    assert event["start"] == pytest.approx(2.75, abs=0.2)
    assert lexicon.mentions(event["caption"]).keys() == {"cough"}
    assert VocalBurstPipeline(captioner=None, hide="cough").annotate(interrupted) == []


@pytest.mark.parametrize(
    ("stock", "said", "caption"),
    [
        (True, "coughs)", "A short, faint yawn, unvoiced."),
        (False, "A man coughs twice.", "A short, faint yawn, unvoiced."),
        (False, "", "A short, faint yawn, unvoiced."),
        (False, "A tired woman yawns.", "A tired woman yawns."),
        (False, "A slow, sleepy sound.", "A slow, sleepy sound."),
    ],
)
def test_a_caption_follows_its_label_whatever_whisper_says(whisper_tiny, monkeypatch, stock, said, caption):
    captioner = VocalBurstCaptioner("tiny", stock=stock)
    monkeypatch.setattr(captioner, "_texts", lambda clips, _temperature: [said] * len(clips))
    puff = np.random.default_rng(0).normal(0, 0.003, 8000)
    assert captioner.caption([puff, puff], ["yawn", "no_burst"]) == [caption, "No vocal burst."]


def test_the_pipeline_opens_each_network_once(monkeypatch):
    load = Mock(wraps=session._load)
    monkeypatch.setattr(session, "_load", load)
    VocalBurstPipeline(captioner=None)
    opened = [call.args[0].name for call in load.call_args_list]
    assert sorted(opened) == sorted(path.name for path in EMBEDDED.glob("*.onnx"))


def test_the_commands(cli, interrupted, tmp_path, whisper_tiny):
    (tmp_path / "broken.wav").write_text("no audio")
    done = cli("bursts", interrupted, "broken.wav", "--no-caption", "--json", "-", EARWITNESS_CACHE="none")
    good, bad = map(json.loads, done.stdout.splitlines())
    assert (done.returncode, "error" in bad, (tmp_path / "none").exists()) == (1, True, False)
    assert good["events"][0].keys() == {"label", "start", "end", "prob", "confidence", "duration", "name", "family"}
    assert "cough" in cli("bursts", interrupted, "--captioner", "tiny").stdout.split("\t")[-1]
    done = cli("transcribe", interrupted, "--asr-model", "tiny", "--captions", "--captioner", "tiny", "--json", "-")
    events = json.loads(done.stdout)["events"]
    assert all(("caption" in event) == is_vocal(event) for event in events)
    assert events == transcribe(interrupted, asr_model="tiny", captions="tiny").events != []


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"threshold": 2}, "threshold"),
        ({"merge_gap": -1}, "merge_gap"),
        ({"no_burst_gate": 3}, "no_burst_gate"),
        ({"temperature": -1}, "temperature"),
        ({"hide": ["lauhg"]}, "did you mean 'laugh'"),
    ],
)
def test_bad_options_are_refused_before_any_audio(options, message):
    with pytest.raises(OptionError, match=message):
        VocalBurstPipeline(**options)


def test_scoring_and_the_sweep(cli, interrupted, tmp_path):
    end = soundfile.info(interrupted).duration - 2.75
    row = {"audio": "a.wav", "split": "dev", "kind": "strong", "events": [["cough", 2.75, end], ["sigh", 0.1, 0.6]]}
    (tmp_path / "m.jsonl").write_text(json.dumps(row))
    found = json.loads(cli("evaluate", "bursts", "m.jsonl", "--json").stdout)
    assert [found["pipeline"][key] for key in ("precision", "recall", "named_right")] == [1, 0.5, 1]
    found = json.loads(cli("evaluate", "bursts", "m.jsonl", "--json", "--ignore", "sigh").stdout)
    assert found["sweep"][0]["f1"] == found["locator"]["f1"] == 1
    assert "merge_gap" in cli("evaluate", "bursts", "m.jsonl").stdout
