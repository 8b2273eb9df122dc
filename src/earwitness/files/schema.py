"""Checking stored data against a declared type, with errors in a user's terms."""

import re
from typing import Annotated, Any, TypeVar

import msgspec

from earwitness.files.text import LONGEST_S, place

T = TypeVar("T")

Seconds = Annotated[float, msgspec.Meta(ge=0, lt=LONGEST_S)]
Probability = Annotated[float, msgspec.Meta(ge=0, le=1)]

_PLAIN_WORDS = {
    "Object missing required field `(.*)`": r"no '\1' field",
    "Object contains unknown field `(.*)`": r"unknown setting '\1'",
    "^Expected": "expected",
    "^Invalid enum value": "unknown value",
    r" \| null`": "`",
    "`float`": "a number",
    "`int`": "a whole number",
    "`str`": "text",
    "`bool`": "true or false",
    "`array`": "a list",
    "`object`": "an object",
    "`null`": "null",
}


def validate(data: Any, schema: type[T]) -> T:
    """Parsed JSON or TOML as a `schema`: a msgspec struct or a dataclass. A number may be written as text.

    A field of a type that msgspec does not know is made by calling that type, which may raise a ValueError.
    Raises a ValueError or a FormatError that names the field. Call it inside a `place` to name the file too.
    """
    try:
        return msgspec.convert(data, schema, strict=False, dec_hook=lambda kind, value: kind(value))
    except msgspec.ValidationError as error:
        cause, _, path = str(error).partition(" - at `$")
        for pattern, plain in _PLAIN_WORDS.items():
            cause = re.sub(pattern, plain, cause)
        if not path:
            raise ValueError(cause) from error
        with place(path.strip(".`")):
            raise ValueError(cause) from error


def check_version(version: int, newest: int) -> None:
    if version > newest:
        raise ValueError(f"a newer format (version {version}): upgrade earwitness to read it")


def other_keys(data: dict[str, Any], schema: type[msgspec.Struct]) -> dict[str, Any]:
    """What a record holds beyond its schema, to be written back unchanged."""
    return {key: value for key, value in data.items() if key not in schema.__struct_encode_fields__}
