import pytest

from earwitness.cli.app import app


@pytest.fixture
def train_command():
    """`earwitness train ...` in this process, which has PyTorch loaded already. Errors are raised."""

    def run(*arguments):
        assert app.main(["train", *map(str, arguments)], standalone_mode=False) == 0

    return run
