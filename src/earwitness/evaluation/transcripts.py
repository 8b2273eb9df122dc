"""Scoring a list of tagged transcripts against a list of references."""

import json
import logging
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from earwitness.core import taxonomy
from earwitness.core.class_names import any_class
from earwitness.core.records import Annotations
from earwitness.corpus.manifest import split_name
from earwitness.corpus.utterances import Utterance, read_utterances
from earwitness.errors import FormatError, OptionError
from earwitness.evaluation.pairing import pair_by_name
from earwitness.evaluation.transcript_scores import score
from earwitness.files.atomic import identity, write_text
from earwitness.merge.tag_text import Tagged, parse
from earwitness.pipeline.namesakes import check_about

NAMINGS = ("auto", "written", "classes")

log = logging.getLogger(__name__)


def evaluate_transcripts(
    reference: Path,
    hypothesis: Path | Callable[[Sequence[Utterance]], list[Utterance]],
    *,
    split: str | None = None,
    names: str = "auto",
    save: Path | None = None,
    out: Path | None = None,
) -> dict[str, Any]:
    """`hypothesis` is a list, or a recogniser whose transcripts go to `save`. The scores also go to `out`."""
    if names not in NAMINGS:
        raise OptionError(f"--names is auto, written or classes, got {names!r}")
    inputs = [reference, hypothesis] if isinstance(hypothesis, Path) else [reference]
    _check_distinct(inputs, [path for path in (save, out) if path])
    references = read_utterances(reference)
    if split:
        references = [each for each in references if each.split == split_name(split)]
    if not references:
        raise OptionError(f"{reference} has no utterance of the split {split}")

    if isinstance(hypothesis, Path):
        hypotheses = read_utterances(hypothesis)
        _check_same_recordings(references, hypotheses, hypothesis)
    else:
        hypotheses = hypothesis(references)
    if save:
        write_text(save, "".join(each.json_line() + "\n" for each in hypotheses))
    scores = compare(references, hypotheses, names)
    if out:
        write_text(out, json.dumps(scores, ensure_ascii=False, indent=1) + "\n")
    return scores


def compare(references: Sequence[Utterance], hypotheses: Sequence[Utterance], names: str = "auto") -> dict[str, Any]:
    """Score by audio file. A reference without a hypothesis counts as one in which nothing was recognised."""
    said = {audio: hypothesis.text for audio, hypothesis in _paired(references, hypotheses).items()}
    missing = [reference.audio for reference in references if said.get(reference.audio) is None]
    if missing:
        log.warning("%d utterance(s) have no transcript and count as empty, the first %s", len(missing), missing[0])
    true = [parse(reference.text or "") for reference in references]
    guessed = [parse(said.get(reference.audio) or "") for reference in references]
    if names == "auto":
        has_results = any(each.is_result for each in (*references, *hypotheses))
        names = "classes" if has_results or _has_own_names(true) != _has_own_names(guessed) else "written"
    if names == "classes":
        true = list(map(_by_class, true))
        guessed = list(map(_by_class, guessed))
    scores = score(list(zip(true, guessed, strict=True)))
    return scores | {"names": names, "missing": len(missing), "unmatched": len(hypotheses) - len(said)}


def _check_distinct(inputs: Sequence[Path], outputs: Sequence[Path]) -> None:
    taken = set(map(identity, inputs))
    for path in outputs:
        if identity(path) in taken:
            raise OptionError(f"writing {path} would replace another of these files: choose another name")
        taken.add(identity(path))


def _check_same_recordings(references: Sequence[Utterance], hypotheses: Sequence[Utterance], file: Path) -> None:
    """Where the audio is at hand, a transcript of a namesake is refused."""
    paired = _paired(references, hypotheses)
    for reference in references:
        if reference.audio in paired:
            hypothesis = paired[reference.audio]
            check_about(str(reference.path), hypothesis.audio, Annotations(fingerprint=hypothesis.fingerprint), file)


def _paired(references: Sequence[Utterance], hypotheses: Sequence[Utterance]) -> dict[str, Utterance]:
    """The hypotheses by their references' audio."""
    for side, utterances in (("references", references), ("hypotheses", hypotheses)):
        name, count = Counter(each.audio for each in utterances).most_common(1)[0]
        if count > 1:
            raise FormatError(f"the {side} name {name} {count} times")
    by_audio = {each.audio: each for each in hypotheses}
    pairs = pair_by_name([each.audio for each in references], by_audio)
    if not pairs:
        raise FormatError(f"no audio file is in both lists: compare {references[0].audio} with {hypotheses[0].audio}")
    return {reference: by_audio[hypothesis] for reference, hypothesis in pairs.items()}


def _has_own_names(texts: Iterable[Tagged]) -> bool:
    """Whether a class that MNV-17 calls something else is called by our name."""
    only_ours = set(taxonomy.MNV17.values()) - set(taxonomy.MNV17)
    return any(tag.name in only_ours for text in texts for tag in text.tags)


def _by_class(text: Tagged) -> Tagged:
    return text._replace(tags=[tag._replace(name=any_class(tag.name)) for tag in text.tags])
