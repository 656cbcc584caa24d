"""White balance as a small value: which light a photo was taken under, and how much of it to remove."""

from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from photofix.backends import Networks
from photofix.colour.camera import MEAN_CAMERA_TO_SRGB, SRGB_TO_MEAN_CAMERA, angle_between, daylight
from photofix.colour.casts import Transform, rendered_transform, sensor_transform
from photofix.colour.spaces import SRGB, SRGB_TO_XYZ, ColourSpace
from photofix.colour.temperature import temperature_to_xyz, xyz_to_temperature
from photofix.files.photo import Sensor
from photofix.pipeline.balance_estimate import estimate_raw, estimate_rendered, floored
from photofix.settings import KELVIN_RANGE, Illuminant, Temperature, WhiteBalance, WhiteBalanceMode

RGB = tuple[float, float, float]


@dataclass(frozen=True)
class Balance:
    """Illuminants are unit vectors: camera RGB for a RAW file, which has `xyz_to_camera`, else linear sRGB."""

    illuminant: RGB
    confidence: float | None = None  # 0..1; None when nothing was estimated
    strength: float = 1.0  # 0 leaves the balance that the camera chose
    as_shot: RGB | None = None
    xyz_to_camera: tuple[RGB, ...] | None = None

    @property
    def is_raw(self) -> bool:
        return self.xyz_to_camera is not None

    @property
    def is_identity(self) -> bool:
        """Whether `transform` leaves every pixel as it is. For RAW it never does."""
        return not self.is_raw and (self.strength == 0 or len(set(self.illuminant)) == 1)

    @property
    def temperature(self) -> Temperature:
        """The illuminant in terms that hold for any camera. A rendered photo without a cast reads as 6504 K."""
        return self._temperature_of(self.illuminant)

    @property
    def as_shot_temperature(self) -> Temperature | None:
        return None if self.as_shot is None else self._temperature_of(self.as_shot)

    @property
    def degrees_from_as_shot(self) -> float | None:
        return None if self.as_shot is None else float(angle_between(self.illuminant, self.as_shot))

    @property
    def swatch(self) -> tuple[int, int, int]:
        """The light's colour on a screen, as 8-bit sRGB."""
        linear = np.maximum(np.linalg.solve(self._from_xyz @ SRGB_TO_XYZ, self.illuminant), 0)
        red, green, blue = (round(value) for value in 255 * SRGB.encode(linear / linear.max()))
        return red, green, blue

    def scaled(self, strength: float) -> Balance:
        return replace(self, strength=self.strength * strength)

    def lit_by(self, light: Illuminant | Temperature) -> Balance:
        """The same photo's balance for a light that is known."""
        if isinstance(light, Illuminant):
            return replace(self, illuminant=_unit(light.rgb), confidence=None)
        rgb = self._from_xyz @ temperature_to_xyz(light.kelvin, light.tint)
        return replace(self, illuminant=_unit(rgb), confidence=None)

    def transform(self, space: ColourSpace = SRGB) -> Transform:
        """From linear camera RGB to linear sRGB for RAW; otherwise from and to the linear RGB of `space`."""
        light = np.array(self.illuminant)
        if self.is_raw:
            start = np.array(self.as_shot or daylight(self._from_xyz))
            return sensor_transform(start * (light / start) ** self.strength, self._from_xyz)
        cast = MEAN_CAMERA_TO_SRGB @ (SRGB_TO_MEAN_CAMERA @ light) ** self.strength
        return rendered_transform(np.array(_unit(cast)), space.to_srgb)

    def to_dict(self) -> dict[str, Any]:
        """Fit for JSON."""
        return asdict(self)

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Balance:
        return cls(**{name: _as_tuples(value) for name, value in stored.items()})

    @property
    def _from_xyz(self) -> np.ndarray:
        return np.linalg.inv(SRGB_TO_XYZ) if self.xyz_to_camera is None else np.array(self.xyz_to_camera)

    def _temperature_of(self, rgb: RGB) -> Temperature:
        return Temperature(*xyz_to_temperature(np.linalg.solve(self._from_xyz, rgb), KELVIN_RANGE))


def camera_balance(sensor: Sensor | None) -> Balance:
    """The balance that the camera chose: none more for a rendered photo, and daylight for a RAW file that is silent."""
    if sensor is None:
        return Balance(_unit((1, 1, 1)))
    as_shot = None if sensor.as_shot is None else _unit(sensor.as_shot)
    matrix = _as_tuples(sensor.xyz_to_camera.tolist())
    return Balance(as_shot or _unit(daylight(sensor.xyz_to_camera)), as_shot=as_shot, xyz_to_camera=matrix)


def estimate_balance(
    picture: np.ndarray, sensor: Sensor | None, wb: WhiteBalance, networks: Networks, visible: np.ndarray | None = None
) -> Balance:
    """Settle the white balance of a small (H, W, 3) float32 `picture`, 0..1.

    With a `sensor` it is linear camera RGB, otherwise encoded sRGB. `visible` is (H, W), true where pixels count.
    """
    balance = camera_balance(sensor)
    if not isinstance(wb, WhiteBalanceMode):
        return balance.lit_by(wb)
    if wb != WhiteBalanceMode.AUTO:
        return balance
    if sensor is None:
        estimate = estimate_rendered(picture, networks, visible)
    else:
        estimate = estimate_raw(picture, sensor, networks, visible)
    illuminant = balance.illuminant if estimate.illuminant is None else _unit(estimate.illuminant)
    return replace(balance, illuminant=illuminant, confidence=estimate.confidence)


def _unit(rgb: RGB | np.ndarray) -> RGB:
    light = floored(np.asarray(rgb, np.float64))
    red, green, blue = (light / np.linalg.norm(light)).tolist()
    return red, green, blue


def _as_tuples(value: Any) -> Any:
    return tuple(map(_as_tuples, value)) if isinstance(value, list | tuple) else value
