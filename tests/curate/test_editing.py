import math
from itertools import pairwise

import av
import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from earwitness import edit, load_audio
from earwitness.core.intervals import paint, subtract
from earwitness.curate.editing import plan
from earwitness.errors import EarwitnessError

from media import tone, write
from samples import event, result, spoken, store

RATE = 44_100


@pytest.fixture
def run(tmp_path, detector):
    (tmp_path / "labels.txt").write_text("1\t1.5\tBreath\n3\t4\tcough\n")

    def run(source, out, **options):
        options = {"labels": tmp_path / "labels.txt", "protect_speech": False} | options
        return edit(tmp_path / source, tmp_path / out, detector=detector, **options)

    return run


@pytest.mark.parametrize(
    ("source", "subtype", "channels", "out"),
    [
        ("wav", "PCM_16", 2, "wav"),
        ("wav", "PCM_24", 6, "wav"),
        ("wav", "PCM_32", 1, "wav"),
        ("wav", "FLOAT", 3, "wav"),
        ("wav", "DOUBLE", 1, "wav"),
        ("wav", "PCM_U8", 1, "wav"),
        ("wav", "ULAW", 2, "wav"),
        ("flac", "PCM_16", 1, "flac"),
        ("flac", "PCM_24", 2, "flac"),
        ("flac", "PCM_24", 2, "wav"),
        ("wav", "PCM_24", 4, "flac"),
        ("aiff", "PCM_24", 2, "aiff"),
    ],
)
def test_every_other_sample_is_untouched(run, tmp_path, source, subtype, channels, out):
    noise = np.random.default_rng(0).uniform(-1, 1, (5 * RATE + 7, channels))
    soundfile.write(tmp_path / f"in.{source}", noise, RATE, subtype)
    run(f"in.{source}", f"out.{out}", attenuate={"breath": 18}, cut=["cough"])
    before, after = (soundfile.read(tmp_path / name, always_2d=True)[0] for name in (f"in.{source}", f"out.{out}"))
    info, fade, breath = soundfile.info(tmp_path / f"out.{out}"), 882, slice(RATE + 882, RATE * 3 // 2 - 882)
    assert (info.samplerate, info.subtype, after.shape) == (RATE, subtype, (len(before) - RATE + fade, channels))
    assert np.array_equal(after[:RATE], before[:RATE])
    assert np.array_equal(after[RATE * 3 // 2 : 3 * RATE], before[RATE * 3 // 2 : 3 * RATE])
    assert np.array_equal(after[3 * RATE + fade :], before[4 * RATE :])
    assert 20 * np.log10(before[breath].std() / after[breath].std()) == pytest.approx(18, abs=0.1)


def test_fades_leave_no_click(run, tmp_path):
    soundfile.write(tmp_path / "in.wav", samples := tone(5, RATE, 100.25), RATE, "FLOAT")
    run("in.wav", "out.wav", attenuate={"breath": 60}, cut=["cough"])
    assert np.abs(np.diff(soundfile.read(tmp_path / "out.wav")[0])).max() < 1.2 * np.abs(np.diff(samples)).max()


@pytest.mark.parametrize(
    ("name", "codec"), [("a.mp3", "mp3"), ("a.m4a", "aac"), ("a.m4a", "alac"), ("a.opus", "libopus")]
)
def test_compressed_files_keep_their_form_and_clock(run, tmp_path, name, codec):
    write(tmp_path / name, [tone(5, 48_000)] * 2, rate=48_000, codec=codec)
    run(name, f"out-{name}", attenuate={"breath": 40})
    with av.open(tmp_path / name) as before, av.open(tmp_path / f"out-{name}") as after:
        forms = [(s.codec_context.name, s.rate, s.channels) for s in (before.streams[0], after.streams[0])]
    samples = load_audio(tmp_path / f"out-{name}")
    assert forms[0] == forms[1]
    assert len(samples) == pytest.approx(80_000, abs=400)
    assert samples[16_400:23_600].std() < 0.01 < 0.18 < samples[14_000:15_900].std()


def test_speech_under_a_label_is_spared(run, tmp_path, talk_samples):
    soundfile.write(tmp_path / "in.wav", talk_samples, 16_000, "FLOAT")
    (tmp_path / "labels.txt").write_text("0\t2.8\tcough\n")
    run("in.wav", "out.wav", attenuate={"cough": 60}, protect_speech=True)
    after = soundfile.read(tmp_path / "out.wav")[0]
    assert np.square(after[:44_800]).sum() > 0.99 * np.square(talk_samples[:44_800]).sum()
    assert after[40_000:44_000].std() < 0.01 * talk_samples[40_000:44_000].std()


def test_the_command_spares_the_words_of_saved_results(cli, tmp_path):
    soundfile.write(tmp_path / "in.wav", np.zeros(15 * 16_000), 16_000)
    store(
        tmp_path / "r.jsonl", result(file="other.wav"), result(spoken("word", 1), [event("cough", 1, 2)], file="in.wav")
    )
    done = cli("edit", "in.wav", "--out", "out.wav", "--labels", "r.jsonl", "--attenuate", "cough=-6dB")
    assert (done.returncode, done.stdout) == (0, "1.360\t2.000\tcough -6 dB\n")


@pytest.mark.parametrize(
    ("out", "options", "message"),
    [
        ("in.wav", {"cut": ["cough"]}, "would replace an input"),
        ("out.flac", {"cut": ["cough"]}, "cannot hold"),
        ("out.mp4", {"cut": ["cough"]}, "only audio"),
        ("out.opus", {"cut": ["cough"]}, "44100 Hz"),
        ("out.wav", {"cut": ["coff"]}, "unknown class"),
        ("out.wav", {"cut": ["cough"], "attenuate": {"cough": 3}}, "both"),
        ("out.wav", {}, "nothing to do"),
    ],
)
def test_a_refusal_leaves_no_file(run, tmp_path, out, options, message):
    soundfile.write(tmp_path / "in.wav", tone(1, RATE), RATE, "FLOAT")
    with pytest.raises(EarwitnessError, match=message):
        run("in.wav", out, **options)
    assert {path.name for path in tmp_path.iterdir()} == {"in.wav", "labels.txt"}


spans = st.lists(st.tuples(st.integers(0, 40), st.integers(0, 40)).map(sorted).map(tuple), max_size=6)


@given(spans, spans)
def test_subtract(some, others):
    assert (paint(subtract(some, others), 40) == paint(some, 40) & ~paint(others, 40)).all()


@given(spans, spans, spans)
def test_a_plan_covers_the_events_but_never_speech(breaths, coughs, speech):
    events = [event("breath", *span) for span in breaths] + [event("cough", *span) for span in coughs]
    changes = plan(events, {"breath": 18, "cough": math.inf}, speech)
    assert all(a.end <= b.start for a, b in pairwise(changes))
    assert (paint([c[:2] for c in changes], 40) == paint(breaths + coughs, 40) & ~paint(speech, 40)).all()
    assert (paint([c[:2] for c in changes if c.label == "cough"], 40) == paint(coughs, 40) & ~paint(speech, 40)).all()
