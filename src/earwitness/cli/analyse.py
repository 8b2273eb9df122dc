"""`earwitness transcribe`, `detect`, `bursts` and `classes`."""

from typing import TYPE_CHECKING, Annotated

import earwitness
from earwitness.asr.options import DecodingOptions
from earwitness.cli import options
from earwitness.cli.flags import AudioFlags, DetectorFlags, RunFlags, SpeakerFlags, TranscriptFlags
from earwitness.core.option import Option
from earwitness.output.options import Outputs

if TYPE_CHECKING:
    from earwitness.pipeline.options import Options


def transcribe(
    inputs: options.Inputs,
    transcript: TranscriptFlags,
    decoding: DecodingOptions,
    speakers: SpeakerFlags,
    outputs: Outputs,
    detector: DetectorFlags,
    audio: AudioFlags,
    running: RunFlags,
    words: options.Words = None,
    encoding: options.Encoding = None,
) -> int:
    """Print the words with their sound events: I think [sigh] we should <horn> go </horn>."""
    chosen = transcript.keywords() | vars(decoding) | speakers.keywords() | detector.keywords() | vars(audio)
    return _run(inputs, earwitness.Options(words=words, encoding=encoding, **chosen), outputs, running)


def detect(
    inputs: options.Inputs,
    outputs: Outputs,
    detector: DetectorFlags,
    audio: AudioFlags,
    running: RunFlags,
    times: options.AlwaysTimes = False,
) -> int:
    """List the sound events: start, end, class and probability. Needs no download."""
    chosen = earwitness.Options(command="detect", **detector.keywords(), **vars(audio))
    is_live = inputs == ["-"] and outputs == Outputs() and running == RunFlags() and not chosen.split
    if not is_live:
        return _run(inputs, chosen, outputs, running)
    from earwitness.audio import Recording
    from earwitness.core.records import event_line

    loaded = earwitness.Detector.from_pretrained(**detector.keywords())
    for event in loaded.live_events(Recording("-", track=audio.track)):
        print(event_line(event), flush=True)
    return 0


def bursts(
    inputs: options.Inputs,
    outputs: Outputs,
    detector: DetectorFlags,
    audio: AudioFlags,
    running: RunFlags,
    caption: Annotated[bool, Option(help="Describe each burst. Without it, nothing is downloaded.")] = True,
    captioner: options.AsrModel = "small",
    temperature: Annotated[float, Option(metavar="T", help="Sample the captions. 0 is greedy.")] = 0.0,
    threshold: Annotated[float | None, Option(metavar="P", help="The locator's.")] = None,
    merge_gap: Annotated[float | None, Option(metavar="S", help="Join bursts this close.")] = None,
    min_dur: Annotated[float | None, Option(metavar="S", help="Drop shorter bursts.")] = None,
    no_burst_gate: Annotated[float, Option(metavar="P", help="Drop what is this likely to be no burst.")] = 0.9,
    times: options.AlwaysTimes = False,
) -> int:
    """List the vocal bursts: start, end, class, probability, finest name and caption."""
    own = earwitness.BurstOptions(
        threshold=threshold, merge_gap=merge_gap, min_dur=min_dur, no_burst_gate=no_burst_gate, temperature=temperature
    )
    captions = captioner if caption else False
    chosen = earwitness.Options(command="bursts", bursts=own, captions=captions, **detector.keywords(), **vars(audio))
    return _run(inputs, chosen, outputs, running)


def classes(model: options.Model = None, profile: options.Profile = "balanced") -> None:
    """List a model's classes: on or off, threshold, training clips and measured F1."""
    from earwitness.cli.class_table import class_table

    print(class_table(model, profile))


def _run(inputs: list[str], chosen: "Options", outputs: Outputs, running: RunFlags) -> int:
    from earwitness.cli.printer import Printer
    from earwitness.files.inputs import names_one_recording

    with Printer(outputs, several=not names_one_recording(inputs)) as printer:
        summary = earwitness.run(
            inputs,
            chosen,
            printer.files,
            resume=running.resume,
            ray=running.ray,
            progress=printer.progress,
            on_result=printer.show,
        )
    return 0 if summary.ok else 1
