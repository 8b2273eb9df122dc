import pytest

from earwitness import save
from earwitness.errors import FormatError
from earwitness.formats.rttm import read_rttm

from samples import result, spoken

ROWS = ["SPEAKER talk 1 2.5 1.0 <NA> <NA> Bo <NA> <NA>", "SPEAKER talk 1 0.5 2.0 <NA> <NA> Ann <NA> <NA>"]
TURNS = {"talk": [("Ann", 0.5, 2.5), ("Bo", 2.5, 3.5)]}


@pytest.mark.parametrize(
    "text",
    [
        "\n".join(ROWS),
        "\ufeffSpeaker turns of the talk\r\n\r\n;; a comment\r\n" + "\r\n".join(ROWS).replace("SPEAKER", "speaker"),
        "\n".join(["SPKR-INFO talk 1 <NA> <NA> <NA> unknown Bo <NA>", *ROWS]).replace(" ", "\t"),
        "\n".join(ROWS).replace(" ", ";").replace(".", ","),
        "\n".join(row.removesuffix(" <NA>") for row in ROWS),
    ],
)
def test_turns_as_people_save_them(tmp_path, text):
    (tmp_path / "a.rttm").write_text(text, "utf-8")
    assert read_rttm(tmp_path / "a.rttm") == TURNS


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "found no row"),
        (ROWS[0].replace("1.0", "-1"), "line 1: '-1' is not a time"),
        (ROWS[0][:25], "line 1: expected"),
    ],
)
def test_a_bad_file_names_the_cause(tmp_path, text, cause):
    (tmp_path / "a.rttm").write_text(text)
    with pytest.raises(FormatError, match=cause):
        read_rttm(tmp_path / "a.rttm")


def test_names_with_spaces_stay_one_field(tmp_path):
    save(result(spoken("a b", speaker="Ann Lee"), file="my talk.wav"), tmp_path / "a.rttm")
    assert (tmp_path / "a.rttm").read_text() == "SPEAKER my_talk 1 0.000 0.760 <NA> <NA> Ann_Lee <NA> <NA>\n"
