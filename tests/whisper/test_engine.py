import pytest

from earwitness import Transcriber
from earwitness.whisper.engine import Engine
from earwitness.whisper.search import Request

from media import write


@pytest.fixture
def clips(tmp_path, talk_samples):
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / "2 broken.wav").write_text("no audio")
    return [write(tmp_path / "in" / f"{n}.wav", talk_samples[n * 30_000 :][:80_000]) for n in range(6)]


def test_no_clips_words_depend_on_its_neighbours(clips, whisper_tiny):
    transcriber = Transcriber(asr_model="tiny")
    assert list(transcriber.transcribe_many(clips)) == [transcriber.transcribe(clip) for clip in clips]


def test_nor_do_its_probabilities_depend_on_their_beams_and_prompts(talk_samples, whisper_tiny):
    engine = Engine.shared("openai/whisper-tiny", 1, "cpu")
    encoded = [engine.encode(talk_samples[first:][:80_000], 1500) for first in (30_000, 70_000)]
    kinds = [{}, {"beam": 5}, {"prompt": engine.tokenize(" Well, so it is.")}]
    requests = [Request(each, "en", max_new_tokens=12, **kind) for each in encoded for kind in kinds]
    alone = [engine.decode([request])[0].log_probs for request in requests]
    assert [said.log_probs for said in engine.decode(requests)] == alone
