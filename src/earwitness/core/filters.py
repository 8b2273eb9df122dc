"""Which events are reported."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field

from earwitness.core.class_names import resolve_class
from earwitness.core.records import Event
from earwitness.errors import OptionError


@dataclass(frozen=True)
class EventFilter:
    hidden: frozenset[str] = frozenset()
    thresholds: dict[str, float] = field(default_factory=dict)
    min_prob: float = 0.0

    @classmethod
    def from_options(
        cls,
        present: Collection[str],
        hide: Iterable[str] = (),
        thresholds: Mapping[str, float] | None = None,
        min_prob: float = 0.0,
    ) -> "EventFilter":
        """Checks a user's options. Their names may be any that `resolve_class` knows."""
        return cls(
            frozenset(resolve_classes(hide, present)),
            resolve_thresholds(thresholds or {}, present),
            probability(min_prob, "the lowest probability"),
        )

    def keeps(self, label: str, prob: float) -> bool:
        return label not in self.hidden and prob >= max(self.min_prob, self.thresholds.get(label, 0.0))

    def __call__(self, events: Iterable[Event]) -> list[Event]:
        return [event for event in events if self.keeps(event["label"], event["prob"])]


def resolve_classes(names: Iterable[str], present: Collection[str]) -> list[str]:
    """A single name needs no list."""
    if isinstance(names, str):
        names = [names]
    return [resolve_class(name, present) for name in names]


def resolve_thresholds(thresholds: Mapping[str, float], present: Collection[str]) -> dict[str, float]:
    return {
        resolve_class(name, present): probability(value, f"the threshold for {name}")
        for name, value in thresholds.items()
    }


def probability(value: float, what: str) -> float:
    if not 0 <= value <= 1:
        raise OptionError(f"{what} must be from 0 to 1, got {value}")
    return float(value)
