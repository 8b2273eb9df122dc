"""LAION's locator, as `earwitness train convert` writes it: a Whisper encoder with one output."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np

from earwitness.bursts.spans import Settings
from earwitness.core.records import Floats
from earwitness.detect.events import SPEAKER_RULES
from earwitness.detect.model_folder import LOCATOR_TYPE, NETWORK, Versioned, reading_config, write_config
from earwitness.detect.tracks import Stretch
from earwitness.detect.windows import Window, Windowing
from earwitness.files.schema import check_version, validate
from earwitness.runtime.session import open_session
from earwitness.whisper import mel

FORMAT_VERSION = 1
RULES = replace(SPEAKER_RULES, low_ratio=1.0, median=True, trim=False)

_WINDOWING = Windowing(length=750, overlap=125, longest_last=750)  # 30 s, of which 5 s overlap


@dataclass(frozen=True)
class LocatorConfig:
    """The schema of its `config.json`."""

    name: str
    licence: str
    settings: Settings

    def write(self, folder: Path) -> None:
        write_config(folder, {"model_type": LOCATOR_TYPE, "version": FORMAT_VERSION} | asdict(self))

    @classmethod
    def read(cls, folder: Path) -> "LocatorConfig | None":
        """None if the folder holds another type of model."""
        with reading_config(folder) as record:
            if record.get("model_type") != LOCATOR_TYPE:
                return None
            check_version(validate(record, Versioned).version, FORMAT_VERSION)
            return validate(record, cls)


class WhisperScorer:
    """It has no classes, and does not tell speech from silence."""

    def __init__(self, folder: Path, threads: int, device: str) -> None:
        self._session = open_session(folder / NETWORK, 1, device)
        self._bands: int = self._session.get_inputs()[0].shape[1]
        self._threads = threads

    def score(self, blocks: Iterable[Floats]) -> Iterator[Stretch]:
        for samples, probs in _WINDOWING.score(blocks, self._probs, 1, self._threads):
            yield Stretch(samples, classes=probs[:, :0], speech=np.zeros(len(probs), np.float32), burst=probs[:, 0])

    def _probs(self, window: Window) -> Floats:
        """The network gives a probability every 20 ms, which is two to a frame."""
        (probs,) = self._session.run(None, {"mel": mel.log_mel(window.samples, self._bands)[None]})
        return np.asarray(probs.reshape(-1, 2, 1).mean(axis=1))
