"""The `data` commands that make one manifest of another."""

import numpy as np

from earwitness.corpus.manifest import Row, read_manifest, write_manifest

from media import tone, write


def test_split(cli, tmp_path):
    rows = [Row(f"{who}{n}.wav", "train", "speech", group=who) for who in ("ann", "bo", "cy") for n in range(2)]
    write_manifest(tmp_path / "m.jsonl", rows)
    command = ("data", "split", "m.jsonl", "--dev", "Ann", "--test", "bo", "--out", "split.jsonl")
    assert cli(*command).stdout.split()[3:] == ["dev", "1", "2", "test", "1", "2", "train", "1", "2"]
    splits = {(row.group, row.split) for row in read_manifest(tmp_path / "split.jsonl")}
    assert splits == {("ann", "dev"), ("bo", "test"), ("cy", "train")}
    assert "split.jsonl exists" in cli(*command).stderr


def test_label_leaves_silence_unknown(cli, tmp_path):
    write_manifest(tmp_path / "m.jsonl", [Row(str(write(tmp_path / "a.wav", np.zeros(16_000))), "train", "burst")])
    assert cli("data", "label", "m.jsonl", "--out", "labelled.jsonl").stdout.split()[2:] == ["still", "unknown", "1"]
    assert read_manifest(tmp_path / "labelled.jsonl") == read_manifest(tmp_path / "m.jsonl")


def test_splice_keeps_the_clips_of_a_renamed_manifest(cli, tmp_path, whisper_tiny, talk_samples):
    speech = write(tmp_path / "s.wav", talk_samples[:44_000])
    sound = write(tmp_path / "w.wav", tone(0.6, hz=2000))
    rows = [
        Row(str(speech), "train", "speech", 2.75, text="I think we should go tomorrow.", lang="en"),
        Row(str(sound), "train", "event", 0.6, ["whistle"]),
    ]
    write_manifest(tmp_path / "m.jsonl", rows)
    command = ("data", "splice", "m.jsonl", "--count", 2, "--asr-model", "tiny", "--out", "s.jsonl")
    assert cli(*command).returncode == 0
    spliced = read_manifest((tmp_path / "s.jsonl").rename(tmp_path / "first.jsonl"))
    assert ["[whistle]" in row.text for row in spliced] == [True, True]
    before = {path: path.read_bytes() for path in (tmp_path / "s-audio").iterdir()}
    assert "is other audio" in cli(*command, "--seed", 1).stderr
    assert {path: path.read_bytes() for path in (tmp_path / "s-audio").iterdir()} == before
