import copy
import json
import pickle
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from earwitness import Word
from earwitness.core.class_names import resolve_class
from earwitness.core.filters import EventFilter
from earwitness.core.intervals import OverlapIndex
from earwitness.errors import OptionError

from samples import event

ANNS = Word(" hi", 0, 1, speaker="Ann", channel=1, estimated=True, prob=0.5)


def test_a_word_is_a_tuple_of_three():
    text, start, end = ANNS
    assert (text, start, end) == ANNS[:] == tuple(json.loads(json.dumps(ANNS))) == tuple(ANNS._asdict().values())


@pytest.mark.parametrize(
    "copied", [copy.deepcopy, replace, Word._replace, lambda word: pickle.loads(pickle.dumps(word))]
)
def test_a_copy_of_a_word_keeps_every_field(copied):
    assert vars(copied(ANNS)) == vars(ANNS)


def test_words_differ_by_any_field():
    others = [replace(ANNS, speaker=None), replace(ANNS, prob=0.6), ANNS._replace(start=0.5)]
    assert all(other != ANNS for other in others)
    assert len({ANNS, *others}) == 4
    assert others[2][1] == 0.5
    with pytest.raises(TypeError):
        Word("a", 0, 1, speeker="x")


spans = st.tuples(st.integers(0, 30), st.integers(0, 30)).map(sorted)


@given(st.lists(spans, max_size=8), spans)
def test_the_overlap_index_agrees_with_a_search(stored, span):
    index, (start, end) = OverlapIndex(stored), span
    expected = {at for at, (a, b) in enumerate(stored) if a < end and b > start}
    assert set(index.overlapping(start, end)) == expected
    gaps = [max(a, start) - min(b, end) for a, b in stored]
    assert expected <= set(index.around(start, end))
    assert min((gaps[at] for at in index.around(start, end)), default=None) == min(gaps, default=None)


@pytest.mark.parametrize(("name", "label"), [("Laughter", "laugh"), ("dog barking", "dog_bark"), ("My-Tsk", "my_tsk")])
def test_a_class_has_many_names(name, label):
    assert resolve_class(name, ["my_tsk"]) == label


def test_a_filter_hides_and_thresholds():
    events = [event("laugh", 0, 1), event("cough", 0, 1, 0.5), event("sigh", 0, 1, 0.5), event("music", 0, 1, 0.1)]
    assert EventFilter.from_options([], "laughter", {"coughing": 0.6}, 0.2)(events) == [events[2]]
    with pytest.raises(OptionError, match="from 0 to 1"):
        EventFilter.from_options([], thresholds={"cough": 2})
