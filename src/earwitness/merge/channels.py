"""The results of a recording's channels, united: each channel is a speaker."""

from collections.abc import Mapping
from dataclasses import replace

from earwitness.core.records import Event, channel_name
from earwitness.merge.result import Result
from earwitness.merge.turns import interleave


def unite_channels(by_channel: Mapping[int, Result]) -> Result:
    """Copies of one channel count once."""
    results: dict[int, Result] = {}
    for channel, result in by_channel.items():
        if all((result.events, result.words) != (other.events, other.words) for other in results.values()):
            results[channel] = result
    if len(results) == 1:
        return results[0]
    events: list[Event] = []
    voices = []
    for channel, result in results.items():
        events += [event | {"channel": channel} for event in result.events]
        if result.words is not None:
            voices.append([replace(word, speaker=channel_name(channel), channel=channel) for word in result.words])
    return replace(
        results[0],
        events=sorted(events, key=lambda event: (event["start"], event["end"])),
        words=interleave(voices) if voices else None,
        language=max(results.values(), key=lambda result: len(result.words or [])).language,
        untranscribed=sorted(span for result in results.values() for span in result.untranscribed),
        warnings=list(dict.fromkeys(warning for result in results.values() for warning in result.warnings)),
    )
