"""Run a network with ONNX Runtime or torch, on the CPU or a GPU."""

from photofix.backends.networks import Networks

__all__ = ["Networks"]
