"""Giving a result's words and sounds their speakers: from the voices, or from turns that the user has."""

import logging
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from earwitness.audio import Recording
from earwitness.core.records import SpeakerTurn
from earwitness.errors import FormatError
from earwitness.merge.result import Result
from earwitness.merge.speakers import speakers_of, with_turns
from earwitness.pipeline.options import Options

if TYPE_CHECKING:
    from earwitness.speakers.diariser import Diariser

log = logging.getLogger(__name__)


class SpeakerStage:
    def __init__(self, options: Options) -> None:
        self._options = options
        self._diariser: Diariser | None = None
        if options.diarises or options.voices:
            from earwitness.speakers import diariser  # late: its clustering is slow to import

            self._diariser = diariser.Diariser(options.speaker_model, options.voices, options.threads)

    @property
    def reads_audio(self) -> bool:
        return self._diariser is not None

    def __call__(
        self, result: Result, open_recording: Callable[[], Recording], turns: Sequence[SpeakerTurn] | None
    ) -> Result:
        """Samples of voices name the speakers that a result has. Where it has none, they are found first."""
        if result.words is None:
            raise FormatError("speakers need words, and this result has none: transcribe the recording")
        if turns is not None:
            late = [turn for turn in turns if turn.start > result.duration + 1]
            if 4 * len(late) > len(turns):
                fault = f"the turns run to {late[-1].end:.1f} s, but the audio ends at {result.duration:.1f} s"
                raise FormatError(f"{fault}: are they this recording's, and are the times in seconds?")
            result = with_turns(result, turns)
        if self._diariser is None:
            return result
        find = self._options.diarises or not speakers_of(result)
        return self._diariser(result, open_recording(), self._options.speaker_count, find=find)
