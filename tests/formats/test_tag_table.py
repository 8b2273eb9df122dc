from dataclasses import replace

import pytest

from earwitness.formats.tag_table import load_spelling

from samples import event, result, spoken

SAID = result(spoken("one two three", pace=1), [event("laugh", 0.9, 1), event("music", 1, 3), event("sniff", 3, 4)])


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("Dia", "[S1] one (laughs) two three (sniffs)"),
        ("orpheus", "one <laugh> two three <sniffle>"),
        ("cosyvoice", "one [laughter] two three"),
    ],
)
def test_synthesisers_tags(name, expected):
    assert replace(SAID, spelling=load_spelling(name)).transcript == expected


def test_dia_numbers_its_speakers():
    talk = result(spoken("Hi.", speaker="Zoe") + spoken("Yes?", 1, speaker="Al"))
    assert replace(talk, spelling=load_spelling("dia")).transcript == "[S1] Hi.\n[S2] Yes?"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("t.toml", 'laugh = "<SE>[Laughter]</SE>"\nmusic = "♪ ... ♪"'),
        ("t.json", '{"Laughter": "<SE>[Laughter]</SE>", "music": "♪...♪"}'),
        ("t.csv", "\ufeffMy tags\r\nClass;Tag\r\n\r\nLAUGH;<SE>[Laughter]</SE>\r\nmusic;♪ ... ♪\r\nsniff;\r\n"),
    ],
)
def test_a_table_of_ones_own(tmp_path, name, text):
    (tmp_path / name).write_text(text, "utf-8")
    assert replace(SAID, spelling=load_spelling(tmp_path / name)).transcript == "one <SE>[Laughter]</SE> ♪ two three ♪"
