import json
from contextlib import nullcontext

import numpy as np
import pytest
import soundfile
import torch
import transformers
from safetensors.torch import load_file
from scipy.signal import resample_poly
from torch import nn

from earwitness import Detector, VocalBurstCaptioner, VocalBurstLocator, VocalBurstNamer, VocalBurstPipeline
from earwitness.corpus.caption_pairs import read_caption_pairs
from earwitness.errors import EarwitnessError
from earwitness.training.bursts import captioner
from earwitness.training.bursts.captioner import CaptionerSettings, Clap, train_captioner
from earwitness.training.bursts.namer import train_namer

from media import tone


def sounds(rng):
    """Stand-ins that any encoder tells apart."""
    return {"hum": tone(0.8, hz=rng.uniform(500, 600)), "sniff": rng.normal(0, 0.1, 8000) * np.hanning(8000)}


@pytest.fixture(scope="module")
def manifest(tmp_path_factory, talk_samples):
    folder, rng, rows = tmp_path_factory.mktemp("bursts"), np.random.default_rng(0), []
    for split in ("train", "train", "train", "train", "dev"):
        for label, samples in [*sounds(rng).items(), ("", talk_samples[:44_000])]:
            kind = {"kind": "event", "labels": [label]} if label else {"kind": "speech"}
            rows.append({"audio": f"{len(rows)}.wav", "split": split, "caption": f"A {label or 'word'}."} | kind)
            soundfile.write(folder / rows[-1]["audio"], samples, 16_000)
    (folder / "manifest.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return folder / "manifest.jsonl"


@pytest.mark.parametrize("own", [True, False])
def test_a_trained_namer_names(manifest, tmp_path, train_command, capsys, own):
    encoder = str(tmp_path / "encoder")
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 32}
    transformers.Wav2Vec2Model(transformers.Wav2Vec2Config(**sizes, conv_dim=[32] * 7)).save_pretrained(encoder)
    transformers.Wav2Vec2FeatureExtractor().save_pretrained(encoder)
    report = train_namer([manifest], tmp_path / "m", None, None if own else encoder, per_class=24, steps=100)
    assert report["accuracy"] == 1
    assert report["gates"]["0.5"].keys() == {
        "bursts_kept",
        "speech_rejected",
        "silence_rejected",
        "false_alarm_rejected",
    }
    cuts = list(sounds(np.random.default_rng(1)).values())
    assert [n["label"] for n in VocalBurstNamer(tmp_path / "m").classify(cuts, None)] == ["hum", "sniff"]
    assert VocalBurstPipeline(tmp_path / "m", captioner=None).namer.classes == ["hum", "sniff", "whisper", "no_burst"]
    same = ["--per-class", 24, "--steps", 100, "--encoder", "" if own else encoder]
    train_command("namer", manifest, "--out", tmp_path / "m", *same)
    assert "accuracy 1.0" in capsys.readouterr().out
    with pytest.raises(EarwitnessError, match="per_class 24, not 800"):
        train_namer([manifest], tmp_path / "m")
    config = tmp_path / "m" / "config.json"
    config.write_text(config.read_text().replace('"name": "', '"name": "retrained-', 1))
    with pytest.raises(EarwitnessError, match="train it again") if own else nullcontext():
        VocalBurstNamer(tmp_path / "m")


def test_a_tuned_captioner_runs_on_the_engine(manifest, tmp_path, whisper_tiny, monkeypatch):
    monkeypatch.setenv("EARWITNESS_CACHE", str(tmp_path / "cache"))
    settings = CaptionerSettings(base="tiny", epochs=7, batch=4, learning_rate=1e-4, seconds=1, validate_every=40)
    train_captioner(manifest, tmp_path / "m", settings)
    history = json.loads((tmp_path / "m" / "history.json").read_text())
    assert history[-1]["loss"] < history[0]["loss"] / 10
    tuned, cuts = VocalBurstCaptioner(tmp_path / "m"), list(sounds(np.random.default_rng(1)).values())
    assert tuned.caption(cuts) == ["A hum.", "A sniff."]
    assert "yawn" in tuned.caption(cuts, ["yawn", "sniff"])[0]


@pytest.fixture
def small_clap(tmp_path):
    symbols = ["<s>", "<pad>", "</s>", "<unk>", "<mask>", *"Aahiu."]
    tokenizer = transformers.RobertaTokenizer({symbol: at for at, symbol in enumerate(symbols)}, [])
    text = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 16}
    audio = {"patch_embeds_hidden_size": 4, "hidden_size": 32, "depths": [1] * 4, "num_attention_heads": [1] * 4}
    torch.manual_seed(0)
    config = transformers.ClapConfig(text_config=text | {"vocab_size": len(symbols)}, audio_config=audio)
    model = transformers.ClapModel(config).eval()
    processor = transformers.ClapProcessor(transformers.ClapFeatureExtractor(truncation="rand_trunc"), tokenizer)
    for part in (model, processor):
        part.save_pretrained(tmp_path / "clap")
    return str(tmp_path / "clap"), model, processor


