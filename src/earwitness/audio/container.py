"""Decoded frames of one audio track, placed on its container's clock."""

import os
from collections.abc import Callable, Iterator
from itertools import chain, pairwise
from pathlib import Path

import av
from av.container import InputContainer

from earwitness.audio.part import Part
from earwitness.errors import AudioError

JITTER_S = 0.06  # time stamps wander this much in healthy files, Vorbis above all
LONGEST_GAP_S = 3600.0  # a longer jump is a broken clock, not a pause
LONGEST_OVERLAP_S = 1.0  # a longer step back is a restarted clock, as in files joined end to end
DEMUX_RETRIES = 100
SHORT_WAV_BYTES = 4_000_000
STDIN = "-"
PREROLL_S = 1  # a lossy decoder settles within this time after a seek

# For each container, the codecs whose time stamps count samples.
_EXACT_SEEKS = {
    "wav": ("pcm_",),
    "w64": ("pcm_",),
    "aiff": ("pcm_",),
    "caf": ("pcm_",),
    "flac": ("flac",),
    "mp3": ("mp3",),
    "ogg": ("opus",),
    "mov,mp4,m4a,3gp,3g2,mj2": ("aac", "alac", "pcm_"),
}


class Track:
    """An open audio track. Iterating yields its frames and, where time is missing, seconds of silence."""

    def __init__(
        self, path: str | os.PathLike[str], number: int | None, warn: Callable[[str], None], part: Part
    ) -> None:
        self._warn = warn
        self._part = part
        self._piped = is_pipe(path)
        self._damaged = 0
        self._container = _open(path)
        streams = self._container.streams.audio
        try:
            self.number = _choose(streams, number)
        except AudioError:
            self._container.close()
            raise
        self.stream = streams[self.number]
        if number is None and len(streams) > 1:
            warn(f"{len(streams)} audio tracks: using track {self.number}; choose another with --track")
        self.tags = self._container.metadata or self.stream.metadata
        self.stated_duration = (self._container.duration or 0) / av.time_base

    def __iter__(self) -> Iterator[av.AudioFrame | float]:
        """From the part's `read_from` to its `read_until`."""
        first = self._part.read_from
        with self._container:
            for start, piece in self._placed():
                if start >= self._part.read_until:
                    return
                if start >= first:
                    yield piece
                elif start + _seconds(piece) > first:
                    yield from _after(piece, first - start)

    def _placed(self) -> Iterator[tuple[float, av.AudioFrame | float]]:
        """Each frame or gap, after the time at which it starts."""
        origin = max(0, self._container.start_time or 0) / av.time_base
        sought = self._seek(origin)
        position = 0.0
        damaged = -1
        for current, following in pairwise(chain(self._decode(), [None])):
            assert current is not None
            frame, damaged_before = current
            if sought:
                position = (frame.time or 0.0) - origin
                sought = False
            drift = 0.0 if frame.time is None else frame.time - origin - position
            if following and _steps_back(frame, following[0]):
                drift = 0.0  # one wild stamp must not move all that follows it
            # At the start and after damage, missing time is real however short it is.
            tolerance = JITTER_S if damaged == damaged_before else 0.005
            damaged = damaged_before
            if not -LONGEST_OVERLAP_S <= drift <= LONGEST_GAP_S:
                self._warn(f"the clock jumps by {drift:.1f} s at {position:.1f} s; times run on without the jump")
                origin += drift
            elif drift > tolerance:
                yield position, drift
                position += drift
            elif drift < -max(JITTER_S, _seconds(frame)):
                continue  # this stretch of time has been heard already
            if position >= self._part.read_until:
                self._report_damage(position)
            yield position, frame
            position += _seconds(frame)
        self._report_damage(position)
        if position < 0.95 * self.stated_duration - 1:
            self._warn(f"the audio ends at {position:.1f} s, but the file states {self.stated_duration:.1f} s")

    def _seek(self, origin: float) -> bool:
        """Go to a little before the part, if this format's time stamps count samples. Others are decoded up to it."""
        target = min(self._part.read_from, self.stated_duration) - PREROLL_S
        codec = self.stream.codec_context.codec.canonical_name
        exact = codec.startswith(_EXACT_SEEKS.get(self._container.format.name, ()))
        if target <= 0 or not exact or self._piped:
            return False
        assert self.stream.time_base is not None
        if self.stream.time_base * self.stream.rate > 1:
            return False
        try:
            self._container.seek(int((origin + target) / self.stream.time_base), stream=self.stream)
        except av.FFmpegError as error:
            raise AudioError(f"cannot go to {self._part.offset:g} s: the file is damaged or ends before") from error
        return True

    def _decode(self) -> Iterator[tuple[av.AudioFrame, int]]:
        """Each frame, with the number of damaged packets before it."""
        failures = 0
        while failures < DEMUX_RETRIES:
            try:
                for packet in self._container.demux(self.stream):
                    failures = 0
                    try:
                        for frame in self.stream.decode(packet):
                            yield frame, self._damaged
                    except av.FFmpegError:
                        self._damaged += 1
                return
            except av.FFmpegError:
                self._damaged += not failures
                failures += 1

    def _report_damage(self, decoded_s: float) -> None:
        if self._damaged and not decoded_s:
            raise AudioError("the audio is damaged: no packet could be decoded")
        if self._damaged:
            self._warn(f"{self._damaged} damaged packet(s) could not be decoded and count as silence")


