"""Captions that show each word several times: those that highlight it, and those that roll."""

import re
from itertools import groupby, pairwise
from typing import NamedTuple

from earwitness.core.writing import needs_space
from earwitness.formats.captions.lines import Caption, Line, to_caption
from earwitness.formats.cues import Cue, plain

HELD_MS = 50  # a cue this brief only holds a line while it scrolls
TOUCHING_MS = 100

_HIGHLIGHT = re.compile(r"<(u|b|i|font|c)(?:[.\s][^<>]{0,200})?>([^<>]+)</\1>", re.IGNORECASE)


class _Highlight(NamedTuple):
    first: int  # characters of the plain text
    stop: int
    cue: Cue


def unhighlighted(cues: list[Cue], format: str) -> list[Caption]:
    """Cues that repeat one text, with the highlight moving through it, become one caption with its words' times."""
    captions = []
    for text, run in groupby(cues, lambda cue: plain(cue.text, format)):
        same = list(run)
        highlights = _highlights(same, format) if len(same) > 1 else []
        if not _is_moving(highlights, same, text):
            captions += [to_caption(cue, format) for cue in same]
            continue
        for reading in _readings(highlights):
            captions.append(_timed_caption(text, reading))
    return captions


def _highlights(cues: list[Cue], format: str) -> list[_Highlight]:
    """Each cue's highlight. One that grows, as in karaoke, counts for what it adds."""
    found: list[_Highlight] = []
    for cue in cues:
        marks = list(_HIGHLIGHT.finditer(cue.text))
        if not marks:
            continue
        first = len(plain(cue.text[: marks[0].start()], format))
        stop = len(plain(cue.text[: marks[-1].end()], format))
        if found and first <= found[-1].first and found[-1].stop < stop:
            first = found[-1].stop
        found.append(_Highlight(first, stop, cue))
    return found


def _is_moving(highlights: list[_Highlight], cues: list[Cue], text: str) -> bool:
    if len({(highlight.first, highlight.stop) for highlight in highlights}) > 1:
        return True
    is_one_word = len(text.split()) == 1
    touch = all(after.start - before.end <= HELD_MS for before, after in pairwise(cues))
    return 0 < len(highlights) < len(cues) and touch and (is_one_word or "<u>" in highlights[0].cue.text)


def _readings(highlights: list[_Highlight]) -> list[list[_Highlight]]:
    """A highlight that goes back begins the same text again."""
    readings: list[list[_Highlight]] = []
    for highlight in highlights:
        if not readings or highlight.first < readings[-1][-1].stop:
            readings.append([])
        readings[-1].append(highlight)
    return readings


def _timed_caption(text: str, highlights: list[_Highlight]) -> Caption:
    caption = Caption(highlights[0].cue.start, highlights[-1].cue.end, [Line()])
    position = 0
    for first, stop, cue in highlights:
        caption.add(text[position:first])
        caption.add(text[first:stop], cue.start, cue.end)
        position = stop
    caption.add(text[position:])
    caption.tidy()
    return caption


def unroll(captions: list[Caption]) -> bool:
    """If the captions roll, take from each what the one before already showed, and return True."""
    shown = [caption for caption in captions if caption.lines]
    pairs = [(before, after, _kept_lines(before, after)) for before, after in pairwise(shown)]
    scrolls = [(after, kept) for before, after, kept in pairs if kept and _scrolls(before, after, kept)]
    if not _are_rolling(scrolls, len(pairs)):
        return False
    for before, after, kept in pairs:
        if after.start - before.end <= TOUCHING_MS or _adds_text(after, kept):
            for line, text in zip(after.lines, kept, strict=False):
                line.drop(len(text))
    for caption in shown:
        caption.tidy()
    return True


def _kept_lines(before: Caption, after: Caption) -> list[str]:
    """The last lines of one caption that begin the next. The very last may have grown by whole words."""
    old = [line.text.rstrip() for line in before.lines]
    new = [line.text.rstrip() for line in after.lines]
    for count in range(min(len(old), len(new), 4), 0, -1):
        kept = old[-count:]
        if kept[:-1] == new[: count - 1] and _continues(kept[-1], new[count - 1]):
            return kept
    return []


def _continues(old: str, new: str) -> bool:
    if not new.startswith(old):
        return False
    added = new[len(old) :]
    return not added or added[0].isspace() or not needs_space(old, added)


def _adds_text(caption: Caption, kept: list[str]) -> bool:
    return [line.text.rstrip() for line in caption.lines] != kept


def _scrolls(before: Caption, after: Caption, kept: list[str]) -> bool:
    is_held = after.end - after.start <= HELD_MS
    return after.start - before.end <= TOUCHING_MS and (is_held or _adds_text(after, kept))


def _are_rolling(scrolls: list[tuple[Caption, list[str]]], pairs: int) -> bool:
    """People do repeat themselves, so it takes a pattern, or a cue that could have no other purpose."""
    if 3 * len(scrolls) < pairs:
        return False
    if len(scrolls) > 1:
        return True
    return any(after.end - after.start <= HELD_MS or len(after.lines) > len(kept) for after, kept in scrolls)
