from pathlib import Path

import pytest

from earwitness.errors import FormatError
from earwitness.formats.event_table import read_event_table


@pytest.mark.parametrize(
    "text",
    [
        "start,end,label\n61.5,62,cough",
        "Start (ms);End (ms);Label\n61500;62000;cough",
        "start_ms\tend_ms\tclass\n61500\t62000\tcough",
        "startMs,endMs,label\n61500,62000,cough",
        "label,onset [s],duration\ncough,61.5,0.5",
        "start,end,label\n1:01.5,00:01:02,cough",
        "start,end,label\n\nstart,end,label\n61.5,62,cough",
        "My labels\n" + ";;\n" * 12 + "61,5;62;cough",
    ],
)
def test_a_table_in_any_layout(text):
    assert read_event_table(text, Path("a.csv")) == {"": [{"label": "cough", "start": 61.5, "end": 62, "prob": 1}]}


def test_a_first_file_without_events_is_not_a_title():
    assert list(read_event_table("a.wav\nb.wav\t1\t2\tcough", Path("a.tsv"))) == ["a.wav", "b.wav"]


def test_times_in_samples_are_refused():
    with pytest.raises(ValueError, match="must be in seconds or milliseconds"):
        read_event_table("start (samples),end (samples),label\n16000,32000,cough", Path("a.csv"))


def test_a_comma_that_may_part_thousands_is_refused():
    with pytest.raises(FormatError, match=r"line 2: times such as 2\.5 and 1,203"):
        read_event_table("1.5\t2.5\tcough\n1,200\t1,203\tcough", Path("a.tsv"))


def test_a_bad_row_names_its_line():
    with pytest.raises(FormatError, match="line 2: it ends at 1, before its start at 2"):
        read_event_table("start,end,label\n2,1,cough", Path("a.csv"))
