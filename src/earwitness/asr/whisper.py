"""Whisper as a recogniser: a recording's speech in, timed words out."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

from earwitness.asr import chinese, language_probs
from earwitness.asr.base import Speech, Transcription
from earwitness.asr.chunks import MARGIN, Chunk, pack
from earwitness.asr.draft import Draft
from earwitness.asr.language_choice import Evidence, LanguageTracker, phrase_evidence
from earwitness.asr.options import WIDEST_BEAM, DecodingOptions
from earwitness.asr.reader import Passage, Reader
from earwitness.audio.levels import FRAME, FRAME_S
from earwitness.core.intervals import join, paint
from earwitness.core.languages import language_code
from earwitness.core.option import split_list
from earwitness.core.records import Floats
from earwitness.errors import ModelError, OptionError
from earwitness.runtime.session import choose_device, thread_count
from earwitness.whisper import mel, models
from earwitness.whisper.engine import Engine
from earwitness.whisper.step import MOST_ROWS

FIRST_BATCH = 3  # chunks: few, so that the first words come soon
BATCH = 8
SHORTEST_MODEL = 500  # steps
TAG_MARGIN = 75  # frames round speech that a model which writes tags hears
SAME_GAP = 25  # frames: speech without words that is this close together is reported as one


class WhisperRecogniser:
    """A Whisper model: a size such as `small`, a Hugging Face repository or a folder."""

    concurrency = MOST_ROWS

    def __init__(
        self,
        model: str = "small",
        options: DecodingOptions | None = None,
        *,
        device: str = "auto",
        threads: int | None = None,
    ) -> None:
        self.name = models.full_name(model)
        self.options = options or DecodingOptions()
        if self.options.beam is not None and not 1 <= self.options.beam <= WIDEST_BEAM:
            raise OptionError(f"the beam must be from 1 to {WIDEST_BEAM}, got {self.options.beam}")
        if self.options.translate and not models.translates(self.name):
            raise OptionError(f"{self.name} was not trained to translate: use a model such as small or large")
        self.engine = Engine.shared(self.name, thread_count(threads), choose_device(device))
        if self.engine.steps < SHORTEST_MODEL:
            raise ModelError(f"{self.name} hears only {self.engine.steps / 100:g} s at a time, so it cannot transcribe")
        self.reader = Reader(self.engine, self.options, models.is_stock(self.name))
        self._candidates = self._candidate_languages()

    def check_language(self, language: str) -> str:
        """Whisper's code for a language that this model knows."""
        code = language_code(language)
        known = self.engine.languages or ["en"]
        if code not in known:
            raise OptionError(f"{self.name} has no language {language!r}; its codes are {', '.join(sorted(known))}")
        return code

    def language_of(self, encoded: Floats, named: str | None) -> str:
        """The code of the language that is named, or else of the likeliest in one clip."""
        if named and named.lower() != "auto":
            return self.check_language(named)
        (probs,) = self.engine.identify([encoded])
        return max(probs, key=probs.__getitem__)

    def recognise(self, speech: Speech) -> Transcription:
        return Transcription.joined(list(self.recognise_parts(speech)))

    def recognise_parts(self, speech: Speech) -> Iterator[Transcription]:
        """The parts of one recording's transcription, as they are ready."""
        tracker = LanguageTracker(self._candidates)
        script = self._chosen_script()
        # Encoded one by one, so that progress is steady.
        encoded = ((chunk, self.reader.encode(chunk)) for chunk in self.chunks(speech))
        size = FIRST_BATCH
        while batch := list(islice(encoded, size)):
            size = BATCH
            passages = self._passages(batch, tracker)
            drafts = self.reader.read(passages)
            for passage, draft in zip(passages, drafts, strict=True):
                language = self.reader.written_language(passage.language)
                draft.words = [replace(word, language=language) for word in draft.words]
                if draft.words:
                    tracker.confirm(passage.language)
                if language in chinese.LANGUAGES:
                    script = script or chinese.script_of(draft.text)
                    draft.words = chinese.convert_words(draft.words, script or "simplified")
            yield _as_transcription(Draft.joined(drafts))

    def chunks(self, speech: Speech) -> Iterator[Chunk]:
        """What this model should hear of a recording."""
        longest = self.engine.steps * mel.HOP // FRAME
        return pack(speech, self.options.vad, longest, TAG_MARGIN if self.engine.tags else MARGIN)

    def _named_languages(self) -> list[str]:
        return split_list(self.options.language or "")

    def _candidate_languages(self) -> list[str]:
        named = self._named_languages()
        if not named and self.engine.language and not models.is_stock(self.name):
            named = [self.engine.language]
        if not named or [name.lower() for name in named] == ["auto"]:
            return self.engine.languages or ["en"]
        return list(dict.fromkeys(map(self.check_language, named)))

    def _chosen_script(self) -> chinese.Script | None:
        """The Chinese script that the language's tag names, or else that of the prompt."""
        for name in self._named_languages():
            script = chinese.script_named(name)
            if script and language_code(name) in chinese.LANGUAGES:
                return script
        given = self.reader.prompts.given
        return None if given.isascii() else chinese.script_of(given)

    def _passages(self, batch: Sequence[tuple[Chunk, Floats]], tracker: LanguageTracker) -> list[Passage]:
        """Whisper writes one language at a time, and would translate any other. So each gets a passage of its own."""
        if len(self._candidates) == 1:
            return [Passage(chunk, encoded, self._candidates[0]) for chunk, encoded in batch]
        evidence = [each for chunk, encoded in batch for each in self._evidence(chunk, encoded)]
        chosen = iter(tracker.choose(evidence))
        passages = []
        for chunk, encoded in batch:
            phrases = {span: next(chosen) for span in chunk.phrases()}
            languages = list(dict.fromkeys(reversed(phrases.values())))[::-1]  # that of the last phrase comes last
            if len(languages) == 1:
                passages.append(Passage(chunk, encoded, languages[0]))
                continue
            for language in languages:
                part = chunk[paint([span for span, code in phrases.items() if code == language], len(chunk))]
                if part.worth_hearing:
                    passages.append(Passage(part, self.reader.encode(part), language))
        return passages

    def _evidence(self, chunk: Chunk, encoded: Floats) -> list[Evidence]:
        if models.keeps_language_in_place(self.name):
            opinions = language_probs.by_sampling(chunk, encoded, self.engine.identify)
        else:
            opinions = language_probs.by_halving(chunk, encoded, self.engine.identify, self.reader.encode)
        return phrase_evidence(chunk, opinions)


def _as_transcription(draft: Draft) -> Transcription:
    gaps = join([(frame, frame + 1) for frame in draft.unread], SAME_GAP)
    untranscribed = [(round(first * FRAME_S, 2), round(stop * FRAME_S, 2)) for first, stop in gaps]
    return Transcription(draft.words, tagged=draft.sounds, untranscribed=untranscribed)
