"""A second opinion on the speaker's sounds, from a slower network that hears only the stretches in doubt."""

import json
from pathlib import Path

import numpy as np

from earwitness.detect.features import FRAME, HOP
from earwitness.records import Floats
from earwitness.runtime import open_session

SPAN, MARGIN = 96, 12  # frames that the referee hears at once, and those at each end that are only context
DOUBT = 0.08  # under this probability, a second opinion hardly ever makes an event
WEIGHT = 0.5  # the referee's share of the mean of the logits

_ROWS = FRAME // HOP


class Referee:
    def __init__(self, network: Path) -> None:
        self._session = open_session(network, 1)
        self._columns: list[int] = json.loads(self._session.get_modelmeta().custom_metadata_map["columns"])

    def revise(self, power: Floats, probs: Floats) -> None:
        """Change one window's `probs` in place. The last column, any burst, is revised but calls for nothing."""
        first_opinion = probs[:, self._columns]
        done = 0
        for frame in np.flatnonzero(first_opinion[:, :-1].max(axis=1) > DOUBT).tolist():
            if frame >= done:
                start = max(0, min(frame - 2 * MARGIN, len(probs) - SPAN))
                stop = min(len(probs), start + SPAN)
                first, done = max(done, start + MARGIN * (start > 0)), stop - MARGIN * (stop < len(probs))
                second = self._session.run(["logits"], {"power": power[None, start * _ROWS : stop * _ROWS]})[0][0]
                odds = first_opinion[first:done].clip(1e-6, 1 - 1e-6)
                logits = (1 - WEIGHT) * np.log(odds / (1 - odds)) + WEIGHT * second[first - start : done - start]
                probs[first:done, self._columns] = 1 / (1 + np.exp(-logits))
