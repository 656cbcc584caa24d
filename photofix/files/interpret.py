"""From a picture as stored to a Photo: upright, with straight alpha apart, grey or RGB in a matrix-and-curve space."""

from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from photofix.colour import hdr, icc
from photofix.colour.code_points import HLG, PQ, space_of_code_points
from photofix.colour.spaces import (
    ADOBE_RGB,
    D50,
    PROPHOTO,
    SRGB,
    SRGB_TO_XYZ,
    ColourSpace,
    adaptation_matrix,
    xy_to_xyz,
)
from photofix.files.codecs.common import Model, Stored
from photofix.files.depth import to_depth, to_float
from photofix.files.formats import Format
from photofix.files.metadata.exif import Exif
from photofix.files.orientation import swaps_sides, upright
from photofix.files.photo import Photo, Source
from photofix.files.strips import convert_strips

_PROFILE_MODELS = {Model.GREY: (icc.GREY, icc.RGB), Model.RGB: (icc.RGB,), Model.CMYK: (icc.CMYK,), Model.LAB: ()}
_BAD_PROFILE_NOTE = "the colour profile is damaged, so it was ignored"


def interpret(stored: Stored, path: Path, format: Format) -> Photo:
    metadata, notes = stored.metadata, list(stored.notes)
    try:
        exif = Exif.from_block(metadata.exif) if metadata.exif else Exif()
    except ValueError:
        exif, metadata = Exif(), replace(metadata, exif=None)
        notes.append("the EXIF block is damaged, so it was dropped")

    channels = stored.model.channels
    pixels = np.require(stored.samples[..., :channels], requirements=("C", "W"))
    alpha = stored.samples[..., channels].copy() if stored.samples.shape[2] > channels else None
    if alpha is not None and stored.premultiplied:
        pixels = convert_strips(stored.samples, _straighten, pixels.dtype, channels)

    profile = stored.icc if stored.icc and icc.profile_model(stored.icc) in _PROFILE_MODELS[stored.model] else None
    code_points = _hdr_code_points(stored.code_points, profile)
    if stored.model is Model.CMYK:
        pixels, space = _from_cmyk(pixels, profile, notes), SRGB
    elif stored.model is Model.LAB:
        pixels, space = convert_strips(pixels, _lab_to_prophoto, np.uint16), PROPHOTO
        notes.append("Lab was converted to ProPhoto RGB")
    elif code_points:
        space = space_of_code_points(*code_points)
        pixels = _tone_map(pixels, code_points[1], space)
        notes.append(f"the {'PQ' if code_points[1] == PQ else 'HLG'} HDR picture was tone-mapped to standard range")
    else:
        space = _declared_space(stored, profile, exif if format is not Format.RAW else Exif(), notes)
    if pixels.shape[2] == 1:
        space = replace(space, to_srgb=np.eye(3))

    orientation = stored.orientation or exif.orientation
    height, width = stored.full_size or pixels.shape[:2]
    compression = stored.compression
    down, across = {"420": (2, 2), "422": (1, 2)}.get(compression.chroma, (1, 1))
    if swaps_sides(orientation):
        height, width, down, across = width, height, across, down
        compression = replace(compression, chroma=compression.chroma.replace("422", "444"))  # halved the other way now
    recoloured = format is Format.RAW or stored.model in (Model.CMYK, Model.LAB) or code_points is not None
    return Photo(
        upright(pixels, orientation),
        space,
        None if alpha is None else upright(alpha, orientation),
        metadata,
        stored.sensor,
        Source(path, format, (height, width), compression, recoloured, stored.premultiplied, (down, across)),
        tuple(notes),
    )


def _straighten(premultiplied: np.ndarray) -> np.ndarray:
    colour, alpha = np.split(to_float(premultiplied), [-1], axis=2)
    return to_depth(np.divide(colour, alpha, out=colour, where=alpha > 0), premultiplied.dtype)


def _declared_space(stored: Stored, profile: bytes | None, exif: Exif, notes: list[str]) -> ColourSpace:
    if profile:
        try:
            return icc.space_of_profile(profile)
        except ValueError:
            notes.append(_BAD_PROFILE_NOTE)
    if stored.code_points:
        return space_of_code_points(*stored.code_points)
    return ADOBE_RGB if exif.says_adobe_rgb and stored.space is SRGB else stored.space


def _hdr_code_points(declared: tuple[int, int] | None, profile: bytes | None) -> tuple[int, int] | None:
    candidates = (declared, icc.profile_code_points(profile) if profile else None)
    return next((points for points in candidates if points and points[1] in (PQ, HLG)), None)


def _tone_map(pixels: np.ndarray, transfer: int, space: ColourSpace) -> np.ndarray:
    to_nits = hdr.pq_to_nits if transfer == PQ else hdr.hlg_to_nits

    def to_linear(encoded: np.ndarray) -> np.ndarray:
        return to_nits(to_float(encoded).clip(0, 1)) / hdr.REFERENCE_WHITE_NITS

    # The brightest area rather than the brightest pixel, so that one glint does not dim the whole picture.
    height, width, channels = pixels.shape
    small = cv2.resize(pixels, (min(width, 256), min(height, 256)), interpolation=cv2.INTER_AREA)
    peak = float(to_linear(small.reshape(-1, channels)).max())

    def tone_map(strip: np.ndarray) -> np.ndarray:
        return to_depth(space.encode(hdr.compress_highlights(to_linear(strip), peak)), np.uint16)

    return convert_strips(pixels, tone_map, np.uint16)


def _from_cmyk(inks: np.ndarray, profile: bytes | None, notes: list[str]) -> np.ndarray:
    def without_profile(strip: np.ndarray) -> np.ndarray:
        paper = 1 - to_float(strip)
        return to_depth(paper[..., :3] * paper[..., 3:], inks.dtype)

    notes.append("CMYK was converted to sRGB")
    if profile:
        try:
            return icc.cmyk_to_srgb(inks, profile)
        except RuntimeError:
            notes.append(_BAD_PROFILE_NOTE)
    return convert_strips(inks, without_profile, inks.dtype, 3)


def _lab_to_prophoto(lab: np.ndarray) -> np.ndarray:
    """CIE 1976 L*a*b* under D50, encoded as in TIFF."""
    levels = 2 ** (8 * lab.itemsize)
    y = (to_float(lab[..., 0]) * 100 + 16) / 116
    a, b = np.moveaxis(lab[..., 1:] * np.float32(256 / levels) - 128, -1, 0)
    roots = np.stack([y + a / 500, y, y - b / 200], axis=-1)
    xyz = np.where(roots > 6 / 29, roots**3, (roots - 4 / 29) * 108 / 841) * xy_to_xyz(D50)
    to_xyz = adaptation_matrix(SRGB_TO_XYZ.sum(axis=1), xy_to_xyz(D50)) @ SRGB_TO_XYZ @ PROPHOTO.to_srgb
    return to_depth(PROPHOTO.encode(xyz @ np.linalg.inv(to_xyz).T), np.uint16)
