import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pyannote.core import Annotation, Segment, Timeline
from pyannote.metrics.diarization import DiarizationErrorRate

from earwitness.core.intervals import join
from earwitness.core.records import SpeakerTurn
from earwitness.evaluation.speakers import compare

from samples import result, spoken, store


@st.composite
def turns(draw):
    spans = st.lists(st.tuples(st.integers(0, 60), st.integers(1, 20)), max_size=4)
    return [
        SpeakerTurn(name, start / 4, end / 4)
        for name in "abc"
        for start, end in join((start, start + length) for start, length in draw(spans))
    ]


def annotation(found):
    made = Annotation()
    for number, turn in enumerate(found):
        made[Segment(turn.start, turn.end), number] = turn.speaker
    return made


@settings(max_examples=80)
@given(turns(), turns(), st.sampled_from([0, 0.25]), st.booleans())
def test_the_error_rate_is_that_of_pyannote(reference, hypothesis, collar, skip_overlap):
    metric = DiarizationErrorRate(collar=2 * collar, skip_overlap=skip_overlap)  # its collar is the whole width
    theirs = metric(annotation(reference), annotation(hypothesis), uem=Timeline([Segment(0, 30)]), detailed=True)
    ours = compare(reference, hypothesis, collar, skip_overlap)
    names = ("total", "missed detection", "false alarm", "confusion", "diarization error rate")
    assert (*ours, ours.rate) == pytest.approx([theirs[name] for name in names])


def test_the_command_scores_saved_results(cli, tmp_path):
    (tmp_path / "truth.rttm").write_text(
        "SPEAKER my_talk 1 0 2 <NA> <NA> x <NA> <NA>\nSPEAKER my_talk 1 2 2 <NA> <NA> y <NA> <NA>"
    )
    store(tmp_path / "r.jsonl", result(spoken("a b c", pace=1, speaker="S1"), file="in/my talk.wav"))
    scores = json.loads(cli("evaluate", "speakers", "truth.rttm", "r.jsonl", "--json").stdout)
    assert (scores["der"], scores["missed"], scores["confusion"]) == (0.5, 1.1, 0.9)
