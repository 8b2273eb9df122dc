"""`earwitness data`: building manifests, and a corpus of tagged speech."""

import json
from collections import Counter
from pathlib import Path
from typing import Annotated, Any

from earwitness.cli import options
from earwitness.cli.framework import Group
from earwitness.cli.text_table import text_table
from earwitness.core.option import Argument, Option, split_list

app = Group("Build and inspect training data.")

TagNames = Annotated[list[str] | None, Option(metavar="TAG,...", help="Default: MNV-17's.")]
Count = Annotated[int, Option(metavar="N", min=1, help="How many sentences.")]
Seed = Annotated[int, Option(metavar="N", min=0)]

_SOURCES = "folders, dcase, corpus, audioset, demand, dnc, emogator, mnv17, nonverbaltts, nvs38k, openslr99 or vaani."


@app.add
def import_(
    source: Annotated[str, Argument(help=_SOURCES)],
    path: Annotated[Path, Argument(help="The data set's folder.")],
    out: options.NewManifest,
    map_: Annotated[list[str] | None, Option("--map", metavar="NAME=CLASS", help="Map one more label.")] = None,
    new_classes: Annotated[bool, Option("--new-classes", help="Keep unmapped labels as classes.")] = False,
    dev_share: Annotated[float, Option(metavar="P", min=0, max=1, help="The share of groups held out.")] = 0.1,
    licence: Annotated[str, Option(metavar="TEXT", help="The data's licence.")] = "",
) -> None:
    """Write a manifest for a data set, and report the labels that it could not map."""
    from earwitness.corpus.sources.importer import import_data

    names = dict(options.parse_pair(item, "--map takes NAME=CLASS, such as giggling=laugh", str) for item in map_ or [])
    import_data(source, path, out, names=names, new_classes=new_classes, dev_share=dev_share, licence=licence)


@app.add
def stats(manifests: options.Manifests, as_json: Annotated[bool, Option("--json", help="Print JSON.")] = False) -> int:
    """Hours, class balance, licences and leaks. The exit status is 1 if a group is in several splits."""
    from earwitness.corpus.manifest import read_manifests
    from earwitness.corpus.stats import summarise

    summary = summarise(read_manifests(manifests))
    if as_json:
        print(json.dumps(summary, ensure_ascii=False))
    else:
        _print_summary(summary)
    return 1 if summary["leaks"] else 0


def _print_summary(summary: dict[str, Any]) -> None:
    splits = sorted(summary["hours"])
    kinds = sorted({kind for by_kind in summary["hours"].values() for kind in by_kind})
    hours = [("hours", "all", *kinds)]
    for name in splits:
        by_kind = summary["hours"][name]
        hours.append((name, sum(by_kind.values()), *map(by_kind.get, kinds)))
    examples = [("examples", *splits)]
    for name, counts in summary["classes"].items():
        examples.append((name, *(counts.get(each, 0) for each in splits)))
    print(text_table(hours), text_table(examples), sep="\n\n")
    print(f"\nlargest / smallest training class: {summary['balance']}")
    print(f"classes with no training example: {', '.join(summary['untrained']) or 'none'}\n")
    print(text_table([("licence", "hours"), *summary["licences"].items()]))
    print(f"\ngroups or files in several splits: {', '.join(summary['leaks']) or 'none'}")


@app.add
def align(
    manifest: Annotated[Path, Argument(help="A manifest with clips of kind `tagged`.")],
    out: options.NewManifest,
    model: Annotated[str | None, Option(metavar="NAME", help="A CTC model. Default: by each clip's language.")] = None,
) -> None:
    """Find the times of [tags] written inside transcripts."""
    from earwitness.corpus.align import TagTimer
    from earwitness.corpus.manifest import read_manifest, write_manifest

    timer = TagTimer(model)
    write_manifest(out, timer.convert(read_manifest(manifest)))
    total = timer.counts.total()
    print(text_table([("tags", "count", "share"), *((fate, n, n / total) for fate, n in timer.counts.most_common())]))


@app.add
def label(
    manifest: Annotated[Path, Argument(help="A manifest with clips of kind `burst` or `tagged`.")],
    out: options.NewManifest,
    model: options.Model = None,
) -> None:
    """Model-label vocal bursts of unknown type, and the times of tags."""
    from earwitness.corpus.manifest import read_manifest, write_manifest
    from earwitness.corpus.pseudo_labels import guess_labels
    from earwitness.detect.detector import Detector

    counts: Counter[str] = Counter()
    write_manifest(out, guess_labels(read_manifest(manifest), Detector.from_pretrained(model), counts))
    print(text_table([("label", "clips"), *counts.most_common()]))


@app.add
def plan(
    out: Annotated[Path, Option(metavar="PLAN.jsonl")], count: Count = 1000, tags: TagNames = None, seed: Seed = 0
) -> None:
    """Plan a balanced script, whose sentences have one, two or three tags at 5:3:2."""
    from earwitness.corpus.tagged.plan import write_plan

    counts = write_plan(out, split_list(tags), count, seed)
    print(text_table([("tag", "count"), *sorted(counts.items())]))


