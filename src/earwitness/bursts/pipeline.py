"""The three stages together: timed, named, captioned bursts."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar, cast

from earwitness.audio import Recording, Source
from earwitness.bursts.cuts import Cut, cut_out
from earwitness.bursts.lexicon import NO_BURST
from earwitness.bursts.locator import Span, VocalBurstLocator
from earwitness.bursts.namer import LOCATED_GATE, Naming, VocalBurstNamer
from earwitness.core import taxonomy
from earwitness.core.filters import EventFilter, probability
from earwitness.core.records import SAMPLE_RATE, Event, Progress, is_vocal
from earwitness.detect.model_folder import NAMER
from earwitness.files.fingerprint import fingerprint
from earwitness.merge.result import Result
from earwitness.runtime.session import thread_count

if TYPE_CHECKING:
    from earwitness.bursts.captioner import VocalBurstCaptioner

Timed = TypeVar("Timed", Span, Event)

_AT_ONCE = 64  # cuts held in memory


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
        self.namer = VocalBurstNamer(
            self.locator.folder if (self.locator.folder / NAMER).exists() else None, threads=threads
        )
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
        settings, curve = self.settings.but(threshold=threshold), self.locator.curve(recording, progress)
        events: list[Event] = []
        for spans, cuts in _with_cuts(self.locator.spans(curve, recording.rounded_duration, settings), recording):
            named = [
                (_event(span, naming), cut)
                for span, cut, naming in zip(spans, cuts, self.namer.classify(cuts, self.gate), strict=True)
                if naming["label"] != NO_BURST and self.filter.keeps(naming["label"], naming["prob"])
            ]
            if self.captioner:
                _caption(self.captioner, [event for event, _ in named], [cut for _, cut in named])
            events += [event for event, _ in named]
        models = {"detector": self.locator.name, "detector_licence": self.locator.licence}
        models |= {"captioner": self.captioner.name} if self.captioner else {}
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
    for vocal, cuts in _with_cuts([event for event in events if is_vocal(event)], recording):
        _caption(captioner, vocal, cuts)
    return replace(result, events=events, models=result.models | {"captioner": captioner.name})


def _event(span: Span, naming: Naming) -> Event:
    return cast(
        Event, {"label": naming["label"], **span} | {key: dict(naming)[key] for key in ("prob", "name", "family")}
    )


def _with_cuts(spans: list[Timed], recording: Recording) -> Iterator[tuple[list[Timed], list[Cut]]]:
    """In batches, from a second reading, so that a long recording is never held whole."""
    if spans:
        cuts = cut_out(recording.again(), ((span["start"], span["end"]) for span in spans))
        for first in range(0, len(spans), _AT_ONCE):
            yield spans[first : first + _AT_ONCE], list(islice(cuts, _AT_ONCE))


def _caption(captioner: "VocalBurstCaptioner", events: list[Event], cuts: list[Cut]) -> None:
    labels, names = [event["label"] for event in events], [event.get("name", "") for event in events]
    for event, caption in zip(events, captioner.caption(cuts, labels, names), strict=True):
        event["caption"] = caption
