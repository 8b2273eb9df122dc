"""Speakers for a result's words and vocal sounds, from one track."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from earwitness.audio import Recording
from earwitness.core.records import Word, is_vocal
from earwitness.merge.result import Result
from earwitness.merge.speakers import renamed, speakers_of, with_speaker
from earwitness.speakers.clustering import Labels, centroids
from earwitness.speakers.grouping import Heard, find_voices, whitened, whitening_for
from earwitness.speakers.model import SpeakerModel
from earwitness.speakers.naming import KnownVoices
from earwitness.speakers.phrases import PAUSE_S, Phrase, divided, phrases
from earwitness.speakers.sequence import evidence, likeliest_speakers
from earwitness.speakers.sounds import speakers_of_sounds
from earwitness.speakers.spool import Spool

FINE_S = 0.8  # the longest phrase beside a change of speaker that has no pause


class Diariser:
    """`voices` has a recording of each speaker who is to be named. The others are S1, S2, ... as they first speak."""

    def __init__(
        self,
        model: str | Path | None = None,
        voices: Mapping[str, str | Path] | None = None,
        threads: int | None = None,
    ) -> None:
        self._model = SpeakerModel(model, threads)
        self._known = KnownVoices(self._model, voices) if voices else None

    def __call__(self, result: Result, recording: Recording, count: int | None = None, *, find: bool = True) -> Result:
        """Unless it is to `find` the speakers, it only names those that the words have."""
        result = replace(result, models=result.models | {"speakers": self._model.name})
        if not result.words:
            return result
        words = result.words
        if find:
            words = [replace(word, speaker=None) for word in words]
        with Spool(recording) as audio:
            heard = self._hear(audio, phrases(words))
            if find:
                result, heard = self._find(replace(result, words=words), audio, heard, count)
        return self._named(result, heard) if self._known else result

    def _hear(self, audio: Spool, found: list[Phrase]) -> Heard:
        return Heard(found, *self._model.embed(audio.read(phrase.start, phrase.end) for phrase in found))

    def _find(self, result: Result, audio: Spool, heard: Heard, count: int | None) -> tuple[Result, Heard]:
        """The result with its speakers, and the phrases, which are now finer where speakers change."""
        words = result.words or []
        whitening = whitening_for(words, heard)
        adapted = heard.through(whitening)
        voices = find_voices(words, adapted, count)
        labels = np.zeros(len(heard.phrases), np.intp)
        if len(voices) > 1:
            heard = self._finer(audio, words, heard, likeliest_speakers(words, *adapted, voices))
            adapted = heard.through(whitening)
            labels = _in_order_of_speaking(likeliest_speakers(words, *adapted, voices))
        of_words = np.repeat(labels, [phrase.stop - phrase.first for phrase in heard.phrases])
        sounds = [event for event in result.events if is_vocal(event)]
        by_voice = np.zeros((len(sounds), 1), np.float32)
        if labels.any():
            embeddings, seconds = self._model.embed(audio.read(sound["start"], sound["end"]) for sound in sounds)
            voices = centroids(adapted.embeddings, adapted.seconds, labels)
            by_voice = evidence(whitened(embeddings, whitening), seconds, voices)
        return _labelled(result, of_words, speakers_of_sounds(sounds, by_voice, words, of_words)), heard

    def _finer(self, audio: Spool, words: Sequence[Word], heard: Heard, labels: Labels) -> Heard:
        """Where one speaker follows another without a pause, the change may lie inside either phrase."""
        doubtful = set()
        for at in np.flatnonzero(np.diff(labels)).tolist():
            if heard.phrases[at + 1].start - heard.phrases[at].end < PAUSE_S:
                doubtful |= {at, at + 1}
        parts = [part for at in sorted(doubtful) for part in divided(words, heard.phrases[at], FINE_S)]
        rows = [row for at, row in enumerate(zip(*heard, strict=True)) if at not in doubtful]
        rows += zip(*self._hear(audio, parts), strict=True)
        found, embeddings, seconds = zip(*sorted(rows, key=lambda row: row[0]), strict=True)
        return Heard(list(found), np.array(embeddings), np.array(seconds))

    def _named(self, result: Result, heard: Heard) -> Result:
        assert self._known and result.words
        speakers = [result.words[phrase.first].speaker for phrase in heard.phrases]
        names = [name for name in speakers_of(result) if name in speakers]
        labels = np.array([-1 if speaker is None else names.index(speaker) for speaker in speakers])
        voices = centroids(heard.embeddings, heard.seconds, labels)
        return renamed(result, self._known.match(names, voices))


def _in_order_of_speaking(labels: Labels) -> Labels:
    numbers = {label: number for number, label in enumerate(dict.fromkeys(labels.tolist()))}
    return np.array([numbers[label] for label in labels.tolist()])


def _labelled(result: Result, of_words: Labels, of_sounds: list[int | None]) -> Result:
    words = [replace(word, speaker=_name(label)) for word, label in zip(result.words or [], of_words, strict=True)]
    owners = iter(of_sounds)
    events = [with_speaker(event, _name(next(owners))) if is_vocal(event) else event for event in result.events]
    return replace(result, words=words, events=events)


def _name(number: int | None) -> str | None:
    return None if number is None else f"S{number + 1}"
