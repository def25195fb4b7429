"""MNIST's 10,000 test digits: the first 8,000 to train on, and the rest to test."""

import gzip

import numpy as np

from bench import data

_TRAINING = 8000


def _read(name: str, header_bytes: int) -> np.ndarray:
    packed = data(f"mnist/t10k-{name}-ubyte.gz").read_bytes()
    return np.frombuffer(gzip.decompress(packed), np.uint8, offset=header_bytes)


def load() -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Training images and labels, then test ones. An image is 784 float32 values in [0, 1]."""
    x = _read("images-idx3", 16).reshape(-1, 784) / np.float32(255)
    y = _read("labels-idx1", 8).astype(np.int64)
    return x[:_TRAINING], y[:_TRAINING], x[_TRAINING:], y[_TRAINING:]
