"""ICC profiles (ICC.1:2022): read one as a ColourSpace, build one for a ColourSpace, convert CMYK through one."""

import struct
from dataclasses import replace
from functools import lru_cache

import numpy as np

from photofix.colour.curves import LINEAR_CURVE, SRGB_CURVE, Curve, PowerCurve, TableCurve
from photofix.colour.spaces import D65, PROPHOTO, SRGB, SRGB_TO_XYZ, ColourSpace, adaptation_matrix, xy_to_xyz

GREY, RGB, CMYK = b"GRAY", b"RGB ", b"CMYK"

_HEADER_SIZE = 128
_CONNECTION_WHITE = np.array([0.9642, 1.0, 0.8249])
_COLOURANT_TAGS = (b"rXYZ", b"gXYZ", b"bXYZ")
_RAMP = np.linspace(0, 1, 256)


def profile_model(profile: bytes) -> bytes:
    """The kind of pixels that a profile describes, such as GREY, RGB or CMYK."""
    return profile[16:20]


def profile_code_points(profile: bytes) -> tuple[int, int] | None:
    """The H.273 primaries and transfer that a profile stands in for, which is how PQ and HLG profiles say so."""
    tag = _read_tags(profile).get(b"cicp", b"")
    return (tag[8], tag[9]) if len(tag) >= 10 else None


@lru_cache(maxsize=16)
def space_of_profile(profile: bytes) -> ColourSpace:
    """The space of a grey or RGB profile; ValueError if it is damaged.

    A profile made of look-up tables, or with a different curve for each channel, is approximated. That only steers the
    correction: the pixels stay in the profile's own space, and it is written back with them.
    """
    tags = _read_tags(profile)
    try:
        with np.errstate(all="raise", under="ignore"):
            space = _read_matrix_profile(profile, tags) or _measure_profile(profile)
            if not np.allclose(space.encode(space.decode(_RAMP)), _RAMP, atol=0.01) or space.decode(_RAMP)[-1] < 0.5:
                raise ValueError("the profile's curve cannot be inverted")
            if not np.linalg.cond(space.to_srgb) < 100:
                raise ValueError("the profile's primaries are not distinct")
    except (struct.error, ArithmeticError, RuntimeError) as error:
        raise ValueError("the profile cannot be read") from error
    return space


