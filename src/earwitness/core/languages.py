"""Languages by code and by name."""

from earwitness.core.taxonomy import data_table


def language_code(name: str) -> str:
    """Whisper's code for `en`, `EN`, `en-GB`, `English` or `nb`. What is unknown is only put in lower case."""
    plain = name.strip().lower().replace("_", "-").partition("-")[0]
    codes = {full: code for code, full in data_table("languages")["names"].items()}
    return str(codes.get(plain) or data_table("languages")["aliases"].get(plain, plain))


def language_name(code: str) -> str:
    """In English and in lower case."""
    return str(data_table("languages")["names"].get(code, code))
