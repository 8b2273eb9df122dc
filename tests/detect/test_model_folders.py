"""Models in other layouts: the Speech Event Detector's."""

import json
import pickle
import shutil

import numpy as np
import onnx
import pytest
import torch
from safetensors.torch import save_file
from torch import nn

from earwitness import Detector
from earwitness.core import taxonomy
from earwitness.detect import features
from earwitness.detect.model_folder import EMBEDDED, REFEREE, ModelConfig
from earwitness.detect.referee import DOUBT, Referee
from earwitness.errors import EarwitnessError, ModelError
from earwitness.training.convert import convert
from earwitness.training.detector.article import ArticleNetwork
from earwitness.training.detector.weights import start_from
from earwitness.whisper import build

CLASSES = sorted(taxonomy.CLASSES)


class Block(nn.Module):
    def __init__(self, inputs, outputs, stride):
        super().__init__()
        layers = [nn.Conv2d(inputs, outputs, 3, stride, 1), nn.BatchNorm2d(outputs), nn.ReLU()]
        self.net = nn.Sequential(*layers, nn.Conv2d(outputs, outputs, 3, 1, 1), nn.BatchNorm2d(outputs), nn.ReLU())

    def forward(self, x):
        return self.net(x)


class Published(nn.Module):
    """The published layout in PyTorch's stock layers, from audio to probabilities."""

    def __init__(self):
        super().__init__()
        sizes = [(1, 48, 1), (48, 48, (2, 1)), (48, 96, (2, 1)), (96, 96, 2), (96, 192, 2)]
        self.front, self.proj = nn.Sequential(*(Block(*size) for size in sizes)), nn.Linear(768, 256)
        layer = nn.TransformerEncoderLayer(256, 8, 1024, activation="gelu", batch_first=True, norm_first=True)
        self.enc, self.head = nn.TransformerEncoder(layer, 6, enable_nested_tensor=False), nn.Linear(256, 54)
        self.register_buffer("pe", torch.randn(4000, 256) / 10)

    def forward(self, samples):
        from transformers.audio_utils import mel_filter_bank

        power = torch.stft(samples, 512, 160, 400, torch.hann_window(400), return_complex=True).abs() ** 2
        mel = torch.tensor(mel_filter_bank(257, 64, 50, 8000, 16_000).T, dtype=torch.float32) @ power
        x = self.front(((10 * torch.log10(mel + 1e-9) + 60) / 20).clamp(-1, 3)[None, None])
        return self.head(self.enc(self.proj(x.flatten(1, 2).transpose(1, 2)) + self.pe[:201]))[0].sigmoid()


@pytest.fixture(scope="module")
def published(tmp_path_factory, talk_samples):
    torch.manual_seed(0)
    folder, network = tmp_path_factory.mktemp("repository") / "checkpoints", Published().requires_grad_(False)
    for norm in (module for module in network.modules() if isinstance(module, nn.BatchNorm2d)):
        norm.momentum = 1.0  # real statistics, so that the output depends on the audio
    network(torch.tensor(talk_samples[:128_000]))
    folder.mkdir()
    save_file(network.eval().state_dict(), folder / "model.safetensors")
    files = {
        "config": {"model_type": "sed-cnn-transformer", "classes": CLASSES},
        "thresholds": {"horn": 0.7, "sigh": 0.2, "yawn": 1.1, "_low_ratio": 0.6},
        "thresholds_sensitive": {"yawn": 0.6},
        "threshold_overrides": {"balanced": {"sigh": 0.3}},
    }
    for name, content in files.items():
        (folder / f"{name}.json").write_text(json.dumps(content))
    return folder, network


def test_the_published_layout_gives_the_published_probabilities(published, talk_samples):
    folder, network = published
    samples, sums = torch.tensor(talk_samples[:176_000]), torch.zeros(2, 301, 54)
    for first in (0, 50, 100):
        window = samples[first * 640 :][:128_000]
        sums[0, first : first + 201] += network(nn.functional.pad(window, (0, 128_000 - len(window))))
        sums[1, first : first + 201] += 1
    detector = Detector.from_pretrained(folder.parent)
    probs = detector.frame_probs(samples.numpy())[1]
    assert detector.classes == CLASSES
    assert probs.std(axis=0).mean() > 0.02
    assert np.abs(probs - (sums[0] / sums[1])[:275].numpy()).max() < 2e-3


def test_published_thresholds(published):
    chosen = Detector.from_pretrained(published[0]).thresholds
    assert [chosen.get(name) for name in ("horn", "sigh", "yawn", "cough")] == [0.7, 0.3, None, 0.5]
    assert Detector.from_pretrained(published[0], profile="sensitive").thresholds["yawn"] == 0.6
    with pytest.raises(EarwitnessError, match="no precise profile"):
        Detector.from_pretrained(published[0], profile="precise")


