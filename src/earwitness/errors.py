"""Failures that the user can act on. Their text is one line that names the cause."""


class EarwitnessError(Exception):
    """Base of every error that earwitness raises on purpose."""


class AudioError(EarwitnessError):
    """One input cannot be read as audio."""


class FormatError(EarwitnessError):
    """A file of words, labels or results cannot be used."""


class ModelError(EarwitnessError):
    """A model cannot be found or loaded."""


class OptionError(EarwitnessError, ValueError):
    """An option has a value that cannot be used."""


def error_line(error: BaseException) -> str:
    """Another library's message, as a line short enough for one of ours."""
    return " ".join(str(error).split())[:200]
