"""How tags are written: our own way, a speech synthesiser's, or a user's."""

from dataclasses import dataclass
from typing import Any

PAUSE = "(pause)"  # the label of a silence, which is written as its seconds
_TURN = "{speaker}:"


@dataclass(frozen=True)
class Spelling:
    """`table` gives each class a tag, with `...` where a span's words go. A class that it lacks is left out."""

    table: dict[str, str] | None = None
    turn: str = _TURN  # what begins a speaker's turn
    times: bool = False  # whether our own tags hold their start and end
    pauses: bool = False  # whether silences are timed, and a laugh through words goes round them

    @property
    def numbers_speakers(self) -> bool:
        """A synthesiser that reads `[S1]` needs it before a single speaker's text too."""
        return "{number}" in self.turn and "{speaker}" not in self.turn

    def writes(self, label: str) -> bool:
        return self.table is None or bool(self.marks(label, vocal=True))

    def marks(self, label: str, vocal: bool, start: float = 0.0, end: float = 0.0) -> tuple[str, ...]:
        """None, one, or the two that go round a span."""
        if label == PAUSE:
            return (f"({end - start:.1f})",)
        if self.table is not None:
            parts = (part.strip() for part in self.table.get(label, "").split("...", 1))
            return tuple(part for part in parts if part)
        name = f"{label} {start:.2f}-{end:.2f}" if self.times else label
        return (f"[{name}]",) if vocal else (f"<{name}>", f"</{label}>")

    def speaker(self, name: str, number: int) -> str:
        name = f"speaker {name}" if name.isdigit() else name
        return self.turn.replace("{number}", str(number)).replace("{speaker}", name)

    def to_dict(self) -> dict[str, Any]:
        """The fields that differ from our own spelling."""
        return {name: value for name, value in vars(self).items() if value != getattr(OWN, name)}


OWN = Spelling()
