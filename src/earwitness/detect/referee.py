"""A second opinion on the speaker's sounds, from a slower network that hears only the stretches in doubt."""

import json
from pathlib import Path

import numpy as np

from earwitness.audio.levels import FRAME, HOP
from earwitness.core.records import Floats
from earwitness.detect.model_folder import UNCLAIMED
from earwitness.runtime.session import open_session

SPAN = 96  # frames that the referee hears at once
MARGIN = 12  # those at each end that are only context
DOUBT = 0.08  # under this probability, a second opinion hardly ever makes an event

_ROWS = FRAME // HOP


class Referee:
    def __init__(self, network: Path, device: str) -> None:
        self.session = open_session(network, 1, device)
        self._columns: list[int] = json.loads(self.session.metadata()["columns"])

    def revise(self, power: Floats, probs: Floats) -> None:
        """Change one window's `probs` in place. The last of the columns is any burst."""
        first_opinion = probs[:, self._columns]
        classes = first_opinion[:, :-1]
        burst = first_opinion[:, -1]
        doubtful = (classes.max(axis=1, initial=0) > DOUBT) | (burst > UNCLAIMED)
        done = 0
        for frame in np.flatnonzero(doubtful).tolist():
            if frame < done:
                continue
            start = max(0, min(frame - 2 * MARGIN, len(probs) - SPAN))
            stop = min(len(probs), start + SPAN)
            second_opinion = self.session.run(["probs"], {"power": power[None, start * _ROWS : stop * _ROWS]})[0][0]
            # At the window's own ends there is no more context to be had, so no margin is left.
            first = done if start == 0 else max(done, start + MARGIN)
            done = stop if stop == len(probs) else stop - MARGIN
            odds = np.sqrt(_odds(first_opinion[first:done]) * _odds(second_opinion[first - start : done - start]))
            probs[first:done, self._columns] = odds / (1 + odds)


def _odds(probs: Floats) -> Floats:
    return (probs + 1e-6) / (1 - probs + 1e-6)