@pytest.mark.parametrize(
    ("files", "balanced", "sensitive"),
    [
        ({"thresholds": {}}, 0.6, 0.6),
        ({"thresholds": {}, "detect_config": {"low_ratio": 0.4}}, 0.4, 0.4),
        ({"thresholds": {"_low_ratio": 0.8}, "detect_config": {"low_ratio": 0.4}}, 0.8, 0.4),
        ({"threshold_overrides": {"sensitive": {"_low_ratio": 0.3}}}, 0.6, 0.3),
    ],
)
def test_a_published_models_own_low_ratio_is_used(published, tmp_path, files, balanced, sensitive):
    folder = shutil.copytree(published[0], tmp_path / "model")
    for name, content in files.items():
        (folder / f"{name}.json").write_text(json.dumps(content))
    for profile, expected in (("balanced", balanced), ("sensitive", sensitive)):
        rules = Detector.from_pretrained(folder, profile=profile).scorer.rules
        assert [each.low_ratio for each in rules.values()] == [expected] * 2


def test_a_published_models_files_are_checked_and_give_its_kinds(published, tmp_path):
    folder = shutil.copytree(published[0], tmp_path / "model")
    config = {"model_type": "sed-cnn-transformer", "classes": CLASSES, "inline_classes": ["whistle", "breath"]}
    (folder / "config.json").write_text(json.dumps(config))
    assert ModelConfig.read(folder).burst_columns == [CLASSES.index("whistle")]
    (folder / "detect_config.json").write_text('{"low_ratio": 6}')
    with pytest.raises(ModelError, match=r"detect_config\.json, low_ratio"):
        ModelConfig.read(folder)


def test_a_published_model_can_be_pickled(published, talk_samples):
    detector = Detector.from_pretrained(published[0])
    assert pickle.loads(pickle.dumps(detector)).detect(talk_samples[:32_000]) == detector.detect(talk_samples[:32_000])


def test_best_pt_converts_to_the_same_model(published, tmp_path, talk_samples):
    folder, network = published
    torch.save({"model": network.state_dict(), "classes": CLASSES}, folder / "best.pt")
    convert(str(folder), tmp_path / "model")
    before, after = (Detector.from_pretrained(path) for path in (folder, tmp_path / "model"))
    assert before.detect(talk_samples[:32_000]) == after.detect(talk_samples[:32_000]) != []


def test_the_trainable_article_network_has_the_published_size_and_starts_from_it(published):
    network = ArticleNetwork(54, 0.1)
    assert sum(weight.numel() for weight in network.parameters()) == 5_802_790
    start_from(network, taxonomy.CLASSES, str(published[0]))
    assert torch.equal(network.head.weight[1], published[1].head.weight[CLASSES.index(taxonomy.CLASSES[1])])


def test_a_pickle_that_holds_code_is_refused(tmp_path):
    torch.save({"model": nn.ReLU(), "classes": []}, tmp_path / "best.pt")
    with pytest.raises(EarwitnessError, match="more than weights"):
        convert(str(tmp_path), tmp_path / "model")
    assert not (tmp_path / "model").exists()


@pytest.mark.parametrize("seed", range(8))
def test_the_referee_revises_every_doubtful_frame_and_no_other_class(seed):
    rng, referee = np.random.default_rng(seed), Referee(EMBEDDED / REFEREE, "cpu")
    frames, laugh, music = (
        8 * int(rng.integers(4, 39)),
        taxonomy.CLASSES.index("laugh"),
        taxonomy.CLASSES.index("music"),
    )
    probs = np.full((frames, 56), DOUBT / 2, np.float32)
    doubtful = rng.random(frames) < 0.02
    probs[doubtful, laugh] = probs[:, music] = 0.5
    referee.revise(rng.random((4 * frames, features.BINS), np.float32) * 1e-6, probs)
    assert (probs[doubtful, laugh] < 0.5).all()
    assert (probs[:, music] == 0.5).all()


def test_signed_weights_cannot_overflow_without_vnni(whisper_tiny):
    graphs = [*EMBEDDED.rglob("*.onnx"), *build.prepare("openai/whisper-tiny").glob("*.onnx")]
    tensors = (tensor for path in graphs for tensor in onnx.load(path).graph.initializer)
    signed = [onnx.numpy_helper.to_array(t) for t in tensors if t.data_type == onnx.TensorProto.INT8]
    assert len(signed) > 50
    assert max(np.abs(array.astype(int)).max() for array in signed) <= 64
