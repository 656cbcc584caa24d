"""The variants of each format, as other programs write them."""

import struct
import subprocess
import sys
import zlib

import imagecodecs
import numpy as np
import pytest
import simplejpeg
import tifffile
from PIL import Image, ImageCms, JpegImagePlugin

from photofix.colour.spaces import ADOBE_RGB, DISPLAY_P3, PROPHOTO, SRGB
from photofix.files import read_photo
from photofix.files.depth import to_bits, to_float
from photofix.files.formats import Format
from photofix.files.photo import Compression, Metadata, Photo, Source
from tests.files.makers import add_png_chunk, difference, exif_block, jpeg_bytes, png_chunk, scene, with_pillow


@pytest.mark.parametrize("options", [{"progressive": True}, {"keep_rgb": True}, {"restart_marker_rows": 1}], ids=str)
def test_jpeg_variants(options, tmp_path):
    assert difference(read_photo(with_pillow(tmp_path / "a.jpg", quality=95, **options)).pixels, scene()) < 2


def test_cmyk_jpeg_becomes_srgb(tmp_path):
    Image.fromarray(scene()).convert("CMYK").save(tmp_path / "a.jpg", quality=95)
    photo = read_photo(tmp_path / "a.jpg")
    assert difference(photo.pixels, scene()) < 2
    assert photo.notes == ("CMYK was converted to sRGB",)


def test_12_bit_jpeg_keeps_its_precision(tmp_path):
    deep = scene(dtype=np.uint16)
    (tmp_path / "a.jpg").write_bytes(
        imagecodecs.jpeg8_encode(to_bits(deep, 12), 100, bitspersample=12, subsampling="444")
    )
    assert difference(read_photo(tmp_path / "a.jpg").pixels, deep) < 0.1


@pytest.mark.parametrize(
    "spoil",
    [
        pytest.param(lambda data: data[:-2], id="no end marker"),
        pytest.param(lambda data: data[:-2] + bytes(40) + data[-2:], id="padding before the end"),
        pytest.param(lambda data: data.replace(b"\xff\xdb", b"\0\0\0\xff\xdb", 1), id="padding between segments"),
        pytest.param(lambda data: data + b"a phone's trailer", id="trailer"),
        pytest.param(lambda data: data.replace(b"\x11\x00\x3f\x00", b"\x11\x00\x00\x00", 1), id="odd scan header"),
    ],
)
def test_jpeg_quirks_that_leave_the_picture_whole(spoil, tmp_path):
    data = jpeg_bytes()
    assert spoil(data) != data
    (tmp_path / "a.jpg").write_bytes(spoil(data))
    assert np.array_equal(read_photo(tmp_path / "a.jpg").pixels, simplejpeg.decode_jpeg(data))


@pytest.mark.parametrize(
    "options", [{"quality": 30}, {"quality": 93}, {"quality": 99}, {"qtables": "web_high"}], ids=str
)
@pytest.mark.parametrize("subsampling", [0, 1, 2])
def test_jpeg_is_never_coarser_than_it_came(options, subsampling, tmp_path, save):
    path = with_pillow(tmp_path / "a.jpg", subsampling=subsampling, **options)
    before, after = Image.open(path), Image.open(save(read_photo(path), Format.JPEG))
    assert JpegImagePlugin.get_sampling(after) == subsampling
    assert all(np.less_equal(after.quantization[table], before.quantization[table]).all() for table in (0, 1))


def test_turning_a_jpeg_loses_no_chroma(tmp_path, save):
    path = with_pillow(tmp_path / "a.jpg", subsampling="4:2:2", exif=exif_block(6))
    assert JpegImagePlugin.get_sampling(Image.open(save(read_photo(path), Format.JPEG))) == 0


@pytest.mark.parametrize("chroma", ["420", "422", "444"])
@pytest.mark.parametrize("size", [(1101, 2003), (65500, 17)])
def test_jpeg_strips_join_into_the_picture_that_one_pass_gives(chroma, size, tmp_path, save):
    pixels = scene(*size)
    source = Source(tmp_path / "a.jpg", Format.JPEG, size, Compression(chroma=chroma))
    joined = save(Photo(pixels, source=source), Format.JPEG, quality=90).read_bytes()
    whole = simplejpeg.encode_jpeg(pixels, 90, colorsubsampling=chroma)
    assert np.array_equal(simplejpeg.decode_jpeg(joined), simplejpeg.decode_jpeg(whole))


@pytest.mark.parametrize(("at_least", "shape"), [(50, (76, 51)), (101, (301, 201)), (300, (601, 401))])
def test_jpeg_at_reduced_size(at_least, shape, tmp_path):
    photo = read_photo(with_pillow(tmp_path / "a.jpg", scene(401, 601), exif=exif_block(6)), at_least=at_least)
    assert (photo.pixels.shape[:2], photo.source.size) == (shape, (601, 401))


