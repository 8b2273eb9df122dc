"""One reader for files and arrays."""

import logging
import os
from collections.abc import Iterator

import av
import numpy as np
from numpy.typing import ArrayLike

from earwitness.audio.container import Track, is_pipe
from earwitness.audio.part import Part
from earwitness.audio.resample import array_blocks, by_channel, resample
from earwitness.core.records import SAMPLE_RATE, Floats
from earwitness.errors import AudioError

Source = str | os.PathLike[str] | ArrayLike

log = logging.getLogger(__name__)


class Recording:
    """Iterates once over a file, an array or a stream of arrays, in mono blocks at 16 kHz.

    `duration` and `warnings` grow as the blocks are read. With `channel`, only that one is heard.
    With `offset` or `duration`, only that part is read, and its times count from `offset`.
    """

    def __init__(
        self,
        source: Source | Iterator[ArrayLike],
        *,
        sample_rate: int = SAMPLE_RATE,
        track: int | None = None,
        channel: int | None = None,
        offset: float = 0.0,
        duration: float | None = None,
    ) -> None:
        self._source = source
        self._sample_rate = sample_rate
        self._part = Part(offset, duration)
        self.channel = channel
        self.offset = offset
        self.channels = 1  # the most that any block has had
        self.warnings: list[str] = []
        self.samples_read = 0
        self.file: str | None = None
        if isinstance(source, str | os.PathLike):
            self.file = os.fspath(source)
            opened = Track(source, track, self._warn, self._part)
            self.track = opened.number
            self.stated_duration = self._part.length_in(opened.stated_duration)
            self._blocks = self._part.cut(resample(opened), SAMPLE_RATE, self._part.read_from)
        else:
            self.track = 0
            self.stated_duration = 0.0
            arrays = source if isinstance(source, Iterator) else [by_channel(source)]
            self._blocks = self._part.cut(array_blocks(arrays, int(sample_rate)), SAMPLE_RATE)

    @property
    def duration(self) -> float:
        return self.samples_read / SAMPLE_RATE

    @property
    def rounded_duration(self) -> float:
        """Down to whole milliseconds, so that no time within it lies past the audio."""
        return self.samples_read * 1000 // SAMPLE_RATE / 1000

    def again(self) -> "Recording":
        """The same audio, unread. It repeats no warning."""
        check_rereadable(self._source)
        track = self.track if self.file else None
        recording = Recording(
            self._source,
            sample_rate=self._sample_rate,
            track=track,
            channel=self.channel,
            offset=self.offset,
            duration=self._part.duration,
        )
        recording.warnings += self.warnings
        return recording

    def __iter__(self) -> Iterator[Floats]:
        try:
            for block in self._blocks:
                self.samples_read += len(block)
                yield self._mono(block)
        except av.FFmpegError as error:
            raise AudioError(f"cannot convert the audio after {self.duration:.1f} s: {error.strerror}") from error

    def _mono(self, block: Floats) -> Floats:
        if not np.isfinite(block).all():
            self._warn("samples that are not finite numbers count as silence")
            block = np.nan_to_num(block, posinf=0, neginf=0)
        self.channels = max(self.channels, block.shape[1])
        if self.channel is not None:
            heard = self.channel < block.shape[1]
            return np.ascontiguousarray(block[:, self.channel]) if heard else np.zeros(len(block), np.float32)
        if block.shape[1] == 1:
            return block[:, 0]
        channels = np.ascontiguousarray(block.T)
        mix: Floats = channels.mean(axis=0)
        power = np.square(channels).mean(axis=1)
        # Unrelated channels leave 1/N of their mean power in the mix; under half of that, they cancel.
        if np.square(mix).mean() < 0.5 * power.mean() / len(channels):
            self._warn("the channels cancel each other (opposite phase): using one channel where they do")
            mix = channels[np.argmax(power > 0.5 * power.max())]
        return mix

    def _warn(self, message: str) -> None:
        if message not in self.warnings:
            self.warnings.append(message)
            log.warning("%s: %s", self.file or "array", message)


def check_rereadable(source: object) -> None:
    if isinstance(source, str | os.PathLike) and is_pipe(source):
        raise AudioError("this job reads the audio more than once, so it needs a file, not a pipe")


def load_audio(source: Source, *, sample_rate: int = SAMPLE_RATE, track: int | None = None) -> Floats:
    """A whole file, or an array at `sample_rate`, as 16 kHz mono float32 on the container's clock."""
    return np.concatenate([np.zeros(0, np.float32), *Recording(source, sample_rate=sample_rate, track=track)])
