import json
import os
import shutil

import pytest

from earwitness.corpus.audio_files import AudioFolder
from earwitness.corpus.manifest import Row, read_manifest, write_manifest
from earwitness.corpus.tagged.plan import plan_script
from earwitness.corpus.tagged.script_file import read_entries, read_script, write_entries
from earwitness.corpus.utterances import read_utterances
from earwitness.errors import EarwitnessError

from paths import ROOT

RELEASED = ROOT / "tests" / "fixtures" / "0.2.0"


@pytest.mark.parametrize(
    ("name", "read", "write"),
    [
        ("manifest.jsonl", read_manifest, write_manifest),
        ("plan.jsonl", read_entries, write_entries),
        ("script.jsonl", read_entries, write_entries),
    ],
)
def test_the_last_releases_files_open_whole(tmp_path, name, read, write):
    shutil.copy(RELEASED / name, tmp_path)
    write(tmp_path / "again.jsonl", read(tmp_path / name))
    assert (tmp_path / "again.jsonl").read_bytes() == (tmp_path / name).read_bytes()


def test_a_seed_gives_the_last_releases_plan():
    assert plan_script(["sigh", "laugh", "cough"], 4, 1) == read_entries(RELEASED / "plan.jsonl")


def test_a_script_that_is_laid_out_as_one_json_list(tmp_path):
    records = [json.loads(line) for line in (RELEASED / "script.jsonl").read_text().splitlines()]
    (tmp_path / "script.json").write_text(json.dumps(records, indent=2))
    assert read_script(tmp_path / "script.json") == read_script(RELEASED / "script.jsonl")


def test_a_manifest_as_windows_saves_it(tmp_path):
    clean = (RELEASED / "manifest.jsonl").read_bytes()
    (tmp_path / "clean.jsonl").write_bytes(clean)
    saved = clean.replace(b"\n", b"\r\n\r\n").replace(b"clips/", b"clips\\\\").replace(b'"split"', b'"Split"')
    (tmp_path / "windows.jsonl").write_bytes(b"\xef\xbb\xbf" + saved)
    assert read_manifest(tmp_path / "windows.jsonl") == read_manifest(tmp_path / "clean.jsonl")


def test_a_manifest_as_people_type_it(tmp_path):
    typed = {"audio": "a.wav", "split": " Val", "kind": "Strong", "group": 7, "text": None, "duration": "2"}
    (tmp_path / "m.jsonl").write_text(json.dumps(typed | {"events": [["Cough", "0.5", 1]]}))
    expected = Row(str(tmp_path / "a.wav"), "dev", "strong", 2.0, ["cough"], events=[("cough", 0.5, 1.0)], group="7")
    assert read_manifest(tmp_path / "m.jsonl") == [expected]


@pytest.mark.parametrize(
    "line",
    [
        "{",
        "[1]",
        '{"audio": "a"}',
        '{"audio": "a", "split": "dev", "kind": "event"}',
        '{"audio": "a", "split": "dev", "kind": "event", "labels": "laugh"}',
        '{"audio": "a", "split": "dev", "kind": "strong", "events": [["laugh", 2, 1]]}',
        '{"audio": "a", "split": "dev", "kind": "speech", "version": 2}',
    ],
)
def test_a_bad_manifest_line_is_named(tmp_path, line):
    (tmp_path / "m.jsonl").write_text(f"\n{line}")
    with pytest.raises(EarwitnessError, match=r"m\.jsonl, line 2"):
        read_manifest(tmp_path / "m.jsonl")


def test_audio_on_another_drive_keeps_its_whole_path(tmp_path, monkeypatch):
    def across_drives(*_):
        raise ValueError("path is on mount 'D:', start on mount 'C:'")

    row = Row(str(tmp_path / "d" / "a.wav"), "train", "speech")
    with monkeypatch.context() as patch:
        patch.setattr(os.path, "relpath", across_drives)
        write_manifest(tmp_path / "c" / "m.jsonl", [row])
    assert read_manifest(tmp_path / "c" / "m.jsonl") == [row]


def test_a_second_writer_of_a_manifest_is_refused(tmp_path):
    def rows():
        with pytest.raises(EarwitnessError, match="another run is writing"):
            write_manifest(tmp_path / "m.jsonl", [Row("b.wav", "dev", "speech")])
        yield Row("a.wav", "train", "speech")

    assert write_manifest(tmp_path / "m.jsonl", rows()) == 1


def test_clips_are_never_replaced_and_a_failed_run_takes_back_its_own(tmp_path):
    def add(**clips):
        with AudioFolder(tmp_path / "m.jsonl") as folder:
            for name, content in clips.items():
                with folder.adding(name) as scratch:
                    scratch.write_text(content)

    add(a="first")
    add(a="first", b="second")
    with pytest.raises(EarwitnessError, match="is other audio"):
        add(c="third", b="second", a="another")
    assert {path.name: path.read_text() for path in (tmp_path / "m-audio").iterdir()} == {"a": "first", "b": "second"}


def test_a_lists_missing_clip_is_not_taken_from_the_folder_above(tmp_path):
    (tmp_path / "lists").mkdir()
    (tmp_path / "set").mkdir()
    for name in ("a.wav", "set/b.wav"):
        (tmp_path / name).touch()
    (tmp_path / "lists" / "u.jsonl").write_text('{"audio": "a.wav", "txt": "a"}\n{"audio": "set/b.wav", "txt": "b"}')
    paths = [each.path for each in read_utterances(tmp_path / "lists" / "u.jsonl")]
    assert paths == [tmp_path / "lists" / "a.wav", tmp_path / "set" / "b.wav"]
