"""A second opinion on the speaker's sounds, from a slower network that hears only the stretches in doubt."""

import json
from pathlib import Path

import numpy as np

from earwitness.audio.levels import FRAME, HOP
from earwitness.core.records import Floats
from earwitness.detect.model_folder import UNCLAIMED
from earwitness.runtime.session import open_session

SPAN, MARGIN = 96, 12  # frames that the referee hears at once, and those at each end that are only context
DOUBT = 0.08  # under this probability, a second opinion hardly ever makes an event

_ROWS = FRAME // HOP


class Referee:
    def __init__(self, network: Path, device: str) -> None:
        self._session = open_session(network, 1, device)
        self._columns: list[int] = json.loads(self._session.get_modelmeta().custom_metadata_map["columns"])

    def revise(self, power: Floats, probs: Floats) -> None:
        """Change one window's `probs` in place. The last of the columns is any burst."""
        first_opinion = probs[:, self._columns]
        doubtful = (first_opinion[:, :-1].max(axis=1, initial=0) > DOUBT) | (first_opinion[:, -1] > UNCLAIMED)
        done = 0
        for frame in np.flatnonzero(doubtful).tolist():
            if frame >= done:
                start = max(0, min(frame - 2 * MARGIN, len(probs) - SPAN))
                stop = min(len(probs), start + SPAN)
                first, done = max(done, start + MARGIN * (start > 0)), stop - MARGIN * (stop < len(probs))
                second = self._session.run(["probs"], {"power": power[None, start * _ROWS : stop * _ROWS]})[0][0]
                odds = np.sqrt(_odds(first_opinion[first:done]) * _odds(second[first - start : done - start]))
                probs[first:done, self._columns] = odds / (1 + odds)


def _odds(probs: Floats) -> Floats:
    return (probs + 1e-6) / (1 - probs + 1e-6)
