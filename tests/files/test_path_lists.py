import pytest

from earwitness.core.records import Input
from earwitness.files.inputs import find_inputs

from media import write


@pytest.fixture
def clips(tmp_path, talk_samples):
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / "2 broken.wav").write_text("no audio")
    return [write(tmp_path / "in" / f"{n}.wav", talk_samples[n * 30_000 :][:80_000]) for n in range(6)]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.txt", "# mine\n0.wav\n\n1.wav\r\n0.wav"),
        ("a.LST", 'My recordings\n"0.wav"\n1.wav'),
        ("a.jsonl", '{"audio": "0.wav"}\n\n{"File": "1.wav"}'),
        ("a.csv", "Takes\nspeaker;Path\nAnn;0.wav\n;\nBob; 1.wav"),
        ("a.tsv", "client_id\tpath\nx\t0.wav\ny\t1.wav\n"),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_lists_of_files(clips, name, text, encoding):
    (clips[0].parent / name).write_text(text, encoding)
    assert [item.file for item in find_inputs([clips[0].parent / name])] == [str(path) for path in clips[:2]]


def test_a_list_may_count_from_here_and_prose_is_no_list(clips, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in (("here.txt", "in/gone.wav\nin/0.wav"), ("notes.txt", "Some notes"), ("bad.jsonl", "{}")):
        (tmp_path / "in" / name).write_text(text)
    *found, notes, bad = find_inputs(["in/here.txt", "in/notes.txt", "in/bad.jsonl"])
    assert ([item.file for item in found], notes.file, bad.error[:7]) == (
        ["in/gone.wav", "in/0.wav"],
        "in/notes.txt",
        "line 1:",
    )


@pytest.mark.parametrize("first", ["take1", "gone/take 1", "take 1.xyz"])
def test_a_missing_first_path_is_no_title(clips, first):
    (clips[0].parent / "a.txt").write_text(f"{first}\n0.wav")
    assert [item.file for item in find_inputs([clips[0].parent / "a.txt"])] == [
        str(clips[0].parent / first),
        str(clips[0]),
    ]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.json", '[\n{"Path": "0.wav", "Offset": 1.5, "duration": 2, "text": "a,\\nb"}]'),
        ("a.csv", 'text,path,offset,duration\n"a,\nb",0.wav,1.5,2'),
        ("a.csv", 'Parts\nPATH;OFFSET;DURATION;text\n0.wav;1,5;2;"a,\nb"'),
    ],
)
def test_a_row_may_be_a_part_with_other_keys(clips, name, text):
    (clips[0].parent / name).write_text(text)
    assert find_inputs([clips[0].parent / name]) == [Input(str(clips[0]), 1.5, 2, {"text": "a,\nb"})]


def test_a_quote_that_is_never_closed_swallows_no_rows(clips):
    rows = [("path", "sentence"), ("0.wav", '"Well'), ("1.wav", "yes")]
    for name, delimiter in (("a.tsv", "\t"), ("a.csv", ",")):
        (clips[0].parent / name).write_text("\n".join(map(delimiter.join, rows)))
    assert [item.more for item in find_inputs([clips[0].parent / "a.tsv"])] == [
        {"sentence": '"Well'},
        {"sentence": "yes"},
    ]
    assert find_inputs([clips[0].parent / "a.csv"])[0].error == "line 2: a quote that is never closed"
