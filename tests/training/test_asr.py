"""Splicing tagged utterances, tuning recognisers on them, and transcribing with the result."""

import json
from dataclasses import replace

import numpy as np
import pytest
import torch
import transformers
from safetensors.numpy import load_file

from earwitness import load_audio, transcribe
from earwitness.audio.levels import at_usual_level
from earwitness.core.intervals import runs
from earwitness.corpus.manifest import Row, read_manifest, write_manifest
from earwitness.corpus.tagged.splice import SpliceSettings, splice_manifests
from earwitness.corpus.utterances import read_utterances
from earwitness.errors import EarwitnessError, OptionError
from earwitness.merge.tag_text import tag_names, without_tags
from earwitness.training import tuning
from earwitness.training.asr import families
from earwitness.training.asr.ctc import CtcModel
from earwitness.training.asr.train import AsrSettings, train_asr, transcribe_with

from media import tone, write

SAID = "I think we should go tomorrow."


@pytest.fixture(scope="module")
def spliced(tmp_path_factory, whisper_tiny, talk_samples):
    folder = tmp_path_factory.mktemp("spliced")
    rows = [
        Row(str(write(folder / "s.wav", talk_samples[:44_000])), "dev", "speech", 2.75, text=SAID, lang="en"),
        Row(str(write(folder / "w.wav", np.pad(tone(0.6, hz=2000), 8000))), "dev", "event", 1.6, ["whistle"]),
        Row(str(write(folder / "t.wav", tone(0.6, hz=200))), "train", "event", 0.6, ["whistle"]),
    ]
    write_manifest(folder / "corpus.jsonl", rows)
    settings = SpliceSettings(split="dev", tags=["whistle"], count=10, seconds=8, aligner="tiny")
    splice_manifests([folder / "corpus.jsonl"], folder / "spliced.jsonl", settings)
    return read_manifest(folder / "spliced.jsonl")


@pytest.fixture(scope="module")
def manifest(spliced, tmp_path_factory):
    """One utterance, to be learnt by heart."""
    row = next(row for row in spliced if len(row.events) == 1)
    row = replace(row, text=row.text.replace("whistle", "chuckle"))
    write_manifest(path := tmp_path_factory.mktemp("list") / "m.jsonl", [replace(row, split="train"), row])
    return path


def test_spliced_sounds_are_where_the_row_says(spliced):
    assert sorted(len(tag_names(row.text)) for row in spliced) == [1] * 5 + [2] * 3 + [3] * 2
    for row in spliced:
        assert without_tags(row.text) == SAID
        for _, start, end in row.events:
            sound = load_audio(row.audio)[round(start * 16_000) : round(end * 16_000)]
            assert np.abs(np.fft.rfft(sound)).argmax() * 16_000 / len(sound) == pytest.approx(2000, abs=10)


def test_a_tuned_whispers_tags_become_events(manifest, tmp_path, monkeypatch):
    monkeypatch.setenv("EARWITNESS_CACHE", str(tmp_path / "cache"))
    train_asr([manifest], tmp_path / "m", AsrSettings(base="tiny", seconds=5, epochs=14, learning_rate=1e-3))
    adapter = json.loads((tmp_path / "m" / "adapter" / "adapter_config.json").read_bytes())
    assert (adapter["r"], adapter["lora_alpha"]) == (8, 32)
    utterance, (_, start, end) = (
        read_utterances(manifest)[0],
        json.loads(manifest.read_text().split("\n")[0])["events"][0],
    )
    result = transcribe(utterance.path, asr_model=tmp_path / "m", language="en", thresholds={"whistle": 1, "beep": 1})
    assert "".join(word.word for word in result.words).strip() == SAID
    assert result.transcript == utterance.text.replace("chuckle", "laugh")
    (event,) = [event for event in result.events if event["label"] == "laugh"]
    assert (event["name"], (event["start"], event["end"])) == ("chuckle", pytest.approx((start, end), abs=0.3))


@pytest.fixture
def small_ctc(tmp_path):
    (tmp_path / "ctc").mkdir()
    symbols = ["<pad>", "<unk>", "|", *"ABCDEFGHIJLMNOPQRSTUVWXYZ"]
    (tmp_path / "vocab.json").write_text(json.dumps({symbol: at for at, symbol in enumerate(symbols)}))
    tokenizer = transformers.Wav2Vec2CTCTokenizer(tmp_path / "vocab.json", bos_token=None, eos_token=None)
    shape = {"hidden_size": 48, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 96}
    front = {"conv_dim": [32, 32], "conv_stride": [40, 24], "conv_kernel": [80, 24], "num_conv_pos_embeddings": 32}
    torch.manual_seed(0)
    model = transformers.Wav2Vec2ForCTC(
        transformers.Wav2Vec2Config(vocab_size=len(symbols), layerdrop=0, **shape, **front)
    )
    for part in (tokenizer, model, transformers.Wav2Vec2FeatureExtractor()):
        part.save_pretrained(tmp_path / "ctc")
    return str(tmp_path / "ctc")


