"""Rich speech transcription: the words, with the sounds between and behind them."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from earwitness import errors as errors
from earwitness.errors import EarwitnessError

if TYPE_CHECKING:
    from earwitness.audio import load_audio
    from earwitness.bursts.captioner import VocalBurstCaptioner
    from earwitness.bursts.locator import VocalBurstLocator
    from earwitness.bursts.namer import ProductionBurstScorer, VocalBurstNamer
    from earwitness.bursts.pipeline import VocalBurstPipeline
    from earwitness.core.records import Event, Failure, Word
    from earwitness.curate.convert import convert
    from earwitness.curate.editing import Change, edit
    from earwitness.curate.find import find
    from earwitness.detect.detector import Detector
    from earwitness.detect.stream import Stream
    from earwitness.formats.results import read_results
    from earwitness.merge.duplicates import clean
    from earwitness.merge.result import Result
    from earwitness.merge.segments import Segment
    from earwitness.merge.transcript import rich_transcript
    from earwitness.output.options import Outputs
    from earwitness.output.sink import Summary
    from earwitness.output.writers import save
    from earwitness.pipeline.options import BurstOptions, Options
    from earwitness.pipeline.run import run
    from earwitness.pipeline.transcriber import Transcriber, transcribe

__version__ = "0.3.0"
__all__ = [
    "BurstOptions",
    "Change",
    "Detector",
    "EarwitnessError",
    "Event",
    "Failure",
    "Options",
    "Outputs",
    "ProductionBurstScorer",
    "Result",
    "Segment",
    "Stream",
    "Summary",
    "Transcriber",
    "VocalBurstCaptioner",
    "VocalBurstLocator",
    "VocalBurstNamer",
    "VocalBurstPipeline",
    "Word",
    "clean",
    "convert",
    "edit",
    "find",
    "load_audio",
    "read_results",
    "rich_transcript",
    "run",
    "save",
    "transcribe",
]

# Each name is imported on first use, so that a command starts without the engines it does not need.
_HOMES = {
    "audio": ["load_audio"],
    "bursts.captioner": ["VocalBurstCaptioner"],
    "bursts.locator": ["VocalBurstLocator"],
    "bursts.namer": ["ProductionBurstScorer", "VocalBurstNamer"],
    "bursts.pipeline": ["VocalBurstPipeline"],
    "core.records": ["Event", "Failure", "Word"],
    "curate.convert": ["convert"],
    "curate.editing": ["Change", "edit"],
    "curate.find": ["find"],
    "detect.detector": ["Detector"],
    "detect.stream": ["Stream"],
    "formats.results": ["read_results"],
    "merge.duplicates": ["clean"],
    "merge.result": ["Result"],
    "merge.segments": ["Segment"],
    "merge.transcript": ["rich_transcript"],
    "output.options": ["Outputs"],
    "output.sink": ["Summary"],
    "output.writers": ["save"],
    "pipeline.options": ["BurstOptions", "Options"],
    "pipeline.run": ["run"],
    "pipeline.transcriber": ["Transcriber", "transcribe"],
}


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"earwitness.{module}"), name)
    raise AttributeError(f"module 'earwitness' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "errors"]
