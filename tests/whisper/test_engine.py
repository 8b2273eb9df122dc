import pytest

from earwitness import Transcriber

from media import write


@pytest.fixture
def clips(tmp_path, talk_samples):
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / "2 broken.wav").write_text("no audio")
    return [write(tmp_path / "in" / f"{n}.wav", talk_samples[n * 30_000 :][:80_000]) for n in range(6)]


def test_no_clips_words_depend_on_its_neighbours(clips, whisper_tiny):
    transcriber = Transcriber(asr_model="tiny")
    assert list(transcriber.transcribe_many(clips)) == [transcriber.transcribe(clip) for clip in clips]
