"""The peer's side of speed.py: faster-whisper's batched pipeline, int8, with word times.

python faster_whisper_job.py MODEL_FOLDER BEAM_SIZE FILE...
"""

import json
import os
import sys

from faster_whisper import BatchedInferencePipeline, WhisperModel

if __name__ == "__main__":
    folder, beam, *files = sys.argv[1:]
    model = WhisperModel(folder, "cpu", compute_type="int8", cpu_threads=len(os.sched_getaffinity(0)))
    for file in files:
        segments, _ = BatchedInferencePipeline(model).transcribe(file, beam_size=int(beam), word_timestamps=True)
        # Its words carry their own spaces, and some ("-known") have none.
        text = "".join(word.word for segment in segments for word in segment.words)
        print(json.dumps({"words": [{"word": word} for word in text.split()]}))
