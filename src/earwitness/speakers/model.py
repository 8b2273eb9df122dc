"""A network that turns a second or two of a voice into an embedding: ours, or one of WeSpeaker's."""

import json
from collections.abc import Iterable
from pathlib import Path

import msgspec
import numpy as np

from earwitness.audio.levels import FRAME, is_silent
from earwitness.core.records import SAMPLE_RATE, Floats
from earwitness.core.threads import ordered_map, shared_pool
from earwitness.errors import FormatError, ModelError
from earwitness.files.schema import check_version, validate
from earwitness.files.text import place, read_text
from earwitness.runtime.hub import locate
from earwitness.runtime.session import open_session, thread_count
from earwitness.speakers import features

FORMAT_VERSION = 1
MODEL_TYPE = "earwitness-speakers"
NETWORK, CONFIG = "model.onnx", "config.json"
EMBEDDED = Path(__file__).parent.parent / "model" / "speakers"
SHORTEST = 8 * FRAME  # samples. A shorter clip is repeated
LONGEST = 4 * SAMPLE_RATE


class SpeakerConfig(msgspec.Struct):
    model_type: str
    version: int
    name: str
    licence: str


class SpeakerModel:
    """`model` is a folder or a Hugging Face repository. The networks are small, and run on the CPU."""

    def __init__(self, model: str | Path | None = None, threads: int | None = None) -> None:
        folder = EMBEDDED if model is None else Path(model)
        if not folder.is_file():
            folder = locate(str(model or folder), ["*.onnx", CONFIG], lambda path: any(path.glob("*.onnx")))
        config = _read_config(folder)
        self._threads = thread_count(threads)
        self._session = open_session(folder / NETWORK if config else _only_network(folder), 1)
        self.name = config.name if config else str(model)
        first, *others = self._session.get_inputs()
        if others or len(first.shape) != 3 or not isinstance(first.shape[2], int):
            raise ModelError(f"{model} is not a speaker model: its one input must be (clips, steps, mel bands)")
        self._input: str = first.name
        self._kaldi_bands: int | None = None if config else first.shape[2]
        self.size = len(self._run(np.random.default_rng(0).standard_normal(SHORTEST, np.float32)))

    def embed(self, clips: Iterable[Floats]) -> tuple[Floats, Floats]:
        """Each clip's embedding of length 1, and its seconds of voice. Both are 0 for a silent clip."""
        found = list(ordered_map(shared_pool(self._threads), self._embed, clips, 4 * self._threads))
        embeddings = np.array([embedding for embedding, _ in found], np.float32).reshape(-1, self.size)
        return embeddings, np.array([seconds for _, seconds in found], np.float32)

    def _embed(self, clip: Floats) -> tuple[Floats, float]:
        if is_silent(clip):
            return np.zeros(self.size, np.float32), 0.0
        voice = features.without_pauses(clip)[:LONGEST]
        embedding = self._run(np.resize(voice, max(len(voice), SHORTEST)))
        return embedding / (np.linalg.norm(embedding) + 1e-12), len(voice) / SAMPLE_RATE

    def _run(self, samples: Floats) -> Floats:
        heard = (
            features.kaldi_fbank(samples, self._kaldi_bands)
            if self._kaldi_bands
            else features.power_spectrogram(samples)
        )
        embedding: Floats = self._session.run(None, {self._input: heard[None]})[-1].ravel()
        return embedding


def _read_config(folder: Path) -> SpeakerConfig | None:
    """None unless the folder is one of ours."""
    path = folder / CONFIG
    if not path.is_file():
        return None
    try:
        with place(path):
            record = json.loads(read_text(path))
            if not isinstance(record, dict) or not str(record.get("model_type")).startswith("earwitness"):
                return None
            if record["model_type"] != MODEL_TYPE:
                raise ValueError("not a speaker model")
            config = validate(record, SpeakerConfig)
            check_version(config.version, FORMAT_VERSION)
    except FormatError as error:
        raise ModelError(str(error)) from error
    return config


def _only_network(folder: Path) -> Path:
    networks = [folder] if folder.is_file() else sorted(folder.glob("*.onnx"))
    if len(networks) != 1:
        raise ModelError(f"{folder} holds {len(networks)} ONNX files: name the one that is the speaker model")
    return networks[0]
