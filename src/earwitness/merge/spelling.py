"""How tags are written: our own way, a speech synthesiser's, or a user's."""

from collections.abc import Mapping
from dataclasses import dataclass

from earwitness.core import taxonomy


@dataclass(frozen=True)
class Spelling:
    """`table` gives each class a tag, with `...` where a span's words go. A class that it lacks is left out."""

    table: Mapping[str, str] | None = None
    turn: str = "{speaker}:"

    def marks(self, label: str, times: str = "") -> tuple[str, ...]:
        """None, one, or the two that go round a span."""
        if self.table is None:
            return (f"[{label}{times}]",) if taxonomy.is_speaker(label) else (f"<{label}{times}>", f"</{label}>")
        return tuple(filter(None, (mark.strip() for mark in self.table.get(label, "").split("...", 1))))

    def speaker(self, name: str, number: int) -> str:
        name = f"speaker {name}" if name.isdigit() else name
        return self.turn.replace("{number}", str(number)).replace("{speaker}", name)


OWN = Spelling()
