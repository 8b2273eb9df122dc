"""Frozen encoders: one vector for each cut."""

from collections.abc import Callable
from functools import partial

from earwitness.bursts.locator import VocalBurstLocator
from earwitness.core.records import Floats
from earwitness.detect.embedding import embed
from earwitness.detect.scorer import Scorer
from earwitness.errors import ModelError

OWN = "own:"  # before a detector's name, this names the encoder that is its networks

Encoder = Callable[[Floats], Floats]


def open_encoder(name: str, locator: VocalBurstLocator) -> Encoder:
    """The networks that the locator has open, or a transformers model."""
    if not name.startswith(OWN):
        from earwitness.bursts.torch_encoder import TorchEncoder

        return TorchEncoder(name)
    if name != OWN + locator.name:
        trained_on = name.removeprefix(OWN)
        raise ModelError(f"the namer in {locator.folder} was trained on {trained_on}: delete it, and train it again")
    if not isinstance(locator.scorer, Scorer):
        raise ModelError(f"{locator.folder} holds a published model, which gives no features: name an encoder")
    return partial(embed, locator.scorer)
