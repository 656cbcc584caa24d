"""Small files of every kind, made by other libraries than the code under test where one can."""

import io
import struct
import zlib

import cv2
import numpy as np
import tifffile
from PIL import Image

from photofix.colour.spaces import SRGB_TO_XYZ
from photofix.files.depth import to_depth, to_float
from photofix.files.metadata.exif import Exif
from photofix.files.metadata.ifd import Field, Kind
from photofix.files.metadata.maker_note import MakerNote

XYZ_TO_CAMERA = np.array([[0.69, -0.25, -0.05], [-0.39, 1.20, 0.16], [-0.09, 0.20, 0.58]])
SRGB_TO_CAMERA = XYZ_TO_CAMERA @ SRGB_TO_XYZ
BLACK, WHITE = 512, 16000
RGGB = [[0, 1], [1, 2]]
X_TRANS = [
    [1, 1, 0, 1, 1, 2], [1, 1, 2, 1, 1, 0], [2, 0, 1, 0, 2, 1],
    [1, 1, 2, 1, 1, 0], [1, 1, 0, 1, 1, 2], [0, 2, 1, 2, 0, 1],
]  # fmt: skip
# How to store an upright picture so that each EXIF orientation shows it upright.
STORED = {
    1: lambda a: a,
    2: np.fliplr,
    3: lambda a: np.rot90(a, 2),
    4: np.flipud,
    5: lambda a: a.swapaxes(0, 1),
    6: np.rot90,
    7: lambda a: np.rot90(a, 2).swapaxes(0, 1),
    8: lambda a: np.rot90(a, -1),
}


def scene(height=48, width=64, channels=3, dtype=np.uint8, seed=0):
    """Smooth colours, unlike themselves under any turn or flip."""
    coarse = np.random.default_rng(seed).uniform(0.1, 0.9, (3, 4, channels)).astype(np.float32)
    return to_depth(cv2.resize(coarse, (width, height)).reshape(height, width, channels), dtype)


def difference(first, second):
    """The mean absolute difference, in levels of 255."""
    assert first.shape == second.shape
    return np.abs(to_float(first) - to_float(second)).mean() * 255


def with_pillow(path, pixels=None, **options):
    pixels = scene() if pixels is None else pixels
    Image.fromarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels).save(path, **options)
    return path


def exif_block(orientation=1):
    exif = Image.Exif()
    exif[271], exif[272], exif[274] = "Maker", "Model 1", orientation
    exif.get_ifd(34665)[36867] = "2020:02:03 04:05:06"
    return exif.tobytes()


def canon_note(position, order="<", extra=b""):
    """A maker note of one tag, CanonImageType, whose pointer counts from the start of the EXIF block."""
    return struct.pack(order + "HHHII4x", 1, 6, 2, 16, position + 18) + b"IMG:Test camera\0" + extra


def block_with_note(position, order="<", extra=b""):
    note = canon_note(position, order, extra)
    main = {271: Field.of_text("Canon"), 274: Field.of_integers(Kind.SHORT, 6)}
    return Exif(order, main, maker_note=MakerNote(position, len(note), note)).to_block()


def xmp_packet(attributes="", elements=""):
    return (
        '<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
        '<rdf:Description rdf:about="" xmlns:xmp="http://ns.adobe.com/xap/1.0/" xmp:Rating="4" '
        f"{attributes}>{elements}</rdf:Description></rdf:RDF></x:xmpmeta>"
    ).encode()


def png_chunk(name, data):
    return struct.pack(">I", len(data)) + name + data + struct.pack(">I", zlib.crc32(name + data))


def add_png_chunk(path, name, data):
    content = path.read_bytes()
    path.write_bytes(content[:33] + png_chunk(name, data) + content[33:])
    return path


def jpeg_bytes(pixels=None, **options):
    return with_pillow(io.BytesIO(), pixels, format="JPEG", **options).getvalue()


def camera_scene(height=96, width=120):
    return (scene(height, width, dtype=np.float32) @ SRGB_TO_CAMERA.T * 0.8).astype(np.float32)


def write_dng(path, camera_rgb, pattern=RGGB, orientation=1, tags=(), sensor_tags=()):
    """A DNG as cameras write them: a thumbnail first, the sensor in a sub-directory. No `pattern` makes it linear."""
    values = np.rint(camera_rgb.clip(0, 1) * (WHITE - BLACK) + BLACK).astype(np.uint16)
    layout = [(50714, "H", 1, BLACK), (50717, "H", 1, WHITE), *sensor_tags]
    if pattern is not None:
        side = len(pattern)
        rows, columns = np.indices(values.shape[:2])
        values = values[rows, columns, np.array(pattern)[rows % side, columns % side]]
        layout += [(33421, "H", 2, (side, side)), (33422, "B", side * side, np.ravel(pattern).tolist())]
    white = SRGB_TO_CAMERA.sum(axis=1)
    main = [
        (271, "s", 0, "Maker"),
        (272, "s", 0, "Model 1"),
        (274, "H", 1, orientation),
        (50706, "B", 4, (1, 4, 0, 0)),
        (50721, "2i", 9, _fractions(XYZ_TO_CAMERA)),
        (50728, "2I", 3, _fractions(white / white[1])),
        (50778, "H", 1, 21),
        *tags,
    ]
    with tifffile.TiffWriter(path) as writer:
        writer.write(scene(12, 16), subfiletype=1, subifds=1, metadata=None, extratags=main)
        writer.write(values, subfiletype=0, metadata=None, extratags=layout)
    with tifffile.TiffFile(path, mode="r+b") as tiff:  # tifffile would not write linear raw with one channel
        tiff.pages[0].pages[0].tags["PhotometricInterpretation"].overwrite(34892 if pattern is None else 32803)
    return path


def _fractions(values):
    return [part for value in values.ravel() for part in (round(value * 10000), 10000)]
