import json
import subprocess
import sys
import threading

import numpy as np
import pytest

from earwitness.core.records import in_order
from earwitness.errors import AudioError

from media import write


@pytest.mark.parametrize(("rate", "channels", "latency"), [(16_000, 1, 13.5), (48_000, 2, 15.5)])
def test_a_stream_equals_the_offline_result(detector, talk_samples, rate, channels, latency):
    samples = np.tile(talk_samples, 3).repeat(rate // 16_000)[:, None].repeat(channels, axis=1)
    stream, found, fed = detector.stream(rate), [], 0
    for chunk in np.split(samples, np.sort(np.random.default_rng(0).integers(len(samples), size=300))):
        events = stream.feed(chunk)
        assert all(fed / rate - event["end"] < latency for event in events)
        found, fed = found + events, fed + len(chunk)
    assert len(found) >= 3
    assert in_order(found + stream.close()) == detector.detect(samples, sample_rate=rate)
    with pytest.raises(AudioError, match="closed"):
        stream.feed([0.0])


def test_a_stream_names_bad_input_and_leaves_no_thread(detector):
    with pytest.raises(AudioError, match="sample rate"):
        detector.stream(0)
    with pytest.raises(AudioError, match="expected numbers"):
        detector.stream().feed("text")
    before = set(threading.enumerate())
    stream = detector.stream()
    (thread,) = set(threading.enumerate()) - before
    del stream
    thread.join(5)
    assert not thread.is_alive()


def test_a_pipe_gives_events_before_it_ends(tmp_path, detector, talk_samples):
    path = write(tmp_path / "long.wav", np.tile(talk_samples, 3))
    command = [sys.executable, "-m", "earwitness", "detect", "-"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdin.write(path.read_bytes()[:-32_000])
        process.stdin.flush()
        watchdog = threading.Timer(60, process.kill)
        watchdog.start()
        assert b"siren" in process.stdout.readline()
        watchdog.cancel()
        process.communicate(path.read_bytes()[-32_000:])
    record = json.loads(subprocess.run([*command, "--json", "-"], input=path.read_bytes(), capture_output=True).stdout)
    assert (record["file"], record["events"]) == ("-", detector.detect(path))
