"""Where outputs go, and what they may replace."""

from dataclasses import replace

from earwitness import read_results, save
from earwitness.core.records import Failure

from media import tone, write
from samples import event, result, spoken, store


def test_convert_keeps_extra_keys_and_failures(cli, tmp_path):
    burst = event("laugh", 1.0, 2.0, caption="A short giggle.", name="giggle", family="joy", confidence=0.9, duration=1)
    found = replace(result(spoken("hi", speaker="Ann"), [burst, event("cough", 3.0, 4.0, 0.2)]), more={"take": 2})
    path = store(tmp_path / "in.jsonl", found, Failure("broken.mp3", "no audio stream"))
    assert cli("convert", path, "--json", "-").stdout == path.read_text()
    assert cli("convert", path, "--min-prob", "0.5", "--format", "json").returncode == 0
    (back,) = read_results(tmp_path / "talk.json")
    assert (back.events, back.transcript, back.more) == ([burst], "hi [laugh]", {"take": 2})


def test_outputs_mirror_inputs_and_never_share_a_name(cli, tmp_path):
    names = ["in/deep/a/x.wav", "in/deep/a/x.flac", "in/deep/b/x.wav", "in/deep/b/v1.2.wav"]
    for name in names:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        write(tmp_path / name, tone(0.2), codec="flac" if "flac" in name else "pcm_s16le")
    assert cli("detect", "in", "--format", "SRT", "--out-dir", "out").returncode == 0
    written = {str(path.relative_to(tmp_path / "out")) for path in (tmp_path / "out").rglob("*.*")}
    assert written == {"deep/a/x.wav.srt", "deep/a/x.flac.srt", "deep/b/x.srt", "deep/b/v1.2.srt"}


def test_an_input_is_never_replaced(cli, talk, tmp_path):
    (tmp_path / "talk.srt").write_text(text := "1\n00:00:01,000 --> 00:00:02,000\nmine\n")
    runs = [cli("transcribe", talk, "--words", "talk.srt", "--format", "srt")]
    store(tmp_path / "talk.json", result())
    runs += [cli("convert", "talk.json", *options) for options in (["--format", "json"], ["--json", "talk.json"])]
    assert [(run.returncode, "would replace" in run.stderr) for run in runs] == [(2, True)] * 3
    assert (tmp_path / "talk.srt").read_text() == text


def test_a_second_run_leaves_the_same_output_and_keeps_any_other(tmp_path):
    path = tmp_path / "x.txt"
    for _ in range(2):
        save(result(spoken("one")), path)
    assert [file.name for file in tmp_path.iterdir()] == ["x.txt"]
    save(result(spoken("two")), path)
    path.write_text("corrected")
    save(result(spoken("three")), path)
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == {
        "x.txt": "three\n",
        "x.txt.bak": "one\n",
        "x.txt.1.bak": "corrected",
    }


def test_malformed_results_write_nothing(cli, tmp_path):
    store(tmp_path / "r.jsonl", result(), result(events=[event("cough", 2, 1)], file="b.wav"))
    run = cli("convert", "r.jsonl", "--out-dir", "out")
    assert (run.returncode, (tmp_path / "out").exists()) == (2, False)
    assert run.stderr == "error: r.jsonl, line 2, events[0]: it ends at 1, before its start at 2\n"
