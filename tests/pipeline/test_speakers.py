"""`--speakers`, from the recording to every output."""

import csv
import json
import pickle
import shutil

import numpy as np
import pytest
from scipy.signal import resample_poly

from earwitness import Options, Outputs, Transcriber, convert, load_audio, read_results, run, transcribe
from earwitness.errors import EarwitnessError, OptionError

from media import write
from paths import ROOT

WORDS = ROOT / "examples" / "talk.json"
TURNS = "SPEAKER talk 1 0 7 <NA> <NA> Ann <NA> <NA>\nSPEAKER talk 1 7 8 <NA> <NA> Bo <NA> <NA>\n"


def conversation(sentences):
    """The audio, and a word every 0.4 s."""
    audio, words, start = [], [], 0.0
    for samples in sentences:
        times = np.arange(start, start + len(samples) / 16_000 - 0.3, 0.4)
        words += [(" end." if time == times[-1] else " a", time, time + 0.4) for time in times.tolist()]
        audio += [samples, np.zeros(8000, np.float32)]
        start += len(samples) / 16_000 + 0.5
    return np.concatenate(audio), words


def order(result):
    return [line.partition(":")[0] for line in result.transcript.split("\n")]


@pytest.fixture(scope="module")
def two_voices(talk_samples):
    """The example's clean sentences, as they are and five semitones lower."""
    own = np.concatenate([talk_samples[4000:34_000], talk_samples[124_000:137_000]])
    return own, resample_poly(own, 4, 3).astype(np.float32)


@pytest.mark.parametrize("speakers", ["auto", 2, "2"])
def test_two_voices_take_turns(two_voices, speakers):
    audio, words = conversation(two_voices * 3)
    assert order(transcribe(audio, words=words, speakers=speakers)) == ["S1", "S2"] * 3


def test_a_sample_names_its_speaker_at_once_or_later(two_voices, tmp_path):
    audio, words = conversation(two_voices * 2)
    talk, voices = write(tmp_path / "talk.wav", audio), {"Bo": write(tmp_path / "bo.wav", two_voices[1])}
    transcriber = pickle.loads(pickle.dumps(Transcriber(asr_model=None, voices=voices)))
    assert order(transcriber.transcribe(talk, words=words)) == ["S1", "Bo"] * 2
    later = []
    convert([transcribe(talk, words=words, speakers=2)], voices=voices, rename={"S1": "Ann"}, on_result=later.append)
    assert order(later[0]) == ["Ann", "Bo"] * 2


def test_without_the_option_nobody_is_named(talk):
    assert {word.speaker for word in transcribe(talk, words=WORDS).words} == {None}
    assert transcribe(talk, words=[], speakers="auto").words == []


def test_given_turns_reach_every_output(cli, talk, tmp_path):
    (tmp_path / "who.rttm").write_text(TURNS)
    outputs = Outputs(json=tmp_path / "r.jsonl")
    run(talk, Options(words=WORDS, speakers=tmp_path / "who.rttm"), outputs)
    record = json.loads((tmp_path / "r.jsonl").read_text())
    record["events"].append({"label": "laugh", "start": 9, "end": 9.5, "prob": 1, "speaker": "Bo"})
    (tmp_path / "r.jsonl").write_text(json.dumps(record))
    formats = "txt,json,rttm,vtt,textgrid,eaf,html"
    done = cli("convert", "r.jsonl", "--rename", "Bo=Doe, Jo", "--pauses", "--format", formats, "--table", "t.csv")
    assert done.returncode == 0
    text = {path.suffix: path.read_text("utf-8") for path in tmp_path.glob("talk.*")}
    assert text[".txt"].split("\n")[1:3] == [
        "(1.6)",
        "Doe, Jo: Now it is gone. (0.5) <music> [laugh] (0.7) Thank you for listening, (0.3) "
        "and see you next week. </music>",
    ]
    assert (" Doe,_Jo " in text[".rttm"], "<v Doe, Jo>" in text[".vtt"], "Doe, Jo" in text[".html"]) == (True,) * 3
    assert all(f"{tier}@Doe, Jo" in text[ending] for tier in ("words", "laugh") for ending in (".TextGrid", ".eaf"))
    (totals,) = csv.DictReader((tmp_path / "t.csv").read_text().splitlines())
    assert (totals["words@Ann_count"], totals["laugh@Doe, Jo_seconds"]) == ("13", "0.5")
    assert next(read_results(tmp_path / "talk.json")).segments[-1].speaker == "Doe, Jo"


def test_our_rttm_is_read_back_for_a_name_with_spaces(talk, tmp_path):
    (tmp_path / "who.rttm").write_text(TURNS)
    first = transcribe(talk, words=WORDS, speakers=tmp_path / "who.rttm")
    copy = shutil.copy(talk, tmp_path / "my talk.mp3")
    (tmp_path / "who.rttm").write_text(TURNS.replace("talk", "my_talk"))
    assert transcribe(copy, words=WORDS, speakers=tmp_path / "who.rttm").words == first.words


@pytest.mark.parametrize(
    ("turns", "cause"),
    [(TURNS.replace("talk", "other"), "only about other"), (TURNS.replace(" 7 ", " 7000 "), "in seconds")],
)
def test_another_recordings_turns_are_refused(talk, tmp_path, turns, cause):
    (tmp_path / "who.rttm").write_text(turns)
    with pytest.raises(EarwitnessError, match=cause):
        transcribe(talk, words=WORDS, speakers=tmp_path / "who.rttm")


@pytest.mark.parametrize(
    "options", [{"speakers": 0}, {"speakers": "many"}, {"speakers": 2, "channels": "split"}, {"speaker_model": "x"}]
)
def test_bad_options(options):
    with pytest.raises(OptionError, match="speaker"):
        Options(**options)


def test_a_speaker_who_is_not_there_cannot_be_renamed(talk):
    with pytest.raises(OptionError, match="no result has a speaker 'S3'"):
        convert([transcribe(talk, words=WORDS, speakers=1)], rename={"S3": "Ann"})


def test_real_readers_are_told_apart(corpus):
    rows = [row for row in corpus if row["source"] == "librispeech-train"]
    audio, words = conversation(load_audio(row["audio"])[:96_000] for row in rows)
    ends = [word.speaker for word in transcribe(audio, words=words, speakers="auto").words if word.word == " end."]
    pairs = {(row["group"], speaker) for row, speaker in zip(rows, ends, strict=True)}
    assert len(pairs) == len(set(ends)) == len({row["group"] for row in rows})
