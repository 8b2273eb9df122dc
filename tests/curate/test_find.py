import csv
import json

import numpy as np
import pytest
import soundfile

from earwitness.core.records import Failure

from samples import event, result, spoken, store


@pytest.fixture
def saved(tmp_path):
    laughs = [event("laugh", 1, 2), event("laugh", 1.5, 2.5, 0.4), event("laugh", 8, 9)]
    return store(
        tmp_path / "r.jsonl",
        result(spoken("a b c d", pace=1), [*laughs, event("music", 9.2, 12, 0.3)], file="=a.wav"),
        result(events=laughs[1:2], file="b.wav"),
        result(file="c.wav"),
        Failure("d.wav", "no audio stream"),
    )


def test_totals(cli, saved, tmp_path):
    cli("convert", saved, "--table", "t.csv")
    assert list(csv.reader((tmp_path / "t.csv").read_text().splitlines())) == [
        ["file", "duration", "laugh_count", "laugh_seconds", "music_count", "music_seconds", "error"],
        ["./=a.wav", "15.0", "3", "2.5", "1", "2.8", ""],
        ["b.wav", "15.0", "1", "1.0", "0", "0", ""],
        ["c.wav", "15.0", "0", "0", "0", "0", ""],
        ["d.wav", "", "", "", "", "", "no audio stream"],
    ]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("--has laughter --no music", ["b.wav"]),
        ("--no music", ["b.wav", "c.wav"]),
        ("--has laugh --min-seconds 2", ["=a.wav"]),
        ("--has laugh --no music --min-prob 0.5", []),
    ],
)
def test_find(cli, saved, query, expected):
    run = cli("find", saved, *query.split())
    assert (run.returncode, run.stdout.split()) == (0, expected)


def test_a_misspelt_class_does_not_match_everything(cli, saved):
    assert cli("find", saved, "--no", "musik").stderr == "error: unknown class 'musik': did you mean 'music'?\n"


def test_clips_are_whole_words_of_the_original_samples(cli, saved, tmp_path):
    samples = np.random.default_rng(0).integers(-9000, 9000, (15 * 44_100, 2), np.int16)
    soundfile.write(tmp_path / "=a.wav", samples, 44_100)
    run = cli("find", saved, "--has", "laugh", "--no", "music", "--clips", "clips", "--json", "-")
    clip = json.loads(run.stdout)
    assert (clip["file"], clip["transcript"]) == ("clips/=a_00000000-00003000.wav", "a b [laugh] [laugh] c")
    assert np.array_equal(soundfile.read(tmp_path / clip["file"], dtype="int16")[0], samples[: 3 * 44_100])
    assert (run.returncode, "error: b.wav: no such file" in run.stderr) == (1, True)
