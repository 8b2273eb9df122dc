"""docs/recipes.md, run as written but for Whisper's size."""

import os
import re
import shutil
import subprocess
import sys

import pytest

from paths import ROOT

RECIPES = re.findall(r"```sh\n(.*?)```", (ROOT / "docs" / "recipes.md").read_text("utf-8"), re.DOTALL)
OUTPUTS = [
    ["totals.csv", "text/talk.txt", "clips/*.wav"],
    ["clean.flac"],
    ["new/talk.vtt", "sdh/talk.srt", "sounds/talk.srt"],
    ["session/talk.eaf", "session/talk.html"],
]
COMMAND = 'earwitness() { [ "$1" = transcribe ] && set -- "$@" --asr-model "$TINY"; "$PYTHON" -m earwitness "$@"; }\n'


@pytest.mark.skipif(not shutil.which("bash"), reason="the recipes are for a POSIX shell")
@pytest.mark.parametrize(("recipe", "outputs"), list(zip(RECIPES, OUTPUTS, strict=True)), ids=range(len(OUTPUTS)))
def test_a_recipe(tmp_path, whisper_tiny, recipe, outputs):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    environment = os.environ | {"PYTHON": sys.executable, "TINY": str(whisper_tiny)}
    subprocess.run(["bash", "-ec", COMMAND + recipe], cwd=tmp_path, env=environment, check=True)
    assert all(any(path.stat().st_size for path in tmp_path.glob(pattern)) for pattern in outputs)
