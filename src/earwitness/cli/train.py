"""`earwitness train`: making models."""

from pathlib import Path
from typing import Annotated

from earwitness.cli import options
from earwitness.cli.framework import Group
from earwitness.cli.text_table import text_table
from earwitness.core.option import Argument, Option

app = Group("Train a model: a detector, unless another is named.", default="detector")

Out = Annotated[Path, Option(metavar="DIR", help="The new model folder.")]
ValidateEvery = Annotated[int, Option(metavar="N", min=1, help="Examples between validations.")]


@app.add
def detector(
    manifests: options.Manifests,
    out: Annotated[Path, Option(metavar="DIR", help="For the model and its checkpoint. A run there resumes.")],
    config: Annotated[Path | None, Option(metavar="FILE.toml", help="Settings other than the defaults.")] = None,
    device: options.TrainingDevice = "cpu",
) -> None:
    """Train a detector, choose its thresholds and export a folder that --model loads."""
    from earwitness.training.detector.run import train_detector

    train_detector(manifests, out, config, device)


@app.add
def speakers(
    manifests: options.Manifests,
    out: Annotated[Path, Option(metavar="DIR", help="For the model and its checkpoint. A run there resumes.")],
    steps: Annotated[int, Option(metavar="N", min=1)] = 1500,
    licence: Annotated[str, Option(metavar="TEXT", help="Of the weights.")] = "unspecified",
    device: options.TrainingDevice = "cpu",
) -> None:
    """Train a model that --speaker-model loads. A clip's group is its speaker."""
    from earwitness.training.speakers.run import train_speakers

    train_speakers(manifests, out, steps=steps, licence=licence, device=device)


@app.add
def namer(
    manifests: options.Manifests,
    out: Out,
    model: options.Model = None,
    encoder: Annotated[
        str | None, Option(metavar="NAME", help="A transformers audio model, in place of --model's own.")
    ] = None,
    per_class: Annotated[int, Option(metavar="N", min=8, help="The most training cuts of a class.")] = 800,
    steps: Annotated[int, Option(metavar="N", min=40, help="For each of the five heads.")] = 600,
) -> None:
    """Train the heads that name and reject bursts, and report on held-out speakers."""
    from earwitness.training.bursts.namer import REPORT, train_namer

    report = train_namer(manifests, out, model, encoder, per_class, steps)
    for title in ("recall", "gates", "names"):
        columns = list(dict.fromkeys(key for row in report[title].values() for key in row))
        rows = [(name, *map(row.get, columns)) for name, row in report[title].items()]
        print(text_table([(title, *columns), *rows]), end="\n\n")
    print(f"accuracy {report['accuracy']}; the confusion matrix and the cross-source table are in {out / REPORT}")


@app.add
def captioner(
    pairs: Annotated[Path, Argument(metavar="PAIRS.jsonl", help="Rows of audio, caption and, if wanted, split.")],
    out: Out,
    base: options.AsrModel = "small",
    epochs: Annotated[int, Option(metavar="N", min=1)] = 3,
    batch: Annotated[int, Option(metavar="N", min=1)] = 8,
    learning_rate: Annotated[float, Option(metavar="RATE", min=0)] = 1e-5,
    seconds: Annotated[int, Option(metavar="N", min=1, help="How much the model hears. Less is faster.")] = 30,
    validate_every: ValidateEvery = 2000,
    clap: Annotated[
        str | None, Option(metavar="NAME", help="Choose by this CLAP model's similarity, not loss.")
    ] = None,
    device: options.TrainingDevice = "cpu",
) -> None:
    """Fine-tune Whisper to caption bursts, and keep its best checkpoint."""
    from earwitness.training.bursts.captioner import CaptionerSettings, train_captioner

    settings = CaptionerSettings(
        base=base,
        epochs=epochs,
        batch=batch,
        learning_rate=learning_rate,
        seconds=seconds,
        validate_every=validate_every,
        clap=clap,
    )
    train_captioner(pairs, out, settings, device)


@app.add
def asr(
    lists: Annotated[list[Path], Argument(metavar="LIST...", help="Manifests, or MNV-17's train and val lists.")],
    out: Annotated[Path, Option(metavar="DIR", help="For the best checkpoint. A run there resumes.")],
    base: Annotated[str, Option(metavar="NAME", help="A Whisper size, or a transformers speech model.")] = "small",
    tags: Annotated[bool, Option(help="Without them, the same run is the baseline.")] = True,
    language: Annotated[str | None, Option(metavar="CODE", help="Default: each row's lang.")] = None,
    epochs: Annotated[int | None, Option(metavar="N", min=1, help="Default: 3 with LoRA, 50 with CTC.")] = None,
    batch: Annotated[int, Option(metavar="N", min=1)] = 8,
    accumulate: Annotated[int, Option(metavar="N", min=1, help="Batches to a step.")] = 1,
    learning_rate: Annotated[float | None, Option(metavar="RATE", min=0, help="Default: 1e-4, or 2e-4.")] = None,
    seconds: Annotated[int | None, Option(metavar="N", min=5, help="How much a Whisper hears. Less is faster.")] = None,
    freeze_layers: Annotated[int, Option(metavar="N", min=0, help="Leave the lowest layers as they are.")] = 0,
    validate_every: ValidateEvery = 2000,
    device: options.TrainingDevice = "cpu",
) -> None:
    """Fine-tune a recogniser to write tags: with LoRA if it is autoregressive, or as new symbols if it is CTC."""
    from earwitness.training.asr.train import AsrSettings, train_asr

    settings = AsrSettings(
        base=base,
        tags=tags,
        language=language,
        seconds=seconds,
        freeze_layers=freeze_layers,
        epochs=epochs,
        learning_rate=learning_rate,
        batch=batch,
        accumulate=accumulate,
        validate_every=validate_every,
    )
    train_asr(lists, out, settings, device)


@app.add
def convert(
    source: Annotated[str, Argument(help="A .pt file, or a folder or repository that holds one.")],
    out: Out,
    file: Annotated[
        str | None, Option(metavar="NAME", help="Which one, such as model.pt for LAION's first locator.")
    ] = None,
) -> None:
    """Make a model folder of LAION's locator, or of the Speech Event Detector's best.pt."""
    from earwitness.training.convert import convert as convert_checkpoint

    convert_checkpoint(source, out, file)
