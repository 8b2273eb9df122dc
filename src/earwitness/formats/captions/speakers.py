"""Who speaks, as captions show it: `Ann: Hello`, `[man] Hello`, `>> Hello`, `- Hello`."""

import re
from collections import Counter

from earwitness.core.taxonomy import data_table
from earwitness.formats.captions.lines import Caption, Line
from earwitness.formats.descriptions import described_classes, is_note, sound_classes

MOSTLY = 0.8  # where this share of the cues begin with a name, as a meeting's do, any name is believed
OFTEN = 0.1

_NEW_SPEAKER = re.compile(r">{2,3}\s*|[-‐–—](?![-–—])\s*(?!\d)|[-‐–—]\s+")
_BEFORE_COLON = re.compile(r"\[?([^\s:：\[\]!?\"“«][^:：\[\]!?\"“«]{0,59}?)(?<!\s)\]?(?::(?:\s+|$)|：\s*)")
_IN_BRACKETS = re.compile(r"[\[(]([^\[\]()]{1,40})[\])]\s*")
_WEBEX_IDENTIFIER = re.compile(r'\d+ "(.+)" \(\d+\)')


def take_speakers(captions: list[Caption], has_lower_case: bool) -> None:
    """Move names from the lines' text to their `speaker`, and remove the marks of a new speaker."""
    shown = [caption for caption in captions if caption.lines]
    changes = {id(line) for caption in shown for line in caption.lines if _drop_mark(line)}
    names = _names_before_colons(shown, has_lower_case)
    every_turn_is_named = False  # if not, a name holds only for its own cue
    speaker = None
    for caption in shown:
        if webex := _WEBEX_IDENTIFIER.fullmatch(caption.identifier):
            speaker = webex[1]
        elif not every_turn_is_named:
            speaker = None
        for line in caption.lines:
            if line.speaker:
                continue
            if name := _take_name(line, names, is_last=line is caption.lines[-1]):
                speaker = name
                every_turn_is_named = every_turn_is_named or (caption is shown[0] and name in names)
            elif id(line) in changes:
                speaker = None
            line.speaker = speaker
        caption.tidy()


def _drop_mark(line: Line) -> bool:
    mark = _NEW_SPEAKER.match(line.text)
    if mark:
        line.drop(mark.end())
    return bool(mark)


def _names_before_colons(captions: list[Caption], has_lower_case: bool) -> set[str]:
    """A colon also follows `Note` and `He said`, so a name must look like one or be part of a pattern."""
    unvoiced = [caption for caption in captions if not caption.lines[0].speaker]
    counts = Counter(name for caption in unvoiced for line in caption.lines if (name := _before_colon(line)))
    if not counts:
        return set()
    names = {name for name in counts if _is_role(name) or (has_lower_case and name.isupper())}
    opening = [name for caption in unvoiced if (name := _before_colon(caption.lines[0]))]
    share = len(opening) / len(captions)
    if share >= MOSTLY and len(opening) > 2:
        return names | set(opening)
    capitalised = {name for name in opening if _is_capitalised(name)}
    if share >= 0.5 and (len(opening) > 1 or (share == 1 and " " in opening[0])):
        return names | capitalised
    proper = {name for name in capitalised if name[0].isupper()}
    recurring = {name for name in proper if counts[name] > 1}
    first = _before_colon(captions[0].lines[0])
    names_each_turn = first in recurring or (first in proper and len(proper) > 1 and share >= OFTEN)
    if names_each_turn:
        return names | proper
    if len(recurring) > 1 and share >= OFTEN:
        return names | recurring
    return names


def _before_colon(line: Line) -> str | None:
    match = _BEFORE_COLON.match(line.text)
    return match[1] if match and len(match[1].split()) <= 6 else None


def _take_name(line: Line, names: set[str], is_last: bool) -> str | None:
    match = _BEFORE_COLON.match(line.text)
    if not match or match[1] not in names:
        match = _IN_BRACKETS.match(line.text)
        if not match or not _is_bracketed_name(match[1]):
            return None
        if is_last and match.end() == len(line.text):  # nothing is said
            return None
    line.drop(match.end())
    return match[1]


def _is_bracketed_name(text: str) -> bool:
    if _is_role(text):
        return True
    is_sound = bool(described_classes(text)) or not sound_classes(text)
    return text.istitle() and len(text.split()) <= 3 and not is_sound and not is_note(text)


def _is_role(name: str) -> bool:
    """`Speaker 1`, `SPEAKER_00`, `woman`."""
    return name.lower().rstrip("0123456789 _#") in data_table("descriptions")["speakers"]


def _is_capitalised(name: str) -> bool:
    """As names are, also `Ann van Dijk (she/her)` and those in scripts without capitals."""
    words = name.partition("(")[0].split()
    if not words or not any(character.isalpha() for character in name):
        return False
    return not words[0][0].islower() and not words[-1][0].islower()
