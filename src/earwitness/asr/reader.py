"""Having Whisper read a chunk until all of its speech is accounted for, once."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from earwitness.asr import coverage, retry
from earwitness.asr.chunks import Chunk
from earwitness.asr.draft import Draft, by_phrase
from earwitness.asr.options import DecodingOptions
from earwitness.asr.prompts import Prompts, lacks_style
from earwitness.audio import levels
from earwitness.core.records import Floats
from earwitness.whisper import mel
from earwitness.whisper.engine import Engine
from earwitness.whisper.search import MAX_NEW_TOKENS, Hypothesis, Request
from earwitness.whisper.tokens import decode, group

RETRIES = 3  # how often any audio is read again
BEAM = 5
WORTH_A_BEAM = -0.35  # a mean log probability
UNSURE = -1.0
SPARE_TOKENS = 24  # beyond one for each frame, which no speech needs in any script


@dataclass(frozen=True)
class Passage:
    """A chunk in one language, with the encoder's output for it."""

    chunk: Chunk
    encoded: Floats
    language: str


class Reader:
    """`stock` is for OpenAI's own models. Any other hears only the input length that it was trained on."""

    def __init__(self, engine: Engine, options: DecodingOptions, stock: bool) -> None:
        self._engine = engine
        self._options = options
        self._stock = stock
        self.prompts = Prompts(options, engine.tokenize, styled=stock)

    def steps_for(self, clip: Floats) -> int:
        return mel.steps_for(len(clip)) if self._stock else self._engine.steps

    def encode(self, chunk: Chunk, steps: int | None = None) -> Floats:
        clip = levels.at_usual_level(chunk.samples.ravel() - chunk.samples.mean())
        return self._engine.encode(clip, steps or self.steps_for(clip))

    def read(self, passages: Sequence[Passage], retries: int = RETRIES) -> list[Draft]:
        requests = [self._request(passage) for passage in passages]
        answers = self._engine.decode(requests)
        unsure = [index for index, said in enumerate(answers) if self._wants_beam(passages[index].chunk, said)]
        searched = self._engine.decode([replace(requests[index], beam=BEAM) for index in unsure])
        for index, said in zip(unsure, searched, strict=True):
            if said.log_prob > answers[index].log_prob and not _loops(said.tokens):
                answers[index] = said
        return [self._check(passage, said, retries) for passage, said in zip(passages, answers, strict=True)]

    def written_language(self, spoken: str) -> str:
        return "en" if self._options.translate else spoken

    def _request(self, passage: Passage) -> Request:
        return Request(
            passage.encoded,
            passage.language,
            max_new_tokens=min(MAX_NEW_TOKENS, len(passage.chunk) + SPARE_TOKENS),
            prompt=self.prompts.usual(self.written_language(passage.language)),
            translate=self._options.translate,
            beam=self._options.beam or 1,
        )

    def _wants_beam(self, chunk: Chunk, greedy: Hypothesis) -> bool:
        """A beam doubles the decoder's work, and seldom changes a confident answer. On noise it would only invent."""
        return self._options.beam is None and greedy.log_prob < WORTH_A_BEAM and not self._invented(chunk, greedy)

    def _check(self, passage: Passage, said: Hypothesis, retries: int) -> Draft:
        chunk = passage.chunk
        if self._invented(chunk, said):
            return _without_words(chunk, said)
        trusted = _before_repetition(said, chunk)
        shortened = 2 * len(passage.encoded) < self._engine.steps
        if trusted is not said and shortened:  # Whisper missed the end of the speech
            whole = replace(passage, encoded=self.encode(chunk, self._engine.steps))
            return self.read([whole], retries)[0]
        drafts = self._drafts(passage, self._in_style(passage, trusted))
        hopeless = retries < RETRIES and said.log_prob < UNSURE
        if hopeless or not retries or not any(draft.unread for draft in drafts):
            return Draft.joined(drafts)
        return self._mend(passage, drafts, retries)

    def _invented(self, chunk: Chunk, said: Hypothesis) -> bool:
        """The less sure the detector is of speech, the surer Whisper has to be of its words."""
        unsure = said.log_prob < UNSURE or _loops(said.tokens)
        if chunk.gated and chunk.doubtful:
            return unsure or said.no_speech > 0.5
        suspect = said.no_speech > 0.6 or self.prompts.is_stock_phrase(decode(said.tokens))
        return unsure and suspect and chunk.certain_frames < 50

    def _in_style(self, passage: Passage, said: Hypothesis) -> Hypothesis:
        """Whisper now and then writes a whole chunk without capitals or punctuation. An example brings it back."""
        if not lacks_style([word.text for word in group(said.tokens)]):
            return said
        prompt = self.prompts.punctuated(self.written_language(passage.language))
        if prompt is None:
            return said
        (again,) = self._engine.decode([replace(self._request(passage), prompt=prompt)])
        again = _before_repetition(again, passage.chunk)
        return again if _letters(again) >= 0.9 * _letters(said) else said

    def _drafts(self, passage: Passage, said: Hypothesis) -> list[Draft]:
        chunk = passage.chunk
        if self.prompts.is_example(decode(said.tokens), self.written_language(passage.language)):
            said = _first_tokens(said, 0)
        drafts = by_phrase(chunk, said, self._engine.tags)
        for draft, (first, stop) in zip(drafts, chunk.phrases(), strict=True):
            if chunk[first:stop].doubtful and self.prompts.is_stock_text(draft.text):
                draft.words = []
        return drafts

    def _mend(self, passage: Passage, drafts: Sequence[Draft], retries: int) -> Draft:
        """Read again the phrases that have unread speech, without the others."""
        faulty = retry.faulty_phrases(drafts)
        parts = retry.parts(passage.chunk, faulty, together=retries == RETRIES)
        if not parts:
            return Draft.joined(drafts)
        passages = [Passage(part, self.encode(part), passage.language) for part in parts]
        again = Draft.joined(self.read(passages, retries - 1))
        before = Draft.joined([draft for draft, flag in zip(drafts, faulty, strict=True) if flag])
        kept = [draft for draft, flag in zip(drafts, faulty, strict=True) if not flag]
        lost_words = before.words and not again.words
        if not before.words and self.prompts.is_unwanted_filler(again.text):
            return Draft.joined(kept)
        if lost_words or len(again.unread) >= len(before.unread):
            return Draft.joined(drafts)
        return Draft.joined([*kept, again])


