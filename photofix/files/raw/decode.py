"""Unpack a RAW file with LibRaw, and bring its pixels to linear camera RGB."""

import io
from typing import BinaryIO

import cv2
import numpy as np
import rawpy

from photofix.colour.spaces import LINEAR_SRGB, SRGB_TO_XYZ
from photofix.errors import PhotofixError
from photofix.files.codecs.common import Model, Request, Stored
from photofix.files.completeness import check_raw
from photofix.files.formats import Format, format_by_name
from photofix.files.identify import EXPORT_ADVICE
from photofix.files.metadata.ifd import Directory, integer
from photofix.files.photo import Sensor
from photofix.files.raw.bayer import Mosaic, demosaic, half_size
from photofix.files.raw.black import bayer_black, level_floors
from photofix.files.raw.shading import OPCODES_BEFORE_DEMOSAIC, read_gain_maps
from photofix.files.raw.tags import read_metadata, tiff_structure

_ORIENTATION_OF_FLIP = (1, 2, 4, 3, 5, 8, 6, 7)
_BASELINE_EXPOSURE = 50730
_MOST_BYTES = 2**31  # LibRaw's own limit


def read(file: BinaryIO, request: Request) -> Stored:
    if file.seek(0, io.SEEK_END) >= _MOST_BYTES:
        raise _unknown(request)
    file.seek(0)
    data = file.read()
    structure = tiff_structure(data)
    images = list(structure.images()) if structure else []
    for image in images:  # LibRaw calls a file with huge sides unknown
        request.check_size(integer(image, 257), integer(image, 256))
    check_raw(data, images)
    with rawpy.RawPy() as raw:
        try:
            raw.open_buffer(io.BytesIO(data))
        except (rawpy.LibRawFileUnsupportedError, rawpy.LibRawIOError) as error:
            raise _unknown(request) from error
        request.check_size(raw.sizes.height, raw.sizes.width)
        try:
            raw.unpack()
        except (rawpy.LibRawFileUnsupportedError, rawpy.NotSupportedError) as error:
            cause = "LibRaw cannot undo this RAW file's compression"  # Nikon's High Efficiency; JPEG XL in DNG
            raise PhotofixError(cause, "convert it to a lossless DNG or a TIFF", request.path) from error
        sizes = raw.sizes
        is_halved = request.at_least is not None and min(sizes.height, sizes.width) >= 2 * request.at_least
        metadata = read_metadata(data, raw)
        matrix, as_shot = _xyz_to_camera(raw), _as_shot(raw)
        if raw.num_colors == 1:
            pixels = _process(raw, is_halved, np.ones(3))
        elif matrix is None:
            # Four-colour sensors and old cameras: LibRaw's own conversion stands in, and sRGB plays the camera.
            pixels = _process(raw, is_halved, None)
            if not any(raw.black_level_per_channel):
                pixels = level_floors(pixels)
            matrix, as_shot = np.linalg.inv(SRGB_TO_XYZ), None if as_shot is None else np.ones(3)
        else:
            illuminant = matrix @ SRGB_TO_XYZ.sum(axis=1) if as_shot is None else as_shot
            gains = illuminant[1] / illuminant
            if _is_plain_bayer(raw, data):
                mosaic = _mosaic(raw, images)
                pixels = half_size(mosaic) if is_halved else demosaic(mosaic, gains)
            else:
                pixels = _process(raw, is_halved, gains)
    baseline = images[0][_BASELINE_EXPOSURE].numbers[0] if images and _BASELINE_EXPOSURE in images[0] else 0.0
    return Stored(
        pixels,
        Model.of(pixels),
        metadata,
        space=LINEAR_SRGB,
        sensor=Sensor(matrix, as_shot, float(np.clip(baseline, -8, 8))) if matrix is not None else None,
        orientation=_ORIENTATION_OF_FLIP[sizes.flip & 7],
        full_size=(sizes.height, sizes.width) if is_halved else None,
    )


def _unknown(request: Request) -> PhotofixError:
    claimed = format_by_name(request.path)
    if claimed is Format.RAW:
        cause = "this RAW file is damaged, or from a camera that LibRaw does not know"
        return PhotofixError(cause, "copy it again, upgrade rawpy, or convert it to DNG", request.path)
    cause = f"the content is not {claimed.name}, nor any other" if claimed else "the content is not a"
    return PhotofixError(
        f"{cause} photo format that photofix reads", f"check the file, or {EXPORT_ADVICE}", request.path
    )