def test_ctc_learns_tags_and_letters_as_new_symbols(manifest, small_ctc, tmp_path):
    train_asr([manifest], tmp_path / "m", AsrSettings(base=small_ctc, epochs=300, learning_rate=3e-3))
    (said,) = transcribe_with(str(tmp_path / "m"), read_utterances(manifest)[:1], None, "cpu")
    assert said.text.lower() == read_utterances(manifest)[0].text.lower().replace(".", "")
    model, samples = families.load(str(tmp_path / "m")), load_audio(said.path)
    path = model.best_path(model.logits(at_usual_level(samples)).detach()).numpy()
    (frames,) = runs(path == model.tokenizer.convert_tokens_to_ids("[chuckle]"))
    assert np.array(frames) * len(samples) / 16_000 / len(path) == pytest.approx(said.times[0], abs=0.15)


def test_a_resumed_run_ends_as_an_unbroken_one(manifest, small_ctc, tmp_path, monkeypatch):
    def train(name, epochs=6):
        train_asr([manifest], tmp_path / name, AsrSettings(base=small_ctc, epochs=epochs, batch=1, validate_every=2))
        return load_file(tmp_path / name / "model.safetensors")["lm_head.weight"]

    whole, loss, calls = train("whole"), CtcModel.loss, iter(range(3))
    with monkeypatch.context() as patch, pytest.raises(StopIteration):
        patch.setattr(CtcModel, "loss", lambda *arguments: (next(calls), loss(*arguments))[1])
        train("broken")
    with pytest.raises(OptionError, match="epochs 6, not 7"):
        train("broken", epochs=7)
    assert (train("broken") == whole).all()
    history = (tmp_path / "broken" / tuning.HISTORY).read_text()
    assert history == (tmp_path / "whole" / tuning.HISTORY).read_text()
    monkeypatch.setattr(CtcModel, "loss", None)  # a finished run learns nothing more
    assert (train("whole") == whole).all()


def test_another_encoder_decoder_fits(manifest, tmp_path, train_command):
    symbols = ["<unk>", "<s>", "</s>", *"▁abcdefghijklmnopqrstuvwxyzI.[]"]
    tokenizer = transformers.LlamaTokenizer({symbol: at for at, symbol in enumerate(symbols)}, [])
    sizes = {
        f"{side}_num_{part}": 2 for side in ("encoder", "decoder") for part in ("hidden_layers", "attention_heads")
    }
    config = transformers.MoonshineConfig(
        vocab_size=len(symbols), hidden_size=32, intermediate_size=32, pad_token_id=2, **sizes
    )
    for part in (
        tokenizer,
        transformers.MoonshineForConditionalGeneration(config),
        transformers.Wav2Vec2FeatureExtractor(),
    ):
        part.save_pretrained(tmp_path / "base")
    schedule = ["--epochs", 3, "--learning-rate", 1e-2]
    train_command("asr", manifest, "--out", tmp_path / "m", "--base", tmp_path / "base", *schedule)
    before, after = (load_file(tmp_path / name / "model.safetensors") for name in ("base", "m"))
    changed = {name.split(".")[-2] for name in before if (before[name] != after[name]).any()}
    assert changed == {"q_proj", "k_proj", "v_proj", "o_proj", "fc1", "fc2"}


def test_a_speaker_in_both_splits_is_refused(spliced, tmp_path):
    write_manifest(tmp_path / "m.jsonl", [replace(spliced[0], split=split, group="ann") for split in ("train", "dev")])
    with pytest.raises(EarwitnessError, match="ann speaks in both"):
        train_asr([tmp_path / "m.jsonl"], tmp_path / "m", AsrSettings(base="tiny"))


def test_ctc_learns_a_timed_tag_on_its_frames_and_names_a_sound_once(small_ctc):
    family, clips = families.load(small_ctc), [np.random.default_rng(0).standard_normal(16_000, np.float32)]
    family.prepare(["a [cough]", "[laugh] b"], 0)
    family.model.eval()
    labels = [family.labels("a [cough]", "en")]
    untimed, timed, mismatched = (family.loss(clips, labels, [t]) for t in ((), ((0.5, 0.9),), ((0, 1), (1, 2))))
    usual = family.model(**family._inputs(clips), labels=torch.tensor(labels)).loss / len(labels[0])
    assert timed > untimed == mismatched
    assert untimed.item() == pytest.approx(usual.item())
    blank, (cough, laugh) = (
        family.tokenizer.pad_token_id,
        family.tokenizer.convert_tokens_to_ids(["[cough]", "[laugh]"]),
    )
    frames = torch.tensor([cough, laugh, blank, cough, *[blank] * 20, laugh])
    logits = 20.0 * torch.nn.functional.one_hot(frames, len(family.tokenizer))
    assert family.tokenizer.decode(family.best_path(logits)).replace(" ", "") == "[cough][laugh]"
