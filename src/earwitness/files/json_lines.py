"""Reading JSON Lines."""

import json
from collections.abc import Iterable, Iterator
from typing import Any


def json_objects(lines: Iterable[str]) -> Iterator[tuple[int, Any]]:
    """JSON Lines, or one object or list that is laid out over many lines."""
    numbered = enumerate(lines, 1)
    for number, line in numbered:
        if line.strip() in ("{", "["):
            line += "".join(rest for _, rest in numbered)
        try:
            found = json.loads(line.rstrip()) if line.strip() else []
        except json.JSONDecodeError as error:
            error.lineno += number - 1
            raise
        yield from ((number, record) for record in (found if isinstance(found, list) else [found]))
