"""A recording whose channels are its speakers."""

from collections.abc import Callable
from dataclasses import replace

from earwitness.audio import Recording, Source
from earwitness.audio.recording import check_rereadable
from earwitness.core.records import SAMPLE_RATE, Event, channel_name
from earwitness.errors import OptionError
from earwitness.merge.result import Result


def is_split(channels: str) -> bool:
    if channels.lower() not in ("mix", "split"):
        raise OptionError(f"channels are mix or split, got {channels!r}")
    return channels.lower() == "split"


def analyse_channels(
    job: Callable[[Recording], Result], source: Source, *, sample_rate: int = SAMPLE_RATE, track: int | None = None
) -> Result:
    """Run `job` on each channel and unite the results. Copies of one channel count once."""
    from earwitness.merge.turns import interleave  # late: `detect` starts without them

    check_rereadable(source)
    first = Recording(source, sample_rate=sample_rate, track=track, channel=0)
    results = {0: job(first)}
    for channel in range(1, first.channels):
        result = job(Recording(source, sample_rate=sample_rate, track=first.track, channel=channel))
        if all((result.events, result.words) != (other.events, other.words) for other in results.values()):
            results[channel] = result
    if len(results) == 1:
        return results[0]
    events: list[Event] = [
        {**event, "channel": channel} for channel, result in results.items() for event in result.events
    ]
    voices = [
        [replace(word, speaker=channel_name(channel), channel=channel) for word in result.words]
        for channel, result in results.items()
        if result.words is not None
    ]
    return replace(
        results[0],
        events=sorted(events, key=lambda event: (event["start"], event["end"])),
        words=interleave(voices) if voices else None,
        language=max(results.values(), key=lambda result: len(result.words or [])).language,
        warnings=list(dict.fromkeys(warning for result in results.values() for warning in result.warnings)),
    )
