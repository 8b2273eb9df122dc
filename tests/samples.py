"""Results made by hand, so that tests of what follows the models need none."""

from hypothesis import strategies as st

from earwitness.core.records import Word
from earwitness.merge.result import Result, json_line

AWKWARD = ["<b>&", '"quoted"', "=1+1", "你好", "a-->b", "{\\an8}x", "</script><i>", "C:\\New", "&amp;"]


def event(label, start, end, prob=0.9, **more):
    return {"label": label, "start": start, "end": end, "prob": prob} | more


def spoken(text, start=0.0, pace=0.4, **details):
    """A word every `pace` seconds."""
    words = text.split() if isinstance(text, str) else text
    times = [round(start + index * pace, 3) for index in range(len(words))]
    return [Word(f" {w}", at, round(at + 0.9 * pace, 3), **details) for w, at in zip(words, times, strict=True)]


def result(words=None, events=(), duration=15.0, file="talk.mp3"):
    return Result(file and str(file), duration, list(events), words)


def store(path, *outcomes):
    path.write_text("".join(json_line(outcome) + "\n" for outcome in outcomes), "utf-8")
    return path


@st.composite
def results(draw):
    """Words with any faults in their times, and events anywhere."""
    times = st.integers(0, 3000).map(lambda hundredths: hundredths / 100)
    spans = st.tuples(times, times).map(sorted)
    texts = st.sampled_from(["a", "the", "word,", "end.", "extraordinarily", *AWKWARD])
    speakers = st.sampled_from(draw(st.sampled_from([[None], ["Ann", "Bo"]])))
    rows = draw(st.lists(st.tuples(texts, spans, speakers), max_size=25))
    if draw(st.booleans()):
        rows.sort(key=lambda row: row[1])
    labels = st.sampled_from(["cough", "laugh", "music", "dog_bark"])
    events = sorted(draw(st.lists(st.tuples(spans, labels), max_size=6)))
    words = [Word(f" {text}", *span, speaker=speaker) for text, span, speaker in rows]
    return result(words, [event(label, *span) for span, label in events], 30.0)
