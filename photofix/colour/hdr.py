"""Tone mapping of PQ and HLG pictures (ITU-R BT.2100) to standard range."""

import numpy as np

REFERENCE_WHITE_NITS = 203.0  # BT.2408: the level of diffuse white
_HLG_PEAK_NITS = 1000.0
_REC2020_LUMINANCE = np.array([0.2627, 0.6780, 0.0593], np.float32)
_KNEE = 0.4  # of reference white: shadows, mid-tones and most skin lie below, and stay as they are


def pq_to_nits(encoded: np.ndarray) -> np.ndarray:
    """Value by value, 0..1 to cd/m²."""
    root = encoded ** (32 / 2523)
    return 10000 * (np.maximum(root - 107 / 128, 0) / (2413 / 128 - 2392 / 128 * root)) ** (8192 / 1305)


def hlg_to_nits(encoded: np.ndarray) -> np.ndarray:
    """(..., 3) or (..., 1), 0..1, to cd/m² on the reference display, whose system gamma is 1.2."""
    scene = np.where(encoded <= 0.5, encoded**2 / 3, (np.exp((encoded - 0.55991073) / 0.17883277) + 0.28466892) / 12)
    luminance = (scene * _REC2020_LUMINANCE).sum(axis=-1, keepdims=True)
    return _HLG_PEAK_NITS * luminance**0.2 * scene


def compress_highlights(linear: np.ndarray, peak: float) -> np.ndarray:
    """(..., C) linear light with reference white at 1, to 0..1, with `peak` landing on white.

    The shoulder is Reinhard's curve with a white point (2002, Eq. 4), joined on at the knee with slope 1. It acts on
    the largest channel and scales the others with it, so hues hold and nothing clips.
    """
    if peak <= 1:
        return np.minimum(linear, 1)
    largest = np.maximum(linear.max(axis=-1, keepdims=True), _KNEE)
    over, peak_over = (largest - _KNEE) / (1 - _KNEE), (peak - _KNEE) / (1 - _KNEE)
    shoulder = np.minimum(over * (1 + over / peak_over**2) / (1 + over), 1)
    return linear * ((_KNEE + (1 - _KNEE) * shoulder) / largest)
