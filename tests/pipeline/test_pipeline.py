"""Python, the commands and other processes all run one pipeline."""

import inspect
import json
import pickle
import shutil
from dataclasses import fields

import pytest

import earwitness
from earwitness import Options, Outputs, Transcriber, Word, read_results, run, transcribe
from earwitness.asr.base import Transcription
from earwitness.errors import OptionError
from earwitness.pipeline.pipeline import Pipeline

from paths import ROOT
from samples import event

WORDS = ROOT / "examples" / "talk.json"


@pytest.mark.parametrize("function", [transcribe, Transcriber])
def test_the_signatures_name_every_option_with_its_default(function):
    parameters = inspect.signature(function).parameters
    expected = {each.name: each.default for each in fields(Options) if each.name not in ("command", "bursts")}
    assert {name: parameters[name].default for name in expected} == expected
    assert all(parameter.kind is not parameter.VAR_KEYWORD for parameter in parameters.values())


def test_every_way_in_gives_one_result(cli, talk):
    options = {"words": str(WORDS), "tags": "dia", "hide": ["Laughter"], "channels": "split"}
    printed = cli("transcribe", talk, "--words", WORDS, *"--tags dia --hide Laughter --channels split --json -".split())
    loaded, by_run = Transcriber(**options), []
    run(talk, Options(**options), on_result=by_run.append)
    results = [
        transcribe(talk, **options),
        loaded.transcribe(talk),
        pickle.loads(pickle.dumps(loaded)).transcribe(talk),
        *loaded.transcribe_many([talk]),
        *by_run,
    ]
    assert [result.to_dict() for result in results] == [json.loads(printed.stdout)] * 5
    assert results[0].transcript.startswith("[S1] I think")


def test_words_may_be_a_list(talk):
    words = [("Very", 5.2, 5.5), {"word": "loud", "start": 5.5, "end": 5.8}, Word("!", 5.8, 5.8, prob=0.5)]
    result = transcribe(talk, words=words, asr_model="./missing", hide="music")
    assert (result.transcript, result.words[2].prob) == ("<siren> Very loud! </siren>", 0.5)
    assert transcribe(talk, words=[], asr_model="./missing").words == []
    with pytest.raises(OptionError, match="each word must be"):
        transcribe(talk, words=[{"text": "Very"}])


def test_progress_reaches_the_end(talk):
    seconds, inputs = [], []
    transcribe(talk, words=WORDS, progress=lambda done, total: seconds.append(done))
    run([talk, "missing.wav"], Options(command="detect"), progress=lambda *step: inputs.append(step))
    assert (seconds[-1], inputs[0], inputs[-1]) == (15, (0, 2), (2, 2))
    assert inputs == sorted(inputs)


def test_options_that_contradict_each_other_are_refused(talk, detector):
    with pytest.raises(OptionError, match="own tags"):
        transcribe(talk, words=WORDS, tags="dia", times=True)
    with pytest.raises(OptionError, match="hide cannot change a loaded detector"):
        Transcriber(detector, hide=["music"])


def test_settings_hold_only_what_is_not_the_default():
    assert Options(command="bursts", threads=1, thresholds={}).settings() == {"command": "bursts"}
    assert Options(vad=False).settings() == {"command": "transcribe", "asr_model": "small", "vad": False}


def test_any_recogniser_fits(talk):
    class Counter:
        name, concurrency = "counter", 1

        def recognise(self, speech):
            samples = sum(len(block) for block, _ in speech)
            return Transcription([Word(f" {samples}", 0, 1)], "xx", tagged=[event("laugh", 1, 2)])

    pipeline = Pipeline(Options(asr_model=None, hide=["siren", "music"]))
    pipeline.recogniser = Counter()
    result = pipeline.process(talk)
    assert (result.transcript, result.models["recogniser"]) == ("240000 [laugh]", "counter")


def test_the_public_names_import():
    assert all(getattr(earwitness, name) for name in earwitness.__all__)
    assert issubclass(earwitness.errors.AudioError, earwitness.EarwitnessError)


@pytest.fixture
def parts(tmp_path, talk, monkeypatch):
    shutil.copy(talk, tmp_path)
    rows = [
        {"audio_filepath": "talk.mp3", "offset": 0, "duration": 2.8, "text": "I think", "language": "english"},
        {"audio_filepath": "talk.mp3", "offset": 2.5, "duration": 4.5, "speaker": "Ann"},
        {"audio_filepath": "talk.mp3", "offset": 99, "duration": 1, "speaker": "Bo"},
    ]
    (tmp_path / "nemo.json").write_text("".join(json.dumps(row) + "\n" for row in rows))
    monkeypatch.chdir(tmp_path)
    return "nemo.json"


def test_each_row_is_its_part_of_the_file(parts, tmp_path):
    outputs = Outputs(json="r.jsonl", format=["audacity", "html"], out_dir="out")
    assert run(parts, Options(words=WORDS), outputs).failed == 1
    first, second, past_the_end = read_results("r.jsonl")
    assert (first.offset, first.duration, first.more) == (0, 2.8, {"text": "I think", "input_language": "english"})
    assert first.transcript == "I think we should go tomorrow."
    assert second.transcript == "<siren> The street outside is very loud today. </siren>"
    assert (second.words[0].start, past_the_end.more) == (0.88, {"offset": 99, "speaker": "Bo"})
    start, _, label = (tmp_path / "out" / "talk_00002500.audacity.txt").read_text().split()
    assert (float(start), label) == (pytest.approx(second.events[0]["start"] + 2.5), "siren")
    before = (tmp_path / "r.jsonl").read_text()
    (tmp_path / "r.jsonl").write_text(before.partition("\n")[0])
    run(parts, Options(words=WORDS), outputs, resume=True)
    assert (tmp_path / "r.jsonl").read_text() == before


def test_a_parts_clips_are_cut_at_its_offset(parts):
    run(parts, Options(command="detect"), Outputs(json="r.jsonl"))
    (clip,) = earwitness.find("r.jsonl", has="siren", clips="clips", pad=0)
    first = round(clip["source"]["start"] * 16_000)
    samples = earwitness.load_audio(clip.file)
    assert clip["source"]["start"] == pytest.approx(2.9, abs=0.2)
    assert samples[100:-100] == pytest.approx(
        earwitness.load_audio("talk.mp3")[first:][: len(samples)][100:-100], abs=0.01
    )
