"""What the speed benchmarks share: timing a whole process, and making audio of a given length."""

import json
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from scipy.signal import resample_poly

from earwitness import load_audio
from earwitness.audio.writer import write_audio
from earwitness.core.records import SAMPLE_RATE, Floats

OURS = [sys.executable, "-m", "earwitness"]
Row = dict[str, Any]

# A child starts with its parent's peak memory, so a small process stands between.
_PEAK = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"""


def timed(*command: object, runs: int = 1) -> tuple[float, str]:
    """The median seconds, and the output."""
    seconds = []
    for _ in range(runs):
        start = time.perf_counter()
        run = subprocess.run(list(map(str, command)), capture_output=True, encoding="utf-8", check=False)
        seconds.append(time.perf_counter() - start)
        if run.returncode:
            sys.exit(run.stderr)
    return float(np.median(seconds)), run.stdout


def peak_megabytes(*command: object) -> float:
    return int(timed(sys.executable, "-c", _PEAK, *command)[1]) / (1e6 if sys.platform == "darwin" else 1e3)


def records(output: str) -> list[Row]:
    return list(map(json.loads, output.splitlines()))


def joined(rows: Sequence[Row]) -> Floats:
    return np.concatenate([load_audio(row["audio"]) for row in rows])


def repeated(path: Path, samples: Floats, seconds: int, rate: int = SAMPLE_RATE, channels: int = 1) -> Path:
    once = np.tile(resample_poly(samples[: seconds * SAMPLE_RATE], rate, SAMPLE_RATE)[:, None], channels)
    write_audio(path, (once[(s * rate + np.arange(rate)) % len(once)] for s in range(seconds)), rate)
    return path
