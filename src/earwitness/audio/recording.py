"""One reader for files, their bytes, and arrays."""

import io
import logging
import os
from collections.abc import Iterable, Iterator
from typing import Any, BinaryIO

import av
import numpy as np
from numpy.typing import ArrayLike, NDArray

from earwitness.audio.arrays import float_blocks, whole_recording
from earwitness.audio.container import is_pipe
from earwitness.audio.downmix import downmix
from earwitness.audio.part import Part
from earwitness.audio.repair import repaired
from earwitness.audio.resample import check_rate, resample, to_frame
from earwitness.audio.track import Track
from earwitness.core.records import SAMPLE_RATE, Floats
from earwitness.errors import AudioError

Source = str | os.PathLike[str] | bytes | BinaryIO | ArrayLike

log = logging.getLogger(__name__)


class Recording:
    """Iterates once over a file, its bytes, an array or a stream of arrays, in mono blocks at 16 kHz.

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
        if hasattr(source, "read") or isinstance(source, bytearray):
            source = _content(source)
        self._source = source
        self._sample_rate = int(sample_rate)
        self._part = Part(offset, duration)
        self.channel = channel
        self.offset = offset
        self.channels = 1  # the most that any block has had
        self.warnings: list[str] = []
        self.samples_read = 0
        self.file = os.fspath(source) if isinstance(source, str | os.PathLike) else None
        self.track = 0
        self.stated_duration = 0.0
        if isinstance(source, str | os.PathLike | bytes):
            opened = Track(source, track, self._warn, self._part)
            self.track = opened.number
            self.stated_duration = self._part.length_in(opened.stated_duration)
            self._blocks = self._part.cut(self._from_track(opened), SAMPLE_RATE, self._part.read_from)
        else:
            check_rate(self._sample_rate)
            arrays = source if isinstance(source, Iterator) else [whole_recording(source)]
            self._blocks = self._part.cut(self._from_arrays(arrays), SAMPLE_RATE)

    @property
    def duration(self) -> float:
        return self.samples_read / SAMPLE_RATE

    @property
    def rounded_duration(self) -> float:
        """Down to whole milliseconds, so that no time within it lies past the audio."""
        return self.samples_read * 1000 // SAMPLE_RATE / 1000

    def again(self, channel: int | None = None) -> "Recording":
        """The same audio, or another `channel` of it, unread. It repeats no warning."""
        check_rereadable(self._source)
        recording = Recording(
            self._source,
            sample_rate=self._sample_rate,
            track=self.track,
            channel=self.channel if channel is None else channel,
            offset=self.offset,
            duration=self._part.duration,
        )
        recording.warnings += self.warnings
        return recording

    def __iter__(self) -> Iterator[Floats]:
        try:
            for block in self._blocks:
                self.samples_read += len(block)
                yield block
        except av.FFmpegError as error:
            raise AudioError(f"cannot convert the audio after {self.duration:.1f} s: {error.strerror}") from error

    def _from_track(self, track: Track) -> Iterator[Floats]:
        for samples, layout in resample(track, repair=self._repaired if track.lossless else None):
            yield self._mono(self._repaired(samples), track.centre(layout))

    def _from_arrays(self, arrays: Iterable[Any]) -> Iterator[Floats]:
        blocks: Iterable[Floats] = map(self._repaired, float_blocks(arrays, self._sample_rate))
        if self._sample_rate != SAMPLE_RATE:
            frames = (to_frame(block, self._sample_rate) for block in blocks)
            blocks = (block.samples for block in resample(frames))
        for block in blocks:
            yield self._mono(block, None)

    def _repaired(self, block: NDArray[Any]) -> NDArray[Any]:
        return repaired(block, self._warn)

    def _mono(self, block: Floats, centre: int | None) -> Floats:
        self.channels = max(self.channels, block.shape[1])
        if self.channel is None:
            return downmix(block, centre, self._warn)
        if self.channel >= block.shape[1]:
            return np.zeros(len(block), np.float32)
        return np.ascontiguousarray(block[:, self.channel])

    def _warn(self, message: str) -> None:
        if message not in self.warnings:
            self.warnings.append(message)
            log.warning("%s: %s", self.file or "audio in memory", message)


def _content(source: Any) -> bytes:
    """All the bytes of a file object, which is left where it was if it can seek."""
    if isinstance(source, bytearray):
        return bytes(source)
    if isinstance(source, io.TextIOBase):
        raise AudioError('the file is open as text: open it with mode "rb"')
    try:
        position = source.tell() if _can_seek(source) else None
        if position is not None:
            source.seek(0)
        content = source.read()
        if position is not None:
            source.seek(position)
    except (OSError, ValueError) as error:
        raise AudioError(f"the file object cannot be read: {error}") from error
    if not isinstance(content, bytes):
        raise AudioError(f"expected a file object that gives bytes, got a {type(source).__name__}")
    return content


def _can_seek(file: Any) -> bool:
    return hasattr(file, "seekable") and bool(file.seekable())


def check_rereadable(source: object) -> None:
    if is_pipe(source) or (hasattr(source, "read") and not _can_seek(source)):
        raise AudioError("this job reads the audio more than once, so it needs a file, not a pipe")


def load_audio(source: Source, *, sample_rate: int = SAMPLE_RATE, track: int | None = None) -> Floats:
    """A whole file, or an array at `sample_rate`, as 16 kHz mono float32 on the container's clock."""
    return np.concatenate([np.zeros(0, np.float32), *Recording(source, sample_rate=sample_rate, track=track)])
