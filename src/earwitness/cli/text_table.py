"""Plain text in columns."""

from collections.abc import Iterable, Sequence


def text_table(rows: Iterable[Sequence[object]]) -> str:
    """Numbers get two decimals, and None a dash."""
    cells = [["-" if v is None else f"{v:.2f}" if isinstance(v, float) else str(v) for v in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)
