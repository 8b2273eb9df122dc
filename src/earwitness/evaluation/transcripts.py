"""MNV-17's measures for tagged transcripts, with word error rate and each tag's F1."""

import logging
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from typing import Any

from rapidfuzz.distance import Levenshtein

from earwitness.core import taxonomy
from earwitness.core.class_names import any_class
from earwitness.corpus.utterances import Utterance
from earwitness.errors import FormatError, OptionError
from earwitness.files.pairing import NameIndex
from earwitness.merge.tag_text import Tagged, parse

NEAR = 1  # how many words from its place a tag may stand
RATES = ("cer", "cer_without_tags", "wer")

log = logging.getLogger(__name__)


def compare(references: Sequence[Utterance], hypotheses: Sequence[Utterance], names: str = "auto") -> dict[str, Any]:
    """Score by audio file. A reference without a hypothesis counts as one in which nothing was recognised."""
    if names not in ("auto", "written", "classes"):
        raise OptionError(f"--names is auto, written or classes, got {names!r}")
    said = _join(references, hypotheses)
    if missing := [reference.audio for reference in references if said.get(reference.audio) is None]:
        log.warning("%d utterance(s) have no transcript and count as empty, the first %s", len(missing), missing[0])
    pairs = [(parse(ref.text or ""), parse(said.get(ref.audio) or "")) for ref in references]
    if names == "auto":
        true, guessed = ({tag.name for pair in pairs for tag in pair[side].tags} for side in (0, 1))
        ours = any(each.is_result for each in (*references, *hypotheses))
        names = "classes" if ours or _own_names(true) != _own_names(guessed) else "written"
    if names == "classes":
        pairs = [(_by_class(reference), _by_class(hypothesis)) for reference, hypothesis in pairs]
    return score(pairs) | {"names": names, "missing": len(missing), "unmatched": len(hypotheses) - len(said)}


def score(pairs: Sequence[tuple[Tagged, Tagged]]) -> dict[str, Any]:
    """Of (reference, hypothesis) pairs. Rates are means over utterances; `pooled` divides all errors by all units."""
    wanted = {*taxonomy.MNV17.values(), *(tag.name for reference, _ in pairs for tag in reference.tags)}
    errors: dict[str, list[tuple[int, int]]] = defaultdict(list)
    true, said, right = Counter[str](), Counter[str](), Counter[str]()
    exact = 0
    for reference, hypothesis in pairs:
        hypothesis = hypothesis._replace(tags=[tag for tag in hypothesis.tags if not tag.span or tag.name in wanted])
        for rate, ours, theirs in zip(RATES, _units(reference), _units(hypothesis), strict=True):
            errors[rate].append((Levenshtein.distance(ours, theirs), len(ours)))
        names = [[tag.name for tag in side.tags] for side in (reference, hypothesis)]
        exact += names[0] == names[1]
        true.update(names[0])
        said.update(names[1])
        right.update(_in_place(reference, hypothesis))
    tags = {name: _f1(true[name], said[name], right[name]) for name in sorted(true | said)}
    means = {rate: sum(wrong / max(1, size) for wrong, size in errors[rate]) / len(pairs) for rate in RATES}
    pooled = {rate: sum(w for w, _ in errors[rate]) / max(1, sum(size for _, size in errors[rate])) for rate in RATES}
    return means | {
        "tag_accuracy": exact / len(pairs),
        "tag_f1": _f1(true.total(), said.total(), right.total())["f1"] if tags else 1.0,
        "pooled": pooled,
        "tags": tags,
        "utterances": len(pairs),
    }


def _join(references: Sequence[Utterance], hypotheses: Sequence[Utterance]) -> dict[str, str | None]:
    """Two paths are one file if each ends more like the other than any other path does."""
    for side, utterances in (("references", references), ("hypotheses", hypotheses)):
        name, count = Counter(each.audio for each in utterances).most_common(1)[0]
        if count > 1:
            raise FormatError(f"the {side} name {name} {count} times")
    theirs, ours = NameIndex(each.audio for each in references), NameIndex(each.audio for each in hypotheses)
    said = {}
    for hypothesis in hypotheses:
        closest = [name for name in theirs.closest(hypothesis.audio) if hypothesis.audio in ours.closest(name)]
        if len(closest) > 1:
            raise FormatError(f"{hypothesis.audio} could be {closest[0]} or {closest[1]}")
        if closest and ours.only(closest[0]):
            said[closest[0]] = hypothesis.text
    if not said:
        raise FormatError(f"no audio file is in both lists: compare {references[0].audio} with {hypotheses[0].audio}")
    return said


def _own_names(names: Iterable[str]) -> bool:
    """Whether a class that MNV-17 calls something else is called by our name."""
    return any(name in taxonomy.MNV17.values() and name not in taxonomy.MNV17 for name in names)


def _by_class(text: Tagged) -> Tagged:
    return text._replace(tags=[tag._replace(name=any_class(tag.name)) for tag in text.tags])


def _units(text: Tagged) -> tuple[Sequence[Hashable], ...]:
    """What each of RATES counts."""
    joint: list[list[str]] = [list(word) for word in text.words]
    for tag in reversed(text.tags):
        joint.insert(tag.slot, [f"[{tag.name}]"])
    return [unit for word in joint for unit in word], "".join(text.words), text.words


def _in_place(reference: Tagged, hypothesis: Tagged) -> list[str]:
    """The names of the tags that stand by a true one. The words' alignment says which places are the same."""
    places: dict[int, list[int]] = defaultdict(list, {0: [0]})
    for step in Levenshtein.opcodes(hypothesis.words, reference.words):
        first, stop, begin, end = step.src_start, step.src_end, step.dest_start, step.dest_end
        for slot in range(first, stop + 1):
            places[slot] += [begin + slot - first] if stop - first == end - begin else [begin, end]
    free, hits = list(reference.tags), []
    for tag in hypothesis.tags:
        near = range(min(places[tag.slot]) - NEAR, max(places[tag.slot]) + NEAR + 1)
        if match := next((true for true in free if true.name == tag.name and true.slot in near), None):
            free.remove(match)
            hits.append(tag.name)
    return hits


def _f1(true: int, said: int, right: int) -> dict[str, float]:
    rates = {"precision": right / max(1, said), "recall": right / max(1, true), "f1": 2 * right / max(1, true + said)}
    return {"true": true, "said": said} | rates
