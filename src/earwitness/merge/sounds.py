"""The detector's events and those that come with the words, united so that no sound is tagged twice."""

from collections.abc import Sequence

from earwitness.core.intervals import OverlapIndex
from earwitness.core.records import Event, is_vocal

NEAR_S = 0.2  # a tag and an event of its class this close together are one sound
ESTIMATED_NEAR_S = 3.0  # the same, for a tag that was timed by its place in a subtitle


def unite(detected: Sequence[Event], tagged: Sequence[Event], *, scored: bool = True) -> list[Event]:
    """Where both name a sound alike, the detector's times stand; where they differ, the surer name.

    Tags that are not `scored` have no probability of their own to compare, and so replace nothing.
    """
    index = OverlapIndex((event["start"], event["end"]) for event in detected)
    replaced: set[int] = set()
    added = []
    for tag in tagged:
        reach = ESTIMATED_NEAR_S if tag.get("estimated") else NEAR_S
        near = index.overlapping(tag["start"] - reach, tag["end"] + reach)
        same = [at for at in near if detected[at]["label"] == tag["label"]]
        rivals = [at for at in near if scored and at not in same and _are_rivals(tag, detected[at])]
        if same and not (scored and is_vocal(tag)):
            continue
        if not same and any(detected[at]["prob"] > tag["prob"] for at in rivals):
            continue
        parts = [detected[at] for at in same if at not in replaced]  # two tags may lie in one detected event
        replaced.update(same, rivals)
        added.append(_joined(tag, parts) if parts else tag)
    rest = (event for at, event in enumerate(detected) if at not in replaced)
    return sorted([*rest, *added], key=lambda event: (event["start"], event["end"]))


def _joined(tag: Event, parts: list[Event]) -> Event:
    return tag | {
        "start": min(event["start"] for event in parts),
        "end": max(event["end"] for event in parts),
        "prob": max(event["prob"] for event in (tag, *parts)),
    }


def _are_rivals(tag: Event, event: Event) -> bool:
    """Whether the event is another name for the tag's sound, and not a background that goes on round it."""
    shared = min(tag["end"], event["end"]) - max(tag["start"], event["start"])
    lengths = [each["end"] - each["start"] for each in (tag, event)]
    return shared > 0.5 * (min(lengths) if is_vocal(event) else max(lengths))
