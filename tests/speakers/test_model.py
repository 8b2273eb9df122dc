import kaldi_native_fbank as kaldi
import numpy as np
import pytest

from earwitness import transcribe
from earwitness.errors import ModelError
from earwitness.runtime.graph import Graph
from earwitness.speakers.features import kaldi_fbank
from earwitness.speakers.model import EMBEDDED, SpeakerModel

from paths import ROOT


def test_the_embedded_model_is_small_and_deaf_to_level(talk_samples):
    assert sum(path.stat().st_size for path in EMBEDDED.iterdir()) < 10_000_000
    clip = talk_samples[4000:34_000]
    (loud, quiet, silent, brief), seconds = SpeakerModel().embed([clip, clip / 300, clip * 0, clip[5000:6000]])
    assert loud @ quiet == pytest.approx(1, abs=0.01)
    assert (silent.any(), seconds[2], np.linalg.norm(brief)) == (False, 0, pytest.approx(1))


def test_the_filter_banks_are_kaldis(talk_samples):
    options = kaldi.FbankOptions()
    options.frame_opts.dither, options.frame_opts.window_type, options.mel_opts.num_bins = 0, "hamming", 80
    theirs = kaldi.OnlineFbank(options)
    theirs.accept_waveform(16_000, (talk_samples[8000:24_000] * 32768).tolist())
    frames = np.array([theirs.get_frame(at) for at in range(theirs.num_frames_ready)])
    assert kaldi_fbank(talk_samples[8000:24_000], 80) == pytest.approx(frames - frames.mean(axis=0), abs=0.02)


def test_a_network_of_wespeakers_shape_loads(tmp_path, talk):
    """Its published models map `feats`, (clips, steps, 80), to `embs`, (clips, 256). This one's weights are random."""
    graph = Graph()
    frames = graph.node("MatMul", "feats", np.random.default_rng(0).normal(size=(80, 256)).astype(np.float32))
    pooled = graph.node("ReduceMean", graph.node("Relu", frames), np.array([1]), keepdims=0)
    (tmp_path / "voxceleb_resnet34_LM.onnx").write_bytes(graph.model({"feats": ["B", "T", 80]}, {"embs": pooled}))
    (tmp_path / "config.json").write_text('{"model": "ResNet34"}')
    result = transcribe(talk, words=ROOT / "examples" / "talk.json", speakers=2, speaker_model=tmp_path)
    assert result.models["speakers"] == str(tmp_path)
    assert all(word.speaker for word in result.words)


def test_another_kind_of_folder_is_refused(tmp_path):
    with pytest.raises(ModelError, match="0 ONNX files"):
        SpeakerModel(tmp_path)
    with pytest.raises(ModelError, match="not a speaker model"):
        SpeakerModel(EMBEDDED.parent)
