"""One pass of the detector over a recording."""

from collections.abc import Iterator

from earwitness.audio import Recording
from earwitness.core.records import Event, Progress
from earwitness.detect.tracker import Tracker
from earwitness.detect.tracks import Stretch


class Scan:
    """Iterates once over the scored audio, so that a recogniser hears the same samples. `events` grows meanwhile."""

    def __init__(
        self, recording: Recording, stretches: Iterator[Stretch], tracker: Tracker, progress: Progress | None
    ) -> None:
        self.events: list[Event] = []
        self._stretches = _tracked(recording, stretches, tracker, progress, self.events)

    def __iter__(self) -> Iterator[Stretch]:
        return self._stretches

    def finish(self) -> list[Event]:
        """Read what is left, and give all the events."""
        for _ in self:
            pass
        return self.events


def _tracked(
    recording: Recording, stretches: Iterator[Stretch], tracker: Tracker, progress: Progress | None, events: list[Event]
) -> Iterator[Stretch]:
    for stretch in stretches:
        events += tracker.add(stretch.classes)
        if progress:
            progress(recording.duration, recording.stated_duration)
        yield stretch
    events += tracker.close(recording.rounded_duration)
