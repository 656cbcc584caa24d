"""Colour spaces by the code points of ITU-T H.273, which HEIC, AVIF and PNG use in place of a profile."""

from photofix.colour.curves import LINEAR_CURVE, SRGB_CURVE, PowerCurve
from photofix.colour.spaces import D65, P3_PRIMARIES, REC2020_PRIMARIES, SRGB_PRIMARIES, ColourSpace

PQ, HLG = 16, 18

_GAMUTS = {
    5: ("BT.601 625-line", ((0.64, 0.33), (0.29, 0.60), (0.15, 0.06)), D65),
    6: ("BT.601 525-line", ((0.630, 0.340), (0.310, 0.595), (0.155, 0.070)), D65),
    9: ("Rec. 2020", REC2020_PRIMARIES, D65),
    11: ("DCI-P3", P3_PRIMARIES, (0.314, 0.351)),
    12: ("Display P3", P3_PRIMARIES, D65),
}
_CURVES = {4: PowerCurve(2.2), 5: PowerCurve(2.8), 8: LINEAR_CURVE, 17: PowerCurve(2.6)}


def space_of_code_points(primaries: int, transfer: int) -> ColourSpace:
    """Unspecified values mean sRGB. So does the BT.709 curve, as in browsers, and so do PQ and HLG once tone-mapped."""
    name, chromaticities, white = _GAMUTS.get(primaries, ("sRGB", SRGB_PRIMARIES, D65))
    return ColourSpace.from_primaries(name, _CURVES.get(transfer, SRGB_CURVE), chromaticities, white)
