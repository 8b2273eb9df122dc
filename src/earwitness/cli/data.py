"""`earwitness data`: building manifests."""

import json
from collections import Counter
from pathlib import Path
from typing import Annotated

import earwitness
from earwitness.cli import corpus, options
from earwitness.cli.framework import Group
from earwitness.cli.text_table import text_table
from earwitness.core.option import Argument, Option

app = Group("Build and inspect training data.")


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
    from earwitness.corpus.sources import import_data

    names = dict(options.parse_pair(item, "--map takes NAME=CLASS, such as giggling=laugh", str) for item in map_ or [])
    import_data(source, path, out, names=names, new_classes=new_classes, dev_share=dev_share, licence=licence)


@app.add
def stats(manifests: options.Manifests, as_json: Annotated[bool, Option("--json", help="Print JSON.")] = False) -> int:
    """Hours, class balance, licences and leaks. The exit status is 1 if a group is in several splits."""
    from earwitness.corpus.manifest import read_manifest
    from earwitness.corpus.stats import summarise

    found = summarise([row for path in manifests for row in read_manifest(path)])
    if as_json:
        print(json.dumps(found, ensure_ascii=False))
    else:
        splits, kinds = sorted(found["hours"]), sorted({kind for hours in found["hours"].values() for kind in hours})
        hours = [(split, sum(h.values()), *map(h.get, kinds)) for split, h in sorted(found["hours"].items())]
        classes = [(label, *(counts.get(split, 0) for split in splits)) for label, counts in found["classes"].items()]
        print(text_table([("hours", "all", *kinds), *hours]), text_table([("examples", *splits), *classes]), sep="\n\n")
        print(f"\nlargest / smallest training class: {found['balance']}")
        print(f"classes with no training example: {', '.join(found['untrained']) or 'none'}\n")
        print(text_table([("licence", "hours"), *found["licences"].items()]))
        print(f"\ngroups or files in several splits: {', '.join(found['leaks']) or 'none'}")
    return int(bool(found["leaks"]))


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
    print(text_table([("tags", "count", "share"), *((k, n, n / total) for k, n in timer.counts.most_common())]))


@app.add
def label(
    manifest: Annotated[Path, Argument(help="A manifest with clips of kind `burst`.")],
    out: options.NewManifest,
    model: options.Model = None,
) -> None:
    """Model-label the vocal bursts whose type is unknown."""
    from earwitness.corpus.manifest import read_manifest, write_manifest
    from earwitness.corpus.pseudo_labels import guess_labels

    counts: Counter[str] = Counter()
    write_manifest(out, guess_labels(read_manifest(manifest), earwitness.Detector.from_pretrained(model), counts))
    print(text_table([("label", "clips"), *counts.most_common()]))


app.members |= corpus.app.members
