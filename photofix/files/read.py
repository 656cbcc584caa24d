"""Read any supported file as a Photo."""

from pathlib import Path

import cv2
import numpy as np

from photofix.colour.spaces import LINEAR_SRGB, SRGB_TO_XYZ
from photofix.errors import PhotofixError
from photofix.files.formats import DEFAULT_MAX_MEGAPIXELS, Format
from photofix.files.identify import identify
from photofix.files.photo import Photo, Sensor, Source


def read_photo(path: Path, *, max_megapixels: float = DEFAULT_MAX_MEGAPIXELS, at_least: int | None = None) -> Photo:
    """With `at_least`, the picture may be decoded at a reduced size whose short side is at least that many pixels."""
    format = identify(path)
    if format is Format.RAW:
        import rawpy

        with rawpy.imread(str(path)) as raw:
            pixels = raw.postprocess(
                output_color=rawpy.ColorSpace.raw, gamma=(1, 1), output_bps=16, user_wb=[1, 1, 1, 1],
                no_auto_bright=True, adjust_maximum_thr=0, half_size=at_least is not None,
            )  # fmt: skip
            matrix, gains = raw.rgb_xyz_matrix[:3], np.array(raw.camera_whitebalance[:3])
            if not matrix.any():
                to_srgb = raw.color_matrix[:, :3] if raw.color_matrix.any() else np.eye(3)
                matrix = np.linalg.inv(SRGB_TO_XYZ @ to_srgb * raw.daylight_whitebalance[:3])
        sensor = Sensor(matrix, gains[1] / gains if gains.all() else None)
        return Photo(pixels, LINEAR_SRGB, sensor=sensor, source=Source(path, format, pixels.shape[:2], 16))
    decoded = cv2.imread(str(path), cv2.IMREAD_COLOR_RGB | cv2.IMREAD_ANYDEPTH)
    if decoded is None:
        raise PhotofixError("cannot read the picture", "check the file", path)
    return Photo(decoded, source=Source(path, format, decoded.shape[:2], decoded.itemsize * 8))
