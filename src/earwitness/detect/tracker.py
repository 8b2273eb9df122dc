"""Events from probabilities that arrive a stretch at a time."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from earwitness.audio.levels import FRAME_S
from earwitness.core.records import Event, Floats, in_order, within
from earwitness.detect.events import FLOOR, RULES, Kind, Rules, built_in_kind, hysteresis, low_level, shifted, smoothed

RIVAL_SHARE = 0.6  # a vocal event gives way to a likelier one that covers more of it than this


class Tracker:
    """Turns a recording's probabilities into events, each as soon as nothing that follows can change it."""

    def __init__(
        self,
        labels: Sequence[str],
        thresholds: Mapping[str, float],
        rules: Mapping[Kind, Rules] = RULES,
        kinds: Mapping[str, Kind] | None = None,
        offsets: Mapping[str, float] | None = None,
    ) -> None:
        """`labels` name the columns. Those without a threshold have no events. `kinds` replace the built-in ones.

        A class's offset is added to the logit of an event's peak to give its `prob`, on whose scale the thresholds are.
        """
        classes = []
        for column, label in enumerate(labels):
            if label in thresholds:
                kind = (kinds or {}).get(label) or built_in_kind(label)
                offset = (offsets or {}).get(label, 0.0)
                classes.append(_Class(label, kind, column, shifted(thresholds[label], -offset), offset))
        self._vocal = _Group([each for each in classes if each.kind == "vocal"], rules["vocal"])
        self._background = _Group([each for each in classes if each.kind == "background"], rules["background"])
        self._held: list[Event] = []  # vocal events that may yet meet a rival

    def add(self, probs: Floats) -> list[Event]:
        """The events that the next (frames, labels) probabilities settle."""
        self._held = in_order(self._held + self._vocal.add(probs))
        horizon = self._horizon()
        settled = [event for event in self._held if event["start"] < horizon]
        self._held = self._held[len(settled) :]
        return in_order(_without_rivals(settled) + self._background.add(probs))

    def close(self, duration: float) -> list[Event]:
        """The rest, at the recording's end."""
        vocal = in_order(self._held + within(self._vocal.close(), duration))
        background = within(self._background.close(), duration)
        return in_order(_without_rivals(vocal) + background)

    def _horizon(self) -> float:
        """The latest time that no vocal event spans, and before which none can still begin."""
        horizon = round(self._vocal.open_from * FRAME_S, 2)
        for event in reversed(self._held):
            if event["start"] < horizon < event["end"]:
                horizon = event["start"]
        return horizon


@dataclass(frozen=True)
class _Class:
    label: str
    kind: Kind
    column: int
    threshold: float  # for the peak
    offset: float

    def event(self, first: int, stop: int, peak: float) -> Event:
        prob = shifted(peak, self.offset)
        event = Event(
            label=self.label, start=round(first * FRAME_S, 2), end=round(stop * FRAME_S, 2), prob=round(prob, 3)
        )
        if self.kind != built_in_kind(self.label):
            event["kind"] = self.kind
        return event


@dataclass
class _Curve:
    """One class's smoothed probabilities from the frame `first` on, which may still be inside an event."""

    first: int
    parts: list[Floats] = field(default_factory=list)
    run_start: int = 0  # where the latest run of raised frames begins
    last_raised: int | None = None

    def extend(self, part: Floats, raised: NDArray[np.intp], bridge: int) -> None:
        """`raised` are the frames of `part` that lie over the low level, counted from the recording's start."""
        self.parts.append(part)
        if not len(raised):
            return
        after_gaps = raised[1:][np.diff(raised) > bridge + 1]
        if len(after_gaps):
            self.run_start = int(after_gaps[-1])
        elif not self.continues_at(int(raised[0]), bridge):
            self.run_start = int(raised[0])
        self.last_raised = int(raised[-1])

    def continues_at(self, frame: int, bridge: int) -> bool:
        """Whether a raised frame there would join the latest run."""
        return self.last_raised is not None and frame - self.last_raised <= bridge + 1

    def take_until(self, frame: int) -> Floats:
        taken, rest = np.split(np.concatenate(self.parts), [frame - self.first])
        self.first = frame
        self.parts = [rest]
        return taken


class _Group:
    """The classes that share their rules. Of each, only the stretch that may still be inside an event is kept."""

    def __init__(self, classes: list[_Class], rules: Rules) -> None:
        self._classes = classes
        self._rules = rules
        self._columns = [each.column for each in classes]
        self._low = np.array([low_level(each.threshold, rules) for each in classes], np.float32)
        self._unsmoothed = np.zeros((0, len(classes)), np.float32)  # frames that the smoothing still needs
        self._frames = 0  # that are smoothed
        self._open: dict[int, _Curve] = {}  # by index in `classes`

    @property
    def open_from(self) -> int:
        return min((curve.first for curve in self._open.values()), default=self._frames)

    def add(self, probs: Floats) -> list[Event]:
        kept = probs[:, self._columns]
        kept[kept <= FLOOR] = 0
        if not len(self._unsmoothed):
            self._unsmoothed = self._padding(kept[:1])
        self._extend(kept)
        events = []
        for index, curve in list(self._open.items()):
            if curve.continues_at(self._frames, self._rules.bridge):
                events += self._settle(index, curve.run_start)
            else:
                events += self._settle(index, self._frames)
                del self._open[index]
        return events

    def close(self) -> list[Event]:
        self._extend(self._padding(self._unsmoothed[-1:]))
        return [event for index in self._open for event in self._settle(index, self._frames)]

    def _padding(self, edge: Floats) -> Floats:
        return edge.repeat(self._rules.smooth // 2, axis=0)

    def _extend(self, probs: Floats) -> None:
        """Smooth these frames, and add them to the curves that are open or that they raise."""
        padded = np.concatenate([self._unsmoothed, probs])
        smooth = smoothed(padded, self._rules)
        self._unsmoothed = padded[len(smooth) :]
        raised = smooth > self._low
        for index in np.flatnonzero(raised.any(axis=0)).tolist():
            self._open.setdefault(index, _Curve(self._frames))
        for index, curve in self._open.items():
            curve.extend(smooth[:, index].copy(), self._frames + np.flatnonzero(raised[:, index]), self._rules.bridge)
        self._frames += len(smooth)

    def _settle(self, index: int, until: int) -> list[Event]:
        """The events in a curve up to that frame, from which it then starts."""
        curve = self._open[index]
        first = curve.first
        if until == first:
            return []
        sound = self._classes[index]
        found = hysteresis(curve.take_until(until), sound.threshold, self._rules)
        return [sound.event(first + start, first + stop, peak) for (start, stop), peak in found]


def _without_rivals(events: list[Event]) -> list[Event]:
    """A speaker makes one sound at a time: of two names for the same stretch, keep the likelier."""
    beaten = set()
    for index, event in enumerate(events):
        for later in range(index + 1, len(events)):
            rival = events[later]
            if rival["start"] >= event["end"]:
                break
            weaker = index if event["prob"] <= rival["prob"] else later
            shared = min(event["end"], rival["end"]) - rival["start"]
            if shared > RIVAL_SHARE * (events[weaker]["end"] - events[weaker]["start"]):
                beaten.add(weaker)
    return [event for index, event in enumerate(events) if index not in beaten]
