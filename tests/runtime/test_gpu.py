import numpy as np
import onnxruntime
import pytest

from earwitness import Detector
from earwitness.detect import referee, scorer
from earwitness.detect.model_folder import EMBEDDED
from earwitness.errors import OptionError
from earwitness.runtime.gpu import for_gpu
from earwitness.runtime.session import CUDA, open_session
from earwitness.whisper import models
from earwitness.whisper.engine import Engine
from earwitness.whisper.search import Request

from media import write


@pytest.fixture
def clips(tmp_path, talk_samples):
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / "2 broken.wav").write_text("no audio")
    return [write(tmp_path / "in" / f"{n}.wav", talk_samples[n * 30_000 :][:80_000]) for n in range(6)]


def test_the_gpus_graphs_give_the_same_events_in_shared_batches(clips, detector, monkeypatch):
    for module in (scorer, referee):
        monkeypatch.setattr(module, "open_session", lambda graph, threads, _: open_session(for_gpu(graph), threads))
    monkeypatch.setattr("earwitness.detect.detector.choose_device", lambda _: "cuda")
    for result, clip in zip(Detector.from_pretrained().detect_many(clips), clips, strict=True):
        assert result.events == [pytest.approx(event, abs=0.05) for event in detector.detect(clip)]


def test_the_fast_models_gpu_graph_takes_a_batch(talk_samples):
    graph, power = EMBEDDED / "fast" / "model.onnx", scorer.padded_spectrogram(talk_samples, 0.01)[None]
    (exact,) = open_session(for_gpu(graph), 1).run(["probs"], {"power": power.repeat(2, axis=0)})
    (rounded,) = open_session(graph, 1).run(["probs"], {"power": power})
    assert exact.max() > 0.9
    assert np.abs(exact - rounded).max() < 0.1


def test_the_gpus_graphs_give_the_same_words(whisper_tiny, talk_samples, monkeypatch):
    for module in ("engine", "step"):
        monkeypatch.setattr(
            f"earwitness.whisper.{module}.open_session", lambda graph, n, _: open_session(for_gpu(graph), n)
        )
    monkeypatch.setattr("earwitness.whisper.step.on_device", lambda x, _: onnxruntime.OrtValue.ortvalue_from_numpy(x))
    engine = Engine(models.full_name("tiny"), 1, "cuda")
    answers = engine.decode([Request(engine.encode(talk_samples[:end], 1500), "en") for end in (44_000, 110_000)])
    assert ["".join(said.tokens[-2:]) for said in answers] == ["Ġtomorrow.", "Ġtoday."]


@pytest.mark.skipif(CUDA in onnxruntime.get_available_providers(), reason="there may be a GPU")
def test_cuda_without_a_gpu_says_what_is_missing():
    with pytest.raises(OptionError, match="onnxruntime-gpu"):
        Detector.from_pretrained(device="cuda")
