import json

import pytest

from earwitness.formats.reader import read_words


@pytest.fixture
def read(tmp_path):
    """What a file with this text, or this data as JSON, holds."""

    def read(content, encoding="utf-8", newline="\n", name="words"):
        text = content if isinstance(content, str) else json.dumps(content, indent=1, ensure_ascii=False)
        (tmp_path / name).write_text(text, encoding, "surrogateescape", newline)
        return next(iter(read_words(tmp_path / name).values()))

    return read
