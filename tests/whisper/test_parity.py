"""The hand-built int8 engine beside transformers, which runs the same weights in floats."""

import shutil

import numpy as np
import pytest
import torch
from transformers import WhisperConfig, WhisperFeatureExtractor, WhisperForConditionalGeneration

from earwitness.whisper import build, mel
from earwitness.whisper.decoder import Decoder
from earwitness.whisper.engine import Engine
from earwitness.whisper.layout import EngineMetadata
from earwitness.whisper.search import Request
from earwitness.whisper.step import Feed


@pytest.fixture(scope="module")
def like_turbo(tmp_path_factory, whisper_tiny):
    """Random weights with 128 bands, a deeper encoder than decoder, and unequal head counts."""
    folder = tmp_path_factory.mktemp("like_turbo")
    torch.manual_seed(0)
    config = WhisperConfig(
        num_mel_bins=128,
        d_model=64,
        encoder_layers=3,
        decoder_layers=2,
        encoder_attention_heads=4,
        decoder_attention_heads=2,
        encoder_ffn_dim=96,
        decoder_ffn_dim=128,
        init_std=0.15,
    )
    model = WhisperForConditionalGeneration(config)
    with torch.no_grad():
        for name, values in model.named_parameters():
            if name.endswith("bias") or "layer_norm" in name:  # they start as constants, which would hide a mix-up
                values += 0.2 * torch.randn_like(values)
    model.save_pretrained(folder)
    shutil.copy(whisper_tiny / "tokenizer.json", folder)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("EARWITNESS_CACHE", str(tmp_path_factory.mktemp("engines")))
        yield folder


def reference(folder, samples, ids):
    """The log probabilities that follow each of `ids`."""
    model = WhisperForConditionalGeneration.from_pretrained(folder).eval()
    features = WhisperFeatureExtractor(feature_size=model.config.num_mel_bins)
    heard = features(samples, sampling_rate=16_000, return_tensors="pt").input_features
    with torch.inference_mode():
        return model(heard, decoder_input_ids=torch.tensor([ids])).logits[0].log_softmax(-1).numpy()


def load(folder):
    built = build.prepare(str(folder))
    return Engine(str(folder), 1, "cpu"), Decoder(built, EngineMetadata.read(built), 1, "cpu")


@pytest.mark.parametrize("model", ["whisper_tiny", "like_turbo"])
def test_log_probabilities_match_transformers(model, request, talk_samples):
    folder = request.getfixturevalue(model)
    engine, decoder = load(folder)
    encoded = engine.encode(talk_samples, mel.STEPS)
    (said,) = engine.decode([Request(encoded, "en", max_new_tokens=20)])
    opening = ["<|startoftranscript|>", "<|en|>", "<|transcribe|>", "<|notimestamps|>"]
    ids = [decoder.vocabulary.ids[token] for token in opening + said.tokens]
    expected = reference(folder, talk_samples, ids)

    (predictions,) = decoder.stepper.step(decoder.stepper.start([encoded]), [[Feed(ids)]])
    ours = np.array([prediction.log_probs for prediction in predictions])
    divergence = (np.exp(expected) * (expected - ours)).sum(axis=1)
    assert divergence.mean() < 0.02
    assert divergence.max() < 0.15

    chosen = expected[np.arange(3, len(ids) - 1), ids[4:]]
    assert len(chosen) == 20
    assert np.abs(said.log_probs[:20] - chosen).mean() < 0.15

    deaf = reference(folder, np.zeros_like(talk_samples), ids)
    assert (np.exp(expected) * (expected - deaf)).sum(axis=1).mean() > 0.1  # so the audio counts in those bounds


def test_texts_that_share_a_row_do_not_see_each_other(like_turbo, talk_samples):
    engine, decoder = load(like_turbo)
    stepper, encoded = decoder.stepper, engine.encode(talk_samples[:32_000], 400)

    def alone(ids):
        return stepper.step(stepper.start([encoded]), [[Feed(ids)]])[0][-1].log_probs

    cache = stepper.start([encoded])
    stem = stepper.step(cache, [[Feed([5, 6])]])[0][-1].history
    left, right = stepper.step(cache, [[Feed([7], stem), Feed([8], stem)]])[0]
    left, right = stepper.step(cache, [[Feed([9], left.history), Feed([9], right.history)]])[0]
    assert np.abs(left.log_probs - alone([5, 6, 7, 9])).max() < 0.05
    assert np.abs(right.log_probs - alone([5, 6, 8, 9])).max() < 0.05
    assert np.abs(left.log_probs - right.log_probs).max() > 0.2


def test_a_users_text_stays_text(whisper_tiny):
    engine = Engine.shared("openai/whisper-tiny", 1, "cpu")
    assert engine.tokenize(" see you") == ["Ġsee", "Ġyou"]
    assert "<|endoftext|>" not in engine.tokenize("<|endoftext|>")
