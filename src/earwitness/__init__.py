"""Rich speech transcription: the words, with the sounds between and behind them."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from earwitness.audio import load_audio
    from earwitness.bursts.captioner import VocalBurstCaptioner
    from earwitness.bursts.locator import VocalBurstLocator
    from earwitness.bursts.namer import ProductionBurstScorer, VocalBurstNamer
    from earwitness.bursts.pipeline import VocalBurstPipeline
    from earwitness.core.records import Event, Word
    from earwitness.curate.editing import edit
    from earwitness.detect.detector import Detector
    from earwitness.errors import EarwitnessError
    from earwitness.formats.results import read_results
    from earwitness.merge.duplicates import clean
    from earwitness.merge.result import Result
    from earwitness.merge.transcript import rich_transcript
    from earwitness.output.writers import save
    from earwitness.pipeline.transcriber import Transcriber, transcribe

__version__ = "0.2.0"
__all__ = [
    "Detector",
    "EarwitnessError",
    "Event",
    "ProductionBurstScorer",
    "Result",
    "Transcriber",
    "VocalBurstCaptioner",
    "VocalBurstLocator",
    "VocalBurstNamer",
    "VocalBurstPipeline",
    "Word",
    "clean",
    "edit",
    "load_audio",
    "read_results",
    "rich_transcript",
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
    "detect.detector": ["Detector"],
    "curate.editing": ["edit"],
    "errors": ["EarwitnessError"],
    "output.writers": ["save"],
    "formats.results": ["read_results"],
    "merge.duplicates": ["clean"],
    "merge.transcript": ["rich_transcript"],
    "core.records": ["Event", "Word"],
    "merge.result": ["Result"],
    "pipeline.transcriber": ["Transcriber", "transcribe"],
}


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"earwitness.{module}"), name)
    raise AttributeError(f"module 'earwitness' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
