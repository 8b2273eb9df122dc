"""The recogniser round a scripted engine, which makes Whisper's kinds of mistake on demand."""

from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from tokenizers.pre_tokenizers import ByteLevel

from earwitness.asr.options import DecodingOptions
from earwitness.asr.reader import Reader
from earwitness.asr.whisper import WhisperRecogniser
from earwitness.audio.levels import FRAME, FRAME_S
from earwitness.errors import OptionError
from earwitness.whisper.engine import Engine
from earwitness.whisper.search import Hypothesis
from earwitness.whisper.tokens import decode

WORD = 10  # frames
LANGUAGES = ["en", "de", "zh", "hi"]


def token(text):
    return ByteLevel(add_prefix_space=False, use_regex=False).pre_tokenize_str(text)[0][0]


@dataclass
class Sentence:
    text: str
    pause: int = 50  # frames before it
    language: str = "en"
    sounds_like: dict | None = None
    speech: float = 1.0

    @property
    def words(self):
        return list(self.text) if self.language == "zh" else [f" {word}" for word in self.text.split()]


class ScriptedEngine:
    """Its encoder's output is each step's frame in the recording. `fault` changes the sentences that it writes."""

    tags, steps, languages, language = (), 3000, LANGUAGES, None

    def __init__(self, sentences, fault=None, log_prob=-0.2, no_speech=0.0):
        self.fault, self.log_prob, self.no_speech = fault, log_prob, no_speech
        self.requests = []
        self.sentences, self.starts, track = sentences, [], []
        for sentence in sentences:
            track += [0] * sentence.pause
            self.starts.append(len(track) + WORD * np.arange(len(sentence.words)))
            track += [sentence.speech] * WORD * len(sentence.words)
        self.speech = np.array(track + [0] * 20, np.float32)

    def tokenize(self, text):
        return [token(f" {word}") for word in text.split()]

    def identify(self, parts):
        """The mean of how the sentences in each part sound. Without any, Whisper says English."""
        opinions = []
        for part in parts:
            probs = dict.fromkeys(LANGUAGES, 0.001)
            pairs = zip(self.sentences, self.starts, strict=True)
            heard = [each for each, starts in pairs if np.abs(part[:, None] - starts - WORD / 2).min() < 3]
            for sentence in heard or [Sentence("")]:
                for code, prob in (sentence.sounds_like or {sentence.language: 0.99}).items():
                    probs[code] += prob / max(1, len(heard))
            opinions.append(probs)
        return opinions

    def decode(self, requests):
        self.requests += requests
        return [self._answer(request) for request in requests]

    def _answer(self, request):
        heard = []
        for sentence, starts in zip(self.sentences, self.starts, strict=True):
            words = sentence.words if sentence.language == request.language else [" translated"] * len(starts)
            frames = zip(words, starts + WORD // 2, strict=True)
            if found := [(word, frame) for word, frame in frames if frame in request.encoded]:
                heard.append(found)
        written = [pair for sentence in (self.fault(heard, request) if self.fault else heard) for pair in sentence]
        written = written[: request.max_new_tokens]
        looks = [np.abs(request.encoded - frame + 0.5) < WORD / 2 for _, frame in written]
        looks.append(request.encoded >= (written[-1][1] + WORD / 2 if written else 0))
        attention = [look[None].astype(np.float32) + 1e-4 for look in looks]
        tokens = [token(word) for word, _ in written]
        cut_short = len(tokens) == request.max_new_tokens
        return Hypothesis(tokens, [self.log_prob] * len(looks), attention, self.no_speech, cut_short)


def recognise(engine, model="tiny", **options):
    def encode(reader, chunk, steps=None):
        steps = steps or reader.steps_for(chunk.samples.ravel())
        return np.pad(chunk.places.repeat(2), (0, steps // 2 - 2 * len(chunk)), constant_values=-99)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Engine, "shared", lambda *_: engine)
        patch.setattr(Reader, "encode", encode)
        recogniser = WhisperRecogniser(model, DecodingOptions(**options))
        return recogniser.recognise([(np.zeros(len(engine.speech) * FRAME, np.float32), engine.speech)])


def text(transcription):
    return "".join(word.word for word in transcription.words).strip()


def assert_whole(engine, transcription):
    assert [word.word for word in transcription.words] == [word for each in engine.sentences for word in each.words]
    middles = [(word.start + word.end) / 2 for word in transcription.words]
    assert middles == pytest.approx((np.concatenate(engine.starts) + WORD / 2) * FRAME_S, abs=0.3)
    assert transcription.untranscribed == []


def numbered(number, length, pause=50):
    return Sentence(" ".join(f"Word{number}x{index}" for index in range(length)) + ".", pause)


FAULTS = {
    "none": None,
    "only the first": lambda heard, _: heard[:1],
    "only the last": lambda heard, _: heard[-1:],
    "every other": lambda heard, _: heard[::2],
    "the last twice": lambda heard, _: heard + heard[-1:],
    "a loop": lambda heard, _: heard[:1] * 200,
    "nothing on long input": lambda heard, request: heard if len(request.encoded) < 1500 else [],
}


@pytest.mark.parametrize("fault", FAULTS)
@settings(max_examples=15, phases=[Phase.generate])  # shrinking takes minutes
@given(st.lists(st.tuples(st.integers(3, 12), st.integers(26, 400)), min_size=1, max_size=9))
def test_every_sentence_is_written_once_at_its_own_time(fault, shapes):
    engine = ScriptedEngine([numbered(number, *shape) for number, shape in enumerate(shapes)], FAULTS[fault])
    assert_whole(engine, recognise(engine))


def test_repeated_takes_are_all_kept():
    engine = ScriptedEngine([Sentence("We need a coach.", 300)] * 6, FAULTS["only the first"])
    assert_whole(engine, recognise(engine))


def test_a_real_repetition_is_no_fault():
    engine = ScriptedEngine([Sentence("No, no, no, no. Go on, go on, go on.")])
    assert_whole(engine, recognise(engine))
    assert len(engine.requests) == 1


def test_doubling_on_a_shortened_input_is_read_again_at_full_length():
    engine = ScriptedEngine([numbered(0, 5)], lambda heard, request: heard * (1500 // len(request.encoded)))
    assert_whole(engine, recognise(engine))
    assert [len(request.encoded) for request in engine.requests] == [750, 1500]


def test_speech_that_stays_without_words_is_reported():
    sentences = [numbered(0, 5), Sentence("Mumble mumble mumble."), numbered(2, 5)]
    engine = ScriptedEngine(sentences, lambda heard, _: [each for each in heard if "umble" not in each[0][0]])
    found = recognise(engine)
    assert len(found.words) == 10
    assert found.untranscribed == [(6.0, 7.2)]


@pytest.mark.parametrize(
    ("said", "speech", "vad", "log_prob", "no_speech", "kept"),
    [
        ("Over here now.", 0.8, True, -0.3, 0.05, True),  # a whisper or a far call, which the detector doubts
        ("Over here now.", 0.8, True, -1.3, 0.3, False),
        ("Over here now.", 0.8, True, -0.3, 0.8, False),
        ("Over here now.", 1.0, True, -1.3, 0.3, True),  # clear speech in a language that Whisper hardly knows
        ("Over here now.", 0.0, False, -0.6, 0.7, True),  # singing, with the gate open
        ("Over here now.", 0.0, False, -1.3, 0.8, False),
        ("Thank you.", 0.8, True, -0.2, 0.0, False),  # applause
        ("Thank you.", 1.0, True, -0.2, 0.0, True),
        ("Thank you.", 1.0, True, -1.3, 0.3, False),  # a sob that the detector takes for speech
    ],
)
def test_doubtful_speech_needs_confident_words(said, speech, vad, log_prob, no_speech, kept):
    engine = ScriptedEngine([Sentence(said, speech=speech)], None, log_prob, no_speech)
    assert text(recognise(engine, vad=vad)) == (said if kept else "")


ENGLISH = Sentence("This is said in plain English, and at some length too.")
GERMAN = Sentence("Das hier ist auf Deutsch gesagt, und auch recht lang.", 20, "de")


@pytest.mark.parametrize("model", ["tiny", "turbo"])
def test_each_passage_keeps_its_language(model):
    engine = ScriptedEngine([ENGLISH, GERMAN, ENGLISH, ENGLISH, GERMAN, GERMAN, ENGLISH, ENGLISH] * 3)
    found = recognise(engine, model)
    assert_whole(engine, found)
    assert [word.language for word in found.words] == [each.language for each in engine.sentences for _ in each.words]
    assert found.language == "en"


def test_a_large_model_is_asked_the_language_only_of_whole_inputs():
    engine = ScriptedEngine([GERMAN, GERMAN])
    identify = engine.identify
    engine.identify = lambda parts: [identify([part if len(part) >= 750 else part * 0])[0] for part in parts]
    assert_whole(engine, recognise(engine, "turbo"))


@pytest.mark.parametrize(
    "odd",
    [
        Sentence("Herr Schmidt.", sounds_like={"de": 0.99}),
        Sentence("A long sentence in English, with a strong accent.", sounds_like={"hi": 0.85, "en": 0.1}),
    ],
)
def test_a_name_or_an_accent_does_not_change_the_language(odd):
    engine = ScriptedEngine([ENGLISH, odd, ENGLISH])
    assert_whole(engine, recognise(engine))


def test_candidates_limit_the_languages():
    accented = Sentence(ENGLISH.text, sounds_like={"hi": 0.9, "en": 0.09})
    engine = ScriptedEngine([accented, accented, GERMAN])
    assert_whole(engine, recognise(engine, language="english, de-AT"))


def test_a_fine_tunes_own_language_counts_unless_another_is_given():
    engine = ScriptedEngine([ENGLISH])
    engine.language = "german"
    assert recognise(engine, "someone/tuned").language == "de"
    assert recognise(engine, "someone/tuned", language="auto").language == "en"


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, "这个问题很难，头发还没干。"),
        ({"language": "zh-TW"}, "這個問題很難，頭髮還沒乾。"),
        ({"prompt": "我們開始"}, "這個問題很難，頭髮還沒乾。"),
    ],
)
def test_chinese_keeps_one_script(options, expected):
    sentences = [Sentence("这个问题很难,", language="zh"), Sentence("頭髮還沒乾。", language="zh")]
    assert text(recognise(ScriptedEngine(sentences), **options)) == expected


def test_a_chunk_in_small_letters_is_read_again_after_an_example():
    def careless(heard, request):
        return heard if request.prompt else [[(word.lower().strip(".,"), at) for word, at in heard[0]]]

    assert text(recognise(ScriptedEngine([ENGLISH], careless))) == ENGLISH.text


@pytest.mark.parametrize(("beam", "log_prob", "widths"), [(None, -0.1, [1]), (None, -0.6, [1, 5]), (1, -0.6, [1])])
def test_by_default_a_beam_is_spent_only_where_greedy_is_unsure(beam, log_prob, widths):
    engine = ScriptedEngine([ENGLISH], log_prob=log_prob)
    assert_whole(engine, recognise(engine, beam=beam))
    assert [request.beam for request in engine.requests] == widths


def test_options_reach_the_decoder():
    engine = ScriptedEngine([GERMAN])
    found = recognise(engine, beam=2, prompt="Before.", hotwords=["Crow, Ng", "Ada"], translate=True, verbatim=True)
    (request,) = engine.requests
    assert (request.language, request.translate, request.beam, found.language) == ("de", True, 2, "en")
    assert decode(request.prompt).startswith(" Crow, Ng, Ada. Before. Um,")


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        ("tiny", {"beam": 0}, "beam"),
        ("turbo", {"translate": True}, "not trained to translate"),
        ("tiny", {"hotwords": ["name"] * 200}, "hotwords are 200 tokens"),
        ("tiny", {"language": "en,xx"}, "no language 'xx'"),
    ],
)
def test_bad_options_are_refused(model, options, message):
    with pytest.raises(OptionError, match=message):
        recognise(ScriptedEngine([ENGLISH]), model, **options)
