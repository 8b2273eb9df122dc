"""The three stages together: timed, named, captioned bursts."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from earwitness.audio import Recording, Source
from earwitness.bursts.cuts import Cut, with_cuts
from earwitness.bursts.lexicon import NO_BURST
from earwitness.bursts.locator import VocalBurstLocator
from earwitness.bursts.namer import LOCATED_GATE, NamedSpan, VocalBurstNamer
from earwitness.core import taxonomy
from earwitness.core.filters import EventFilter, probability
from earwitness.core.records import SAMPLE_RATE, Event, Progress, is_vocal
from earwitness.detect.model_folder import NAMER
from earwitness.files.fingerprint import fingerprint
from earwitness.merge.result import Result
from earwitness.runtime.session import thread_count

if TYPE_CHECKING:
    from earwitness.bursts.captioner import VocalBurstCaptioner


class VocalBurstPipeline:
    """`model` locates, and also names if its folder has a namer. `captioner=None` leaves the captions out.

    `thresholds`, `hide` and `min_prob` work on the namer's labels and probabilities.
    """

    def __init__(
        self,
        model: str | Path | None = None,
        *,
        captioner: str | Path | None = "small",
        profile: str = "balanced",
        threshold: float | None = None,
        merge_gap: float | None = None,
        min_dur: float | None = None,
        no_burst_gate: float | None = LOCATED_GATE,
        temperature: float = 0.0,
        thresholds: Mapping[str, float] | None = None,
        hide: Iterable[str] = (),
        min_prob: float = 0.0,
        device: str = "auto",
        threads: int | None = None,
    ) -> None:
        self.locator = VocalBurstLocator(model, profile=profile, device=device, threads=threads)
        self.settings = self.locator.settings.but(threshold=threshold, merge_gap=merge_gap, min_dur=min_dur)
        has_namer = (self.locator.folder / NAMER).exists()
        self.namer = VocalBurstNamer(self.locator if has_namer else None, device=device, threads=threads)
        self.gate = None if no_burst_gate is None else probability(no_burst_gate, "no_burst_gate")
        self.filter = EventFilter.from_options(self.namer.classes, hide, thresholds, min_prob)
        self.concurrency = min(thread_count(threads) + 1, 16)
        self.captioner = None
        if captioner:
            from earwitness.bursts.captioner import VocalBurstCaptioner  # its engine is slow to import

            self.captioner = VocalBurstCaptioner(captioner, temperature=temperature, device=device, threads=threads)

    def annotate(
        self,
        source: Source,
        threshold: float | None = None,
        *,
        sample_rate: int = SAMPLE_RATE,
        track: int | None = None,
    ) -> list[Event]:
        """The bursts in a file, or in an array at `sample_rate`, in order of time."""
        return self.analyse(Recording(source, sample_rate=sample_rate, track=track), threshold=threshold).events

    def analyse(self, recording: Recording, progress: Progress | None = None, threshold: float | None = None) -> Result:
        settings = self.settings.but(threshold=threshold)
        curve = self.locator.curve(recording, progress)
        spans = self.locator.spans(curve, recording.rounded_duration, settings)
        events: list[Event] = []
        for batch in self.namer.name_spans(spans, recording, self.gate):
            kept = [(_event(burst), cut) for burst, cut in batch if self.filter.keeps(burst["label"], burst["prob"])]
            if self.captioner:
                _caption(self.captioner, [event for event, _ in kept], [cut for _, cut in kept])
            events += [event for event, _ in kept]
        models = {"detector": self.locator.name, "detector_licence": self.locator.licence}
        if self.captioner:
            models["captioner"] = self.captioner.name
        unsought = {NO_BURST, *taxonomy.IN_ANY_SPEECH, *self.filter.hidden}  # the locator passes over breaths
        return Result(
            recording.file,
            recording.rounded_duration,
            events,
            track=recording.track,
            warnings=recording.warnings,
            models=models,
            fingerprint=fingerprint(recording.file),
            looked_for=[label for label in self.namer.classes if label not in unsought],
        )


def add_captions(result: Result, recording: Recording, captioner: "VocalBurstCaptioner") -> Result:
    """The result with a caption for each of the speaker's sounds."""
    events = [event.copy() for event in result.events]
    for vocal, cuts in with_cuts([event for event in events if is_vocal(event)], recording):
        _caption(captioner, vocal, cuts)
    return replace(result, events=events, models=result.models | {"captioner": captioner.name})


def _event(burst: NamedSpan) -> Event:
    event = Event(
        label=burst["label"],
        start=burst["start"],
        end=burst["end"],
        confidence=burst["confidence"],
        duration=burst["duration"],
        prob=burst["prob"],
        name=burst["name"],
        family=burst["family"],
    )
    if not is_vocal(event):
        event["kind"] = "vocal"
    return event


def _caption(captioner: "VocalBurstCaptioner", events: list[Event], cuts: list[Cut]) -> None:
    labels = [event["label"] for event in events]
    names = [event.get("name", "") for event in events]
    for event, caption in zip(events, captioner.caption(cuts, labels, names), strict=True):
        event["caption"] = caption
