"""The main job, on the real whisper-tiny."""

import json
import re
import shutil

import ml_dtypes
import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

from earwitness import Transcriber, load_audio, transcribe
from earwitness.asr.whisper import WhisperRecogniser
from earwitness.errors import ModelError, OptionError
from earwitness.whisper.engine import Engine

from media import tone


@pytest.fixture(scope="module")
def transcriber(whisper_tiny):
    return Transcriber(asr_model="tiny")


def said(result):
    return re.sub(r"[^\w ]", "", "".join(word.word for word in result.words)).lower()


def test_words_with_tags_in_place(whisper_tiny, talk):
    result = transcribe(talk, asr_model="tiny", hide=["breath"])
    assert re.fullmatch(
        r"I think we should go tomorrow\. <siren> .*loud.* </siren> .*<music> Thank .* </music>", str(result)
    )
    assert result.language == "en"
    starts = {word.word.strip(): word.start for word in result.words}
    assert (starts["think"], starts["street"], starts["Thank"]) == pytest.approx((0.5, 3.6, 10.2), abs=0.25)


def test_quiet_speech_after_a_long_silence(transcriber, talk_samples):
    result = transcriber.transcribe(np.pad(talk_samples[:44_000] / 1000, (100 * 16_000, 50 * 16_000)))
    assert said(result) == " i think we should go tomorrow"
    assert all(100 <= word.start <= word.end <= 102.8 for word in result.words)


def test_a_recording_of_several_chunks_keeps_every_sentence(transcriber, talk_samples):
    result = transcriber.transcribe(np.tile(talk_samples, 5))
    starts = [word.start for word in result.words if word.word == " street"]
    assert starts == pytest.approx(3.6 + 15 * np.arange(5), abs=0.4)


@pytest.mark.parametrize(
    "samples",
    [np.zeros(0), np.ones(1), np.zeros(500_000), tone(10, hz=120), np.random.default_rng(0).normal(0, 0.1, 200_000)],
    ids=["empty", "one sample", "silence", "hum", "noise"],
)
def test_no_speech_gives_no_words_and_no_language(transcriber, samples):
    result = transcriber.transcribe(samples)
    assert (result.words, result.language) == ([], None)


@pytest.mark.parametrize("count", [0, 1, 700])
def test_tiny_clips_without_the_gate(whisper_tiny, count):
    result = transcribe(tone(1)[:count], asr_model="tiny", vad=False)
    assert all(word.end <= result.duration for word in result.words)


def test_languages(whisper_tiny):
    recogniser = WhisperRecogniser("tiny")
    names = ["EN", "zh-CN", "english", "nb", "fil"]
    assert [recogniser.check_language(name) for name in names] == ["en", "zh", "en", "no", "tl"]
    with pytest.raises(OptionError, match="its codes are af, "):
        recogniser.check_language("klingon")


def test_segments_arrive_before_the_recording_is_read(transcriber, talk_samples, monkeypatch):
    monkeypatch.setattr("earwitness.asr.whisper.FIRST_BATCH", 1)
    samples = np.tile(talk_samples, 3)
    whole = transcriber.transcribe(samples).segments
    decoded = []
    decode = Engine.decode
    monkeypatch.setattr(Engine, "decode", lambda engine, requests: decoded.append(1) or decode(engine, requests))
    segments = transcriber.segments(samples)
    first = next(segments)
    early = len(decoded)
    assert [first, *segments] == whole
    assert early < len(decoded)
    assert (first.text, first.language) == ("I think we should go tomorrow.", "en")
    assert all(0 < word.prob <= 1 for word in first.words)


def test_a_fine_tune_in_bfloat16_shards_with_few_files(whisper_tiny, talk, tmp_path, monkeypatch):
    monkeypatch.setenv("EARWITNESS_CACHE", str(tmp_path / "cache"))
    folder = tmp_path / "tuned"
    folder.mkdir()
    shutil.copy(whisper_tiny / "config.json", folder)
    with pytest.raises(ModelError, match=r"no model\.safetensors"):
        transcribe(talk, asr_model=folder)
    weights = list(load_file(whisper_tiny / "model.safetensors").items())
    for shard in (0, 1):
        part = {name: value.astype(ml_dtypes.bfloat16) for name, value in weights[shard::2]}
        save_file(part, folder / f"model-0000{shard + 1}-of-00002.safetensors")
    assert "i think we should go tomorrow" in said(transcribe(talk, asr_model=folder))
    assert len([path for path in (tmp_path / "cache").iterdir() if path.is_dir()]) == 1


def test_the_command(cli, whisper_tiny, talk):
    run = cli("transcribe", talk, "--asr-model", "tiny", "--language", "en", "--times", "--json", "-")
    record = json.loads(run.stdout)
    assert (run.returncode, record["version"], record["language"]) == (0, 1, "en")
    assert [set(word) for word in record["words"][:1]] == [{"word", "start", "end", "prob", "language"}]
    assert re.search(r"<music 9\.\d\d-1\d\.\d\d> Thank you", record["transcript"])


def test_offline_with_nothing_cached_says_what_to_do(cli, talk, tmp_path):
    run = cli("transcribe", talk, HF_HUB_OFFLINE="1", HF_HUB_CACHE=str(tmp_path))
    assert (run.returncode, run.stdout) == (2, "")
    assert "hf download openai/whisper-small" in run.stderr
    assert "earwitness detect" in run.stderr
    assert "Traceback" not in run.stderr


def test_real_mandarin(transcriber, corpus):
    row = next(row for row in corpus if row.get("text", "").startswith("我读了一本新书"))
    result = transcriber.transcribe(row["audio"])
    assert result.language == "zh"
    assert re.fullmatch(r"我\S了一本新书，?\[cough\]，?内容很\S{1,2}人。?", result.transcript.replace("[breath]", ""))


def test_real_music_and_noise_give_no_words(transcriber, corpus):
    rows = [row for row in corpus if row["source"] == "music_cc_instrumental" or row["kind"] == "noise"]
    result = transcriber.transcribe(np.concatenate([load_audio(row["audio"]) for row in rows]))
    assert result.words == []
    assert "<music>" in result.transcript
