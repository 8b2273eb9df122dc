"""Models in other processes. Each script has an interpreter of its own, so that a hang cannot stop the suite."""

import multiprocessing
import os
import pickle
import subprocess
import sys

import pytest

from earwitness import Detector, Transcriber, VocalBurstPipeline

needs_fork = pytest.mark.skipif(not hasattr(os, "fork"), reason="this system has no fork")

FORKS = """
import gc, os, signal, sys, threading
import earwitness

audio = earwitness.load_audio(sys.argv[1])[:110_000]

def in_child(work):
    child = os.fork()
    if not child:
        signal.alarm(60)
        sys.exit(0 if work() else 1)  # by the interpreter's own exit, which frees what is left
    assert os.waitpid(child, 0)[1] == 0
"""


def run(script, talk):
    done = subprocess.run([sys.executable, "-c", FORKS + script, talk], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr


@needs_fork
def test_a_used_detector_works_after_a_fork_even_while_another_thread_uses_it(talk):
    script = """
detector = earwitness.Detector.from_pretrained(threads=2)
expected = detector.detect(audio)
stop = threading.Event()

def keep_busy():
    while not stop.is_set():
        detector.detect(audio)

threading.Thread(target=keep_busy, daemon=True).start()
for _ in range(4):
    in_child(lambda: detector.detect(audio) == expected != [])
stop.set()
"""
    run(script, talk)


@needs_fork
def test_a_child_may_collect_an_inherited_threaded_session(talk):
    script = """
from earwitness.detect.model_folder import EMBEDDED, NETWORK
from earwitness.runtime.session import open_session

gc.disable()
garbage = [open_session(EMBEDDED / NETWORK, 4)]
garbage.append(garbage)
del garbage
detector = earwitness.Detector.from_pretrained(threads=2)
in_child(lambda: detector.detect(audio) and gc.collect())
"""
    run(script, talk)


@needs_fork
def test_a_used_transcriber_works_after_a_fork(talk, whisper_tiny):
    script = """
transcriber = earwitness.Transcriber(asr_model="tiny", threads=2)
expected = transcriber.transcribe(audio).transcript
assert "tomorrow" in expected

def again():
    same = transcriber.transcribe(audio).transcript == expected
    gc.collect()
    return same

in_child(again)
assert again()
"""
    run(script, talk)


def test_a_detector_goes_to_a_spawned_pool_with_its_settings(talk):
    detector = Detector.from_pretrained(hide=["siren"])
    detector.detect(talk)
    pickled = pickle.dumps(detector)
    assert len(pickled) < 50_000
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert [event["label"] for event in pool.apply(detector.detect, [talk])] == ["music"]
        detector.thresholds["music"] = 1.0
        assert pool.apply(detector.detect, [talk]) == []


def test_a_transcriber_can_be_pickled(talk_samples, whisper_tiny):
    transcriber = Transcriber(asr_model="tiny")
    expected = transcriber.transcribe(talk_samples[:44_000]).transcript
    assert pickle.loads(pickle.dumps(transcriber)).transcribe(talk_samples[:44_000]).transcript == expected != ""


def test_the_burst_classes_can_be_pickled(talk_samples, whisper_tiny):
    pipeline = VocalBurstPipeline(captioner="tiny", threshold=0.05, no_burst_gate=None)
    expected = pipeline.annotate(talk_samples)
    pickled = pickle.dumps(pipeline)
    assert len(pickled) < 30e6  # the namer's heads, but no Whisper
    assert pickle.loads(pickled).annotate(talk_samples) == expected != []
