"""Decoded frames of one audio track, placed on its container's clock."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import chain, pairwise

import av
import numpy as np

from earwitness.audio.chunks import Misstated
from earwitness.audio.container import Encoded, is_pipe, open_container
from earwitness.audio.part import Part
from earwitness.audio.resample import Piece, check_rate, to_frame
from earwitness.errors import AudioError

JITTER_S = 0.06  # time stamps wander this much in healthy files, Vorbis above all
LONGEST_GAP_S = 3600.0  # a longer jump is a broken clock, not a pause
LONGEST_OVERLAP_S = 1.0  # a longer step back is a restarted clock, as in files joined end to end
DEMUX_RETRIES = 100
MOST_GAPS_S = 12 * 3600.0  # all of a track's gaps together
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
_RECORDERS = ("wav", "w64", "aiff", "caf", "au", "nistsphere")  # unnamed channels in these are separate microphones
_USUAL_LAYOUTS = {"6 channels": "5.1", "8 channels": "7.1"}  # and in any other container, surround sound
_FIRST_PAUSE_TYPE = {"amr_nb": 8, "amr_wb": 9}  # AMR's frame types from here on are sent in place of silence (DTX)
_AMR_FRAME_S = 0.02
_FEW_GAPS_S = 600.0  # when more has been filled, the rest of the track is looked at first
_FEWEST_BYTES_PER_S = 100  # a file that states a length beyond this is mostly gaps


class Track:
    """An open audio track. Iterating yields its frames and, where time is missing, seconds of silence."""

    def __init__(self, source: Encoded, number: int | None, warn: Callable[[str], None], part: Part) -> None:
        self._source = source
        self._warn = warn
        self._part = part
        self._piped = is_pipe(source)
        self._damaged = 0
        self._filled_s = 0.0
        self._looked_ahead = False
        self._container, misstated = open_container(source)
        self._format = self._container.format.name
        streams = self._container.streams.audio
        try:
            self.number = _choose(streams, number)
            self.stream = streams[self.number]
            self.stated_duration = (self._container.duration or 0) / av.time_base
            self._check_limits()
        except AudioError:
            self.close()
            raise
        if number is None and len(streams) > 1:
            warn(f"{len(streams)} audio tracks: using track {self.number}; the `track` option chooses another")
        self.codec = self.stream.codec_context.codec.canonical_name
        self.lossless = self.stream.codec_context.codec.lossless
        self.tags = self._container.metadata or self.stream.metadata
        self._least_duration = 0.95 * self.stated_duration - 1  # many formats only estimate their length
        if self._format == "amr":
            self._least_duration = 0.0  # its estimate takes no account of pauses
        if misstated:
            self._correct_duration(misstated)

    def close(self) -> None:
        self._container.close()

    def centre(self, layout: str) -> int | None:
        """Which channel of a surround layout carries the dialogue."""
        if layout in ("mono", "stereo"):
            return None
        if self._format not in _RECORDERS:
            layout = _USUAL_LAYOUTS.get(layout, layout)
        names = [channel.name for channel in av.AudioLayout(layout).channels]
        return names.index("FC") if "FC" in names and len(names) > 2 else None

    def _check_limits(self) -> None:
        if rate := self.stream.codec_context.sample_rate:  # some streams give it only with their first frame
            check_rate(rate)
        size = self._container.size or 0
        if self.stated_duration > max(MOST_GAPS_S, size / _FEWEST_BYTES_PER_S):
            self._look_ahead()

    def _look_ahead(self) -> None:
        """Refuse a track that is hours of gaps from its time stamps alone, before any time goes into filling them."""
        if self._piped or self._looked_ahead:
            return
        self._looked_ahead = True
        total = 0.0
        with open_container(self._source).container as container, suppress(av.FFmpegError):
            packets = container.demux(container.streams.audio[self.number])
            times = (float(packet.pts * packet.time_base) for packet in packets if packet.pts is not None)
            for earlier, later in pairwise(times):
                if 1 < later - earlier <= LONGEST_GAP_S:
                    total += later - earlier
                    _check_gaps(total)

    def _fill(self, seconds: float) -> float:
        self._filled_s += seconds
        _check_gaps(self._filled_s)
        if self._filled_s > _FEW_GAPS_S:
            self._look_ahead()
        return seconds

    def _correct_duration(self, misstated: Misstated) -> None:
        bytes_per_s = (self.stream.codec_context.bit_rate or 0) / 8
        if not bytes_per_s:
            return
        held_s = misstated.held / bytes_per_s
        stated_s = (misstated.stated or 0) / bytes_per_s
        self.stated_duration = max(held_s, stated_s)
        self._least_duration = stated_s - JITTER_S
        if JITTER_S < stated_s < held_s:
            self._warn(f"the header states {stated_s:.1f} s, but the file holds {held_s:.1f} s: all of it is read")

    def __iter__(self) -> Iterator[Piece]:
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

    def _placed(self) -> Iterator[tuple[float, Piece]]:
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
                yield position, self._fill(drift)
                position += drift
            elif drift < -max(JITTER_S, _seconds(frame)):
                continue  # this stretch of time has been heard already
            if position >= self._part.read_until:
                self._report_damage(position)
            yield position, frame
            position += _seconds(frame)
        self._report_damage(position)
        if position < self._least_duration:
            self._warn(f"the audio ends at {position:.1f} s, but the file states {self.stated_duration:.1f} s")

    def _seek(self, origin: float) -> bool:
        """Go to a little before the part, if this format's time stamps count samples. Others are decoded up to it."""
        target = min(self._part.read_from, self.stated_duration) - PREROLL_S
        exact = self.codec.startswith(_EXACT_SEEKS.get(self._format, ()))
        if target <= 0 or not exact or self._piped:
            return False
        assert self.stream.time_base is not None
        if self.stream.time_base * self.stream.codec_context.sample_rate > 1:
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
                    for frame in self._frames(packet):
                        yield frame, self._damaged
                return
            except av.FFmpegError:
                if not failures:
                    self._damaged += 1
                failures += 1

    def _frames(self, packet: "av.Packet[av.AudioStream]") -> list[av.AudioFrame]:
        try:
            return self.stream.decode(packet)
        except av.FFmpegError:
            if self._is_pause(packet):
                return [self._pause(packet)]
            if packet.size != 1:  # a lone byte pads a WAV's data to an even size
                self._damaged += 1
            return []

    def _is_pause(self, packet: "av.Packet[av.AudioStream]") -> bool:
        """Not every FFmpeg decodes the frames that stand for silence."""
        if self.codec not in _FIRST_PAUSE_TYPE or not packet.size:
            return False
        frame_type = bytes(packet)[0] >> 3 & 15
        return frame_type >= _FIRST_PAUSE_TYPE[self.codec]

    def _pause(self, packet: "av.Packet[av.AudioStream]") -> av.AudioFrame:
        context = self.stream.codec_context
        silence = np.zeros((round(_AMR_FRAME_S * context.sample_rate), context.channels), np.float32)
        frame = to_frame(silence, context.sample_rate, context.layout)
        frame.pts = packet.pts
        frame.time_base = packet.time_base
        return frame

    def _report_damage(self, decoded_s: float) -> None:
        if self._damaged and not decoded_s:
            raise AudioError("the audio is damaged: no packet could be decoded")
        if self._damaged:
            self._warn(f"{self._damaged} damaged packet(s) could not be decoded and count as silence")


def _check_gaps(seconds: float) -> None:
    if seconds > MOST_GAPS_S:
        raise AudioError(f"the gaps in its time stamps add up to more than the limit of {MOST_GAPS_S / 3600:g} hours")


def _seconds(piece: Piece) -> float:
    return piece if isinstance(piece, float) else piece.samples / piece.rate


def _steps_back(frame: av.AudioFrame, following: av.AudioFrame) -> bool:
    return following.pts is not None and following.pts < (frame.pts or 0)


def _after(piece: Piece, seconds: float) -> list[Piece]:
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
        Track(name, number, lambda _warning: None, Part()).close()
    except AudioError:
        return False
    return True


def _choose(streams: tuple[av.AudioStream, ...], number: int | None) -> int:
    if not streams:
        raise AudioError("no audio stream")
    if number is None:
        defaults = [at for at, stream in enumerate(streams) if stream.disposition & av.stream.Disposition.default]
        number = defaults[0] if defaults else 0
    if not 0 <= number < len(streams):
        raise AudioError(f"no audio track {number}: the file has {len(streams)}, numbered from 0")
    if streams[number].codec_context is None:
        raise AudioError("the audio codec is not supported")
    return number