def _seconds(piece: av.AudioFrame | float) -> float:
    return piece if isinstance(piece, float) else piece.samples / piece.rate


def _steps_back(frame: av.AudioFrame, following: av.AudioFrame) -> bool:
    return following.pts is not None and following.pts < (frame.pts or 0)


def _after(piece: av.AudioFrame | float, seconds: float) -> list[av.AudioFrame | float]:
    """What is left of a frame or gap without its first seconds."""
    if isinstance(piece, float):
        return [piece - seconds]
    queue = av.AudioFifo()
    piece.pts = None
    queue.write(piece)
    if dropped := round(seconds * piece.rate):
        queue.read(dropped)
    rest = queue.read()
    return [] if rest is None else [rest]


def is_readable(name: str, number: int | None) -> bool:
    """Whether the file has this audio track. A pipe is trusted, since a look would use it up."""
    if is_pipe(name):
        return True
    try:
        with _open(name) as container:
            _choose(container.streams.audio, number)
    except (AudioError, OSError):
        return False
    return True


def is_pipe(name: str | os.PathLike[str]) -> bool:
    return name == STDIN or Path(name).is_fifo()


def _open(name: str | os.PathLike[str]) -> InputContainer:
    path = Path(name)
    if name == STDIN and os.isatty(0):
        raise AudioError("nothing is piped in")
    if name != STDIN and not path.exists():
        raise AudioError("no such file")
    if path.is_file() and not path.stat().st_size:
        raise AudioError("the file is empty")
    try:
        # An absolute path is never taken for a URL, and the whitelist keeps playlists off the network.
        address, protocol = ("pipe:0", "pipe") if name == STDIN else (str(path.absolute()), "file")
        options = {"protocol_whitelist": protocol} | _quick_options(path)
        return av.open(address, metadata_errors="ignore", container_options=options)
    except av.FFmpegError as error:
        reason = error.strerror if isinstance(error, OSError) else "not an audio or video file, or damaged"
        raise AudioError(str(reason).lower()) from error


def _quick_options(path: Path) -> dict[str, str]:
    """FFmpeg is slow to search a WAV's samples for DTS, and to read a long one in small packets."""
    if path.suffix.lower() != ".wav" or not path.is_file():
        return {}
    return {"max_probe_packets": "1"} | ({"max_size": "65536"} if path.stat().st_size > SHORT_WAV_BYTES else {})


def _choose(streams: tuple[av.AudioStream, ...], number: int | None) -> int:
    if not streams:
        raise AudioError("no audio stream")
    if number is None:
        number = next((i for i, s in enumerate(streams) if s.disposition & av.stream.Disposition.default), 0)
    if not 0 <= number < len(streams):
        raise AudioError(f"no audio track {number}: the file has {len(streams)}, numbered from 0")
    if streams[number].codec_context is None:
        raise AudioError("the audio codec is not supported")
    return number
