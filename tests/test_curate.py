import csv
import json

import numpy as np
import pytest
import soundfile
from samples import event, result, spoken, store

from earwitness.formats.tag_table import load_spelling
from earwitness.merge.turns import retag
from earwitness.records import Failure

SAID = result(spoken("one two three", pace=1), [event("laugh", 0.9, 1), event("music", 1, 3), event("sniff", 3, 4)])


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("Dia", "one (laughs) two three (sniffs)"),
        ("orpheus", "one <laugh> two three <sniffle>"),
        ("cosyvoice", "one [laughter] two three"),
    ],
)
def test_synthesisers_tags(name, expected):
    assert retag(SAID, spelling=load_spelling(name)).transcript == expected


def test_dia_numbers_its_speakers():
    talk = result(spoken("Hi.", speaker="Zoe") + spoken("Yes?", 1, speaker="Al"))
    assert retag(talk, spelling=load_spelling("dia")).transcript == "[S1] Hi.\n[S2] Yes?"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("t.toml", 'laugh = "<SE>[Laughter]</SE>"\nmusic = "♪ ... ♪"'),
        ("t.json", '{"Laughter": "<SE>[Laughter]</SE>", "music": "♪...♪"}'),
        ("t.csv", "\ufeffMy tags\r\nClass;Tag\r\n\r\nLAUGH;<SE>[Laughter]</SE>\r\nmusic;♪ ... ♪\r\nsniff;\r\n"),
    ],
)
def test_a_table_of_ones_own(tmp_path, name, text):
    (tmp_path / name).write_text(text, "utf-8")
    assert retag(SAID, spelling=load_spelling(tmp_path / name)).transcript == "one <SE>[Laughter]</SE> ♪ two three ♪"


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
