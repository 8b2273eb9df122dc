"""The commands under `earwitness data` that build a corpus of tagged speech."""

from collections import Counter
from pathlib import Path
from typing import Annotated

from earwitness.cli import options
from earwitness.cli.framework import Group
from earwitness.cli.text_table import text_table
from earwitness.core.option import Argument, Option
from earwitness.errors import FormatError

app = Group()

TagNames = Annotated[list[str] | None, Option(metavar="TAG,...", help="Default: MNV-17's.")]
Count = Annotated[int, Option(metavar="N", min=1, help="How many sentences.")]
Seed = Annotated[int, Option(metavar="N", min=0)]


@app.add
def plan(
    out: Annotated[Path, Option(metavar="PLAN.jsonl")], count: Count = 1000, tags: TagNames = None, seed: Seed = 0
) -> None:
    """Plan a balanced script, whose sentences have one, two or three tags at 5:3:2."""
    from earwitness.corpus.manifest import check_new
    from earwitness.corpus.tagged.plan import plan_script
    from earwitness.corpus.tagged.script_file import write_entries

    check_new(out)
    entries = plan_script(options.split_list(tags), count, seed)
    write_entries(out, entries)
    print(text_table([("tag", "count"), *sorted(Counter(tag for entry in entries for tag in entry.tags).items())]))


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
    from earwitness.corpus.tagged.script_file import read_entries
    from earwitness.corpus.tagged.writer import Writer, connect

    entries, writer = read_entries(plan), Writer(connect(url), model, language, tries)
    if not entries:
        raise FormatError(f"{plan} plans no sentence")
    missing = writer.fill(entries, out, at_once)
    refused = ((f"answers refused: {reason}", count) for reason, count in writer.refused.most_common())
    print(text_table([("sentences written", len(entries) - missing), ("missing", missing), *refused]))
    return int(missing > 0)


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
    from earwitness.corpus.manifest import audio_folder, check_new, write_manifest
    from earwitness.corpus.tagged import cutter
    from earwitness.corpus.tagged.script_file import read_script

    check_new(out)
    sentences = read_script(script)
    with ProgressBar(recording.name) as bar:
        reading = cutter.listen(recording, asr_model, language, words, bar.update)
    kept = []
    for line in cutter.locate(sentences, reading):
        if line.cer is None:
            print(f"{line.number}\tnot found\t{line.text}")
        elif line.cer > max_cer:
            print(f"{line.number}\tCER {line.cer:.2f} at {line.start:.2f} s\t{line.text}\t{line.heard}")
        else:
            kept.append(line)
    write_manifest(
        out, cutter.write_clips(recording, kept, audio_folder(out), speaker or recording.stem, reading.language)
    )
    print(f"kept {len(kept)} of {len(sentences)} sentence(s) in {out}")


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
    from earwitness.corpus.manifest import read_manifest, write_manifest
    from earwitness.corpus.splits import by_speaker

    rows = [row for path in manifests for row in read_manifest(path) if not only or row.split == only.lower()]
    named = {"test": options.split_list(test), "dev": options.split_list(dev)}
    rows = by_speaker(rows, {"test": test_share, "dev": dev_share}, named)
    write_manifest(out, rows)
    clips, speakers = Counter(r.split for r in rows), Counter({r.group or r.audio: r.split for r in rows}.values())
    print(text_table([("split", "speakers", "clips"), *((name, speakers[name], n) for name, n in clips.items())]))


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
    from earwitness.corpus.manifest import audio_folder, read_manifest, write_manifest
    from earwitness.corpus.tagged import splice as splicing

    rows = [row for path in manifests for row in read_manifest(path)]
    lists = options.split_list(language), options.split_list(tags)
    settings = splicing.Splicing(split.lower(), *lists, count, seconds, asr_model, seed)
    print(f"wrote {write_manifest(out, splicing.splice(rows, audio_folder(out), settings))} utterance(s) to {out}")