def _without_words(chunk: Chunk, said: Hypothesis) -> Draft:
    """Where Whisper finds nothing, only speech that the detector is certain of counts as unread."""
    drafts = by_phrase(chunk, _first_tokens(said, 0), ())
    phrases = [chunk[first:stop] for first, stop in chunk.phrases()]
    return Draft.joined([draft for draft, phrase in zip(drafts, phrases, strict=True) if phrase.certain_frames])


def _before_repetition(said: Hypothesis, chunk: Chunk) -> Hypothesis:
    """The answer itself, unless it goes over some audio twice or runs away."""
    count = coverage.before_echo(said.tokens, coverage.frame_shares(said.attention, chunk))
    runaway = said.cut_short or count > len(chunk) / 2  # no one repeats a word 12 times a second
    while runaway and _loops(said.tokens[:count]):
        count = count * 3 // 4
    if count > len(chunk) and said.cut_short:  # more than can be said in the time, though it does not loop
        count = 0
    return said if count == len(said.tokens) else _first_tokens(said, count)


def _first_tokens(said: Hypothesis, count: int) -> Hypothesis:
    return replace(
        said, tokens=said.tokens[:count], log_probs=said.log_probs[: count + 1], attention=said.attention[: count + 1]
    )


def _letters(said: Hypothesis) -> int:
    return sum(map(str.isalnum, decode(said.tokens)))


def _loops(tokens: Sequence[str]) -> bool:
    """Whether the text repeats itself more than speech does. Hashing gives every script two bytes a token."""
    data = np.array([zlib.crc32(token.encode()) for token in tokens]).astype(np.uint16).tobytes()
    return len(data) > 1.8 * len(zlib.compress(data))
