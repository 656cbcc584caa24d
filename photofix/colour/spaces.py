"""RGB colour spaces as one curve and one matrix, the form that the renderer can apply cheaply."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from photofix.colour.curves import LINEAR_CURVE, SRGB_CURVE, Curve, PowerCurve

Chromaticity = tuple[float, float]
Primaries = tuple[Chromaticity, Chromaticity, Chromaticity]

D65: Chromaticity = (0.3127, 0.3290)
D50: Chromaticity = (0.3457, 0.3585)
SRGB_PRIMARIES: Primaries = ((0.64, 0.33), (0.30, 0.60), (0.15, 0.06))
P3_PRIMARIES: Primaries = ((0.680, 0.320), (0.265, 0.690), (0.150, 0.060))
REC2020_PRIMARIES: Primaries = ((0.708, 0.292), (0.170, 0.797), (0.131, 0.046))

_BRADFORD = np.array([[0.8951, 0.2664, -0.1614], [-0.7502, 1.7135, 0.0367], [0.0389, -0.0685, 1.0296]])


def xy_to_xyz(chromaticity: Chromaticity) -> np.ndarray:
    """The XYZ of a chromaticity at Y = 1."""
    x, y = chromaticity
    return np.array([x / y, 1.0, (1 - x - y) / y])


def rgb_to_xyz_matrix(primaries: Primaries, white: Chromaticity) -> np.ndarray:
    """3x3, from linear RGB columns to XYZ, with RGB (1, 1, 1) at `white` and Y = 1."""
    columns = np.array([(x, y, 1 - x - y) for x, y in primaries]).T
    return columns * np.linalg.solve(columns, xy_to_xyz(white))


def adaptation_matrix(source_xyz: np.ndarray, target_xyz: np.ndarray) -> np.ndarray:
    """3x3 on XYZ columns: the Bradford transform that takes one white to another."""
    gains = (_BRADFORD @ target_xyz) / (_BRADFORD @ source_xyz)
    return np.linalg.solve(_BRADFORD, gains[:, None] * _BRADFORD)


SRGB_TO_XYZ = rgb_to_xyz_matrix(SRGB_PRIMARIES, D65)


@dataclass(frozen=True, eq=False)
class ColourSpace:
    """What a photo's numbers mean.

    `to_srgb` is 3x3, from linear RGB columns to linear sRGB, and keeps white white; for grey it is the identity.
    `icc` is the profile that the file carried, which is written back as it came.
    """

    name: str
    curve: Curve
    to_srgb: np.ndarray
    icc: bytes | None = None

    @classmethod
    def from_xyz_matrix(cls, name: str, curve: Curve, to_xyz: np.ndarray, icc: bytes | None = None) -> ColourSpace:
        """From a 3x3 matrix that takes linear RGB to XYZ under any white."""
        to_d65 = adaptation_matrix(to_xyz.sum(axis=1), xy_to_xyz(D65))
        to_srgb = np.linalg.solve(SRGB_TO_XYZ, to_d65 @ to_xyz)
        # The many sRGB profiles differ by rounding. An exact identity lets callers skip the matrix.
        return cls(name, curve, np.eye(3) if np.allclose(to_srgb, np.eye(3), atol=2e-3) else to_srgb, icc)

    @classmethod
    def from_primaries(cls, name: str, curve: Curve, primaries: Primaries, white: Chromaticity = D65) -> ColourSpace:
        return cls.from_xyz_matrix(name, curve, rgb_to_xyz_matrix(primaries, white))

    def decode(self, encoded: np.ndarray) -> np.ndarray:
        """Floats of any shape, white at 1, to linear light."""
        return self.curve.decode(encoded)

    def encode(self, linear: np.ndarray) -> np.ndarray:
        return self.curve.encode(linear)

    @property
    def from_srgb(self) -> np.ndarray:
        return np.linalg.inv(self.to_srgb)

    @cached_property
    def has_srgb_curve(self) -> bool:
        ramp = np.linspace(0, 1, 17)
        return np.allclose(SRGB_CURVE.encode(self.decode(ramp)), ramp, atol=1e-3)

    @property
    def is_srgb(self) -> bool:
        """Whether a viewer that knows no profiles would show these numbers rightly."""
        return self.has_srgb_curve and np.array_equal(self.to_srgb, np.eye(3))


SRGB = ColourSpace("sRGB", SRGB_CURVE, np.eye(3))
LINEAR_SRGB = ColourSpace("Linear sRGB", LINEAR_CURVE, np.eye(3))
DISPLAY_P3 = ColourSpace.from_primaries("Display P3", SRGB_CURVE, P3_PRIMARIES)
ADOBE_RGB = ColourSpace.from_primaries(
    "Adobe RGB (1998) compatible", PowerCurve(563 / 256), ((0.64, 0.33), (0.21, 0.71), (0.15, 0.06))
)
PROPHOTO = ColourSpace.from_primaries(
    "ProPhoto RGB", PowerCurve(1.8), ((0.7347, 0.2653), (0.1596, 0.8404), (0.0366, 0.0001)), D50
)