def test_mpo_gives_its_first_picture(tmp_path):
    second = Image.fromarray(scene(seed=1))
    path = with_pillow(tmp_path / "a.mpo", save_all=True, append_images=[second], quality=95)
    assert difference(read_photo(path).pixels, scene()) < 2


@pytest.mark.parametrize(("mode", "transparency"), [("1", None), ("P", None), ("P", 3), ("L", 128), ("LA", None)])
def test_png_modes_agree_with_pillow(mode, transparency, tmp_path):
    image = Image.fromarray(scene(channels=4)).convert("RGB" if mode == "P" else "RGBA").convert(mode)
    image.save(tmp_path / "a.png", **({} if transparency is None else {"transparency": transparency}))
    photo, expected = read_photo(tmp_path / "a.png"), np.asarray(Image.open(tmp_path / "a.png").convert("RGBA"))
    assert photo.is_grey == (mode != "P")
    assert (photo.pixels == expected[..., :3]).all()
    assert (expected[..., 3] == (255 if photo.alpha is None else photo.alpha)).all()


@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_16_bit_png_agrees_with_libpng_both_ways(channels, tmp_path, save):
    samples = scene(channels=channels, dtype=np.uint16)
    (tmp_path / "a.png").write_bytes(imagecodecs.png_encode(samples))
    written = save(read_photo(tmp_path / "a.png"), Format.PNG)
    assert np.array_equal(np.atleast_3d(imagecodecs.png_decode(written.read_bytes())), samples)


def test_an_interlaced_png_is_read_without_a_word(tmp_path):
    header = png_chunk(b"IHDR", struct.pack(">IIBB2xB", 2, 1, 8, 0, 1))
    passes = png_chunk(b"IDAT", zlib.compress(bytes([0, 10, 0, 20])))  # Adam7's first and sixth hold a pixel each
    (tmp_path / "a.png").write_bytes(b"\x89PNG\r\n\x1a\n" + header + passes + png_chunk(b"IEND", b""))
    script = "import sys, pathlib, photofix.files as f; print(f.read_photo(pathlib.Path(sys.argv[1])).pixels.ravel())"
    run = subprocess.run([sys.executable, "-c", script, tmp_path / "a.png"], capture_output=True, text=True)
    assert (run.stdout, run.stderr) == ("[10 20]\n", "")


def test_png_colour_chunks(tmp_path):
    def space_with(**chunks):
        path = with_pillow(tmp_path / "a.png")
        for name, data in chunks.items():
            add_png_chunk(path, name.encode(), data)
        return read_photo(path).space

    adobe = struct.pack(">8I", 31270, 32900, 64000, 33000, 21000, 71000, 15000, 6000)
    assert space_with(gAMA=(45455).to_bytes(4)).is_srgb
    assert space_with(gAMA=(100000).to_bytes(4)).decode(np.array(0.5)) == 0.5
    assert np.allclose(space_with(gAMA=(45455).to_bytes(4), cHRM=adobe).to_srgb, ADOBE_RGB.to_srgb)
    assert np.allclose(space_with(cICP=bytes([12, 13, 0, 1])).to_srgb, DISPLAY_P3.to_srgb)


@pytest.mark.parametrize(
    "options",
    [
        {"planarconfig": "separate"},
        {"tile": (16, 16), "compression": "lzw"},
        {"byteorder": ">", "compression": "zlib", "predictor": True},
        {"bigtiff": True, "compression": "zstd"},
        {"compression": "packbits", "rowsperstrip": 5},
    ],
    ids=str,
)
def test_tiff_layouts_agree_with_tifffile_both_ways(options, tmp_path, save):
    pixels = scene(dtype=np.uint16)
    stored = np.moveaxis(pixels, -1, 0) if "planarconfig" in options else pixels
    tifffile.imwrite(tmp_path / "a.tif", stored, photometric="rgb", **options)
    assert np.array_equal(tifffile.imread(save(read_photo(tmp_path / "a.tif"), Format.TIFF)), pixels)


@pytest.mark.parametrize(
    ("mode", "compression"), [("1", "group4"), ("P", None), ("CMYK", None), ("YCbCr", "jpeg"), ("YCbCr", None)]
)
def test_tiff_modes_agree_with_pillow(mode, compression, tmp_path):
    image = Image.fromarray(scene()).convert(mode)
    image.save(tmp_path / "a.tif", compression=compression)
    pixels = read_photo(tmp_path / "a.tif").pixels
    assert difference(np.broadcast_to(pixels, (48, 64, 3)), np.asarray(image.convert("RGB"))) < 2


