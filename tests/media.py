"""Small media files, made on the spot."""

import json
from fractions import Fraction

import av
import numpy as np
import soundfile

from earwitness.audio import Recording


def read(source, **options):
    """The samples, and the warnings as one text."""
    recording = Recording(source, **options)
    return np.concatenate(list(recording)), " ".join(recording.warnings)


def tone(seconds, rate=16_000, hz=440.0):
    return (0.3 * np.sin(2 * np.pi * hz * np.arange(round(seconds * rate)) / rate)).astype(np.float32)


def pitch(samples):
    return np.abs(np.fft.rfft(samples)).argmax() * 16_000 / len(samples)


def loud_spans(samples):
    """The (start, end) seconds of the sounds, to 10 ms."""
    loud = samples[: len(samples) // 160 * 160].reshape(-1, 160).std(axis=1) > 0.05
    return (np.flatnonzero(np.diff(loud, prepend=False, append=False)) / 100).reshape(-1, 2)


def write(path, *tracks, rate=16_000, codec="pcm_s16le", video_s=0, shift=lambda seconds: 0, default=None, **options):
    """Each track is (samples,) or (channels, samples). `shift` adds to the time of a packet, or drops it with None."""
    with av.open(str(path), "w", **options) as container:
        tracks = [np.atleast_2d(track).astype(np.float32) for track in tracks]
        layouts = [{1: "mono", 2: "stereo", 6: "5.1", 8: "7.1"}[len(track)] for track in tracks]
        streams = [container.add_stream(codec, rate, layout=layout) for layout in layouts]
        if default is not None:
            streams[default].disposition = av.stream.Disposition.default
        if video_s:
            video = container.add_stream("mpeg4", 5, width=32, height=32)
            for index in range(5 * video_s):
                picture = av.VideoFrame.from_ndarray(np.zeros((32, 32, 3), np.uint8))
                picture.pts = index
                container.mux(video.encode(picture))
            container.mux(video.encode(None))
        container.start_encoding()
        for stream, track, layout in zip(streams, tracks, layouts, strict=True):
            packets = []
            for first in range(0, track.shape[1], rate // 10):
                frame = av.AudioFrame.from_ndarray(track.T[first : first + rate // 10].reshape(1, -1), "flt", layout)
                frame.rate, frame.pts, frame.time_base = rate, first, Fraction(1, rate)
                packets += stream.encode(frame)
            for packet in [*packets, *stream.encode(None)]:
                if (seconds := shift(float(packet.pts * packet.time_base))) is not None:
                    packet.pts = packet.dts = packet.pts + round(seconds / packet.time_base)
                    container.mux(packet)
    return path


def small_corpus(folder, speech):
    """A manifest of speech, tones near 7 kHz labelled `insect`, and bursts of noise labelled `cough`."""
    rng = np.random.default_rng(0)
    rows = []
    for split, count in (("train", 10), ("dev", 4)):
        clips = [("speech", [], speech)]
        clips += [("event", ["insect"], np.pad(tone(1, hz=rng.uniform(6800, 7200)), 6400)) for _ in range(count)]
        clips += [("event", ["cough"], np.pad(rng.normal(0, 0.1, 6400), 6400)) for _ in range(count)]
        for kind, labels, samples in clips:
            rows.append({"audio": f"{len(rows)}.wav", "split": split, "kind": kind, "labels": labels})
            soundfile.write(folder / rows[-1]["audio"], samples, 16_000)
    (folder / "manifest.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return folder / "manifest.jsonl"
