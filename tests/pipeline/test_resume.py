import os

import pytest

from media import write


@pytest.fixture
def clips(tmp_path, talk_samples):
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / "2 broken.wav").write_text("no audio")
    return [write(tmp_path / "in" / f"{n}.wav", talk_samples[n * 30_000 :][:80_000]) for n in range(6)]


@pytest.mark.parametrize(("name", "share"), [("out.jsonl", 0.002), ("out.jsonl", 0.6), ("out.jsonl.partial", 0.5)])
def test_resuming_from_a_torn_line(cli, clips, tmp_path, name, share):
    out, command = tmp_path / "out.jsonl", ("detect", "in", "--json", "out.jsonl", "--table", "t.csv", "--resume")
    assert cli(*command).returncode == 1
    whole, table = out.read_bytes(), (tmp_path / "t.csv").read_bytes()
    (tmp_path / name).write_bytes(whole[: round(len(whole) * share)])
    assert cli(*command).returncode == 1
    assert (out.read_bytes(), (tmp_path / "t.csv").read_bytes()) == (whole, table)
    assert sorted(os.listdir(tmp_path)) == ["in", "out.jsonl", "t.csv"]


def test_resuming_refuses_other_settings(cli, clips, tmp_path):
    cli("detect", clips[0], "--json", "out.jsonl", "--hide", "siren")
    before = (tmp_path / "out.jsonl").read_bytes()
    for command, cause in (
        (["detect"], "hide was ['siren']"),
        (["detect", "--hide", "siren", "--model", "fast"], "fast"),
    ):
        run = cli(*command, "in", "--json", "out.jsonl", "--resume")
        assert (run.returncode, cause in run.stderr, (tmp_path / "out.jsonl").read_bytes()) == (2, True, before)
    assert cli("detect", "in", "--json", "out.jsonl", "--resume", "--hide", "siren", "--threads", 1).returncode == 1
    assert len((tmp_path / "out.jsonl").read_text().splitlines()) == 7