@torch.no_grad()
def test_clap_compares_each_clip_with_its_own_caption(small_clap):
    folder, model, processor = small_clap
    clips, captions = list(sounds(np.random.default_rng(0)).values()), ["Ahh.", "hiu"]
    audio = processor.feature_extractor(
        [resample_poly(clip, 3, 1) for clip in clips], sampling_rate=48_000, return_tensors="pt"
    )
    logits = model(**audio, **processor.tokenizer(captions, padding=True, return_tensors="pt")).logits_per_audio
    cosines = logits / model.logit_scale_a.exp()
    assert Clap(folder).similarities(clips, captions) == pytest.approx(cosines.diag().tolist(), abs=1e-5)
    assert cosines.diag().tolist() != pytest.approx(cosines.flip(1).diag().tolist(), abs=1e-4)


def test_clap_chooses_the_checkpoint(manifest, tmp_path, whisper_tiny, small_clap, monkeypatch, train_command):
    similarities, weights = iter([0.9, 0.2, 0.6, 0.4]), []
    validate = captioner._CaptionTuner.validate

    def remembering(tuner):
        weights.append(tuner.model.model.decoder.layer_norm.weight.detach().clone())
        return validate(tuner)

    monkeypatch.setattr(captioner._CaptionTuner, "validate", remembering)
    monkeypatch.setattr(captioner, "LONGEST_CAPTION", 4)
    monkeypatch.setattr(Clap, "similarities", lambda _, clips, captions: [next(similarities)] * len(clips))
    settings = "--base tiny --epochs 1 --batch 4 --seconds 1 --validate-every 4".split()
    train_command("captioner", manifest, "--out", tmp_path / "m", "--clap", small_clap[0], *settings)
    history = json.loads((tmp_path / "m" / "history.json").read_text())
    assert min(history, key=lambda figures: figures["loss"])["step"] == 3
    with pytest.raises(EarwitnessError, match=r"clap .*, not null"):
        train_command("captioner", manifest, "--out", tmp_path / "m", *settings)
    kept = load_file(tmp_path / "m" / "model.safetensors")["model.decoder.layer_norm.weight"]
    assert [torch.equal(kept, weight) for weight in weights] == [False, False, True, False]


@pytest.mark.parametrize(
    "row", [{"audio": "none.wav", "caption": "A sigh."}, {"audio": "p.jsonl"}, {"audio": "p.jsonl", "caption": " "}]
)
def test_a_bad_pair_is_named(tmp_path, row):
    (tmp_path / "p.jsonl").write_text("\n" + json.dumps(row))
    with pytest.raises(EarwitnessError, match=r"p\.jsonl, line 2"):
        read_caption_pairs(tmp_path / "p.jsonl")


class Laion(nn.Module):
    """The published locator's layout, on a smaller Whisper."""

    def __init__(self, folder):
        super().__init__()
        self.whisper = transformers.WhisperModel.from_pretrained(folder)
        self.proj = nn.Sequential(nn.Linear(384, 192), nn.GELU())
        self.temporal, self.out = nn.Sequential(nn.Conv1d(192, 192, 7, padding=3), nn.GELU()), nn.Linear(192, 1)
        self.out.weight.data *= 20

    def forward(self, samples):
        mel = transformers.WhisperFeatureExtractor()(samples, sampling_rate=16_000, return_tensors="pt").input_features
        states = self.proj(self.whisper.encoder(mel).last_hidden_state)
        return self.out(self.temporal(states.transpose(1, 2)).transpose(1, 2)).sigmoid().ravel()


def test_laions_locator_converts(tmp_path, whisper_tiny, talk_samples, train_command):
    torch.manual_seed(0)
    network = Laion(whisper_tiny).eval().requires_grad_(False)
    torch.save(network.state_dict(), tmp_path / "model.pt")
    train_command("convert", tmp_path, "--out", tmp_path / "locator")
    with pytest.raises(EarwitnessError, match="not empty"):
        train_command("convert", tmp_path, "--out", tmp_path / "locator")
    locator = VocalBurstLocator(tmp_path / "locator")
    curve = locator.frame_probs(talk_samples)[1]
    expected = network(talk_samples).reshape(-1, 2).mean(1).numpy()[: len(curve)]
    assert np.abs(curve - expected).max() < 1e-3 < expected.std() / 20
    assert (locator.settings.threshold, locator.settings.min_dur) == (0.88, 0.5)
    assert len(locator.frame_probs(np.resize(talk_samples, 31 * 16_000))[1]) == 775
    with pytest.raises(EarwitnessError, match="only locates"):
        Detector.from_pretrained(tmp_path / "locator")