@app.add
def fill(
    plan: Annotated[Path, Argument(help="From `earwitness data plan`.")],
    out: Annotated[Path, Option(metavar="SCRIPT.jsonl", help="A second run adds the sentences that it lacks.")],
    model: Annotated[str, Option(metavar="NAME", help="The server's name for its language model.")],
    url: Annotated[str | None, Option(metavar="ADDRESS", help="Up to /v1. Default: OPENAI_BASE_URL.")] = None,
    language: Annotated[str, Option(metavar="NAME", help="Such as English or Mandarin.")] = "English",
    tries: Annotated[int, Option(metavar="N", min=1, help="For each sentence.")] = 4,
    at_once: Annotated[int, Option(metavar="N", min=1, max=64, help="Requests in flight.")] = 4,
) -> int:
    """Have an OpenAI-compatible language model write a plan's sentences. The exit status is 1 if any is missing."""
    from earwitness.corpus.tagged.sentence_writer import SentenceWriter, connect

    writer = SentenceWriter(connect(url), model, language, tries)
    written, missing = writer.fill(plan, out, at_once)
    refused = [(f"answers refused: {reason}", count) for reason, count in writer.refused.most_common()]
    print(text_table([("sentences written", written), ("missing", missing), *refused]))
    return 1 if missing else 0


@app.add
def cut(
    recording: Annotated[Path, Argument(help="One speaker's reading of the script.")],
    script: Annotated[Path, Argument(help="A sentence to a line, or JSON Lines with txt.")],
    out: options.NewManifest,
    speaker: Annotated[str | None, Option(metavar="NAME", help="Default: the recording's name.")] = None,
    max_cer: Annotated[float, Option(metavar="RATE", min=0, help="Leave out sentences that differ more.")] = 0.15,
    asr_model: options.AsrModel = "small",
    language: options.Language = None,
    words: options.Words = None,
) -> None:
    """Cut a long recording into the script's sentences, keeping each one's last good take."""
    from earwitness.cli.progress import ProgressBar
    from earwitness.corpus.tagged.cutter import CutSettings, ScriptLine, cut_reading

    settings = CutSettings(speaker=speaker, max_cer=max_cer, asr_model=asr_model, language=language, words=words)
    left_out: list[ScriptLine] = []
    try:
        with ProgressBar(recording.name) as bar:
            kept = cut_reading(recording, script, out, settings, left_out.append, bar.update)
    finally:
        for line in left_out:
            if line.cer is None:
                print(f"{line.number}\tnot found\t{line.text}")
            else:
                print(f"{line.number}\tCER {line.cer:.2f} at {line.start:.2f} s\t{line.text}\t{line.heard}")
    print(f"kept {kept} of {kept + len(left_out)} sentence(s) in {out}")


@app.add
def split(
    manifests: options.Manifests,
    out: options.NewManifest,
    dev_share: Annotated[float, Option(metavar="P", min=0, max=1, help="Of the clips, for validation.")] = 0.08,
    test_share: Annotated[float, Option(metavar="P", min=0, max=1)] = 0.08,
    dev: Annotated[list[str] | None, Option(metavar="SPEAKER,...", help="These, in place of a share.")] = None,
    test: Annotated[list[str] | None, Option(metavar="SPEAKER,...")] = None,
    only: Annotated[str | None, Option(metavar="SPLIT", help="Take only the clips of this split.")] = None,
) -> None:
    """Divide clips into train, dev and test so that no speaker is in two of them."""
    from earwitness.corpus.splits import split_manifests

    shares = {"test": test_share, "dev": dev_share}
    named = {"test": split_list(test), "dev": split_list(dev)}
    sizes = split_manifests(manifests, out, shares, named, only)
    print(text_table([("split", "speakers", "clips"), *((name, *counts) for name, counts in sizes.items())]))


@app.add
def splice(
    manifests: options.Manifests,
    out: options.NewManifest,
    split: Annotated[str, Option(metavar="NAME", help="The split of the speech and the sounds.")] = "train",
    language: Annotated[list[str] | None, Option(metavar="CODE,...", help="Such as en or zh-CN. Default: any.")] = None,
    tags: TagNames = None,
    count: Count = 1000,
    seconds: Annotated[float, Option(metavar="S", min=4, help="The longest utterance.")] = 12,
    asr_model: Annotated[str, Option(metavar="NAME", help="The Whisper that aligns the words.")] = "base",
    seed: Seed = 0,
) -> None:
    """Make tagged utterances by putting the corpus's sounds between the words of its speech."""
    from earwitness.corpus.tagged.splice import SpliceSettings, splice_manifests

    settings = SpliceSettings(
        split=split,
        languages=split_list(language),
        tags=split_list(tags),
        count=count,
        seconds=seconds,
        aligner=asr_model,
        seed=seed,
    )
    print(f"wrote {splice_manifests(manifests, out, settings)} utterance(s) to {out}")
