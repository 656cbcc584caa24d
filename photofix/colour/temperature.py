"""The colour of a light as a temperature and a tint, in the CIE 1960 (u, v) plane.

The temperature is the correlated colour temperature: that of the nearest black body. The tint is the distance from
the line on which ordinary lights lie, positive towards green, in steps of 1/3000 Duv. That line is the black body's
up to 4000 K and daylight's from 5000 K, so that both a bulb and D65 have no tint.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

TINT_PER_DUV = 3000.0
_DAYLIGHT_DUV = 0.0032
_MIREDS = np.linspace(40.0, 1000.0, 1921)  # 25000 K down to 1000 K


def _black_body(kelvin: ArrayLike) -> NDArray[np.float64]:
    """(..., 2) u, v. Krystek, "An algorithm to calculate correlated colour temperature" (1985), fitted to 15000 K."""
    t = np.asarray(kelvin, np.float64)
    u = (0.860117757 + 1.54118254e-4 * t + 1.28641212e-7 * t**2) / (1 + 8.42420235e-4 * t + 7.08145163e-7 * t**2)
    v = (0.317398726 + 4.22806245e-5 * t + 4.20481691e-8 * t**2) / (1 - 2.89741816e-5 * t + 1.61456053e-7 * t**2)
    return np.stack([u, v], -1)


def _towards_green(kelvin: float) -> NDArray[np.float64]:
    """The unit normal of the black body's line."""
    du, dv = _black_body(kelvin * 0.999) - _black_body(kelvin * 1.001)
    return np.array([-dv, du]) / np.hypot(du, dv)


def _untinted_duv(kelvin: float) -> float:
    return float(np.interp(kelvin, (4000, 5000), (0, _DAYLIGHT_DUV)))


def temperature_to_xyz(kelvin: float, tint: float = 0.0) -> NDArray[np.float64]:
    """(3,) XYZ with Y = 1."""
    u, v = _black_body(kelvin) + (tint / TINT_PER_DUV + _untinted_duv(kelvin)) * _towards_green(kelvin)
    return np.array([1.5 * u, v, 2 - 0.5 * u - 5 * v]) / v


def xyz_to_temperature(xyz: ArrayLike, limits: tuple[float, float] = (1000.0, 25000.0)) -> tuple[float, float]:
    """Kelvin, held within `limits`, and tint of a (3,) XYZ at any scale."""
    x, y, z = np.asarray(xyz, np.float64)
    uv = np.array([4 * x, 6 * y]) / (x + 15 * y + 3 * z)
    nearest = _MIREDS[np.linalg.norm(_black_body(1e6 / _MIREDS) - uv, axis=1).argmin()]
    finer = 1e6 / (nearest + np.linspace(-0.5, 0.5, 101))
    kelvin = float(np.clip(finer[np.linalg.norm(_black_body(finer) - uv, axis=1).argmin()], *limits))
    duv = float((uv - _black_body(kelvin)) @ _towards_green(kelvin))
    return kelvin, (duv - _untinted_duv(kelvin)) * TINT_PER_DUV
