"""A transcript that the user has, in a recogniser's place."""

from dataclasses import dataclass

from earwitness.asr.base import Speech, Transcription
from earwitness.core.class_names import any_class
from earwitness.core.records import Annotations


@dataclass(frozen=True)
class GivenWords:
    """`language` counts where the transcript names none."""

    transcript: Annotations
    language: str | None = None

    name = None
    concurrency = 1

    def recognise(self, speech: Speech = ()) -> Transcription:
        return Transcription(
            self.transcript.words or [],
            self.transcript.language or self.language,
            marked=[event | {"label": any_class(event["label"])} for event in self.transcript.among_words],
            subtitles=self.transcript.subtitles,
        )
