"""The examples of docs/python.md, run in order as written but for Whisper's size."""

import re
import shutil

from earwitness.whisper import models

from paths import ROOT

EXAMPLES = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "python.md").read_text("utf-8"), re.DOTALL)


def test_the_examples_print_what_they_say(tmp_path, monkeypatch, capsys, whisper_tiny):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(models, "full_name", lambda _: "openai/whisper-tiny")
    names = {}
    for example in EXAMPLES:
        exec(example, names)
    promised = re.findall(r"^print\(.*\)  # (.*)$", "".join(EXAMPLES), re.MULTILINE)
    assert promised
    assert set(promised) <= set(capsys.readouterr().out.splitlines())
