"""Frozen encoders: one vector for each cut."""

from pathlib import Path
from typing import Protocol

import numpy as np

from earwitness.audio import levels
from earwitness.audio.levels import FRAME, loudest
from earwitness.core.records import SAMPLE_RATE, Floats
from earwitness.detect.model_folder import NETWORK, REFEREE, ModelConfig, is_published
from earwitness.detect.referee import SPAN
from earwitness.detect.scorer import padded_spectrogram
from earwitness.errors import ModelError
from earwitness.runtime.session import open_session

OWN = "own:"  # before a detector's name, this names the encoder that is its networks
_LEAD = 4  # frames of silence before and after a cut


class Encoder(Protocol):
    def __call__(self, samples: Floats) -> Floats: ...


def open_encoder(name: str, folder: Path) -> Encoder:
    if not name.startswith(OWN):
        return _HubEncoder(name)
    if name != OWN + ModelConfig.read(folder).name:
        raise ModelError(
            f"the namer in {folder} was trained on {name.removeprefix(OWN)}: delete it, and train it again"
        )
    return _DetectorEncoder(folder)


def _pooled(states: Floats) -> Floats:
    return np.concatenate([states.mean(axis=0), states.max(axis=0)])


class _DetectorEncoder:
    """The last hidden layers of the detector and of its referee."""

    def __init__(self, folder: Path) -> None:
        if is_published(folder):
            raise ModelError(f"{folder} is in the published layout, which gives no features: name an encoder")
        self._sessions = [
            open_session(folder / name, 1) for name in (NETWORK, REFEREE) if name == NETWORK or (folder / name).exists()
        ]
        if "hidden" not in [output.name for output in self._sessions[0].get_outputs()]:
            raise ModelError(f"{folder} is in format 1, which gives no features: run its training command again")

    def __call__(self, samples: Floats) -> Floats:
        heard = loudest(samples, SPAN - 2 * _LEAD)
        power = padded_spectrogram(np.pad(heard - heard.mean(), _LEAD * FRAME), levels.level(heard))
        frames = slice(_LEAD, _LEAD - (-len(heard) // FRAME))
        hidden = [session.run(["hidden"], {"power": power[None]})[0][0, frames] for session in self._sessions]
        return np.concatenate([*map(_pooled, hidden), np.log([len(samples) / SAMPLE_RATE], dtype=np.float32)])


class _HubEncoder:
    """The middle and last layers of a transformers audio model. It runs on PyTorch."""

    def __init__(self, name: str) -> None:
        try:
            from transformers import AutoFeatureExtractor, AutoModel
        except ImportError as error:
            raise ModelError(f"the encoder {name} needs PyTorch and transformers: install earwitness[train]") from error
        try:
            self._extract = AutoFeatureExtractor.from_pretrained(name)
            model = AutoModel.from_pretrained(name, use_safetensors=True).float().eval().requires_grad_(False)
        except (OSError, ValueError) as error:
            raise ModelError(f"cannot load the encoder {name}: {' '.join(str(error).split())[:200]}") from error
        self._model = model.get_encoder() if model.config.is_encoder_decoder else model

    def __call__(self, samples: Floats) -> Floats:
        heard = loudest(samples, SPAN)
        heard = np.pad(levels.at_usual_level(heard), (0, max(0, 3 * FRAME - len(heard))))
        inputs = self._extract(heard, sampling_rate=SAMPLE_RATE, return_tensors="pt")
        layers = self._model(**inputs, output_hidden_states=True).hidden_states
        share = len(heard) / getattr(self._extract, "n_samples", len(heard))  # Whisper pads to 30 s
        steps = max(1, round(share * layers[-1].shape[1]))
        return np.concatenate([_pooled(layers[at][0, :steps].numpy()) for at in (len(layers) // 2, -1)])
