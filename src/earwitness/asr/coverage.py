"""What Whisper's attention shows about its text: which phrase each word is from, and what it left out or doubled."""

from bisect import bisect_left
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from earwitness.asr.chunks import ANY_SPEECH, CERTAIN_SPEECH, FEWEST_CERTAIN, SURE_SPEECH, Chunk
from earwitness.core.intervals import Run, paint, runs
from earwitness.core.records import Flags, Floats
from earwitness.core.writing import ends_clause, ends_sentence, is_punctuation
from earwitness.whisper.tokens import Group, decode

NEAR_SPEECH = 2  # frames
IN_PAUSE = 0.05  # the weight of attention elsewhere: Whisper rests it there when it has nothing to look for
LEAST_SHARE = 0.01
MID_CLAUSE = 0.7  # the cost, in log probability, of a pause where the text has no punctuation
SAME_PLACE = 2  # frames
LONGEST_UNREAD = 40  # frames of speech that may lie between two tokens
SHORTEST_PHRASE = 8  # frames of speech, which should have a word
LIKELY_SPEECH = 0.85
LONGEST_CALL = 25  # frames
LONGEST_HESITATION = 30  # frames


def frame_shares(attention: Sequence[Floats], chunk: Chunk) -> Floats:
    """(tokens, frames): where the decoder looked as it wrote each token. Each row adds up to 1."""
    steps = np.stack([row[:, : 2 * len(chunk)] for row in attention])
    frames = steps.reshape(*steps.shape[:2], -1, 2).sum(axis=3)
    near_speech = paint(runs(chunk.speech > ANY_SPEECH), len(chunk), NEAR_SPEECH)
    shares = frames.mean(axis=1) * np.where(near_speech, 1, IN_PAUSE) + 1e-20
    return np.asarray(shares / shares.sum(axis=1, keepdims=True), np.float32)


def before_echo(tokens: Sequence[str], shares: Floats) -> int:
    """How many tokens come before the text repeats itself over the same audio. A real repetition has its own."""
    written = np.array(tokens)
    peaks = shares[: len(tokens)].argmax(axis=1)
    echo = len(tokens)
    for lag in range(1, len(tokens) - 1):
        for first, stop in runs(written[lag:] == written[:-lag]):
            if first + lag >= echo:
                break
            if stop - first < 2 or stop - first < min(lag, 5):
                continue
            if not any(character.isalpha() for character in decode(tokens[first:stop])):
                continue  # the groups of a long number
            spoken = [at for at in range(first, stop) if not is_punctuation(decode(tokens[at : at + 1]).strip())]
            if np.median(np.abs(peaks[spoken] - peaks[np.add(spoken, lag)])) <= SAME_PLACE:
                echo = first + lag
    return echo


def bind(words: Sequence[Group], shares: Floats, phrases: Sequence[Run]) -> list[int]:
    """The phrase of each word: the order-keeping choice that holds the most attention. A phrase may get no word."""
    by_phrase = np.add.reduceat(shares, [first for first, _ in phrases], axis=1)
    stay = np.arange(len(phrases))
    totals = np.zeros(len(phrases))
    origins = []
    move_cost = 0.0
    for word in words:
        best_so_far = np.array([totals[: index + 1].argmax() for index in stay])
        moved = totals[best_so_far] - move_cost
        origins.append(np.where(moved > totals, best_so_far, stay))
        share = by_phrase[word.first : word.stop + 1].mean(axis=0)  # attention lags, so the next token's counts too
        totals = np.maximum(totals, moved) + np.log(share + LEAST_SHARE)
        move_cost = 0.0 if ends_clause(word.text) else MID_CLAUSE
    owners = [int(totals.argmax())]
    for origin in reversed(origins[1:]):
        owners.append(int(origin[owners[-1]]))
    return owners[::-1] if words else []


def unread(phrase: Chunk, shares: Floats) -> Flags:
    """The frames of speech that no token accounts for. `shares` is that of the phrase's own tokens and frames."""
    spoken: NDArray[np.int64] = np.flatnonzero(phrase.speech > SURE_SPEECH)
    flags = np.zeros(len(phrase), bool)
    if not len(shares):
        # A short call from afar seldom makes the detector certain. Longer speech does, and a crowd or a tune does not.
        like_a_call = len(spoken) <= LONGEST_CALL and phrase.speech.max() > LIKELY_SPEECH
        flags[spoken] = len(spoken) >= SHORTEST_PHRASE and (like_a_call or phrase.certain_frames > 0)
        return flags
    marks = np.searchsorted(spoken, np.sort(shares.argmax(axis=1)))
    for between in np.split(spoken, marks):
        if len(between) > LONGEST_UNREAD and (phrase.speech[between] > CERTAIN_SPEECH).sum() >= FEWEST_CERTAIN:
            flags[between] = True
    return flags


def is_explained(index: int, chunk: Chunk, words: Sequence[Group], owners: Sequence[int], shares: Floats) -> bool:
    """Whether a phrase without words is a hesitation, or holds part of a word that is bound to a neighbour.

    Read alone, it would give a filler, or that word a second time.
    """
    phrases = chunk.phrases()
    first, stop = phrases[index]
    after = bisect_left(owners, index)
    neighbours = range(max(0, after - 1), min(len(words), after + 1))
    peaks = [shares[row].argmax() for at in neighbours for row in range(words[at].first, words[at].stop)]
    tokens_here = sum(first <= peak < stop for peak in peaks)
    if tokens_here >= 2:
        return True
    if (chunk.speech[first:stop] > SURE_SPEECH).sum() > LONGEST_HESITATION:
        return False
    if not any(chunk.is_unbroken(phrases[index], phrases[owners[at]]) for at in neighbours):
        return False
    within_sentence = 0 < after < len(words) and not ends_sentence(words[after - 1].text)
    return within_sentence or tokens_here > 0
