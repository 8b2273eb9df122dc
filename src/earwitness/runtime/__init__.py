"""Running networks on ONNX Runtime, and fetching their weights."""
