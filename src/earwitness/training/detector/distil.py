"""A smaller detector from a larger one: its strongest channels to start from, and its opinions to learn."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from earwitness.core.records import Floats
from earwitness.corpus.mixing.clip import UNKNOWN
from earwitness.detect.model_folder import ModelConfig, find_model
from earwitness.detect.scorer import Scorer

State = dict[str, Tensor]


class Teacher:
    """A whole model, referee included, which teaches the classes that it shares with `outputs`."""

    def __init__(self, name: str, outputs: Sequence[str]) -> None:
        folder = find_model(name)
        known = [entry.name for entry in ModelConfig.read(folder).classes]
        self._scorer = Scorer(folder, 1)
        self._outputs = len(outputs)
        self._theirs = [index for index, label in enumerate(known) if label in outputs]
        self._ours = [outputs.index(known[index]) for index in self._theirs]

    def probs(self, power: Floats) -> Floats:
        """For one spectrogram, as (frames, outputs). The outputs that it does not know are UNKNOWN."""
        heard = self._scorer.hear(power)
        probs = np.full((len(heard), self._outputs), UNKNOWN, np.float32)
        probs[:, self._ours] = heard[:, self._theirs]
        return probs


def narrowed(large: State, small: State) -> State:
    """The weights of `large` in the shapes of `small`, whose trunk may have fewer blocks and channels."""
    state = {name: large[name].float() for name in small}

    def strongest(*norms: str) -> Tensor:
        scale = torch.stack([large[f"{norm}.weight"].abs() for norm in norms]).sum(0)
        return scale.topk(len(small[f"{norms[0]}.weight"])).indices.sort().values

    def keep(conv: str, norm: str, inputs: Tensor, outputs: Tensor) -> None:
        state[f"{conv}.weight"] = state[f"{conv}.weight"][outputs][:, inputs]
        for part in ("weight", "bias", "running_mean", "running_var"):
            state[f"{norm}.{part}"] = state[f"{norm}.{part}"][outputs]

    stream = strongest("bn1", "layer1.0.bn2")
    keep("conv1", "bn1", torch.arange(1), stream)
    for stage, reader in (("layer1", "fine"), ("layer2", "middle"), ("layer3", "coarse")):
        for block in [name.removesuffix(".conv1.weight") for name in small if _opens_block(name, stage)]:
            inner = strongest(f"{block}.bn1")
            before = stream
            if f"{block}.downsample.0.weight" in small:
                stream = strongest(f"{block}.bn2", f"{block}.downsample.1")
                keep(f"{block}.downsample.0", f"{block}.downsample.1", before, stream)
            keep(f"{block}.conv1", f"{block}.bn1", before, inner)
            keep(f"{block}.conv2", f"{block}.bn2", inner, stream)
        by_channel = state[f"{reader}.weight"].unflatten(1, (-1, len(large[f"{stage}.0.bn2.weight"])))
        state[f"{reader}.weight"] = by_channel[:, :, stream].flatten(1)
    return state


def _opens_block(name: str, stage: str) -> bool:
    return name.startswith(stage) and name.endswith(".conv1.weight")
