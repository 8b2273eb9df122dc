"""What Praat and ELAN share: named tiers of intervals that do not overlap."""

import re
from collections import defaultdict
from dataclasses import dataclass, replace

from earwitness.core.class_names import known_class
from earwitness.core.intervals import join
from earwitness.core.records import Annotations, Event, Word, channel_name
from earwitness.core.writing import is_unspaced
from earwitness.files.text import one_line, place, span
from earwitness.formats.raw_words import RawWord, annotations
from earwitness.merge.result import Result

Interval = tuple[int, int, str]  # milliseconds

NEARLY_ALL = 0.9
LONGEST_PHONE = 3  # characters


def _tier_name(words: str) -> re.Pattern[str]:
    """Matches these words in a name such as `Ann - words`, `ann_words` or `TokensAlign`."""
    edge = r"(?:(?<![^\W_])|(?![^\W_])|(?<=[a-z])(?=[A-Z\d]))"
    return re.compile(rf"{edge}(?i:{words}){edge}")


# The finest kind of text that a file has is taken for its words.
_TEXTS = [
    _tier_name("tokens?align"),
    _tier_name("words?|tokens?|ort|mots?"),
    _tier_name(r"transcri\w{1,9}|phrases?|utterances?|sentences?|text|tx|ortho|ipus?"),
]
_PHONETIC = _tier_name("phon|phones?|phono|phonemes?|phonetics?|pron|syll|syllables?|segments|ipa|sampa|kan|^ma[us]$")
_LABELS = re.compile(r"labels?|events?|sounds?|class(es)?|tags?|non.?(verbal|speech)s?", re.IGNORECASE)
_PAUSES = {"sil", "sp", "#", "+", "_", "<p:>", "<p>", "<sp>", "{sl}"}  # as forced aligners write them
_KIND = re.compile(r"(.+) \((vocal|background)\)")
_CHANNEL = re.compile(r"channel (\d{1,4})")


@dataclass
class Tier:
    name: str
    rows: list[RawWord]
    participant: str | None = None

    @property
    def subject(self) -> str:
        """`laugh`, of the tier `laugh@Ann`."""
        return self.name.partition("@")[0].strip()

    @property
    def speaker(self) -> str | None:
        return one_line(self.name.partition("@")[2] or self.participant) or None


def to_tiers(result: Result) -> dict[str, list[Interval]]:
    """`words` and a tier for each class. With speakers or channels, their names end in `@speaker`."""
    voices: dict[str, list[Word]] = defaultdict(list)
    for word in result.words or []:
        voices[f"words@{word.speaker}" if word.speaker else "words"].append(word)
    tiers = {name: _in_sequence(words) for name, words in voices.items()} or {"words": []}
    spans = defaultdict(list)
    for event in result.events:
        start = _ms(event["start"])
        spans[event["label"], _name_ending(event)].append((start, max(_ms(event["end"]), start + 1)))
    for (label, ending), found in sorted(spans.items()):
        tiers[label + ending] = [(start, end, label) for start, end in join(found, bridge=-1)]
    return tiers


def _name_ending(event: Event) -> str:
    """What follows the class in its tier's name: `tsk (vocal)@Ann`."""
    kind = f" ({event['kind']})" if "kind" in event else ""
    if "speaker" in event:
        return f"{kind}@{event['speaker']}"
    if "channel" in event:
        return f"{kind}@{channel_name(event['channel'])}"
    return kind


def _ms(time: float) -> int:
    return round(1000 * time)


def _in_sequence(words: list[Word]) -> list[Interval]:
    """Every word in its order, at least 1 ms long. One that runs into the next ends there."""
    intervals: list[Interval] = []
    reached = 0
    for word, following in zip(words, [*words[1:], None], strict=True):
        start = max(_ms(word.start), reached)
        end = _ms(word.end)
        if following and _ms(following.start) >= _ms(word.start):
            end = min(end, _ms(following.start))
        reached = max(end, start + 1)
        intervals.append((start, reached, word.word.strip()))
    return intervals