def _xyz_to_camera(raw: rawpy.RawPy) -> np.ndarray | None:
    if raw.num_colors != 3 or not raw.color_desc.startswith(b"RGB"):
        return None
    matrix = raw.rgb_xyz_matrix[:3].astype(float)
    # For DNG files LibRaw keeps only the matrix from daylight-balanced camera RGB to sRGB, and those daylight gains.
    camera_to_srgb = raw.color_matrix[:, :3] * np.array(raw.daylight_whitebalance[:3])
    if not matrix.any() and abs(np.linalg.det(camera_to_srgb)) > 1e-6:
        matrix = np.linalg.inv(SRGB_TO_XYZ @ camera_to_srgb)
    return matrix if (matrix @ SRGB_TO_XYZ.sum(axis=1) > 0).all() else None


def _as_shot(raw: rawpy.RawPy) -> np.ndarray | None:
    gains = np.array(raw.camera_whitebalance[:3])
    return gains[1] / gains if (gains > 0).all() and np.isfinite(gains).all() else None


def _is_plain_bayer(raw: rawpy.RawPy, data: bytes) -> bool:
    """Whether subtracting black is all that LibRaw would do before it demosaics."""
    sizes, pattern = raw.sizes, raw.raw_pattern
    if raw.raw_type != rawpy.RawType.Flat or pattern is None or pattern.shape != (2, 2) or sizes.pixel_aspect != 1:
        return False
    is_diagonal = sizes.height > sizes.raw_height or sizes.width > sizes.raw_width  # Fujifilm's Super CCD
    is_phase_one = b"IIII" in data[:32] or b"MMMM" in data[:32]  # with calibration data to apply
    has_dead_pixels = data.startswith(b"IIU") and not raw.raw_image_visible.all()  # which Panasonic marks with zero
    greens = pattern % 2 == 1
    is_bayer = greens.sum() == 2 and greens[0, 0] == greens[1, 1] and {0, 2} <= set(pattern.flat)
    return bool(is_bayer) and not (is_diagonal or is_phase_one or has_dead_pixels)


def _mosaic(raw: rawpy.RawPy, images: list[Directory]) -> Mosaic:
    sizes = raw.sizes
    channels = np.array([[raw.raw_color(sizes.top_margin + y, sizes.left_margin + x) for x in (0, 1)] for y in (0, 1)])
    black = bayer_black(raw, np.array(raw.black_level_per_channel)[channels])
    opcodes = next((image[OPCODES_BEFORE_DEMOSAIC].data for image in images if OPCODES_BEFORE_DEMOSAIC in image), b"")
    white = _clipping_level(raw)
    if white <= black.max():
        raise ValueError("its white level is not above its black level")
    return Mosaic(raw.raw_image_visible, np.where(channels == 3, 1, channels), black, white, read_gain_maps(opcodes))


def _clipping_level(raw: rawpy.RawPy) -> int:
    """Where the sensor really clips. Many do so below their nominal white, which would turn blown highlights pink."""
    black, white = max(raw.black_level_per_channel), raw.white_level
    stated = min(raw.camera_white_level_per_channel or [white])
    if (black + white) / 2 < stated < white:
        white = stated
    sample = raw.raw_image_visible[::5, ::5]
    bright = np.sort(sample[sample > black + 0.7 * (white - black)])
    if len(bright) < 50:
        return white
    top = int(bright[-10])  # past the odd hot pixel
    band = (top - black) / 100
    at_top, just_below = np.histogram(bright, [top - 5 * band, top - band, top + 1])[0][::-1].tolist()
    return min(white, round(top - band)) if at_top > max(2 * just_below, 40) and top < white else white


def _process(raw: rawpy.RawPy, is_halved: bool, gains: np.ndarray | None) -> np.ndarray:
    """LibRaw's demosaic, for X-Trans and all else: camera RGB if there are `gains` to work under, else linear sRGB."""
    is_x_trans = raw.raw_pattern is not None and raw.raw_pattern.shape == (6, 6)
    black, white = min(raw.black_level_per_channel), _clipping_level(raw)
    pixels = raw.postprocess(
        demosaic_algorithm=rawpy.DemosaicAlgorithm.PPG if is_x_trans else None,  # selects Markesteijn's one-pass method
        half_size=is_halved,
        output_color=rawpy.ColorSpace.sRGB if gains is None else rawpy.ColorSpace.raw,
        use_camera_wb=gains is None and _as_shot(raw) is not None,
        user_wb=None if gains is None else [*gains.tolist(), 1.0],
        highlight_mode=rawpy.HighlightMode.Clip if gains is None else rawpy.HighlightMode.Ignore,
        user_sat=white - black if white < raw.white_level else None,
        adjust_maximum_thr=0,
        no_auto_bright=True,
        gamma=(1, 1),
        output_bps=16,
        user_flip=0,
    )
    if gains is not None and raw.num_colors == 3:  # LibRaw scaled them so that the largest is 1
        cv2.transform(pixels, np.diag(gains.max() / gains), dst=pixels)
    return np.atleast_3d(pixels)
