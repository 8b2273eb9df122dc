"""Running networks on ONNX Runtime, and fetching their weights."""

import os

# Importing ONNX Runtime otherwise starts a thread for its telemetry, which a forked child waits for when it exits.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
