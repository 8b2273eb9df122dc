"""Which audio of a chunk to read again, and in what parts."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from earwitness.asr.chunks import Chunk
from earwitness.asr.draft import Draft
from earwitness.audio.levels import FRAME
from earwitness.core.intervals import runs
from earwitness.core.records import Flags
from earwitness.core.writing import ends_clause
from earwitness.whisper import mel

LONGEST_PART = mel.LONGEST_SHORT // FRAME  # frames: two such inputs cost less than one of 30 s
SHORTEST_SPLIT = 100  # frames


def faulty_phrases(drafts: Sequence[Draft]) -> Flags:
    """Those with unread speech, and any neighbour that shares a clause with one: its words may be misplaced."""
    unread = np.array([bool(draft.unread) for draft in drafts])
    faulty = unread.copy()
    with_words = [index for index, draft in enumerate(drafts) if draft.words]
    for before, after in pairwise(with_words):
        if (unread[before] or unread[after]) and not ends_clause(drafts[before].text):
            faulty[before : after + 1] = True
    return faulty


def parts(chunk: Chunk, faulty: Flags, together: bool) -> list[Chunk]:
    """The faulty phrases, in parts that are all shorter than the chunk. None if it is too short to cut.

    `together` lets phrases that are apart share a part, which is cheaper, though Whisper may skip one again.
    """
    phrases = [chunk[first:stop] for first, stop in chunk.phrases()]
    found: list[Chunk] = []
    for first, stop in runs(faulty):
        for phrase in phrases[first:stop]:
            if found and _may_share(found[-1], phrase, together):
                found[-1] += phrase
            else:
                found.append(phrase)
    if len(found[0]) == len(chunk):
        found = _halves(chunk)
    return [part for part in found if part.worth_hearing]


def _may_share(part: Chunk, phrase: Chunk, together: bool) -> bool:
    adjacent = phrase.places[0] == part.places[-1] + 1
    return bool(together or adjacent) and len(part) + len(phrase) <= LONGEST_PART


def _halves(chunk: Chunk) -> list[Chunk]:
    cuts = [first for first, _ in chunk.phrases()[1:]]
    if cuts:
        middle = min(cuts, key=lambda cut: abs(2 * cut - len(chunk)))
        return [chunk[:middle], chunk[middle:]]
    if len(chunk) >= SHORTEST_SPLIT:
        return list(chunk.split(len(chunk) // 3, len(chunk) * 2 // 3))
    return []
