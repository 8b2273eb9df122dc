"""The settings of a training run, read from a TOML file."""

from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec.structs import force_setattr

from earwitness.corpus.mixing.sampler import MADE_FROM_SPEECH
from earwitness.corpus.mixing.synthesis import MAKERS
from earwitness.detect.scorer import STRIDE
from earwitness.files.schema import Probability, validate
from earwitness.files.text import place, read_toml

RESNET = "timm/resnet18.a1_in1k"
PRETRAINED_WIDTH = 64
FEWEST_FRAMES = 48

Count = Annotated[int, msgspec.Meta(ge=0)]
Positive = Annotated[int, msgspec.Meta(ge=1)]
Rate = Annotated[float, msgspec.Meta(ge=0, le=1000)]


class NetworkConfig(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    architecture: str = "resnet"  # or "article", whose sizes are fixed
    bands: Positive = 64
    width: Positive = 64
    blocks: tuple[Positive, Positive, Positive] = (1, 2, 2)
    hidden: Positive = 256
    dropout: Probability = 0.1
    start_from: str = RESNET  # or "embedded", a model folder, or "" for random weights

    def __post_init__(self) -> None:
        if self.architecture not in ("resnet", "article"):
            raise ValueError(f'architecture must be "resnet" or "article", got {self.architecture!r}')
        if self.architecture == "article" and self.start_from == RESNET:
            force_setattr(self, "start_from", "")
        if self.bands % 16 or self.hidden % 2:
            raise ValueError("bands must be a multiple of 16, and hidden even")
        unlike_resnet = self.start_from == RESNET and self.width != PRETRAINED_WIDTH
        wider_than_embedded = self.start_from == "embedded" and self.width > PRETRAINED_WIDTH
        if unlike_resnet or wider_than_embedded:
            raise ValueError(f'the starting weights have width {PRETRAINED_WIDTH}: for this width, set start_from = ""')


class Config(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    name: str = "detector"
    licence: str = "unspecified"  # of the weights; it follows from the data's
    extra_classes: tuple[str, ...] = ()  # labels of the manifest to report after the 54
    vocal_classes: tuple[str, ...] = ()  # those of them that a speaker makes
    synthetic_classes: tuple[str, ...] = ()  # on however few their recordings, since the mixer makes them
    without_sources: tuple[str, ...] = ()  # left out of training and calibration, and then scored
    timed_share: Probability = 0.02  # examples that are cut from `strong` recordings
    steps: Positive = 6000
    batch: Positive = 32  # over all processes
    frames: Positive = 96  # per example, 40 ms each. Short examples hold the most events for their cost
    final_frames: Positive = 160  # in the last fifth of the steps, to learn windows as long as those in use
    referee_steps: Count = 0  # 0 for a model without a referee
    teacher: str = ""  # "embedded" or a model folder, whose probabilities are learnt beside the labels
    learning_rate: Rate = 1.5e-3
    weight_decay: Rate = 0.1
    workers: Count = 0  # processes that make examples for each training process; 0 for none
    seed: Count = 0
    checkpoint_every: Positive = 100
    calibration_mixtures: Positive = 2000
    network: NetworkConfig = NetworkConfig()

    def __post_init__(self) -> None:
        for setting in ("extra_classes", "vocal_classes"):  # as a manifest's labels are read
            force_setattr(self, setting, tuple(label.strip().lower() for label in getattr(self, setting)))
        if unknown := set(self.vocal_classes) - set(self.extra_classes):
            raise ValueError(f"vocal_classes names {', '.join(sorted(unknown))}, which extra_classes does not")
        if unknown := set(self.synthetic_classes) - {*MAKERS, *MADE_FROM_SPEECH}:
            raise ValueError(f"synthetic_classes names {', '.join(sorted(unknown))}, which the mixer cannot make")
        for frames in (self.frames, self.final_frames):
            if frames % STRIDE or frames < FEWEST_FRAMES:
                raise ValueError(f"frames and final_frames must be multiples of {STRIDE}, from {FEWEST_FRAMES} up")

    @classmethod
    def read(cls, path: Path) -> "Config":
        with place(path):
            return validate(read_toml(path), cls)

    def defining_settings(self) -> dict[str, Any]:
        """Those that decide the model. The others may change when a run resumes."""
        settings = msgspec.structs.asdict(self)
        del settings["checkpoint_every"], settings["workers"]
        return settings
