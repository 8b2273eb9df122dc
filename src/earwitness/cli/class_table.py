"""What `earwitness classes` prints."""

from earwitness import taxonomy
from earwitness.detect.model_folder import ModelConfig, check_profile, find_model


def class_table(model: str | None, profile: str) -> str:
    check_profile(profile)
    rows = [("class", "kind", "state", "threshold", "clips", "F1", "note")]
    for entry in ModelConfig.read(find_model(model)).classes:
        kind = "speaker" if taxonomy.is_speaker(entry.name) else "background"
        state = ("on", f"{entry.thresholds[profile]:.2f}") if profile in entry.thresholds else ("off", "-")
        rows.append(
            (entry.name, kind, *state, str(entry.clips), "-" if entry.f1 is None else f"{entry.f1:.2f}", entry.note)
        )
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
