"""The encoder of a namer that was trained on a transformers model. No other inference code loads PyTorch."""

import numpy as np

from earwitness.audio import levels
from earwitness.audio.levels import FRAME
from earwitness.core.records import SAMPLE_RATE, Floats
from earwitness.detect.embedding import pool
from earwitness.detect.referee import SPAN
from earwitness.errors import ModelError, error_line

_SHORTEST = 3 * FRAME


class TorchEncoder:
    """The middle and last layers of a transformers audio model."""

    def __init__(self, name: str) -> None:
        try:
            from transformers import AutoFeatureExtractor, AutoModel
        except ImportError as error:
            raise ModelError(f"the encoder {name} needs PyTorch and transformers: install earwitness[train]") from error
        try:
            self._extract = AutoFeatureExtractor.from_pretrained(name)
            model = AutoModel.from_pretrained(name, use_safetensors=True).float().eval().requires_grad_(False)
        except (OSError, ValueError) as error:
            raise ModelError(f"cannot load the encoder {name}: {error_line(error)}") from error
        self._model = model.get_encoder() if model.config.is_encoder_decoder else model

    def __call__(self, samples: Floats) -> Floats:
        heard = levels.at_usual_level(levels.loudest(samples, SPAN))
        heard = np.pad(heard, (0, max(0, _SHORTEST - len(heard))))
        inputs = self._extract(heard, sampling_rate=SAMPLE_RATE, return_tensors="pt")
        layers = self._model(**inputs, output_hidden_states=True).hidden_states
        share = len(heard) / getattr(self._extract, "n_samples", len(heard))  # Whisper pads to 30 s
        steps = max(1, round(share * layers[-1].shape[1]))
        chosen = layers[len(layers) // 2], layers[-1]
        return np.concatenate([pool(layer[0, :steps].numpy()) for layer in chosen])
