"""Whatever cannot be made again survives any run."""

import errno
import json
import ntpath
import os
import tempfile
from contextlib import suppress
from pathlib import Path
from unittest import mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from earwitness import Options, Outputs, read_results, run
from earwitness.errors import OptionError
from earwitness.files import output_names
from earwitness.files.fingerprint import fingerprint
from earwitness.merge.result import Result

from media import tone, write
from samples import event

DETECT = Options(command="detect")


@pytest.fixture
def clip(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write(tmp_path / "a.wav", tone(1))


@pytest.mark.parametrize(
    "text",
    [
        '{"version": 1, "audio": "a.wav", "split": "train", "kind": "speech"}\n',
        '{"version": 1, "file": "a.wav", "events": [["laugh", 0, 1]]}\n',
        '{"version": 1, "id": 1, "tags": ["laugh"]}',
        '{"version": "3.2"}',
    ],
)
def test_other_json_is_never_replaced(clip, text):
    Path("m.jsonl").write_text(text)
    with pytest.raises(OptionError, match="does not hold earwitness results"):
        run(clip, DETECT, Outputs(json="m.jsonl"))
    assert (Path("m.jsonl").read_text(), sorted(os.listdir())) == (text, ["a.wav", "m.jsonl"])


def test_a_run_without_a_result_leaves_the_earlier_ones(clip):
    outputs = Outputs(json="r.jsonl", table="t.csv")
    run(clip, DETECT, outputs)
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert run("typo/", outputs=outputs).failed == 1
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_the_same_results_and_more_need_no_backup(clip):
    outputs = Outputs(json="r.jsonl", format=["json", "srt", "eaf", "html", "textgrid"], out_dir="out")
    run([clip, "b.wav"], DETECT, outputs)
    run([write(Path("b.wav"), tone(2)), clip], DETECT, outputs)
    assert list(Path().rglob("*.bak")) == []


@pytest.mark.parametrize("resume", [False, True])
def test_a_second_writer_is_refused(cli, clip, resume):
    others = []

    def start_another(_):
        others.append(cli("detect", clip, "--json", "r.jsonl", *(["--resume"] if resume else [])))

    run(clip, DETECT, Outputs(json="r.jsonl"), on_result=start_another)
    assert (others[0].returncode, others[0].stderr) == (2, "error: another run is writing r.jsonl\n")
    assert len(list(read_results("r.jsonl"))) == 1


def test_records_may_go_to_a_device(cli, clip):
    assert json.loads(cli("detect", clip, "--json", "/dev/stdout").stdout)["duration"] == 1


def test_outputs_of_recordings_on_two_windows_drives():
    with mock.patch.object(output_names.os, "path", ntpath):
        stems = output_names.mirror([("C:\\calls\\a.wav", None), ("D:\\a.wav", None)])
    assert list(map(str, stems)) == ["C\\calls\\a", "D\\a"]


class Killed(BaseException):
    pass


class FakeDetector:
    """Its one event depends on the recording and on the settings."""

    concurrency, config = 1, mock.Mock()

    def __init__(self, options):
        self._prob = 0.9 - options.min_prob

    def analyse(self, recording, progress):
        events = [event("laugh", 0, recording.stated_duration, self._prob)]
        models = {"detector": "fake"}
        return Result(recording.file, 9.0, events, models=models, fingerprint=fingerprint(recording.file))


class FailingDisk:
    """The step at which the process dies, or from which the disk is full. A step is a write or a rename."""

    def __init__(self, fault, step):
        self._fault, self._left = fault, step

    def __enter__(self):
        write_text, replace = Path.write_text, Path.replace

        def torn_text(path, text, *arguments, **keywords):
            self._step(lambda: write_text(path, text[: len(text) // 2]))
            return write_text(path, text, *arguments, **keywords)

        def torn_print(text, file, flush):
            self._step(lambda: print(text[: len(text) // 2], end="", file=file, flush=True))
            print(text, file=file, flush=flush)

        def late_replace(path, target):
            if self._fault == "kill":
                self._step(lambda: None)
            return replace(path, target)

        self._patches = [
            mock.patch.object(Path, "write_text", torn_text),
            mock.patch.object(Path, "replace", late_replace),
            mock.patch("earwitness.output.results_file.print", torn_print, create=True),
        ]
        for patch in self._patches:
            patch.start()

    def __exit__(self, *_):
        for patch in self._patches:
            patch.stop()

    def _step(self, tear):
        self._left -= 1
        if self._fault and self._left < 0:
            tear()
            raise Killed if self._fault == "kill" else OSError(errno.ENOSPC, "No space left on device")


RUNS = st.fixed_dictionaries(
    {
        "day": st.sampled_from(["mon", "mon", "tue", "typo"]),
        "min_prob": st.sampled_from([0.0, 0.0, 0.25]),
        "resume": st.booleans(),
        "fault": st.sampled_from([None, "kill", "full"]),
        "step": st.integers(0, 9),
    }
)
EDITS = st.sampled_from(["r.jsonl", "r.jsonl.partial", "a.json", "b.txt", "t.csv"])


def pieces(folder):
    """Each whole record, and each other file's whole text. Errors and scratch files do not count."""
    found = set()
    for path in folder.iterdir():
        if ".jsonl" in path.name:
            found |= {line for line in path.read_text().splitlines() if line.endswith("}}")}
        elif not path.name.startswith("."):
            found.add(path.read_text())
    return found


def edit_by_hand(path, number):
    if path.exists() and ".jsonl" in path.name:
        path.write_text(path.read_text().replace('"warnings": []', f'"warnings": ["by hand {number}"]', 1))
    elif ".jsonl" not in path.name:
        path.write_text(f"by hand {number}")


@pytest.fixture(scope="module")
def recordings(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recordings")
    for number, name in enumerate(["mon/a.wav", "mon/b.wav", "tue/a.wav", "tue/b.wav"], 1):
        (folder / name).parent.mkdir(exist_ok=True)
        write(folder / name, tone(number / 10))
    return folder


@settings(max_examples=150)
@given(st.lists(RUNS | EDITS, min_size=2, max_size=7))
def test_no_sequence_of_runs_kills_full_disks_and_edits_loses_anything(recordings, steps):
    FakeDetector.config.name = "fake"
    fakes = {"Detector": FakeDetector, "_load_finder": FakeDetector}
    with tempfile.TemporaryDirectory() as name, mock.patch.multiple("earwitness.pipeline.pipeline", **fakes):
        out = Path(name)
        outputs = Outputs(json=out / "r.jsonl", format=["json", "txt"], out_dir=out, table=out / "t.csv")
        for number, step in enumerate(steps):
            if isinstance(step, str):
                edit_by_hand(out / step, number)
                continue
            before, summary, new = pieces(out), None, []
            options = Options(command="detect", min_prob=step["min_prob"])
            with suppress(Killed, OSError, OptionError), FailingDisk(step["fault"], step["step"]):
                summary = run(recordings / step["day"], options, outputs, resume=step["resume"], on_result=new.append)
            assert before <= pieces(out)
            if summary and summary.ok:
                records = list(read_results(out / "r.jsonl"))
                files = [result.file for result in records]
                assert [files.count(str(path)) for path in (recordings / step["day"]).iterdir()] == [1, 1]
                assert all((out / name).exists() for name in ("a.json", "a.txt", "b.json", "b.txt"))
                assert all(result in records for result in new)