def from_tiers(tiers: list[Tier]) -> Annotations:
    events: list[Event] = []
    marked = []
    texts = []
    for whole in tiers:
        tier = replace(whole, rows=[row for row in whole.rows if row.text.strip()])
        if _is_phonetic(tier):
            continue
        if not _holds_events(tier):
            if tier.rows or tier.subject == "words":
                texts.append(tier)
            continue
        events += _events(tier)
        if label := _own_class(tier):
            marked.append(label)
    found = _spoken(texts) if texts else Annotations()
    return replace(found, events=sorted(events + found.events, key=lambda event: event["start"]), marked=marked)


def _is_phonetic(tier: Tier) -> bool:
    if not _PHONETIC.search(tier.subject):
        return False
    return _PHONETIC.fullmatch(tier.subject) is not None or _own_class(tier) is None  # not `phone_ring`


def _own_class(tier: Tier) -> str | None:
    """The class that the tier is named after, if any."""
    if with_kind := _KIND.fullmatch(tier.subject):
        return with_kind[1]
    repeats_its_name = bool(tier.rows) and all(row.text.strip() == tier.subject for row in tier.rows)
    return tier.subject if repeats_its_name or known_class(tier.subject) else None


def _holds_events(tier: Tier) -> bool:
    """It does if it is named after a class or like `labels`, or if most of its intervals name sounds."""
    if any(pattern.search(tier.subject) for pattern in _TEXTS):
        return False
    if _own_class(tier) or _LABELS.fullmatch(tier.subject):
        return True
    return 2 * sum(known_class(row.text) is not None for row in tier.rows) > len(tier.rows)


def _events(tier: Tier) -> list[Event]:
    own = _own_class(tier)
    with_kind = _KIND.fullmatch(tier.subject)
    channel = _channel(tier.speaker)
    events = []
    for row in tier.rows:
        with place(f"tier {tier.name!r}, {row.text!r:.40}"):
            start, end = span(row.start, row.end)
        label = own if own and not known_class(row.text) else one_line(row.text)
        event = Event(label=label, start=start, end=end, prob=1.0)
        if with_kind and label == own:
            event["kind"] = "vocal" if with_kind[2] == "vocal" else "background"
        if channel is not None:
            event["channel"] = channel
        elif tier.speaker:
            event["speaker"] = tier.speaker
        events.append(event)
    return events


def _channel(speaker: str | None) -> int | None:
    match = _CHANNEL.fullmatch(speaker or "")
    return int(match[1]) if match else None


def _spoken(tiers: list[Tier]) -> Annotations:
    tiers = [replace(tier, rows=[row for row in tier.rows if not _is_pause(row)]) for tier in tiers]
    pattern = next((each for each in _TEXTS if any(each.search(tier.subject) for tier in tiers)), None)
    if pattern:
        chosen = [tier for tier in tiers if pattern.search(tier.subject)]
    else:  # they are named after their speakers
        chosen = [tier for tier in tiers if not _holds_phones(tier, tiers)]
    voices = []
    for tier in chosen:
        speaker = tier.speaker
        if not speaker and len(chosen) > 1:
            speaker = (pattern.sub("", tier.name) if pattern else tier.name).strip(" -_.:")
        voices.append([replace(row, speaker=speaker, channel=_channel(speaker)) for row in tier.rows])
    return annotations(*voices)


def _is_pause(row: RawWord) -> bool:
    text = row.text.strip()
    return text.lower() in _PAUSES and not text.istitle()


def _holds_phones(tier: Tier, tiers: list[Tier]) -> bool:
    """Whether its intervals are very short texts that divide those of another tier."""
    texts = [row.text.strip() for row in tier.rows]
    short = sum(len(text) <= LONGEST_PHONE and not is_unspaced(text[0]) for text in texts)
    if short < NEARLY_ALL * len(texts):
        return False
    starts = {row.start for row in tier.rows}
    coarser = (other.rows for other in tiers if 0 < len(other.rows) < len(texts))
    return any(sum(row.start in starts for row in rows) >= NEARLY_ALL * len(rows) for rows in coarser)
