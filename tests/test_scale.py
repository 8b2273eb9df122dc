"""Streams, pipes, lists of files, shared batches and --resume."""

import json
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnxruntime
import pytest
from media import write

from earwitness import Detector, Transcriber
from earwitness.asr import engine_files
from earwitness.asr.decoder import Request
from earwitness.asr.engine import Engine
from earwitness.concurrency import Batcher
from earwitness.detect import referee, scorer
from earwitness.detect.events import in_order
from earwitness.detect.model_folder import EMBEDDED
from earwitness.errors import AudioError, OptionError
from earwitness.gpu_graph import for_gpu
from earwitness.inputs import find_inputs
from earwitness.runtime import CUDA, open_session


@pytest.fixture
def clips(tmp_path, talk_samples):
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / "2 broken.wav").write_text("no audio")
    return [write(tmp_path / "in" / f"{n}.wav", talk_samples[n * 30_000 :][:80_000]) for n in range(6)]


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


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.txt", "# mine\n0.wav\n\n1.wav\r\n0.wav"),
        ("a.LST", 'My recordings\n"0.wav"\n1.wav'),
        ("a.jsonl", '{"audio": "0.wav"}\n\n{"File": "1.wav"}'),
        ("a.csv", "Takes\nspeaker;Path\nAnn;0.wav\n;\nBob; 1.wav"),
        ("a.tsv", "client_id\tpath\nx\t0.wav\ny\t1.wav\n"),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_lists_of_files(clips, name, text, encoding):
    (clips[0].parent / name).write_text(text, encoding)
    assert find_inputs([clips[0].parent / name]) == [str(path) for path in clips[:2]]


def test_a_list_may_count_from_here_and_prose_is_no_list(clips, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in (("here.txt", "in/gone.wav\nin/0.wav"), ("notes.txt", "Some notes"), ("bad.jsonl", "{}")):
        (tmp_path / "in" / name).write_text(text)
    *found, notes, bad = find_inputs(["in/here.txt", "in/notes.txt", "in/bad.jsonl"])
    assert (found, notes.file, bad.error[:7]) == (["in/gone.wav", "in/0.wav"], "in/notes.txt", "line 1:")


@pytest.mark.parametrize(("name", "share"), [("out.jsonl", 0.002), ("out.jsonl", 0.6), ("out.jsonl.partial", 0.5)])
def test_resuming_from_a_torn_line(cli, clips, tmp_path, name, share):
    out, command = tmp_path / "out.jsonl", ("detect", "in", "--json", "out.jsonl", "--table", "t.csv", "--resume")
    assert cli(*command).returncode == 1
    whole, table = out.read_bytes(), (tmp_path / "t.csv").read_bytes()
    (tmp_path / name).write_bytes(whole[: round(len(whole) * share)])
    assert cli(*command).returncode == 1
    assert (out.read_bytes(), (tmp_path / "t.csv").read_bytes()) == (whole, table)
    assert sorted(os.listdir(tmp_path)) == ["in", "out.jsonl", "t.csv"]


def test_resuming_refuses_other_settings(cli, clips, tmp_path):
    cli("detect", clips[0], "--json", "out.jsonl", "--hide", "siren")
    before = (tmp_path / "out.jsonl").read_bytes()
    for command, cause in (
        (["detect"], "hide was ['siren']"),
        (["detect", "--hide", "siren", "--model", "fast"], "fast"),
    ):
        run = cli(*command, "in", "--json", "out.jsonl", "--resume")
        assert (run.returncode, cause in run.stderr, (tmp_path / "out.jsonl").read_bytes()) == (2, True, before)
    assert cli("detect", "in", "--json", "out.jsonl", "--resume", "--hide", "siren", "--threads", 1).returncode == 1
    assert len((tmp_path / "out.jsonl").read_text().splitlines()) == 7


def test_waiting_items_of_one_size_share_a_batch():
    batches, opened = [], threading.Event()

    def run(items):
        batches.append(items)
        return [1 / len(item) for item in items]

    batcher = Batcher(run, len, lambda size: 3)
    with ThreadPoolExecutor(8) as pool:
        pool.submit(batcher.in_turn, opened.wait)
        futures = [pool.submit(batcher, items) for items in (["a", "bb"], ["c"], [""], ["d", "e"])]
        threading.Timer(0.3, opened.set).start()
    assert [futures[at].result() for at in (0, 1, 3)] == [[1, 0.5], [1], [1, 1]]
    assert isinstance(futures[2].exception(), ZeroDivisionError)
    assert sorted(map(len, batches)) == [1, 1, 1, 3]


def test_no_clips_words_depend_on_its_neighbours(clips, whisper_tiny):
    transcriber = Transcriber(asr_model="tiny")
    assert list(transcriber.transcribe_many(clips)) == [transcriber.transcribe(clip) for clip in clips]


def test_the_gpus_graphs_give_the_same_events_in_shared_batches(clips, detector, monkeypatch):
    for module in (scorer, referee):
        monkeypatch.setattr(module, "open_session", lambda graph, threads, _: open_session(for_gpu(graph), threads))
    monkeypatch.setattr("earwitness.detect.detector.choose_device", lambda _: "cuda")
    for result, clip in zip(Detector.from_pretrained().detect_many(clips), clips, strict=True):
        assert result.events == [pytest.approx(event, abs=0.05) for event in detector.detect(clip)]


def test_the_fast_models_gpu_graph_takes_a_batch(talk_samples):
    graph, power = EMBEDDED / "fast" / "model.onnx", scorer.padded_spectrogram(talk_samples, 0.01)[None]
    (exact,) = open_session(for_gpu(graph), 1).run(["probs"], {"power": power.repeat(2, axis=0)})
    (rounded,) = open_session(graph, 1).run(["probs"], {"power": power})
    assert exact.max() > 0.9
    assert np.abs(exact - rounded).max() < 0.1


def test_the_gpus_graphs_give_the_same_words(whisper_tiny, talk_samples, monkeypatch):
    for module in ("engine", "decoder"):
        monkeypatch.setattr(
            f"earwitness.asr.{module}.open_session", lambda graph, n, _: open_session(for_gpu(graph), n)
        )
    monkeypatch.setattr("earwitness.asr.decoder.on_device", lambda x, _: onnxruntime.OrtValue.ortvalue_from_numpy(x))
    engine = Engine(engine_files.full_name("tiny"), 1, "cuda")
    answers = engine.decode([Request(engine.encode(talk_samples[:end], 1500), None) for end in (44_000, 110_000)])
    assert ["".join(said.tokens[-2:]) for said in answers] == ["Ġtomorrow.", "Ġtoday."]


@pytest.mark.skipif(CUDA in onnxruntime.get_available_providers(), reason="there may be a GPU")
def test_cuda_without_a_gpu_says_what_is_missing():
    with pytest.raises(OptionError, match="onnxruntime-gpu"):
        Detector.from_pretrained(device="cuda")