def test_tiff_with_white_at_zero(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", scene(channels=1)[..., 0], photometric="miniswhite")
    assert np.array_equal(read_photo(tmp_path / "a.tif").pixels, 255 - scene(channels=1))


def test_lab_tiff_agrees_with_little_cms(tmp_path):
    profiles = ImageCms.createProfile("sRGB"), ImageCms.createProfile("LAB")
    ImageCms.profileToProfile(Image.fromarray(scene()), *profiles, outputMode="LAB").save(tmp_path / "a.tif")
    photo = read_photo(tmp_path / "a.tif")
    assert difference(SRGB.encode(PROPHOTO.decode(to_float(photo.pixels)) @ photo.space.to_srgb.T), scene()) < 1


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
def test_float_tiff_is_linear_and_keeps_what_lies_above_white(dtype, tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", np.array([[[0.25, 4, np.nan]]], dtype), photometric="rgb")
    photo = read_photo(tmp_path / "a.tif")
    assert photo.space.decode(photo.pixels).tolist() == [[[0.25, 4, 0]]]


def test_premultiplied_tiff_is_straight_inside_and_comes_back_exactly(tmp_path, save):
    straight = scene(channels=4, dtype=np.uint16)
    stored = np.dstack([np.rint(straight[..., :3] * to_float(straight[..., 3:])).astype(np.uint16), straight[..., 3]])
    tifffile.imwrite(tmp_path / "a.tif", stored, photometric="rgb", extrasamples=["assocalpha"])
    photo = read_photo(tmp_path / "a.tif")
    assert difference(photo.pixels, straight[..., :3]) < 0.02
    assert np.array_equal(tifffile.imread(save(photo, Format.TIFF)), stored)


@pytest.mark.parametrize(("is_first", "subfiletype"), [(True, 1), (False, 1), (False, 0)])
def test_a_tiff_thumbnail_is_not_a_page(is_first, subfiletype, tmp_path):
    pages = [(scene(), 0), (scene(6, 8), subfiletype)]
    with tifffile.TiffWriter(tmp_path / "a.tif") as writer:
        for pixels, kind in reversed(pages) if is_first else pages:
            writer.write(pixels, subfiletype=kind, metadata=None)
    assert np.array_equal(read_photo(tmp_path / "a.tif").pixels, scene())


@pytest.mark.parametrize("is_lossless", [False, True])
def test_webp_stays_lossy_or_lossless(is_lossless, tmp_path, save):
    photo = read_photo(with_pillow(tmp_path / "a.webp", lossless=is_lossless, exif=exif_block()))
    assert (b"VP8L" in save(photo, Format.WEBP).read_bytes()[:64]) == is_lossless


@pytest.mark.parametrize(("transfer", "name", "grey", "peak"), [(16, "PQ", 0.38, 0.75), (18, "HLG", 0.38, 1.0)])
def test_hdr_is_tone_mapped(transfer, name, grey, peak, tmp_path):
    """By BT.2408, an 18% grey card is at 38% of both signals, which is 26 of diffuse white's 203 cd/m²."""
    signal = np.full((16, 32, 3), grey, np.float32)
    signal[:, 16:] = peak
    data = imagecodecs.avif_encode(to_bits(signal, 10), 100, bitspersample=10, primaries=9, transfer=transfer)
    (tmp_path / "a.avif").write_bytes(data)
    photo = read_photo(tmp_path / "a.avif")
    linear = photo.space.decode(to_float(photo.pixels))
    assert linear[0, 0] == pytest.approx(26 / 203, rel=0.03)
    assert linear[0, -1] == pytest.approx(1, abs=0.01)
    assert name in photo.notes[0]
    assert photo.space.to_srgb[0, 0] == pytest.approx(1.6605, abs=1e-3)  # BT.2087


@pytest.mark.parametrize("format", [Format.AVIF, Format.HEIC], indirect=True)
def test_ten_bits_are_finer_than_eight(format, save):
    ramp = np.linspace(0.5, 0.5 + 4 / 255, 64, dtype=np.float32)[None, :, None].repeat(16, 0).repeat(3, 2)
    assert len(np.unique(read_photo(save(Photo(ramp), format, quality=100)).pixels)) > 12


@pytest.mark.parametrize("format", [Format.HEIC], indirect=True)
def test_a_large_heic_is_tiled_and_keeps_its_profile_and_tags(format, save):
    photo = Photo(scene(65, 4201), DISPLAY_P3, metadata=Metadata(exif_block()))
    again = read_photo(path := save(photo, format))
    assert b"grid" in path.read_bytes() and b"Model 1" in again.metadata.exif
    assert difference(again.pixels, photo.pixels) < 2
    assert np.allclose(again.space.to_srgb, DISPLAY_P3.to_srgb, atol=1e-3)


def test_content_decides_the_format(format, save):
    path = save(Photo(scene()), format)
    for name in ("a.JPG", "a.nef", "a.txt", "a"):
        path = path.rename(path.with_name(name))
        assert read_photo(path).source.format is format