def _read_tags(profile: bytes) -> dict[bytes, bytes]:
    if profile[36:40] != b"acsp":
        return {}
    count = min(int.from_bytes(profile[_HEADER_SIZE:132]), (len(profile) - 132) // 12, 100)
    table = (struct.unpack_from(">4sII", profile, 132 + 12 * index) for index in range(count))
    return {name: profile[start : start + size] for name, start, size in table}


def _read_matrix_profile(profile: bytes, tags: dict[bytes, bytes]) -> ColourSpace | None:
    is_grey = profile_model(profile) == GREY
    curve = _read_curve(tags.get(b"kTRC" if is_grey else b"gTRC", b""))
    if curve is None or not (is_grey or all(name in tags for name in _COLOURANT_TAGS)):
        return None
    if np.allclose(SRGB_CURVE.encode(curve.decode(_RAMP)), _RAMP, atol=1e-3):
        curve = SRGB_CURVE
    if is_grey:
        return ColourSpace("Embedded grey", curve, np.eye(3), profile)
    to_xyz = np.array([_read_fixed(tags[name], 8, 3) for name in _COLOURANT_TAGS]).T
    return ColourSpace.from_xyz_matrix("Embedded RGB", curve, to_xyz, profile)


def _read_fixed(tag: bytes, start: int, count: int) -> list[float]:
    return [value / 65536 for value in struct.unpack_from(f">{count}i", tag, start)]


def _read_curve(tag: bytes) -> Curve | None:
    if tag.startswith(b"curv"):
        values = np.frombuffer(tag, ">u2", int.from_bytes(tag[8:12]), 12)
        if len(values) < 2:
            return PowerCurve(int(values[0]) / 256) if len(values) else LINEAR_CURVE
        return _rising_table(values.astype(float))
    if tag.startswith(b"para") and (count := {0: 1, 3: 5, 4: 5}.get(int.from_bytes(tag[8:10]))):
        return PowerCurve(*_read_fixed(tag, 12, count))  # type 4 adds two offsets, which are flare
    return None


def _rising_table(values: np.ndarray) -> TableCurve:
    """Tables are flat where 16 bits run out; a slight slope makes them invertible."""
    rising = np.maximum.accumulate(values - values[0])
    return TableCurve(rising / rising[-1] * (1 - 1e-5) + np.linspace(0, 1e-5, len(values)))


def _measure_profile(profile: bytes) -> ColourSpace:
    """Find the curve and primaries by sending a grey ramp and three colours through Little CMS."""
    is_grey = profile_model(profile) == GREY
    probe = np.vstack([_RAMP[:, None].repeat(3, axis=1), np.eye(3)])[None].astype(np.float32)
    wide = replace(PROPHOTO, curve=LINEAR_CURVE)  # since colours outside the target are clipped
    linear = _transform(probe[..., 0].copy() if is_grey else probe, profile, wide)[0] @ wide.to_srgb.T
    curve = _rising_table(linear[:-3] @ SRGB_TO_XYZ[1])
    primaries = linear[-3:].T
    to_srgb = np.eye(3) if is_grey else primaries * np.linalg.solve(primaries, np.ones(3))
    return ColourSpace("Embedded tables", curve, to_srgb, profile)


def cmyk_to_srgb(inks: np.ndarray, profile: bytes) -> np.ndarray:
    """(H, W, 4), where 0 is no ink, to (H, W, 3) of the same type. RuntimeError if the profile is damaged."""
    return _transform(np.ascontiguousarray(inks), profile, SRGB)


def _transform(pixels: np.ndarray, profile: bytes, target: ColourSpace) -> np.ndarray:
    from imagecodecs import CMS, cms_transform

    return cms_transform(
        pixels,
        profile,
        build_profile(target),
        colorspace={GREY: "gray", CMYK: "cmyk"}.get(profile_model(profile), "rgb"),
        outcolorspace="rgb",
        intent=CMS.INTENT.RELATIVE_COLORIMETRIC,
        flags=CMS.FLAGS.BLACKPOINTCOMPENSATION,
    )


def build_profile(space: ColourSpace, model: bytes = RGB) -> bytes:
    """A version 4 display profile for grey or RGB pixels. It holds no clock time, so equal spaces give equal bytes."""
    to_connection = adaptation_matrix(xy_to_xyz(D65), _CONNECTION_WHITE)
    tags = {
        b"desc": _text_tag(space.name),
        b"cprt": _text_tag("No copyright, use freely"),
        b"wtpt": _fixed_tag(b"XYZ ", _CONNECTION_WHITE),
        b"chad": _fixed_tag(b"sf32", to_connection),
    }
    if model == GREY:
        tags[b"kTRC"] = _curve_tag(space.curve)
    else:
        colourants = (to_connection @ SRGB_TO_XYZ @ space.to_srgb).T
        tags |= {name: _fixed_tag(b"XYZ ", xyz) for name, xyz in zip(_COLOURANT_TAGS, colourants, strict=True)}
        tags |= dict.fromkeys((b"rTRC", b"gTRC", b"bTRC"), _curve_tag(space.curve))
    table, body = struct.pack(">I", len(tags)), b""
    body_start = _HEADER_SIZE + 4 + 12 * len(tags)
    for name, tag in tags.items():
        table += struct.pack(">4sII", name, body_start + len(body), len(tag))
        body += tag + bytes(-len(tag) % 4)
    header = struct.pack(
        ">I4xI4s4s4s6H4s28x", body_start + len(body), 0x04300000, b"mntr", model, b"XYZ ", 2000, 1, 1, 0, 0, 0, b"acsp"
    )
    return (header + _fixed(_CONNECTION_WHITE)).ljust(_HEADER_SIZE, b"\0") + table + body


def _fixed(values: np.ndarray) -> bytes:
    return np.rint(values * 65536).astype(">i4").tobytes()


def _fixed_tag(kind: bytes, values: np.ndarray) -> bytes:
    return kind + bytes(4) + _fixed(values)


def _text_tag(text: str) -> bytes:
    encoded = text.encode("utf-16-be")
    return struct.pack(">4s4xII4sII", b"mluc", 1, 12, b"enUS", len(encoded), 28) + encoded


def _curve_tag(curve: Curve) -> bytes:
    if isinstance(curve, TableCurve):
        return struct.pack(">4s4xI", b"curv", len(curve.table)) + np.rint(curve.table * 65535).astype(">u2").tobytes()
    parameters = np.array([curve.gamma, curve.scale, curve.offset, curve.slope, curve.knee])
    return struct.pack(">4s4xH2x", b"para", 3) + _fixed(parameters)
