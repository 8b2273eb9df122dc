"""Which inputs an earlier run has done."""

import logging
import os
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import Any

from earwitness.core.records import Failure, Input
from earwitness.errors import OptionError
from earwitness.files.fingerprint import fingerprint
from earwitness.files.inputs import path_key
from earwitness.files.pairing import NameIndex
from earwitness.formats.results import from_record
from earwitness.merge.result import Outcome, Result
from earwitness.output.sink import Sink
from earwitness.pipeline.options import without_defaults

log = logging.getLogger(__name__)


def take_up(sink: Sink, items: Sequence[Input | Failure], settings: dict[str, Any], detector: str) -> list[int]:
    """Count the earlier records, write any of their files that are missing, and give the positions still to do."""
    waiting = _Waiting(items)
    for record, outcome in sink.earlier_records():
        if isinstance(outcome, Result):
            _check_alike(sink, outcome, settings | {"detector": detector})
        position = waiting.take(outcome)
        sink.count(outcome)
        if position is not None and isinstance(outcome, Result) and sink.lacks_files(position):
            sink.write_files(from_record(record), position, only_missing=True)
    to_do = waiting.positions()
    log.info("resuming: %d done (%d of them failed), %d to do", len(items) - len(to_do), sink.failed, len(to_do))
    return to_do


class _Waiting:
    """The inputs that have no record yet. A record's path may count from another folder than the current one."""

    def __init__(self, items: Sequence[Input | Failure]) -> None:
        self._items = items
        self._positions: dict[bytes, list[int]] = defaultdict(list)
        for position, item in enumerate(items):
            self._positions[path_key(item.file, _offset(item))].append(position)
        self._fingerprint = lru_cache(64)(fingerprint)

    def positions(self) -> list[int]:
        return sorted(position for found in self._positions.values() for position in found)

    def take(self, outcome: Outcome) -> int | None:
        """The position of the input that this is the record of."""
        for file in self._files_for(outcome):
            if found := self._positions.get(path_key(file, _offset(outcome))):
                return found.pop(0)
        return None

    def _files_for(self, outcome: Outcome) -> list[str]:
        file = outcome.file or ""
        expected = outcome.fingerprint if isinstance(outcome, Result) else None
        if expected:
            if self._fingerprint(file) == expected:
                return [file]
            moved = [other for other in self._ending_like(file) if self._fingerprint(other) == expected]
            return moved if moved or os.path.exists(file) else [file]
        if os.path.lexists(file) or path_key(file, _offset(outcome)) in self._positions:
            return [file]
        moved = self._ending_like(file)
        return moved if len(moved) == 1 else []

    def _ending_like(self, file: str) -> list[str]:
        ending = os.sep + os.path.normpath(file).rpartition(os.pardir + os.sep)[2].lstrip(os.sep)
        return [other for other in self._names.closest(file) if other.endswith(ending)]

    @cached_property
    def _names(self) -> NameIndex:
        return NameIndex(os.path.abspath(item.file) for item in self._items)


def _offset(item: Input | Outcome) -> float | None:
    return item.more.get("offset") if isinstance(item, Failure) else item.offset


def _check_alike(sink: Sink, result: Result, now: dict[str, Any]) -> None:
    if result.settings is None:
        raise OptionError(f"{sink.path} does not say with which settings it was made, so it cannot be resumed")
    before = result.settings | {"detector": result.models.get("detector")}
    if before == now:
        return
    before = without_defaults(before)
    changes = [
        f"{key} was {before.get(key, 'the default')} and is {now.get(key, 'the default')}"
        for key in sorted({*before, *now})
        if before.get(key) != now.get(key)
    ]
    if changes:
        raise OptionError(
            f"{sink.path} was made with other settings ({'; '.join(changes)}): repeat those, or choose another file"
        )
