"""What `earwitness classes` prints."""

from earwitness.cli.text_table import text_table
from earwitness.core import taxonomy
from earwitness.detect.model_folder import ModelConfig, find_model


def class_table(model: str | None, profile: str) -> str:
    config = ModelConfig.read(find_model(model))
    thresholds = config.thresholds(profile)
    rows: list[tuple[object, ...]] = [("class", "kind", "state", "threshold", "clips", "F1", "note")]
    for entry in config.classes:
        kind = "speaker" if taxonomy.is_vocal_class(entry.name) else "background"
        threshold = thresholds.get(entry.name)
        rows.append(
            (entry.name, kind, "off" if threshold is None else "on", threshold, entry.clips, entry.f1, entry.note)
        )
    return text_table(rows)
