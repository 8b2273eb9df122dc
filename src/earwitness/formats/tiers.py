"""What Praat and ELAN share: named tiers of intervals that do not overlap."""

import re
from collections import defaultdict
from dataclasses import dataclass, replace

from earwitness.core.class_names import known_class
from earwitness.core.intervals import join
from earwitness.core.records import Annotations, Event, Word, channel_name
from earwitness.files.text import place, span
from earwitness.formats.raw_words import Said, annotations
from earwitness.merge.result import Result

Interval = tuple[int, int, str]  # milliseconds

# Names of tiers. The finest kind of text that a file has is taken for its words.
_TEXTS = [
    re.compile(rf"(?<![^\W_])({names})(?![^\W_])", re.IGNORECASE)
    for names in ("words?|tokens?|ort", r"transcri\w+|phrases?|utterances?|sentences?|text|tx")
]
_LABELS = re.compile(r"labels?|events?|sounds?|class(es)?|tags?|non.?(verbal|speech)s?", re.IGNORECASE)
_PHONETIC = re.compile(r"\b(phones?|phonemes?|phonetic|syllables?|segments)\b", re.IGNORECASE)
_PAUSES = ("sil", "sp")  # as forced aligners write them


@dataclass
class Tier:
    name: str
    rows: list[Said]
    speaker: str | None = None


def to_tiers(result: Result) -> dict[str, list[Interval]]:
    """`words` and a tier for each class. With several speakers or channels, their names end in `@speaker`."""
    voices: dict[str | None, list[Word]] = defaultdict(list)
    for word in result.words or []:
        voices[word.speaker].append(word)
    spans = defaultdict(list)
    for event in result.events:
        start, whose = _ms(event["start"]), f"@{channel_name(event['channel'])}" if "channel" in event else ""
        spans[event["label"], whose].append((start, max(_ms(event["end"]), start + 1)))
    tiers = {f"words@{name}" if name else "words": _in_sequence(words) for name, words in voices.items()}
    classes = {
        label + whose: [(start, end, label) for start, end in join(found, bridge=-1)]
        for (label, whose), found in sorted(spans.items())
    }
    return (tiers or {"words": []}) | classes


def _ms(time: float) -> int:
    return round(1000 * time)


def _in_sequence(words: list[Word]) -> list[Interval]:
    """Every word in its order, at least 1 ms long. One that runs into the next ends there."""
    intervals: list[Interval] = []
    reached = 0
    for index, word in enumerate(words):
        start, end = max(_ms(word.start), reached), _ms(word.end)
        if index + 1 < len(words) and (following := _ms(words[index + 1].start)) >= _ms(word.start):
            end = min(end, following)
        reached = max(end, start + 1)
        intervals.append((start, reached, word.word.strip()))
    return intervals


def from_tiers(tiers: list[Tier]) -> Annotations:
    """A tier holds events if it is named after a class or like `labels`, or if most of its intervals name sounds."""
    events, marked, texts = [], [], []
    for tier in tiers:
        kind = tier.name.partition("@")[0].strip()
        rows = [row for row in tier.rows if row.text.strip()]
        if _PHONETIC.search(kind):
            continue
        own = known_class(kind) is not None or (bool(rows) and all(row.text.strip() == kind for row in rows))
        if any(pattern.search(kind) for pattern in _TEXTS) or not (
            own or _LABELS.fullmatch(kind) or 2 * sum(bool(known_class(row.text)) for row in rows) > len(rows)
        ):
            texts += [replace(tier, rows=rows)] if rows or kind == "words" else []
            continue
        marked += [kind] if own else []
        for row in rows:
            with place(f"tier {tier.name!r}, {row.text!r}"):
                start, end = span(row.start, row.end)
            label = kind if own and not known_class(row.text) else row.text.strip()
            events.append(Event(label=label, start=start, end=end, prob=1.0))
    found = _spoken(texts) if texts else Annotations()
    return replace(found, events=sorted(events + found.events, key=lambda event: event["start"]), marked=marked)


def _spoken(tiers: list[Tier]) -> Annotations:
    for pattern in _TEXTS:
        if chosen := [tier for tier in tiers if pattern.search(tier.name.partition("@")[0])]:
            break
    else:
        chosen = tiers  # they are named after their speakers
    voices = []
    for tier in chosen:
        name = tier.name.partition("@")[2] or tier.speaker
        if not name and len(chosen) > 1:
            name = pattern.sub("", tier.name).strip(" -_.:") or None
        for row in tier.rows:
            row.speaker = name
        voices.append([row for row in tier.rows if row.text.strip() not in _PAUSES])
    return annotations(*voices)
