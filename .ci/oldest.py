"""Print the oldest release of each base dependency that pyproject.toml allows, as pip's constraints."""

import re
import tomllib
from pathlib import Path

for requirement in tomllib.loads(Path("pyproject.toml").read_text("utf-8"))["project"]["dependencies"]:
    print(re.sub(r">=([\d.]+).*", r"==\1", requirement))
