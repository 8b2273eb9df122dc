"""What `earwitness classes` prints."""

from earwitness.cli.text_table import text_table
from earwitness.detect.model_folder import ModelConfig, find_model


def class_table(model: str | None, profile: str) -> str:
    config = ModelConfig.read(find_model(model))
    thresholds = config.thresholds(profile)
    rows: list[tuple[object, ...]] = [("class", "kind", "state", "threshold", "clips", "F1", "note")]
    kinds = config.kinds
    for entry in config.classes:
        kind = "speaker" if kinds[entry.name] == "vocal" else "background"
        threshold = thresholds.get(entry.name)
        state = "off" if threshold is None else "on"
        rows.append((entry.name, kind, state, threshold, entry.clips, entry.f1, entry.note))
    return text_table(rows)
