"""Making models. This is the package that needs PyTorch."""
